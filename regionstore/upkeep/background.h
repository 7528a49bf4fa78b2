/* The threads that flush and compact, and how they give way to calls. */
#ifndef DORSAL_UPKEEP_BACKGROUND_H
#define DORSAL_UPKEEP_BACKGROUND_H

#include "regionstore/upkeep/upkeep.h"

/* Each thread runs the function, with the store as its argument. */
void thread_pool_start(struct thread_pool *pool, size_t count, const char *name,
                       void *(*run)(void *store), struct store *store);
void thread_pool_join(struct thread_pool *pool);

struct paced_rewrite {
    struct rewrite rewrite;
    struct kept_region *kept;
    bool ends_at_close;
    unsigned steps;
};

/* Waits for a grace period, to find the least read point. */
void paced_rewrite_begin(struct paced_rewrite *paced, struct kept_region *kept, bool ends_at_close);

#endif
