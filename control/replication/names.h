/*
 * The names of queues and of the WALs in them. A server's own queue for a peer has the peer's id,
 * which holds no hyphen. Each claim adds a hyphen and the name of the server that it was taken
 * from, whose host may hold hyphens: 1-a-b,16020,5-c,16020,7.
 */
#ifndef DORSAL_REPLICATION_NAMES_H
#define DORSAL_REPLICATION_NAMES_H

#include "base/arena.h"

/* It borrows from the id. */
struct span queue_id_peer(const char *queue_id);

bool queue_id_is_claimed(const char *queue_id);

const char *queue_id_claimed(const char *queue_id, const char *dead_server, struct arena *arena);

/* The name without its time. The WALs of one group follow each other, and share it. */
struct span log_name_group(const char *name);

#endif
