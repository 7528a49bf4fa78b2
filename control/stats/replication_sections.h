/* The sections about replication: this server as a source for each peer, and as a sink. */
#ifndef DORSAL_STATS_REPLICATION_SECTIONS_H
#define DORSAL_STATS_REPLICATION_SECTIONS_H

#include "control/stats/snapshot.h"

struct replication;
struct sink;

/* Either may be NULL. */
void replication_sections_fill(struct snapshot *snapshot, struct replication *replication,
                               const struct sink *sink);

#endif
