/* One thread waits at a bell, for the reasons that it cares about now. Any thread may ring it. */
#ifndef DORSAL_BELL_H
#define DORSAL_BELL_H

#include "base/condition.h"

enum bell_reason {
    BELL_ORDERS = 1, /* The peer has changed, or the shipper is to stop. */
    BELL_GROWTH = 2, /* There may be more to read. */
};

struct bell {
    pthread_mutex_t lock;
    pthread_cond_t has_rung;
    unsigned rung;
    unsigned awaited;
};

#define BELL_INIT                                                               \
    {                                                                           \
        .lock = PTHREAD_MUTEX_INITIALIZER, .has_rung = PTHREAD_COND_INITIALIZER \
    }

void bell_ring(struct bell *bell, enum bell_reason reason);

/* Returns at once if it has rung for one of the reasons since the last wait for that one. */
void bell_wait(struct bell *bell, unsigned reasons, uint64_t deadline_ns);

#endif
