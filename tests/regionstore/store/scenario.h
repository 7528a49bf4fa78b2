/*
 * A seeded run of the store: writes at each durability, flushes, compactions, bulk
 * loads, splits, merges and restarts. The seed fixes these steps. The store's own
 * threads are real, so the order of their file operations varies from run to run.
 */
#ifndef DORSAL_TEST_SCENARIO_H
#define DORSAL_TEST_SCENARIO_H

#include <pthread.h>

#include "base/random.h"
#include "tests/regionstore/store/history.h"
#include "tests/regionstore/store/test_store.h"

struct scenario {
    uint64_t seed;
    struct file_observer observer; /* Watches each disk that the scenario runs on. */
    atomic_bool should_end;        /* The observer may set it: only the last restart follows. */
    bool has_faults;               /* Otherwise any failure of the store is wrong. */

    pthread_mutex_t lock; /* Of the history's changes, and of the observer's reading it. */
    struct history history;
    struct test_store test;
    struct random random;
    int64_t timestamp;
    uint64_t last_region_id;
    bool has_failed;
    struct error failure;
};

/* Set the first four fields, and zero the rest. False, with the failure, if a check fails. */
bool scenario_run(struct scenario *scenario, unsigned step_count);

/* Starts a store on what a crash left, and checks it. Takes over the disk. */
bool scenario_check_crash(const struct scenario *scenario, struct file_system *disk,
                          const struct promises *promises, enum mishap mishap, struct error *error);

#endif
