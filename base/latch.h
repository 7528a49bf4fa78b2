/* A latch lets one thread wait, once, for another to finish something. Lcores never wait. */
#ifndef DORSAL_LATCH_H
#define DORSAL_LATCH_H

#include <semaphore.h>

struct latch {
    sem_t opened;
};

static inline void latch_init(struct latch *latch)
{
    sem_init(&latch->opened, 0, 0);
}

/* The waiter may free the latch at once. */
static inline void latch_open(struct latch *latch)
{
    sem_post(&latch->opened);
}

static inline void latch_await(struct latch *latch)
{
    while (sem_wait(&latch->opened) != 0)
        continue; /* A signal interrupted the wait. */
    sem_destroy(&latch->opened);
}

#endif
