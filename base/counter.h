/* A counter that one thread changes, at the cost of a plain addition, and any thread reads. */
#ifndef DORSAL_COUNTER_H
#define DORSAL_COUNTER_H

#include <stdatomic.h>
#include <stdint.h>

struct counter {
    _Atomic uint64_t value;
};

static inline uint64_t counter_read(const struct counter *counter)
{
    return atomic_load_explicit(&counter->value, memory_order_relaxed);
}

static inline void counter_add(struct counter *counter, uint64_t amount)
{
    atomic_store_explicit(&counter->value, counter_read(counter) + amount, memory_order_relaxed);
}

static inline void counter_subtract(struct counter *counter, uint64_t amount)
{
    counter_add(counter, -amount);
}

#endif
