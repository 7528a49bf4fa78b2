#include "regionstore/row_stamps.h"

#include "base/block_pool.h"

#define SLOT_COUNT_MIN 64

struct row_stamp {
    uint64_t hash;
    int64_t stamp_ms;         /* 0 in an unused slot. */
    uint64_t deleted_by_call; /* 0 unless a Delete has this stamp. */
};

static struct row_stamp *find_slot(const struct row_stamps *stamps, uint64_t hash)
{
    for (size_t index = hash;; index++) {
        struct row_stamp *slot = &stamps->slots[index & (stamps->slot_count - 1)];
        if (slot->stamp_ms == 0 || slot->hash == hash)
            return slot;
    }
}

/* Drops the stamps that the clock has passed, and leaves room for as many again as remain. */
static void rebuild(struct row_stamps *stamps)
{
    struct row_stamps old = *stamps;
    stamps->used_slot_count = 0;
    for (size_t i = 0; i < old.slot_count; i++)
        stamps->used_slot_count += old.slots[i].stamp_ms >= old.now_ms;
    stamps->slot_count = SLOT_COUNT_MIN;
    while (stamps->slot_count < 4 * stamps->used_slot_count)
        stamps->slot_count *= 2;

    size_t bytes = stamps->slot_count * sizeof *stamps->slots;
    stamps->slots = block_pool_take(&bytes);
    memset(stamps->slots, 0, bytes);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].stamp_ms >= old.now_ms)
            *find_slot(stamps, old.slots[i].hash) = old.slots[i];
    row_stamps_release(&old);
}

static struct row_stamp *claim_slot(struct row_stamps *stamps, uint64_t hash)
{
    if (stamps->used_slot_count >= stamps->slot_count / 2)
        rebuild(stamps);
    struct row_stamp *slot = find_slot(stamps, hash);
    stamps->used_slot_count += slot->stamp_ms == 0;
    slot->hash = hash;
    return slot;
}

static void raise_stamp(struct row_stamps *stamps, struct row_stamp *slot, int64_t stamp_ms)
{
    if (stamp_ms > slot->stamp_ms) {
        slot->stamp_ms = stamp_ms;
        slot->deleted_by_call = 0;
        stamps->latest_ms = MAX(stamps->latest_ms, stamp_ms);
    }
}

uint64_t row_stamps_begin_call(struct row_stamps *stamps, int64_t now_ms)
{
    stamps->now_ms = MAX(stamps->now_ms, now_ms);
    return ++stamps->last_call_id;
}

int64_t row_stamps_next(struct row_stamps *stamps, uint64_t hash, uint64_t call_id, bool is_delete)
{
    const int64_t now_ms = stamps->now_ms;
    /* Any later Delete covers a Put that is stamped with the present, so that needs no record. */
    if (!is_delete && (stamps->latest_ms < now_ms || find_slot(stamps, hash)->stamp_ms < now_ms))
        return now_ms;

    struct row_stamp *slot = claim_slot(stamps, hash);
    const bool follows_delete = slot->deleted_by_call != 0 && slot->deleted_by_call != call_id;
    raise_stamp(stamps, slot, MAX(now_ms, slot->stamp_ms + follows_delete));
    if (is_delete)
        slot->deleted_by_call = call_id;
    return slot->stamp_ms;
}

void row_stamps_advance(struct row_stamps *stamps, uint64_t hash, int64_t stamp_ms)
{
    raise_stamp(stamps, claim_slot(stamps, hash), stamp_ms);
}

void row_stamps_restore(struct row_stamps *stamps, uint64_t hash, int64_t stamp_ms, int64_t now_ms)
{
    const uint64_t call_id = row_stamps_begin_call(stamps, now_ms);
    if (stamp_ms < stamps->now_ms)
        return;
    /* Entries are replayed in any order, so assume the worse: that it was a Delete's. */
    struct row_stamp *slot = claim_slot(stamps, hash);
    raise_stamp(stamps, slot, stamp_ms);
    slot->deleted_by_call = call_id;
}

void row_stamps_visit(const struct row_stamps *stamps, int64_t after_ms,
                      void (*visit)(void *context, uint64_t hash, int64_t stamp_ms), void *context)
{
    for (size_t i = 0; stamps->latest_ms > after_ms && i < stamps->slot_count; i++)
        if (stamps->slots[i].stamp_ms > after_ms)
            visit(context, stamps->slots[i].hash, stamps->slots[i].stamp_ms);
}

void row_stamps_release(struct row_stamps *stamps)
{
    if (stamps->slots != NULL)
        block_pool_release(stamps->slots, stamps->slot_count * sizeof *stamps->slots);
}
