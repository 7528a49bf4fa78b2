#include "dataplane/call_ring.h"

bool call_ring_publish(struct call_ring *ring)
{
    if (task_queue_is_empty(&ring->staged))
        return false;
    const uint32_t full_at =
        atomic_load_explicit(&ring->consumed, memory_order_acquire) + CALL_RING_SLOTS;
    uint32_t published = atomic_load_explicit(&ring->published, memory_order_relaxed);
    while (published != full_at && !task_queue_is_empty(&ring->staged))
        ring->slots[published++ % CALL_RING_SLOTS] = task_queue_pop(&ring->staged);
    /* Sequentially consistent, as mailbox_wake requires. */
    atomic_store(&ring->published, published);
    return true;
}

bool call_ring_run(struct call_ring *ring)
{
    const uint32_t published = atomic_load_explicit(&ring->published, memory_order_acquire);
    uint32_t consumed = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
    if (consumed == published)
        return false;
    for (; consumed != published; consumed++) {
        struct task *task = ring->slots[consumed % CALL_RING_SLOTS];
        task->run(task);
    }
    atomic_store_explicit(&ring->consumed, consumed, memory_order_release);
    return true;
}

bool call_ring_is_empty(struct call_ring *ring)
{
    return atomic_load(&ring->published) ==
           atomic_load_explicit(&ring->consumed, memory_order_relaxed);
}
