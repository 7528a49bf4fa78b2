#include "regionstore/cache/row_prefetch.h"

#include "regionstore/cache/cached_block.h"
#include "regionstore/hfile/block.h"

static _Atomic(struct cached_block *) *bucket_of(const struct row_prefetch *row)
{
    return block_cache_bucket(row->cache, hfile_info(row->file)->id, row->key);
}

static void choose_child(struct row_prefetch *row)
{
    const uint32_t count = index_count_up_to(row->block, &(struct seek_target){ .row = row->row });
    const enum block_kind kind = --row->levels_below == 0 ? BLOCK_DATA : BLOCK_INDEX;
    row->key = block_key_in_cache(index_handle(row->block, MAX(count, 1U) - 1, kind));
    __builtin_prefetch((const void *)bucket_of(row));
}

static void prefetch_child(const struct row_prefetch *row)
{
    const struct cached_block *first = atomic_load_explicit(bucket_of(row), memory_order_relaxed);
    if (first == NULL)
        return;
    for (size_t at = 0; at <= sizeof *first + sizeof(struct hfile_block); at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)first + at);
}

static void enter_child(struct row_prefetch *row)
{
    const struct cached_block *child =
        block_cache_find(row->cache, hfile_info(row->file)->id, row->key);
    row->block = child == NULL ? NULL : cached_block_content(child);
    if (child != NULL)
        block_prefetch_slots(row->block, row->row);
}

static size_t keep_those_in_an_index(struct row_prefetch *rows, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i].block != NULL && rows[i].block->kind == BLOCK_INDEX && rows[i].levels_below > 0)
            rows[kept++] = rows[i];
    return kept;
}

void row_prefetch_all(struct row_prefetch *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].block = hfile_root_index(rows[i].file, &rows[i].levels_below);
    while ((count = keep_those_in_an_index(rows, count)) > 0) {
        for (size_t i = 0; i < count; i++)
            choose_child(&rows[i]);
        for (size_t i = 0; i < count; i++)
            prefetch_child(&rows[i]);
        for (size_t i = 0; i < count; i++)
            enter_child(&rows[i]);
        for (size_t i = 0; i < count; i++)
            if (rows[i].block != NULL)
                block_prefetch_key(rows[i].block, rows[i].row);
    }
}
