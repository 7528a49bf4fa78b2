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

/* What a slice has to read. */
struct prior_needs {
    const struct condition *conditions;
    size_t condition_count;
    struct mutation *mutations; /* Prepared. */
    size_t mutation_count;
    struct nonce nonce;
    bool is_atomic;
    uint64_t *block_bytes; /* As a region_write's. */
};

struct prior_reads {
    struct prior_needs needs; /* Less what has been read. */

    /* What came of them, besides the errors that are left in mutations. */
    bool is_condition_false;
    const struct error *error; /* Of a condition; or of any mutation, if the slice is atomic. */
    int64_t checked_timestamp; /* Of the cell that made the last condition true, or 0. */
    bool is_repeat;            /* The nonce has been seen. */

    struct region *region;
    struct arena *arena;
    struct arena scratch; /* What no result needs. */
    size_t slice_bytes;
    const struct error *first_flaw; /* What preparing an atomic slice found wrong, or NULL. */
    struct nonce_outcome first_outcome;
    enum prior_read_kind kind;
    union {
        struct delta_merge merge;
        struct version_aim aim;
    };
    struct column_query columns;
    struct region_scanner scanner;
};

/* Errors and results go into the arena. */
struct prior_reads *prior_reads_begin(const struct prior_needs *needs, struct region *region,
                                      struct arena *arena);

/* SCAN_END when they are over, or else SCAN_PAUSED or SCAN_BLOCKED, as the scanner has it. */
enum scan_step prior_reads_continue(struct prior_reads *reads, int64_t *effort);

/* Frees them, once the slice is written or given up, but not during the load of a block. */
void prior_reads_end(struct prior_reads *reads);

#endif
