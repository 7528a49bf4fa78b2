/* A group of loops, each on a thread of its own. */
#ifndef DORSAL_TEST_RUNNING_LOOPS_H
#define DORSAL_TEST_RUNNING_LOOPS_H

#include <pthread.h>

#include "dataplane/loop.h"
#include "tests/support/unit.h"

struct running_loops {
    struct loop_group *group;
    pthread_t threads[8];
};

static inline void *running_loops_run_one(void *loop)
{
    loop_run(loop);
    return NULL;
}

static inline void running_loops_start(struct running_loops *loops, struct loop_group *group)
{
    loops->group = group;
    require(loop_group_size(group) <= COUNT_OF(loops->threads));
    for (unsigned i = 0; i < loop_group_size(group); i++)
        require(pthread_create(&loops->threads[i], NULL, running_loops_run_one,
                               loop_group_get(group, i)) == 0);
}

static inline void running_loops_stop(struct running_loops *loops)
{
    loop_group_stop(loops->group);
    for (unsigned i = 0; i < loop_group_size(loops->group); i++)
        pthread_join(loops->threads[i], NULL);
}

#endif
