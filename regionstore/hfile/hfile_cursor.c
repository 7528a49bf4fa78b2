/* Index levels are numbered from the leaf, which is 0, up to the root. */
#include "regionstore/hfile/hfile_cursor.h"

#include "regionstore/hfile/open_hfile.h"

/* How many cells skip_to passes before it asks the index. */
#define STEPS_BEFORE_SEEK 8

/* Scans run through memory that is not in the processor's cache. */
#define PREFETCH_AHEAD_BYTES 1024

void hfile_cursor_init(struct hfile_cursor *cursor, const struct hfile *file,
                       struct block_source *source)
{
    cursor->has_cell = false;
    cursor->is_in_new_row = false;
    cursor->file = file;
    cursor->source = source;
    cursor->leaf = NULL;
    cursor->block = NULL;
}

static void forget_place(struct hfile_cursor *cursor)
{
    cursor->has_cell = false;
    cursor->leaf = NULL;
    cursor->block = NULL;
}

static const struct hfile_block *find_child(const struct hfile_cursor *cursor,
                                            const struct hfile_block *index, uint32_t level)
{
    const enum block_kind kind = level == 0 ? BLOCK_DATA : BLOCK_INDEX;
    const struct block_handle handle = index_handle(index, cursor->index_slots[level], kind);
    return find_block(cursor->source, cursor->file, handle);
}

/* The leaf is kept even if its block is missing, for hfile_cursor_blocks_ahead. */
static bool enter_block(struct hfile_cursor *cursor, const struct hfile_block *leaf)
{
    cursor->leaf = leaf;
    cursor->block = find_child(cursor, leaf, 0);
    return cursor->block != NULL;
}

/* To the last block whose index key is not after the target, or else to the first. */
static bool descend(struct hfile_cursor *cursor, const struct seek_target *target)
{
    forget_place(cursor);
    const struct hfile_block *index = cursor->file->root;
    for (uint32_t level = cursor->file->index_levels - 1; index != NULL; level--) {
        const uint32_t count = target == NULL ? index->count : index_count_up_to(index, target);
        cursor->index_slots[level] = count == 0 ? 0 : count - 1;
        if (level == 0)
            return enter_block(cursor, index);
        index = find_child(cursor, index, level);
    }
    return false;
}

static bool try_step(uint32_t *slot, const struct hfile_block *index, bool is_forward)
{
    if (is_forward ? *slot + 1 == index->count : *slot == 0)
        return false;
    *slot = is_forward ? *slot + 1 : *slot - 1;
    return true;
}

/* To the block after or before. If there is none, the cursor is left without a block. */
static bool step_block(struct hfile_cursor *cursor, bool is_forward)
{
    const struct hfile_block *path[HFILE_INDEX_LEVELS_MAX];
    path[0] = cursor->leaf;
    forget_place(cursor);
    if (try_step(&cursor->index_slots[0], path[0], is_forward))
        return enter_block(cursor, path[0]);

    const uint32_t top = cursor->file->index_levels - 1;
    path[top] = cursor->file->root;
    for (uint32_t level = top; level > 1; level--) {
        path[level - 1] = find_child(cursor, path[level], level);
        if (path[level - 1] == NULL)
            return false;
    }
    uint32_t level = 1;
    while (level <= top && !try_step(&cursor->index_slots[level], path[level], is_forward))
        level++;
    if (level > top)
        return true;
    const struct hfile_block *index = path[level];
    for (; level > 0; level--) {
        index = find_child(cursor, index, level);
        if (index == NULL)
            return false;
        cursor->index_slots[level - 1] = is_forward ? 0 : index->count - 1;
    }
    return enter_block(cursor, index);
}

static inline void read_cell(struct hfile_cursor *cursor, const uint8_t *cell)
{
    cursor->next_cell =
        plain_cell_decode(cell, &cursor->file->layout, &cursor->cell, &cursor->sequence_id);
}

static inline void enter_row(struct hfile_cursor *cursor, uint32_t slot)
{
    cursor->has_cell = true;
    cursor->is_in_new_row = true;
    cursor->row_slot = slot;
    cursor->row_end = block_row_start(cursor->block, slot + 1);
    read_cell(cursor, block_row_start(cursor->block, slot));
}

/* The slot may be one past the block's last, which stands for the first of the next block. */
static bool enter_row_or_next_block(struct hfile_cursor *cursor, uint32_t slot)
{
    if (slot == cursor->block->count) {
        if (!step_block(cursor, true))
            return false;
        if (cursor->block == NULL)
            return true;
        slot = 0;
    }
    enter_row(cursor, slot);
    return true;
}

static bool is_in_last_row_of_block(const struct hfile_cursor *cursor)
{
    return cursor->row_slot + 1 == cursor->block->count;
}

static bool is_before(const struct hfile_cursor *cursor, const struct cell_position *position)
{
    return cell_compare_to_position(&cursor->cell, position) < 0;
}

/* For when the position is known not to lie beyond the first cell of the next block. */
static bool walk_to(struct hfile_cursor *cursor, const struct cell_position *position)
{
    while (is_before(cursor, position)) {
        if (cursor->next_cell == cursor->row_end)
            return enter_row_or_next_block(cursor, cursor->row_slot + 1);
        read_cell(cursor, cursor->next_cell);
    }
    return true;
}

static bool seek_in_block(struct hfile_cursor *cursor, const struct seek_target *target)
{
    const struct slot_range range = block_find_row(cursor->block, target->row);
    if (target->is_after_row || range.first == range.end)
        return enter_row_or_next_block(cursor, range.end);
    enter_row(cursor, range.first);
    return walk_to(cursor, target->position);
}

