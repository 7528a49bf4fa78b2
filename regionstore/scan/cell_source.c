#include "regionstore/scan/cell_source.h"

#define CELLS_PREFETCHED_AHEAD 5
#define PREFETCHED_CELL_BYTES (3 * CACHE_LINE_BYTES)

void cell_source_of_memstore(struct cell_source *source, const struct memstore *memstore,
                             bool is_reversed)
{
    source->file = NULL;
    source->is_reversed = is_reversed;
    source->memstore = memstore;
}

void cell_source_of_file(struct cell_source *source, struct store_file *file,
                         struct block_source *blocks, bool is_reversed)
{
    source->file = file;
    source->is_reversed = is_reversed;
    source->family = file->family;
    hfile_cursor_init(&source->cursor, file->hfile, blocks);
}

static bool take_stored_cell(struct cell_source *source, const struct memstore_cell *cell)
{
    source->stored_cell = cell;
    source->has_cell = cell != NULL;
    if (cell != NULL) {
        source->family = cell->family;
        source->position = memstore_cell_position(cell);
    }
    return true;
}

static bool take_stored_row(struct cell_source *source, const struct memstore_row *row)
{
    source->stored_row = row;
    source->has_row = row != NULL;
    if (row == NULL)
        return take_stored_cell(source, NULL);
    source->row = memstore_row_key(row);
    return take_stored_cell(source, cell_link_follow(&row->first));
}

static void take_file_cell(struct cell_source *source)
{
    const struct cell *cell = &source->cursor.cell;
    const uint64_t bulk_sequence_id = source->file->bulk_sequence_id;
    source->position = (struct cell_position){ cell->qualifier, cell->timestamp, cell->type,
                                               bulk_sequence_id != 0 ? bulk_sequence_id
                                                                     : source->cursor.sequence_id };
}

/* Only a region that can split has bounded files, so their order is bytewise. */
static bool is_within_bounds(const struct store_file *file, struct span row)
{
    return (file->start_row.len == 0 || span_compare(row, file->start_row) >= 0) &&
           (file->end_row.len == 0 || span_compare(row, file->end_row) < 0);
}

static bool take_file_row(struct cell_source *source)
{
    source->row = source->cursor.cell.row;
    source->has_cell = source->has_row =
        source->cursor.has_cell && is_within_bounds(source->file, source->row);
    if (source->has_row)
        take_file_cell(source);
    return true;
}

void cell_source_follow_to_row(struct cell_source *source)
{
    take_file_row(source);
}

/* After the cursor has moved forward from a cell of the source's row. */
static bool follow_cursor(struct cell_source *source)
{
    if (source->cursor.has_cell && !source->cursor.is_in_new_row) {
        take_file_cell(source);
        return true;
    }
    if (!source->is_reversed)
        take_file_row(source);
    source->has_cell = false;
    return true;
}

static bool seek_file_row(struct cell_source *source, struct span row, bool includes_row)
{
    const struct store_file *file = source->file;
    struct hfile_cursor *cursor = &source->cursor;
    if (!source->is_reversed)
        return span_compare(row, file->start_row) < 0
                   ? hfile_cursor_seek_row(cursor, file->start_row, true)
                   : hfile_cursor_seek_row(cursor, row, includes_row);
    return file->end_row.len > 0 && (row.len == 0 || span_compare(row, file->end_row) >= 0)
               ? hfile_cursor_seek_row_before(cursor, file->end_row, false)
               : hfile_cursor_seek_row_before(cursor, row, includes_row);
}

bool cell_source_seek_row(struct cell_source *source, struct span row, bool includes_row)
{
    if (source->file != NULL)
        return seek_file_row(source, row, includes_row) && take_file_row(source);
    row_cursor_open(&source->stored_rows, &source->memstore->rows_in_order, row, includes_row,
                    source->is_reversed);
    return take_stored_row(source, row_cursor_next(&source->stored_rows));
}

static bool seek_stored_cell(struct cell_source *source, const struct row_place *place)
{
    return take_stored_cell(source,
                            memstore_row_seek(source->stored_row, place->family, &place->position));
}

/* A cursor knows no sequence ids, so this passes the cells that only those put before the place. */
static bool pass_newer_twins(struct cell_source *source, const struct row_place *place)
{
    while (source->has_cell && cell_position_compare(&source->position, &place->position) < 0)
        if (!cell_source_next_cell(source))
            return false;
    return true;
}

