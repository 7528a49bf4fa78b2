/*
 * Server timestamps that keep a client's order.
 *
 * A delete marker hides every cell of its millisecond, even one written after
 * it. So whatever follows a Delete of a row, in another call, is stamped a
 * millisecond later; and nothing is stamped before the row's last stamp, so a
 * Delete covers all earlier writes. Only rows stamped at or after the present
 * need remembering. They are known by hash: two that collide share their stamps,
 * which keeps both in order.
 *
 * For the region's owner only. A zeroed table is empty and ready.
 */
#ifndef DORSAL_ROW_STAMPS_H
#define DORSAL_ROW_STAMPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct row_stamps {
    int64_t now_ms;    /* The wall clock, but never going back. */
    int64_t latest_ms; /* Of any row in the table. */
    uint64_t last_call_id;
    struct row_stamp *slots;
    size_t slot_count;
    size_t used_slot_count;
};

/* Moves the present forward, and returns an id for the call's mutations. */
uint64_t row_stamps_begin_call(struct row_stamps *stamps, int64_t now_ms);

/* The timestamp for a mutation of the row with that hash. */
int64_t row_stamps_next(struct row_stamps *stamps, uint64_t hash, uint64_t call_id, bool is_delete);

/* A cell of the row was given this timestamp, past the one that row_stamps_next gave. */
void row_stamps_advance(struct row_stamps *stamps, uint64_t hash, int64_t stamp_ms);

/* Recovery: a former process gave the row this stamp, which may still lie ahead. */
void row_stamps_restore(struct row_stamps *stamps, uint64_t hash, int64_t stamp_ms, int64_t now_ms);

/* Calls back with each row whose stamp is after that time. */
void row_stamps_visit(const struct row_stamps *stamps, int64_t after_ms,
                      void (*visit)(void *context, uint64_t hash, int64_t stamp_ms), void *context);

void row_stamps_release(struct row_stamps *stamps);

#endif
