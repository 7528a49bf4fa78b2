#include "regionstore/held_rows.h"

#include <string.h>

#include "base/block_pool.h"

#define SLOT_COUNT_MIN 16

struct held_row {
    bool is_used;
    uint64_t hash;
    const void *holder; /* NULL while its waiters are being run. */
    struct task_queue waiters;
};

static struct held_row *find_slot(const struct held_rows *rows, uint64_t hash)
{
    for (size_t index = hash;; index++) {
        struct held_row *slot = &rows->slots[index & (rows->slot_count - 1)];
        if (!slot->is_used || slot->hash == hash)
            return slot;
    }
}

/* NULL if it is not in the table. */
static struct held_row *find_row(const struct held_rows *rows, uint64_t hash)
{
    struct held_row *slot = rows->row_count == 0 ? NULL : find_slot(rows, hash);
    return slot != NULL && slot->is_used ? slot : NULL;
}

static void release_slots(struct held_rows *rows)
{
    if (rows->slots != NULL)
        block_pool_release(rows->slots, rows->slot_count * sizeof *rows->slots);
    *rows = (struct held_rows){ 0 };
}

static void grow(struct held_rows *rows)
{
    struct held_rows old = *rows;
    rows->slot_count = MAX(2 * old.slot_count, SLOT_COUNT_MIN);
    size_t bytes = rows->slot_count * sizeof *rows->slots;
    rows->slots = block_pool_take(&bytes);
    memset(rows->slots, 0, bytes);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].is_used)
            *find_slot(rows, old.slots[i].hash) = old.slots[i];
    release_slots(&old);
}

/* The rows that follow in the same run of slots are placed anew, so no search stops short. */
static void remove_row(struct held_rows *rows, struct held_row *row)
{
    row->is_used = false;
    for (size_t index = (size_t)(row - rows->slots) + 1;; index++) {
        struct held_row *slot = &rows->slots[index & (rows->slot_count - 1)];
        const struct held_row moved = *slot;
        if (!moved.is_used)
            break;
        slot->is_used = false;
        *find_slot(rows, moved.hash) = moved;
    }
    if (--rows->row_count == 0)
        release_slots(rows);
}

bool held_rows_lookup(const struct held_rows *rows, uint64_t hash)
{
    const struct held_row *row = find_row(rows, hash);
    return row != NULL && row->holder != NULL;
}

void held_rows_hold(struct held_rows *rows, uint64_t hash, const void *holder)
{
    if (rows->row_count >= rows->slot_count / 2)
        grow(rows);
    struct held_row *row = find_slot(rows, hash);
    if (!row->is_used) {
        *row = (struct held_row){ .is_used = true, .hash = hash };
        rows->row_count++;
    }
    row->holder = holder;
}

void held_rows_await(struct held_rows *rows, uint64_t hash, struct task *waiter)
{
    task_queue_push(&find_slot(rows, hash)->waiters, waiter);
}

void held_rows_release(struct held_rows *rows, uint64_t hash, const void *holder,
                       void (*wake)(struct task *waiter))
{
    struct held_row *row = find_row(rows, hash);
    if (row == NULL || row->holder != holder)
        return;
    row->holder = NULL;
    /* A waiter may add rows, which moves them all. */
    for (; row != NULL && row->holder == NULL; row = find_row(rows, hash)) {
        struct task *waiter = task_queue_pop(&row->waiters);
        if (waiter != NULL)
            wake(waiter);
        else
            remove_row(rows, row);
    }
}
