/*
 * Reads a cluster key, which says where a cluster's znodes are. HBase writes one as
 * HOST[:PORT],...,HOST:PORT:/PARENT. People also leave out the port, the parent or the colon before
 * it, and put spaces after commas. For any thread; no name is resolved.
 */
#ifndef DORSAL_CLIENT_QUORUM_H
#define DORSAL_CLIENT_QUORUM_H

#include "base/arena.h"
#include "rpc/client/io/fault.h"

#define CLIENT_DEFAULT_PARENT "/hbase"

/* It lives in the arena. */
struct client_quorum {
    char (*nodes)[CLIENT_ADDRESS_BYTES]; /* In the order given, each with a port. */
    size_t node_count;
    const char *parent; /* As given, or NULL. */
    /* It has the last port, the colon before any parent, and only host names or IPv4 addresses. */
    bool is_exact;
};

/* A host without a port takes the last one's, or 2181. */
bool client_quorum_parse(const char *key, struct arena *arena, struct client_quorum *quorum,
                         struct dorsal_error *error);

/* The same for a plain list, in which every host needs its port. */
bool client_quorum_parse_servers(const char *list, struct arena *arena,
                                 struct client_quorum *quorum, struct dorsal_error *error);

/* HOST:PORT,... */
const char *client_quorum_servers(const struct client_quorum *quorum, struct arena *arena);

#endif
