#include "regionstore/files/bulk_check.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/printable.h"
#include "regionstore/hfile/hfile_cursor.h"
#include "regionstore/hfile/hfile_stream.h"

struct held_block {
    struct block_handle handle;
    struct hfile_block *block;
    bool was_used;
};

/* Reads blocks as they are asked for, and holds those that each look-up shares with the last. */
struct held_blocks {
    struct block_source source;
    struct held_block *blocks;
    size_t count;
    struct error *error;
};

struct check {
    const struct hfile *file;
    struct span family;
    struct error *error;
    struct held_blocks for_index;
    struct held_blocks for_bloom;

    /* The cell before the one being checked. */
    struct buffer row;
    struct buffer qualifier;
    struct cell_position position;
};

static const struct hfile_block *find_held(struct block_source *source, const struct hfile *file,
                                           struct block_handle handle)
{
    struct held_blocks *held = CONTAINER_OF(source, struct held_blocks, source);
    for (size_t i = 0; i < held->count; i++) {
        struct held_block *each = &held->blocks[i];
        if (each->handle.offset == handle.offset && each->handle.kind == handle.kind) {
            each->was_used = true;
            return each->block;
        }
    }
    size_t bytes;
    struct hfile_block *block = hfile_load_block(file, handle, 0, &bytes, held->error);
    if (block != NULL) {
        held->blocks = memory_resize(held->blocks, held->count + 1, sizeof *held->blocks);
        held->blocks[held->count++] = (struct held_block){ handle, block, true };
    }
    return block;
}

static void drop_unused(struct held_blocks *held)
{
    size_t count = 0;
    for (size_t i = 0; i < held->count; i++) {
        const struct held_block each = held->blocks[i];
        if (each.was_used)
            held->blocks[count++] = (struct held_block){ each.handle, each.block, false };
        else
            free(each.block);
    }
    held->count = count;
}

static void release_held(struct held_blocks *held)
{
    for (size_t i = 0; i < held->count; i++)
        free(held->blocks[i].block);
    free(held->blocks);
}

static bool refuse(struct check *check, struct span row, const char *fault)
{
    return error_set(check->error, ERROR_DO_NOT_RETRY, "a cell in row %s %s", printable(row).text,
                     fault);
}

static struct cell_position position_of(const struct cell *cell)
{
    return (struct cell_position){ cell->qualifier, cell->timestamp, cell->type, 0 };
}

static int compare_to_key(const struct cell *cell, struct span row,
                          const struct cell_position *position)
{
    const struct cell_position own = position_of(cell);
    const int order = span_compare(cell->row, row);
    return order != 0 ? order : cell_position_compare(&own, position);
}

static bool is_as_declared(const struct hfile_info *info, const struct cell *cell)
{
    const bool is_family_marker = cell_type_is_family_marker(cell->type);
    return span_compare(cell->row, info->first_row) >= 0 &&
           span_compare(cell->row, info->last_row) <= 0 && cell->timestamp >= info->min_timestamp &&
           cell->timestamp <= info->max_timestamp &&
           (cell->type != CELL_PUT || cell->timestamp >= info->earliest_put_timestamp) &&
           (!is_family_marker || info->has_family_markers) &&
           (cell->tags.len == 0 || info->has_tags);
}

static bool check_key(struct check *check, const struct cell *cell)
{
    if (!span_equal(cell->family, check->family))
        return refuse(check, cell->row, "is of another family");
    if (cell->row.len == 0 || cell->row.len > ROW_BYTES_MAX || cell->timestamp < 0 ||
        !cell_type_is_known(cell->type))
        return refuse(check, cell->row, "has an invalid key");
    if (!is_as_declared(hfile_info(check->file), cell))
        return refuse(check, cell->row, "is outside what the file declares");
    return compare_to_key(cell, buffer_span(&check->row), &check->position) >= 0 ||
           refuse(check, cell->row, "is out of order");
}

/* A block's index key must come after the cell before the block, and not after its first. */
static bool check_index(struct check *check, const struct cell *first)
{
    const char *fault = "is not where the index puts it";
    const struct span row_before = buffer_span(&check->row);
    struct hfile_cursor cursor;
    drop_unused(&check->for_index);
    hfile_cursor_init(&cursor, check->file, &check->for_index.source);
    if (row_before.len > 0) {
        if (!hfile_cursor_seek(&cursor, row_before, &check->position))
            return false;
        if (!cursor.has_cell || compare_to_key(&cursor.cell, row_before, &check->position) != 0)
            return refuse(check, row_before, fault);
    }
    /* A seek to the first cell itself would get there from the block before, whatever the key. */
    struct cell_position just_after = position_of(first);
    just_after.type--;
    if (!hfile_cursor_seek(&cursor, first->row, &just_after))
        return false;
    return !cursor.has_cell || compare_to_key(&cursor.cell, first->row, &just_after) > 0 ||
           refuse(check, first->row, fault);
}

static bool check_bloom(struct check *check, const struct cell *cell)
{
    bool may_hold;
    drop_unused(&check->for_bloom);
    return hfile_may_hold(check->file, &check->for_bloom.source, cell->row, &cell->qualifier, 1,
                          &may_hold) &&
           (may_hold || refuse(check, cell->row, "is missing from the bloom filter"));
}

static struct span remember(struct buffer *buffer, struct span bytes)
{
    buffer_truncate(buffer, 0);
    buffer_append(buffer, bytes);
    return buffer_span(buffer);
}

static bool check_stream(struct check *check, struct hfile_stream *stream)
{
    for (uint64_t count = 0;; count++) {
        const uint64_t block_count = hfile_stream_block_count(stream);
        const struct streamed_cell *next;
        if (!hfile_stream_next(stream, &next, check->error))
            return false;
        if (next == NULL)
            return count == hfile_info(check->file)->cell_count ||
                   error_set(check->error, ERROR_DO_NOT_RETRY,
                             "it does not have as many cells as it declares");
        const struct cell *cell = &next->cell;
        const bool starts_block = hfile_stream_block_count(stream) != block_count;
        if (!check_key(check, cell) || (starts_block && !check_index(check, cell)) ||
            !check_bloom(check, cell))
            return false;
        remember(&check->row, cell->row);
        check->position = position_of(cell);
        check->position.qualifier = remember(&check->qualifier, cell->qualifier);
    }
}

bool bulk_check_cells(const struct hfile *file, struct span family, struct error *error)
{
    const struct held_blocks none = { .source.find = find_held, .error = error };
    struct check check = {
        .file = file, .family = family, .error = error, .for_index = none, .for_bloom = none
    };
    struct hfile_stream *stream = hfile_stream_open(file, SPAN_LITERAL(""));
    const bool is_good = check_stream(&check, stream);
    hfile_stream_close(stream);
    release_held(&check.for_index);
    release_held(&check.for_bloom);
    buffer_release(&check.row);
    buffer_release(&check.qualifier);
    return is_good;
}
