#include "regionstore/wal/live_wal.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/condition.h"

struct live_wal {
    const struct wal_listener *listener;
    char *name;
    _Atomic unsigned references;
    _Atomic uint64_t bytes;
    atomic_bool is_finished;
    atomic_bool is_watched;

    pthread_mutex_t lock;
    pthread_cond_t admitted;
    bool is_admitted;
};

const char *live_wal_name(const struct live_wal *wal)
{
    return wal->name;
}

void live_wal_admit(struct live_wal *wal)
{
    pthread_mutex_lock(&wal->lock);
    wal->is_admitted = true;
    pthread_cond_broadcast(&wal->admitted);
    pthread_mutex_unlock(&wal->lock);
}

bool live_wal_await_admission(struct live_wal *wal, uint64_t wait_ns)
{
    const uint64_t due_ns = clock_monotonic_ns() + wait_ns;
    pthread_mutex_lock(&wal->lock);
    while (!wal->is_admitted && condition_wait(&wal->admitted, &wal->lock, due_ns))
        continue;
    const bool is_admitted = wal->is_admitted;
    pthread_mutex_unlock(&wal->lock);
    return is_admitted;
}

bool live_wal_is_finished(const struct live_wal *wal)
{
    return atomic_load(&wal->is_finished);
}

uint64_t live_wal_shippable_bytes(const struct live_wal *wal)
{
    return atomic_load(&wal->bytes);
}

/* Each side stores and then loads, so at least one of them sees the other. */
bool live_wal_watch(struct live_wal *wal, uint64_t seen_bytes)
{
    atomic_store(&wal->is_watched, true);
    return !live_wal_is_finished(wal) && live_wal_shippable_bytes(wal) <= seen_bytes;
}

void live_wal_grow(struct live_wal *wal, uint64_t bytes)
{
    if (atomic_exchange(&wal->bytes, bytes) != bytes && atomic_load(&wal->is_watched) &&
        atomic_exchange(&wal->is_watched, false))
        wal->listener->grew(wal->listener->context, wal);
}

void live_wal_retain(struct live_wal *wal)
{
    atomic_fetch_add(&wal->references, 1);
}

void live_wal_release(struct live_wal *wal)
{
    if (atomic_fetch_sub(&wal->references, 1) > 1)
        return;
    pthread_cond_destroy(&wal->admitted);
    pthread_mutex_destroy(&wal->lock);
    free(wal->name);
    free(wal);
}

struct live_wal *live_wal_announce(const struct wal_listener *listener, const char *name,
                                   uint64_t bytes)
{
    struct live_wal *wal = memory_alloc(1, sizeof *wal);
    wal->listener = listener;
    wal->name = memory_copy(span_of_text(name));
    atomic_init(&wal->references, 2);
    atomic_init(&wal->bytes, bytes);
    pthread_mutex_init(&wal->lock, NULL);
    pthread_cond_init(&wal->admitted, NULL);
    listener->created(listener->context, wal);
    return wal;
}

void live_wal_finish(struct live_wal *wal, uint64_t bytes)
{
    atomic_store(&wal->bytes, bytes);
    atomic_store(&wal->is_finished, true);
    wal->listener->finished(wal->listener->context, wal);
    live_wal_release(wal);
}
