/* The random share of a peer's RegionServers that this server ships to. One user at a time. */
#ifndef DORSAL_SINK_SET_H
#define DORSAL_SINK_SET_H

#include "base/random.h"
#include "control/replication/peer_cluster.h"
#include "control/replication/settings.h"

struct sink {
    char *address;
    int64_t failures; /* In a row. */
};

/* With a seed, a zeroed one is empty. */
struct sink_set {
    struct sink *sinks;
    size_t count;
    struct random random;
};

/*
 * Keeps the sinks that are still there and have not failed too often, and draws the rest of the
 * share from the other servers. One that it drops comes back only for want of another.
 */
void sink_set_choose(struct sink_set *set, const struct peer_cluster *cluster,
                     const struct replication_settings *settings);

/* The outcome of a call. The address need not be a sink's any more. */
void sink_set_note(struct sink_set *set, const char *address, bool has_succeeded);

void sink_set_release(struct sink_set *set);

#endif
