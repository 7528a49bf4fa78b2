/*
 * Watches a file system in memory, and keeps a copy of each state in which the
 * death of the process, or a loss of power, could leave it.
 */
#ifndef DORSAL_TEST_CRASH_POINTS_H
#define DORSAL_TEST_CRASH_POINTS_H

#include "tests/support/memory_file_system.h"

struct crash_point {
    struct file_system *remains;
    bool is_power_loss;
    unsigned steps_done;
};

struct crash_points {
    struct file_system *fs;
    struct crash_point *points;
    size_t count;
    size_t change_count; /* Actions other than reads and syncs. */
    _Atomic unsigned steps_done;

    enum file_action last_change;
    unsigned steps_seen;
};

/* Takes the file system over. */
void crash_points_begin(struct crash_points *crashes, struct file_system *fs);

/* The test has made one more step, which must have succeeded. */
void crash_points_step(struct crash_points *crashes, bool has_succeeded);

/* Keeps no more copies. */
void crash_points_end(struct crash_points *crashes);

void crash_points_release(struct crash_points *crashes);

#endif
