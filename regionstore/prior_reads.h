/*
 * The reads that come before a slice of a write: its conditions, and then those of
 * its Increments, Appends and Deletes of the latest version. They see the region's
 * pending edits, and nothing of the slice itself. They can stop and resume, provided
 * that nothing writes to their rows meanwhile. For the owner only.
 */
#ifndef DORSAL_PRIOR_READS_H
#define DORSAL_PRIOR_READS_H

#include "regionstore/condition.h"
#include "regionstore/delta.h"
#include "regionstore/region_scanner.h"
#include "regionstore/version_aim.h"

enum prior_read_kind {
    READ_NOTHING,
    READ_FOR_CONDITION,
    READ_FOR_DELTA,
    READ_FOR_AIM,
};

struct prior_reads {
    /* Set for each slice. */
    struct condition *next_condition;
    struct condition *conditions_end;
    struct mutation *next_mutation;
    struct mutation *mutations_end;
    struct nonce nonce;
    bool is_atomic;

    /* What came of them, besides the errors that are left in mutations. */
    bool is_condition_false;
    const struct error *error; /* Of a condition; or of any mutation, if the slice is atomic. */
    int64_t checked_timestamp; /* Of the cell that made the last condition true, or 0. */
    bool is_repeat;            /* The nonce has been seen. */

    struct region *region;
    struct arena *arena;
    struct arena scratch; /* What no result needs. */
    size_t slice_bytes;
    struct nonce_outcome first_outcome;
    enum prior_read_kind kind;
    union {
        struct delta_merge merge;
        struct version_aim aim;
    };
    struct column_query columns;
    struct region_scanner scanner;
};

/* In the arena, which also gets errors and results. */
struct prior_reads *prior_reads_create(struct region *region, struct arena *arena);

/* Once the slice's fields are set. */
void prior_reads_begin(struct prior_reads *reads);

/* SCAN_END when they are over, or else SCAN_PAUSED or SCAN_BLOCKED, as the scanner has it. */
enum scan_step prior_reads_continue(struct prior_reads *reads, int64_t *effort);

/* Once the slice is written, or given up at any point but during the load of a block. */
void prior_reads_end(struct prior_reads *reads);

#endif
