#include "regionstore/memstore/row_table.h"

#include <assert.h>
#include <stdlib.h>

#include "base/rcu.h"

#define FIRST_SLOT_COUNT 16
#define TAG_MASK (~UINT64_C(0) << 48)

/* Growth starts at a load of 5/8, and at this pace is over by 11/16. */
#define SLOTS_COPIED_PER_INSERT 16

struct row_slots {
    size_t mask; /* The number of slots, less one. */
    _Atomic uint64_t *words;
    struct memory_budget *budget;
    struct rcu_retired retired;
};

static struct row_slots *create_slots(struct memory_budget *budget, size_t count)
{
    struct row_slots *slots = memory_alloc_lines(1, sizeof *slots);
    slots->mask = count - 1;
    slots->words = budgeted_alloc(budget, count * sizeof *slots->words);
    slots->budget = budget;
    return slots;
}

static void free_slots(struct row_slots *slots)
{
    budgeted_free(slots->budget, (void *)slots->words, (slots->mask + 1) * sizeof *slots->words);
    free(slots);
}

static void reclaim_slots(struct rcu_retired *retired)
{
    free_slots(CONTAINER_OF(retired, struct row_slots, retired));
}

static struct row_slots *published_slots(const struct row_table *table)
{
    return atomic_load_explicit(&table->slots, memory_order_acquire);
}

static uint64_t word_at(const struct row_slots *slots, size_t index)
{
    return atomic_load_explicit(&slots->words[index & slots->mask], memory_order_acquire);
}

static struct memstore_row *row_of(uint64_t word)
{
    return (struct memstore_row *)(uintptr_t)(word & ~TAG_MASK);
}

/* Probes on from *index to the next row with the hash's tag. NULL at an empty slot. */
static struct memstore_row *next_candidate(const struct row_slots *slots, size_t *index,
                                           uint64_t hash)
{
    for (;;) {
        const uint64_t word = word_at(slots, (*index)++);
        if (word == 0 || ((word ^ hash) & TAG_MASK) == 0)
            return row_of(word);
    }
}

void row_table_init(struct row_table *table, struct memory_budget *budget)
{
    *table = (struct row_table){ .slots = create_slots(budget, FIRST_SLOT_COUNT) };
}

void row_table_destroy(struct row_table *table)
{
    free_slots(published_slots(table));
    if (table->larger != NULL)
        free_slots(table->larger);
}

struct memstore_row *row_table_find(const struct row_table *table, struct span key, uint64_t hash)
{
    const struct row_slots *slots = published_slots(table);
    size_t index = (uint32_t)hash;
    struct memstore_row *row;
    do
        row = next_candidate(slots, &index, hash);
    while (row != NULL && !span_equal(memstore_row_key(row), key));
    return row;
}

void row_table_prefetch_slot(const struct row_table *table, uint64_t hash)
{
    const struct row_slots *slots = published_slots(table);
    __builtin_prefetch((const void *)&slots->words[(uint32_t)hash & slots->mask]);
}

const struct memstore_row *row_table_guess(const struct row_table *table, uint64_t hash)
{
    size_t index = (uint32_t)hash;
    return next_candidate(published_slots(table), &index, hash);
}

/* Returns the slot that took the word. */
static size_t place(struct row_slots *slots, uint64_t word)
{
    size_t index = row_of(word)->hash & slots->mask;
    while (word_at(slots, index) != 0)
        index = (index + 1) & slots->mask;
    atomic_store_explicit(&slots->words[index], word, memory_order_release);
    return index;
}

static void continue_growth(struct row_table *table, struct row_slots *slots)
{
    for (unsigned i = 0; i < SLOTS_COPIED_PER_INSERT; i++) {
        const size_t index = table->copied_slot_count++;
        __builtin_prefetch(row_of(word_at(slots, index + SLOTS_COPIED_PER_INSERT)));
        const uint64_t word = word_at(slots, index);
        if (word != 0)
            place(table->larger, word);
    }
    if (table->copied_slot_count > slots->mask) {
        atomic_store_explicit(&table->slots, table->larger, memory_order_release);
        table->larger = NULL;
        table->copied_slot_count = 0;
        rcu_retire(&slots->retired, reclaim_slots);
    }
}

void row_table_insert(struct row_table *table, struct memstore_row *row, uint64_t hash)
{
    assert(((uintptr_t)row & TAG_MASK) == 0);
    struct row_slots *slots = published_slots(table);
    const uint64_t word = (hash & TAG_MASK) | (uintptr_t)row;
    const size_t index = place(slots, word);
    table->row_count++;

    if (table->larger == NULL) {
        if (table->row_count > slots->mask / 8 * 5)
            table->larger = create_slots(slots->budget, 2 * (slots->mask + 1));
        return;
    }
    if (index < table->copied_slot_count)
        place(table->larger, word);
    continue_growth(table, slots);
}