static bool may_have_place(const struct store_file *file, const struct row_place *place)
{
    return file->family >= place->family && is_within_bounds(file, place->row);
}

/* The file may have the place. */
static bool seek_file_place(struct cell_source *source, const struct row_place *place)
{
    const bool is_in_family = source->family == place->family;
    const struct cell_position start = column_start(SPAN_LITERAL(""));
    if (!hfile_cursor_seek(&source->cursor, place->row, is_in_family ? &place->position : &start))
        return false;
    take_file_row(source);
    source->has_cell = source->has_row && span_equal(source->row, place->row);
    if (source->is_reversed) {
        source->has_row = true;
        source->row = place->row;
    }
    return !is_in_family || pass_newer_twins(source, place);
}

bool cell_source_seek_place(struct cell_source *source, const struct row_place *place)
{
    if (source->file != NULL && may_have_place(source->file, place))
        return seek_file_place(source, place);
    if (!cell_source_seek_row(source, place->row, source->file == NULL))
        return false;
    source->has_cell = source->has_row && span_equal(source->row, place->row);
    return !source->has_cell || seek_stored_cell(source, place);
}

bool cell_source_find_place(struct cell_source *source, const struct row_place *place,
                            uint64_t hash)
{
    if (source->file != NULL) {
        source->has_cell = false;
        return !may_have_place(source->file, place) || seek_file_place(source, place);
    }
    take_stored_row(source, row_table_find(&source->memstore->rows_by_hash, place->row, hash));
    const bool is_at_place =
        !source->has_cell || (source->family >= place->family &&
                              cell_position_compare(&source->position, &place->position) >= 0);
    return is_at_place || seek_stored_cell(source, place);
}

/* A row's first cell need not lie beside it. This fetches a new leaf's rows, and then cells. */
static void prefetch_stored(const struct row_cursor *cursor)
{
    const bool is_new_leaf = cursor->position == 1;
    for (unsigned i = 1; is_new_leaf && i < cursor->count; i++)
        __builtin_prefetch(cursor->rows[i]);
    const unsigned last = cursor->position + CELLS_PREFETCHED_AHEAD;
    for (unsigned i = is_new_leaf ? 1 : last; i <= last && i < cursor->count; i++) {
        const char *cell = (const char *)cell_link_follow(&cursor->rows[i]->first);
        for (size_t at = 0; cell != NULL && at < PREFETCHED_CELL_BYTES; at += CACHE_LINE_BYTES)
            __builtin_prefetch(cell + at);
    }
}

bool cell_source_leave_row(struct cell_source *source, struct span row)
{
    if (!source->has_row)
        return true;
    if (!span_equal(source->row, row)) {
        /* It stands at the start of a row that the scan has yet to reach. */
        source->has_cell = source->file != NULL || source->stored_cell != NULL;
        return true;
    }
    if (source->file == NULL) {
        const struct memstore_row *next = row_cursor_next(&source->stored_rows);
        prefetch_stored(&source->stored_rows);
        return take_stored_row(source, next);
    }
    if (source->is_reversed)
        return cell_source_seek_row(source, row, false);
    return hfile_cursor_next_row(&source->cursor) && take_file_row(source);
}

bool cell_source_next_cell(struct cell_source *source)
{
    if (source->file == NULL)
        return take_stored_cell(source, cell_link_follow(&source->stored_cell->next[0]));
    return hfile_cursor_next(&source->cursor) && follow_cursor(source);
}

bool cell_source_skip_to(struct cell_source *source, const struct row_place *place)
{
    if (source->family > place->family ||
        (source->family == place->family &&
         cell_position_compare(&source->position, &place->position) >= 0))
        return true;
    if (source->file == NULL)
        return seek_stored_cell(source, place);
    if (source->family < place->family) {
        source->has_cell = false;
        return true;
    }
    return hfile_cursor_skip_to(&source->cursor, &place->position) && follow_cursor(source);
}

void cell_source_describe(const struct cell_source *source, struct cell *cell)
{
    if (source->file != NULL)
        *cell = source->cursor.cell;
    else
        memstore_cell_describe(source->stored_cell, cell);
}
