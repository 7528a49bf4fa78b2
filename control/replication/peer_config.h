/* Which peers may be added, and which of those that exist Dorsal can ship to. */
#ifndef DORSAL_PEER_CONFIG_H
#define DORSAL_PEER_CONFIG_H

#include "base/proto/replication.pb-c.h"
#include "control/zookeeper/cluster_key.h"

bool peer_id_check(const char *id, struct error *error);

/* A peer's key must name its parent znode. The result lives in the arena. */
bool peer_config_parse_key(const Pb__ReplicationPeer *config, struct arena *arena,
                           struct cluster_key *key, struct error *error);

/* Fails, naming the feature, if the peer needs one that Dorsal lacks. */
bool peer_config_check_support(const Pb__ReplicationPeer *config, struct error *error);

/* Both of those, and what else a stock master checks without asking the peer. */
bool peer_config_check(const Pb__ReplicationPeer *config, struct error *error);

/*
 * Fails if the update changes what cannot change. Otherwise gives it those of the former
 * configuration's entries that it lacks, as a stock master does.
 */
bool peer_config_merge(const char *id, const Pb__ReplicationPeer *former,
                       Pb__ReplicationPeer *update, struct arena *arena, struct error *error);

static inline bool peer_config_replicates_all(const Pb__ReplicationPeer *config)
{
    return !config->has_replicate_all || config->replicate_all;
}

#endif
