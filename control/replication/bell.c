#include "control/replication/bell.h"

void bell_ring(struct bell *bell, enum bell_reason reason)
{
    pthread_mutex_lock(&bell->lock);
    const bool wakes = (bell->awaited & ~bell->rung & reason) != 0;
    bell->rung |= reason;
    pthread_mutex_unlock(&bell->lock);
    if (wakes)
        pthread_cond_signal(&bell->has_rung);
}

void bell_wait(struct bell *bell, unsigned reasons, uint64_t deadline_ns)
{
    pthread_mutex_lock(&bell->lock);
    bell->awaited = reasons;
    while ((bell->rung & reasons) == 0 && condition_wait(&bell->has_rung, &bell->lock, deadline_ns))
        continue;
    bell->awaited = 0;
    bell->rung &= ~reasons;
    pthread_mutex_unlock(&bell->lock);
}
