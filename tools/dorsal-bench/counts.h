/*
 * Checks the counts that Increments of one counter return. Each must be above all
 * that had come back when it was sent, and in the end they must be a run of whole
 * numbers, each once. For that a sum of their hashes is enough, in constant memory.
 */
#ifndef DORSAL_BENCH_COUNTS_H
#define DORSAL_BENCH_COUNTS_H

#include <stdint.h>

#include "base/error.h"

/* Zeroed at first. */
struct counts {
    uint64_t total;
    uint64_t highest;
    uint64_t hash_sum;
};

/* highest_when_sent is what highest was then. */
bool counts_add(struct counts *counts, uint64_t count, uint64_t highest_when_sent,
                struct error *error);

/* Once every Increment has been answered. */
bool counts_check_all(const struct counts *counts, struct error *error);

#endif
