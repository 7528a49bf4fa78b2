/* The bytes that all memstores may hold together. Any thread; it is charged a chunk at a time. */
#ifndef DORSAL_MEMORY_BUDGET_H
#define DORSAL_MEMORY_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct memory_budget {
    size_t limit_bytes;
    _Atomic size_t used_bytes;
    struct spare_pages *spares; /* They stay within what is not used. NULL to keep none. */
};

static inline size_t memory_budget_used(const struct memory_budget *budget)
{
    return atomic_load_explicit(&budget->used_bytes, memory_order_relaxed);
}

static inline bool memory_budget_is_spent(const struct memory_budget *budget)
{
    return memory_budget_used(budget) >= budget->limit_bytes;
}

static inline void memory_budget_charge(struct memory_budget *budget, size_t bytes)
{
    atomic_fetch_add_explicit(&budget->used_bytes, bytes, memory_order_relaxed);
}

static inline void memory_budget_refund(struct memory_budget *budget, size_t bytes)
{
    atomic_fetch_sub_explicit(&budget->used_bytes, bytes, memory_order_relaxed);
}

#endif
