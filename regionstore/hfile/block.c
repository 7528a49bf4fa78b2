#include "regionstore/hfile/block.h"

#include "regionstore/row_key.h"

#define KEY_LINES_PREFETCHED 4

static uint32_t head_of(struct span row, size_t prefix_bytes)
{
    if (row.len - prefix_bytes >= sizeof(uint32_t))
        return load_be32(row.ptr + prefix_bytes);
    uint8_t padded[sizeof(uint32_t)] = { 0 };
    span_put(padded, span_after(row, prefix_bytes));
    return load_be32(padded);
}

/* The first slot of the first group whose last head is not below. It may be past the slots. */
static uint32_t start_of_group(const struct hfile_block *block, uint32_t head)
{
    uint32_t group = 0;
    for (size_t i = 0; i < BLOCK_GROUP_COUNT; i++)
        group += block->last_heads[i] < head;
    return group * block->group_slots;
}

static uint32_t count_heads_below(const struct hfile_block *block, uint32_t head)
{
    uint32_t first = start_of_group(block, head);
    if (first >= block->count)
        return block->count;

    const struct block_slot *slots = block_slots(block);
    uint32_t count = MIN(block->group_slots, block->count - first);
    __builtin_prefetch(&slots[first]);
    __builtin_prefetch(&slots[first + count]);
    /* The group's last head is not below, so the answer is one of its slots. */
    while (count > 1) {
        const uint32_t half = count / 2;
        first += slots[first + half - 1].head < head ? half : 0;
        count -= half;
    }
    return first;
}

void block_prefetch_slots(const struct hfile_block *block, struct span row)
{
    if (row.len < block->prefix_bytes)
        return;
    __builtin_prefetch(block->content + block->first_at);
    const uint32_t first = start_of_group(block, head_of(row, block->prefix_bytes));
    const uint32_t end = MIN(first + block->group_slots, block->count);
    for (uint32_t slot = first; slot < end; slot += CACHE_LINE_BYTES / sizeof(struct block_slot))
        __builtin_prefetch(&block_slots(block)[slot]);
    __builtin_prefetch(&block_slots(block)[end]);
}

void block_prefetch_key(const struct hfile_block *block, struct span row)
{
    if (row.len < block->prefix_bytes)
        return;
    const uint32_t slot = count_heads_below(block, head_of(row, block->prefix_bytes));
    /* An index leads to the entry before. A Get reads on to the start of the next row. */
    const uint8_t *key = block_key(block, slot) - CELL_LENGTHS_BYTES;
    if (block->kind == BLOCK_INDEX)
        key = block_key(block, MAX(slot, 1U) - 1) - INDEX_HANDLE_BYTES;
    for (size_t line = 0; line < KEY_LINES_PREFETCHED; line++)
        __builtin_prefetch(key + line * CACHE_LINE_BYTES);
}

/* The slots whose rows the prefix and the heads do not tell from this one. */
static struct slot_range narrow_by_head(const struct hfile_block *block, struct span row)
{
    if (block->is_meta)
        return (struct slot_range){ 0, block->count };
    __builtin_prefetch(&block->last_heads[BLOCK_GROUP_COUNT / 2]);
    __builtin_prefetch(&block->last_heads[BLOCK_GROUP_COUNT - 1]);
    const struct span prefix = span_of(block->content + block->first_at + 2, block->prefix_bytes);
    const int order = span_compare(span_of(row.ptr, MIN(row.len, prefix.len)), prefix);
    if (order != 0) {
        const uint32_t edge = order < 0 ? 0 : block->count;
        return (struct slot_range){ edge, edge };
    }
    const uint32_t head = head_of(row, prefix.len);
    const uint32_t first = count_heads_below(block, head);
    const struct block_slot *slots = block_slots(block);
    if (head == UINT32_MAX)
        return (struct slot_range){ first, block->count };
    /* The further slot's head is UINT32_MAX, so neither of these passes it. */
    if (slots[first].head != head)
        return (struct slot_range){ first, first };
    if (slots[first + 1].head != head)
        return (struct slot_range){ first, first + 1 };
    return (struct slot_range){ first, count_heads_below(block, head + 1) };
}

static int compare_slot(const struct hfile_block *block, uint32_t slot, struct span row)
{
    return row_compare(block->is_meta, key_row(block_key(block, slot)), row);
}

/* The first slot of the range that compares to the row as at least order_min. */
static uint32_t first_slot_from(const struct hfile_block *block, struct slot_range range,
                                struct span row, int order_min)
{
    while (range.first < range.end) {
        const uint32_t middle = (range.first + range.end) / 2;
        if (compare_slot(block, middle, row) < order_min)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

struct slot_range block_find_row(const struct hfile_block *block, struct span row)
{
    struct slot_range range = narrow_by_head(block, row);
    while (range.first < range.end) {
        const uint32_t middle = (range.first + range.end) / 2;
        /* A Get is about to read the rest of this cell. */
        __builtin_prefetch(block_key(block, middle) + CACHE_LINE_BYTES);
        __builtin_prefetch(block_key(block, middle + 1) - CELL_LENGTHS_BYTES);
        const int order = compare_slot(block, middle, row);
        if (order < 0) {
            range.first = middle + 1;
        } else if (order > 0) {
            range.end = middle;
        } else if (block->kind == BLOCK_DATA) {
            return (struct slot_range){ middle, middle + 1 };
        } else {
            return (struct slot_range){
                first_slot_from(block, (struct slot_range){ range.first, middle }, row, 0),
                first_slot_from(block, (struct slot_range){ middle + 1, range.end }, row, 1),
            };
        }
    }
    return range;
}

uint32_t index_count_up_to(const struct hfile_block *index, const struct seek_target *target)
{
    struct slot_range range = block_find_row(index, target->row);
    if (target->position == NULL)
        return target->is_after_row ? range.end : range.first;
    /* A file has one family. A key that omits it is first on its column in any case. */
    const struct block_slot *slots = block_slots(index);
    while (range.first < range.end) {
        const uint32_t middle = (range.first + range.end) / 2;
        const size_t bytes = slots[middle + 1].key_at - slots[middle].key_at - INDEX_HANDLE_BYTES;
        struct cell key;
        key_decode(span_of(block_key(index, middle), bytes), &key);
        if (cell_compare_to_position(&key, target->position) <= 0)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}
