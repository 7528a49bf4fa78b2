/*
 * A file system in memory that, before each change, keeps two copies of itself:
 * what the death of the process would leave, and what a loss of power would.
 */
#ifndef DORSAL_TEST_CRASH_POINTS_H
#define DORSAL_TEST_CRASH_POINTS_H

#include <pthread.h>

#include "base/file_system.h"

struct crash_point {
    struct file_system *remains; /* A memory_file_system, which the test destroys. */
    bool is_power_loss;
    unsigned steps_done;
};

struct crash_points {
    struct file_system fs;
    _Atomic unsigned steps_done; /* The test counts its progress here. */
    struct crash_point *points;
    size_t count;

    struct file_system *memory;
    pthread_mutex_t lock;
};

void crash_points_init(struct crash_points *crashes);
void crash_points_release(struct crash_points *crashes);

#endif
