/*
 * One read's way to its blocks. It answers from the cache, and notes a miss. The
 * read then has the missed block loaded, and starts over from where it was.
 *
 * The fetcher keeps the blocks that were loaded for it until it is told to let
 * go, so a read gets further each time, however small or busy the cache is.
 * It has one user at a time.
 */
#ifndef DORSAL_BLOCK_FETCHER_H
#define DORSAL_BLOCK_FETCHER_H

#include "regionstore/cache/block_cache.h"

#define READ_AHEAD_BLOCKS_MAX 7

struct block_fetcher {
    struct block_source source;
    struct block_cache *cache;
    bool marks_blocks; /* Whether a hit counts as a use, which keeps the block cached. */
    bool is_for_one_row;
    struct block_handle missed;
    struct block_load *loads; /* The newest first. */
};

void block_fetcher_init(struct block_fetcher *fetcher, struct block_cache *cache);

/* In the turn of the miss, which was in that file. The blocks ahead are only cached. */
void block_fetcher_plan_load(struct block_fetcher *fetcher, struct store_file *file,
                             const struct block_handle *ahead, size_t ahead_count);

/* In that same turn, or else let go. The fetcher may not be touched until the task runs. */
void block_fetcher_start_load(struct block_fetcher *fetcher, struct executor *executor,
                              struct task *task, void (*run)(struct task *task));

/* That in two steps: the first in the turn of the miss, and the second, which must follow, later.
 */
void block_fetcher_keep_plan(struct block_fetcher *fetcher);
void block_fetcher_start_kept_load(struct block_fetcher *fetcher, struct executor *executor,
                                   struct task *task, void (*run)(struct task *task));

/* The same for a worker, which does the load itself, and is no RCU reader meanwhile. */
void block_fetcher_load_now(struct block_fetcher *fetcher);

/* Once a load is planned: whether it also keeps the blocks of earlier ones. */
bool block_fetcher_holds_blocks(const struct block_fetcher *fetcher);

/* Why the last load failed, or NULL. */
const struct error *block_fetcher_error(const struct block_fetcher *fetcher);

void block_fetcher_let_go(struct block_fetcher *fetcher);

#endif
