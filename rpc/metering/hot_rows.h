/*
 * The rows that one core reads and writes most, found in fixed memory. For that
 * core's thread.
 *
 * While there are few, every access is counted. Beyond that they are sampled, at
 * random gaps so that no cycle in a workload can hide a row, and a sample counts
 * for the mean gap. A bucket keeps four rows. A fifth wears down the coolest, and
 * takes its place only when that has nothing left, so rows that are seen once
 * pass through without moving a hot one.
 */
#ifndef DORSAL_RPC_HOT_ROWS_H
#define DORSAL_RPC_HOT_ROWS_H

#include "base/random.h"
#include "base/span.h"

#define HOT_ROW_WAYS 4
#define HOT_ROW_SLOTS 256
#define HOT_ROW_TEXT_BYTES_MAX 128

/* With fewer, a row has only happened to be sampled, and its count says nothing. */
#define HOT_ROW_SAMPLES_MIN 4

enum row_access {
    ROW_READ,
    ROW_WRITTEN,
};

struct hot_row {
    uint64_t counts[2]; /* By enum row_access, since the row took its slot. */
    uint32_t sample_count;
    bool is_cut;
    uint8_t table_bytes;
    uint8_t row_bytes;
    uint8_t table[HOT_ROW_TEXT_BYTES_MAX];
    uint8_t row[HOT_ROW_TEXT_BYTES_MAX];
};

struct hot_row_table {
    struct hot_row_slot {
        uint64_t hash;
        uint64_t heat;
    } slots[HOT_ROW_SLOTS];
    struct hot_row rows[HOT_ROW_SLOTS]; /* Valid where the slot has heat. */
};

struct hot_rows {
    uint64_t accesses_to_skip;
    uint32_t mean_gap;
    uint32_t samples_at_gap;
    uint64_t accesses_in_period;
    struct random random;
    struct hot_row_table *current;
    struct hot_row_table *of_last_period;
};

/* One that is not enabled counts nothing. */
void hot_rows_init(struct hot_rows *hot, bool is_enabled, uint64_t seed);
void hot_rows_destroy(struct hot_rows *hot);

void hot_rows_sample(struct hot_rows *hot, struct span table, struct span row,
                     enum row_access access);

static inline void hot_rows_note(struct hot_rows *hot, struct span table, struct span row,
                                 enum row_access access)
{
    if (hot->accesses_to_skip-- == 0)
        hot_rows_sample(hot, table, row, access);
}

void hot_rows_end_period(struct hot_rows *hot);

#endif
