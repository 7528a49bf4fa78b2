#include "regionstore/upkeep/background.h"

#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"

/* A yield gives up the rest of a time slice, so work that writers wait for yields less often. */
#define URGENT_STEPS_PER_YIELD 8

void thread_pool_start(struct thread_pool *pool, size_t count, const char *name,
                       void *(*run)(void *store), struct store *store)
{
    *pool = (struct thread_pool){ memory_alloc(count, sizeof *pool->threads), count };
    for (size_t i = 0; i < count; i++) {
        pool->threads[i] = thread_start(name, run, store);
        /* Such a thread keeps its fair share of a CPU, but does not preempt when it wakes. */
        pthread_setschedparam(pool->threads[i], SCHED_BATCH, &(struct sched_param){ 0 });
    }
}

void thread_pool_join(struct thread_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool->threads);
    *pool = (struct thread_pool){ 0 };
}

static bool pace(void *context)
{
    struct paced_rewrite *paced = context;
    const bool is_open = atomic_load_explicit(&paced->kept->is_open, memory_order_relaxed);
    const bool is_urgent = !is_open || region_pressure(paced->kept->region) > 0;
    if (!is_urgent || ++paced->steps % URGENT_STEPS_PER_YIELD == 0)
        sched_yield();
    return is_open || !paced->ends_at_close;
}

void paced_rewrite_begin(struct paced_rewrite *paced, struct kept_region *kept, bool ends_at_close)
{
    struct region *region = kept->region;
    *paced = (struct paced_rewrite){ .kept = kept, .ends_at_close = ends_at_close };
    paced->rewrite = (struct rewrite){
        .directory = &kept->directory,
        .least_read_point = read_points_least(&region->read_points, region->read_point),
        .now_ms = clock_wall_ms(),
        .frames_zstd_in_blocks = kept->store->options.settings.frames_zstd_in_blocks,
        .pace = pace,
        .pace_context = paced,
    };
}
