/*
 * A single node's root directory names its peers, a line each, in the file .replication-peers.
 * A server that started without them would delete WALs that their queues need, and would queue
 * none of its own; so the file is what tells it not to start. These block.
 */
#ifndef DORSAL_PEER_RECORD_H
#define DORSAL_PEER_RECORD_H

#include "control/replication/znodes.h"
#include "regionstore/root_directory.h"

/* Fails if the file names a peer that is not among these. NULL stands for no ZooKeeper. */
bool peer_record_check(const struct root_directory *root, const struct name_list *ids,
                       struct error *error);

/* Without peers there is no file. */
bool peer_record_write(const struct root_directory *root, const struct name_list *ids,
                       struct error *error);

#endif