static bool seek(struct hfile_cursor *cursor, const struct seek_target *target)
{
    if (cursor->file->root == NULL)
        return true;
    return descend(cursor, target) && seek_in_block(cursor, target);
}

bool hfile_cursor_seek(struct hfile_cursor *cursor, struct span row,
                       const struct cell_position *position)
{
    return seek(cursor, &(struct seek_target){ .row = row, .position = position });
}

bool hfile_cursor_seek_row(struct hfile_cursor *cursor, struct span row, bool includes_row)
{
    const struct cell_position start = column_start((struct span){ 0 });
    return seek(cursor, &(struct seek_target){ row, includes_row ? &start : NULL, !includes_row });
}

static uint32_t count_rows_before(const struct hfile_block *block, struct span row,
                                  bool includes_row)
{
    if (row.len == 0)
        return block->count;
    const struct slot_range range = block_find_row(block, row);
    return includes_row ? range.end : range.first;
}

bool hfile_cursor_seek_row_before(struct hfile_cursor *cursor, struct span row, bool includes_row)
{
    if (cursor->file->root == NULL)
        return true;
    if (cursor->block != NULL) {
        const uint32_t count = count_rows_before(cursor->block, row, includes_row);
        if (count > 1 && count < cursor->block->count) {
            enter_row(cursor, count - 1);
            return true;
        }
    }
    const struct seek_target target = { .row = row, .is_after_row = includes_row };
    if (!descend(cursor, row.len == 0 ? NULL : &target))
        return false;
    uint32_t count = count_rows_before(cursor->block, row, includes_row);
    if (count == 0) {
        if (!step_block(cursor, false))
            return false;
        if (cursor->block == NULL)
            return true;
        count = cursor->block->count;
    }
    /* A block's first row may have begun in an earlier one. */
    if (count == 1)
        return hfile_cursor_seek_row(cursor, key_row(block_key(cursor->block, 0)), true);
    enter_row(cursor, count - 1);
    return true;
}

static __attribute__((noinline)) bool next_in_next_block(struct hfile_cursor *cursor)
{
    const struct span row = cursor->cell.row;
    if (!enter_row_or_next_block(cursor, cursor->block->count))
        return false;
    cursor->is_in_new_row = !cursor->has_cell || !span_equal(row, cursor->cell.row);
    return true;
}

bool hfile_cursor_next(struct hfile_cursor *cursor)
{
    const uint8_t *cell = cursor->next_cell;
    __builtin_prefetch(cell + PREFETCH_AHEAD_BYTES);
    __builtin_prefetch(cell + PREFETCH_AHEAD_BYTES + CACHE_LINE_BYTES);
    cursor->is_in_new_row = cell == cursor->row_end;
    if (cursor->is_in_new_row) {
        if (is_in_last_row_of_block(cursor))
            return next_in_next_block(cursor);
        cursor->row_end = block_row_start(cursor->block, ++cursor->row_slot + 1);
    }
    read_cell(cursor, cell);
    return true;
}

static bool row_may_go_on_in_next_block(const struct hfile_cursor *cursor)
{
    if (!is_in_last_row_of_block(cursor))
        return false;
    const uint32_t next_slot = cursor->index_slots[0] + 1;
    return next_slot == cursor->leaf->count ||
           span_equal(key_row(block_key(cursor->leaf, next_slot)), cursor->cell.row);
}

bool hfile_cursor_next_row(struct hfile_cursor *cursor)
{
    if (row_may_go_on_in_next_block(cursor))
        return hfile_cursor_seek_row(cursor, cursor->cell.row, false);
    __builtin_prefetch(cursor->row_end + PREFETCH_AHEAD_BYTES);
    __builtin_prefetch(cursor->row_end + PREFETCH_AHEAD_BYTES + CACHE_LINE_BYTES);
    return enter_row_or_next_block(cursor, cursor->row_slot + 1);
}

static bool skip_far(struct hfile_cursor *cursor, const struct seek_target *target)
{
    if (!row_may_go_on_in_next_block(cursor))
        return walk_to(cursor, target->position);
    const struct hfile_block *block = cursor->block;
    if (!descend(cursor, target))
        return false;
    if (cursor->block != block)
        return seek_in_block(cursor, target);
    cursor->has_cell = true;
    return walk_to(cursor, target->position);
}

bool hfile_cursor_skip_to(struct hfile_cursor *cursor, const struct cell_position *position)
{
    cursor->is_in_new_row = false;
    for (size_t steps = 0; is_before(cursor, position); steps++) {
        if (steps == STEPS_BEFORE_SEEK || cursor->next_cell == cursor->row_end) {
            const struct seek_target target = { .row = cursor->cell.row, .position = position };
            if (!skip_far(cursor, &target))
                return false;
            cursor->is_in_new_row = !cursor->has_cell || !span_equal(target.row, cursor->cell.row);
            return true;
        }
        read_cell(cursor, cursor->next_cell);
    }
    return true;
}

size_t hfile_cursor_blocks_ahead(const struct hfile_cursor *cursor, struct block_handle *handles,
                                 size_t count_max)
{
    if (cursor->leaf == NULL)
        return 0;
    const uint32_t first = cursor->index_slots[0] + 1;
    const size_t count = MIN(count_max, cursor->leaf->count - first);
    for (uint32_t i = 0; i < count; i++)
        handles[i] = index_handle(cursor->leaf, first + i, BLOCK_DATA);
    return count;
}
