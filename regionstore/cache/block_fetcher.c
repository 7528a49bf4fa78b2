#include "regionstore/cache/block_fetcher.h"

#include "base/block_pool.h"
#include "base/log.h"
#include "base/rcu.h"
#include "base/worker.h"
#include "regionstore/cache/cached_block.h"

/* Loads from the page cache are short, and cheaper in a row than on a thread each. */
#define LOADS_PER_BUSY_LOADER 4

struct block_load {
    struct task task;
    struct block_load *older;
    struct block_cache *cache;
    struct loader *loader;
    struct store_file *file; /* Retained while the load is under way. */
    struct block_handle wanted;
    struct block_handle ahead[READ_AHEAD_BLOCKS_MAX];
    size_t ahead_count;
    bool is_for_one_row;

    struct executor *waiter_executor;
    struct task *waiter;
    struct cached_block *block; /* NULL if it failed. */
    struct error error;
};

static const struct hfile_block *find(struct block_source *source, const struct hfile *file,
                                      struct block_handle handle)
{
    struct block_fetcher *fetcher = CONTAINER_OF(source, struct block_fetcher, source);
    const uint64_t file_id = hfile_info(file)->id;
    for (const struct block_load *load = fetcher->loads; load != NULL; load = load->older)
        if (load->block->file_id == file_id && load->block->key == block_key_in_cache(handle))
            return cached_block_content(load->block);

    struct cached_block *block =
        block_cache_find(fetcher->cache, file_id, block_key_in_cache(handle));
    if (block == NULL) {
        fetcher->missed = handle;
        return NULL;
    }
    /* Looking first keeps a hot block's cache line shared among the cores. */
    if (fetcher->marks_blocks && !atomic_load_explicit(&block->was_used, memory_order_relaxed))
        atomic_store_explicit(&block->was_used, true, memory_order_relaxed);
    return cached_block_content(block);
}

void block_fetcher_init(struct block_fetcher *fetcher, struct block_cache *cache)
{
    *fetcher = (struct block_fetcher){ .source.find = find, .cache = cache, .marks_blocks = true };
}

void block_fetcher_plan_load(struct block_fetcher *fetcher, struct store_file *file,
                             const struct block_handle *ahead, size_t ahead_count)
{
    size_t bytes = sizeof(struct block_load);
    struct block_load *load = block_pool_take(&bytes);
    load->older = fetcher->loads;
    load->cache = fetcher->cache;
    load->file = file;
    load->wanted = fetcher->missed;
    load->ahead_count = ahead_count;
    load->is_for_one_row = fetcher->is_for_one_row;
    span_put((uint8_t *)load->ahead, span_of(ahead, ahead_count * sizeof *ahead));
    load->block = NULL;
    fetcher->loads = load;
}

static void do_load(struct block_load *load)
{
    const struct hfile *file = load->file->hfile;
    load->block =
        block_cache_load(load->cache, file, load->wanted, load->is_for_one_row, &load->error);
    if (load->block == NULL) {
        load->error.kind = ERROR_DO_NOT_RETRY;
        log_error("%s", load->error.message);
    }
    for (size_t i = 0; load->block != NULL && i < load->ahead_count; i++) {
        /* A read that gets as far as a damaged block will load it again, and hear why. */
        struct error unneeded;
        struct cached_block *block =
            block_cache_load(load->cache, file, load->ahead[i], false, &unneeded);
        if (block == NULL)
            break;
        cached_block_release(block);
    }
    store_file_release(load->file);
}

static void load_and_resume(struct task *task)
{
    struct block_load *load = CONTAINER_OF(task, struct block_load, task);
    do_load(load);
    load->loader->load_count--;
    executor_post(load->waiter_executor, load->waiter, load->waiter->run);
}

/* The first that is not busy, or else the least busy. */
static struct loader *choose_loader(const struct block_cache *cache)
{
    struct loader *best = &cache->loaders[0];
    for (unsigned i = 1; i < cache->loader_count && best->load_count >= LOADS_PER_BUSY_LOADER; i++)
        if (cache->loaders[i].load_count < best->load_count)
            best = &cache->loaders[i];
    return best;
}

void block_fetcher_keep_plan(struct block_fetcher *fetcher)
{
    store_file_retain(fetcher->loads->file);
}

void block_fetcher_start_kept_load(struct block_fetcher *fetcher, struct executor *executor,
                                   struct task *task, void (*run)(struct task *task))
{
    struct block_load *load = fetcher->loads;
    task->run = run;
    load->waiter = task;
    load->waiter_executor = executor;
    load->loader = choose_loader(fetcher->cache);
    load->loader->load_count++;
    executor_post(worker_executor(load->loader->worker), &load->task, load_and_resume);
}

void block_fetcher_start_load(struct block_fetcher *fetcher, struct executor *executor,
                              struct task *task, void (*run)(struct task *task))
{
    block_fetcher_keep_plan(fetcher);
    block_fetcher_start_kept_load(fetcher, executor, task, run);
}

void block_fetcher_load_now(struct block_fetcher *fetcher)
{
    block_fetcher_keep_plan(fetcher);
    rcu_reader_unregister();
    do_load(fetcher->loads);
    rcu_reader_register();
}

bool block_fetcher_holds_blocks(const struct block_fetcher *fetcher)
{
    return fetcher->loads->older != NULL;
}

const struct error *block_fetcher_error(const struct block_fetcher *fetcher)
{
    const struct block_load *load = fetcher->loads;
    return load != NULL && load->block == NULL ? &load->error : NULL;
}

void block_fetcher_let_go(struct block_fetcher *fetcher)
{
    while (fetcher->loads != NULL) {
        struct block_load *load = fetcher->loads;
        fetcher->loads = load->older;
        if (load->block != NULL)
            cached_block_release(load->block);
        block_pool_release(load, sizeof *load);
    }
}
