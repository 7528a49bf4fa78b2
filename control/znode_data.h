/*
 * The znodes that HBase's clients read: their names under the parent, and what they hold.
 * That is 0xFF, a writer's id after its 4-byte length, "PBUF" and a message.
 */
#ifndef DORSAL_ZNODE_DATA_H
#define DORSAL_ZNODE_DATA_H

#include "control/identity.h"

#define CLUSTER_ID_ZNODE "hbaseid"
#define MASTER_ZNODE "master"
#define META_ZNODE "meta-region-server"
#define RUNNING_ZNODE "running"
#define SERVERS_ZNODE "rs"
#define TABLES_ZNODE "table"

/* All results live in the arena. */
struct span znode_data_of_cluster_id(const struct identity *identity, struct arena *arena);
struct span znode_data_of_master(const struct identity *identity, struct arena *arena);
struct span znode_data_of_meta(const struct identity *identity, struct arena *arena);
struct span znode_data_of_server(const char *version, struct arena *arena);
struct span znode_data_of_table(bool is_enabled, struct arena *arena);

/* Whoever wrote it. NULL if it is no such message. */
void *znode_data_unpack(const ProtobufCMessageDescriptor *descriptor, struct span data,
                        struct arena *arena);

#endif
