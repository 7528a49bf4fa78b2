/*
 * The gate slows a region's writers down while flushes or compactions are behind,
 * and holds them while a bulk load is committed.
 *
 * Pressure runs from 0, where writes pass at no cost, to PRESSURE_MAX, where none
 * passes. In between, the region takes bytes at a rate that falls smoothly, and
 * writes wait their turn in a queue. The owner never blocks: the gate's task goes to
 * the keeper's thread, sleeps a moment there, and comes back. For the owner only.
 */
#ifndef DORSAL_WRITE_GATE_H
#define DORSAL_WRITE_GATE_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/executor.h"

#define PRESSURE_MAX 1024U

struct region;
struct region_write;

/* What all the regions of a store share with the threads that flush them. */
struct region_keeper {
    struct executor *sleeper;
    /* On an owner, so it must not block: a memstore has grown, and a flush may be due. */
    void (*memstore_grew)(struct region_keeper *keeper, struct region *region);
    uint64_t block_multiplier;
    uint64_t busy_wait_ns;
    atomic_bool is_disk_full;
};

/* A zeroed gate is open and ready. */
struct write_gate {
    struct task_queue waiting;
    bool is_task_out;
    int64_t debt_bytes; /* Written ahead of the rate. */
    uint64_t settled_ns;
    uint64_t shut_since_ns; /* 0 unless the pressure is at its maximum. */
    uint64_t wake_ns;
    struct task task;
};

/* 0 up to start, and rising in a line to PRESSURE_MAX at the limit. */
static inline unsigned pressure_between(uint64_t amount, uint64_t start, uint64_t limit)
{
    if (amount <= start)
        return 0;
    return amount >= limit ? PRESSURE_MAX
                           : (unsigned)((amount - start) * PRESSURE_MAX / (limit - start));
}

/* Any thread. */
unsigned region_pressure(const struct region *region);

/*
 * True if the write may go on now. Otherwise the gate has it, and will either pass
 * it to region_write_proceed or refuse it.
 */
bool write_gate_admits(struct region *region, struct region_write *write);

/* After each slice that was let through. */
static inline void write_gate_charge(struct write_gate *gate, size_t bytes)
{
    gate->debt_bytes += (int64_t)bytes;
}

/* Refuses the waiting writes of a region that no longer serves. */
void write_gate_drain(struct region *region);

#endif
