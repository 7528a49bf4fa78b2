/*
 * The nonces of recent Increments and Appends, by which a client's retry is told
 * from a new call. Its size is fixed: a nonce goes into one of many small buckets,
 * and pushes out that bucket's oldest.
 *
 * There is one table for all owners, because a split or a reopening can move a row
 * to another core between a call and its retry. Any thread may use it, without a
 * lock. A nonce belongs to one row, so only one thread at a time deals with it.
 */
#ifndef DORSAL_NONCE_TABLE_H
#define DORSAL_NONCE_TABLE_H

#include "base/cell.h"

/* Zeroed if the call has none. */
struct nonce {
    uint64_t group;
    uint64_t value;
};

/*
 * What answers a retry. A write of a single counter is remembered whole, so its
 * answer outlasts the version that it wrote. Any other is read again.
 */
struct nonce_outcome {
    bool is_counter;
    int64_t timestamp; /* With the count, if it is a counter. */
    union {
        uint64_t count;
        uint64_t sequence_id;
    };
};

struct nonce_table;

/* Takes at most that much memory, and only as it is used. Has at least one bucket. */
struct nonce_table *nonce_table_create(size_t bytes);
void nonce_table_destroy(struct nonce_table *table);

/* only_cell is NULL unless the write had exactly one. */
void nonce_table_add(struct nonce_table *table, struct nonce nonce, uint64_t sequence_id,
                     const struct cell *only_cell);

bool nonce_table_find(const struct nonce_table *table, struct nonce nonce,
                      struct nonce_outcome *outcome);

void nonce_table_prefetch(const struct nonce_table *table, struct nonce nonce);

#endif
