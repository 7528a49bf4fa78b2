/* A cluster key says where a cluster's znodes are: HOST:PORT[,HOST:PORT...][:/parent]. */
#ifndef DORSAL_CLUSTER_KEY_H
#define DORSAL_CLUSTER_KEY_H

#include "base/arena.h"
#include "base/error.h"

struct cluster_key {
    const char *servers; /* HOST:PORT[,HOST:PORT...] */
    const char *parent;
};

/*
 * A host without a port takes the last one's, as in HBase's a,b,c:2181:/hbase. The key
 * lives in the arena, or borrows default_parent. No name is resolved.
 */
bool cluster_key_parse(const char *text, const char *default_parent, struct arena *arena,
                       struct cluster_key *key, struct error *error);

/* In full, as a client takes it, in the arena. */
const char *cluster_key_text(const struct cluster_key *key, struct arena *arena);

#endif
