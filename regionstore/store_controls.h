/* What an operator may ask of a running store. For workers. */
#ifndef DORSAL_STORE_CONTROLS_H
#define DORSAL_STORE_CONTROLS_H

#include "regionstore/cache/block_cache.h"
#include "regionstore/store.h"

/* Returns whether they were on. While they are off, none starts and requests are dropped. */
bool store_switch_compactions(struct store *store, bool is_on);

/* Drops those that have not started. What the policy wants is queued again at its next check. */
void store_clear_compaction_queue(struct store *store);

/* Takes the blocks of the region's files out of the cache. */
struct eviction store_evict_blocks(struct store *store, struct region *region);

#endif
