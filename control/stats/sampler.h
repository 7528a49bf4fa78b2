/*
 * Takes snapshots on a thread of its own, when they are asked for, and shares each
 * for a moment. So any number of readers cost the loops no more than one does, and
 * a loop that is stuck holds up no reader for longer than it chooses.
 */
#ifndef DORSAL_STATS_SAMPLER_H
#define DORSAL_STATS_SAMPLER_H

#include <pthread.h>

#include "base/worker.h"
#include "control/stats/snapshot.h"

#define SNAPSHOT_SHARED_MS 500
#define SNAPSHOT_PATIENCE_MS 10000

enum sampler_phase {
    SAMPLER_STARTING,
    SAMPLER_SERVING,
    SAMPLER_STOPPING,
};

struct sampler {
    struct worker *worker;
    struct table_meter meter; /* The worker's. */
    struct task task;
    struct stats_sources sources; /* Set before it begins. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    enum sampler_phase phase;
    struct snapshot *latest;
    uint64_t latest_ns;
    bool is_taking;
};

#define SAMPLER_INIT                                                           \
    {                                                                          \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER \
    }

/* These four are as in stats.h. A sampler that has stopped may still be asked. */
void sampler_start(struct sampler *sampler);
void sampler_begin(struct sampler *sampler);
void sampler_withdraw(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/* Any thread but a loop. A snapshot to release; or NULL, and a static reason. */
struct snapshot *sampler_get(struct sampler *sampler, unsigned patience_ms, const char **reason);

#endif
