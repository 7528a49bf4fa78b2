/*
 * A block in memory: its content, and then a slot for each row of a data block or
 * each entry of an index. It holds offsets and no pointers, so it may be moved.
 *
 * A slot has the offset of a key and the head of its row: the four bytes after the
 * prefix that all the block's rows share. Heads ascend with the rows, so a search
 * reads the summary, then one group of slots, and keys only where heads are equal.
 * Meta's order is not bytewise, so there all heads are zero.
 */
#ifndef DORSAL_BLOCK_H
#define DORSAL_BLOCK_H

#include "regionstore/hfile/index_entries.h"
#include "regionstore/hfile/plain_cell.h"

#define BLOCK_GROUP_COUNT 32

struct block_slot {
    uint32_t head;
    uint32_t key_at;
};

struct hfile_block {
    bool is_meta;
    uint8_t kind; /* An enum block_kind. */
    uint16_t prefix_bytes;
    uint32_t count; /* At least 1. A further slot tells where one more key would be. */
    uint32_t group_slots;
    uint32_t slots_at;
    /* The first key, or a bloom chunk's bits. */
    uint32_t first_at;
    uint32_t bloom_bytes;
    uint32_t last_heads[BLOCK_GROUP_COUNT];
    _Alignas(struct block_slot) uint8_t content[];
};

struct slot_range {
    uint32_t first;
    uint32_t end;
};

/* A place in the file's order: at a position in a row, or else before or after the whole row. */
struct seek_target {
    struct span row;
    const struct cell_position *position;
    bool is_after_row;
};

static inline const struct block_slot *block_slots(const struct hfile_block *block)
{
    return (const struct block_slot *)(const void *)(block->content + block->slots_at);
}

static inline const uint8_t *block_key(const struct hfile_block *block, uint32_t slot)
{
    return block->content + block_slots(block)[slot].key_at;
}

/* Of a data block: the row's first cell, or for slot count the end of the cells. */
static inline const uint8_t *block_row_start(const struct hfile_block *block, uint32_t slot)
{
    return block->content + (block_slots(block)[slot].key_at - CELL_LENGTHS_BYTES);
}

static inline struct block_handle index_handle(const struct hfile_block *index, uint32_t slot,
                                               enum block_kind kind)
{
    return load_index_handle(block_key(index, slot) - INDEX_HANDLE_BYTES, kind);
}

/* The slots that have the row. If there are none, the range is empty and where they would be. */
struct slot_range block_find_row(const struct hfile_block *block, struct span row);

/* Hints, in this order, of what block_find_row will read. Neither is for a bloom chunk. */
void block_prefetch_slots(const struct hfile_block *block, struct span row);
void block_prefetch_key(const struct hfile_block *block, struct span row);

/* How many of an index's keys are at or before the target. */
uint32_t index_count_up_to(const struct hfile_block *index, const struct seek_target *target);

#endif
