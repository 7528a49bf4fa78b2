#include "regionstore/scan/plain_rows.h"

#include "regionstore/hfile/plain_cell.h"
#include "regionstore/query.h"

/* A row is not paused here, so one that takes more is left to the long path. */
#define ROW_WORK_MAX (64 * KIB)
#define WORK_PER_CELL (EFFORT_BYTES / 2)

/* A short scan ends before the processor learns to fetch ahead for it. */
#define PREFETCHED_BYTES (2 * KIB)

/* The functions that take is_file are compiled once for each kind of source. */
#define SPECIALIZED __attribute__((always_inline)) static inline

/* One source's turn: the rows before the next that another source has. */
struct turn {
    struct plain_rows *run;
    struct cell_source *source;
    struct row_sink *sink;
    struct span end_row;
    uint64_t read_point;
    uint64_t work;
    uint64_t work_max;
    struct cell stored; /* A memstore's current cell. */
};

SPECIALIZED const struct cell *current_cell(struct turn *turn, bool is_file)
{
    if (is_file)
        return &turn->source->cursor.cell;
    memstore_cell_describe(turn->source->stored_cell, &turn->stored);
    turn->stored.row = turn->source->row;
    turn->stored.family = turn->run->family_name;
    return &turn->stored;
}

SPECIALIZED bool is_in_family(const struct turn *turn, bool is_file)
{
    return is_file || turn->source->family == turn->run->family;
}

SPECIALIZED bool is_plain(const struct turn *turn, const struct cell *cell, bool is_file)
{
    const struct plain_rows *run = turn->run;
    const struct cell_source *source = turn->source;
    return cell->type == CELL_PUT && cell->tags.len == 0 && is_in_family(turn, is_file) &&
           (cell->value.len < ROW_WORK_MAX || run->filter != NULL) &&
           (is_file ? source->cursor.sequence_id : source->position.sequence_id) <=
               turn->read_point &&
           cell->timestamp >= run->min_timestamp && cell->timestamp < run->max_timestamp &&
           (run->only_qualifier == NULL || span_equal(cell->qualifier, *run->only_qualifier));
}

static inline void copy_stored(struct buffer *out, const struct cell *cell)
{
    const uint8_t *start = cell->row.ptr - sizeof(uint16_t) - CELL_LENGTHS_BYTES;
    const size_t bytes = (size_t)(cell->value.ptr + cell->value.len - start);
    memcpy(put_be32(buffer_extend(out, sizeof(uint32_t) + bytes), (uint32_t)bytes), start, bytes);
}

static inline void copy_encoded(struct buffer *out, const struct cell *cell)
{
    cell_encode(buffer_extend(out, cell_encoded_bytes(cell)), cell);
}

/* Whether the filter included the cell. */
static inline bool copy_filtered(struct buffer *out, const struct cell *cell, struct filter *filter,
                                 uint64_t *work)
{
    struct shown_cell shown = { .cell = *cell };
    const bool is_included = verdict_includes(filter_judge(filter, &shown));
    *work += filter->tree->has_failed ? ROW_WORK_MAX : filter->tree->work;
    filter->tree->work = 0;
    if (is_included) {
        filter_transform(filter, &shown.cell);
        copy_encoded(out, &shown.cell);
    }
    return is_included;
}

SPECIALIZED bool copy_cell(struct turn *turn, const struct cell *cell, bool is_file)
{
    struct buffer *out = turn->sink->cells;
    const size_t earlier_bytes = buffer_length(out);
    bool is_included = true;
    if (turn->run->filter != NULL)
        is_included = copy_filtered(out, cell, turn->run->filter, &turn->work);
    else if (is_file)
        copy_stored(out, cell);
    else
        copy_encoded(out, cell);
    turn->work += buffer_length(out) - earlier_bytes;
    return is_included;
}

/* The cell is the row's first, and is plain. */
SPECIALIZED bool copy_row(struct turn *turn, const struct cell *cell, uint32_t *cell_count,
                          bool is_file)
{
    struct cell_source *source = turn->source;
    const uint64_t work_max = turn->work + ROW_WORK_MAX;
    for (bool is_older = false;;) {
        const struct span qualifier = cell->qualifier;
        if (!is_older)
            *cell_count += copy_cell(turn, cell, is_file);
        turn->work += WORK_PER_CELL;
        if (turn->work > work_max || buffer_length(turn->sink->cells) >= turn->sink->bytes_max ||
            !(is_file ? hfile_cursor_next(&source->cursor) : cell_source_next_cell(source)))
            return false;
        if (is_file ? source->cursor.is_in_new_row : !source->has_cell)
            return is_file || cell_source_leave_row(source, source->row);
        cell = current_cell(turn, is_file);
        is_older = span_equal(cell->qualifier, qualifier) && is_in_family(turn, is_file);
        if (is_older ? cell->type != CELL_PUT || !turn->run->passes_older_versions
                     : !is_plain(turn, cell, is_file))
            return false;
    }
}

/* False if it gave up inside a row. */
SPECIALIZED bool take_turn(struct turn *turn, bool is_file)
{
    struct row_sink *sink = turn->sink;
    while ((is_file ? turn->source->cursor.has_cell : turn->source->has_cell) &&
           sink->rows_left > 0 && turn->work < turn->work_max) {
        const struct cell *cell = current_cell(turn, is_file);
        const struct span row = cell->row;
        if ((turn->end_row.len > 0 && span_compare(row, turn->end_row) >= 0) ||
            !is_plain(turn, cell, is_file))
            break;
        const size_t earlier_bytes = buffer_length(sink->cells);
        uint32_t cell_count = 0;
        if (!copy_row(turn, cell, &cell_count, is_file)) {
            buffer_truncate(sink->cells, earlier_bytes);
            return false;
        }
        turn->run->last_row = row;
        turn->run->row_count++;
        if (cell_count == 0) {
            turn->run->empty_row_count++;
            continue;
        }
        memcpy(buffer_extend(sink->cell_counts, sizeof cell_count), &cell_count, sizeof cell_count);
        sink->rows_left--;
    }
    return true;
}

static bool begin_turn(struct turn *turn, const struct row_merge *merge)
{
    const struct cell_source *source = turn->source = row_merge_lone_source(merge, &turn->end_row);
    if (source == NULL || source->family != turn->run->family)
        return false;
    /* The cells of a bulk load all have the first one's sequence id, whatever the file says. */
    const bool is_bulk_loaded = source->file != NULL && source->file->bulk_sequence_id != 0;
    turn->read_point = is_bulk_loaded ? UINT64_MAX : turn->run->read_point;
    return source->position.sequence_id <= turn->run->read_point;
}

static void prefetch_files(const struct row_merge *merge)
{
    for (size_t i = 0; i < merge->source_count; i++) {
        const struct cell_source *source = &merge->sources[i];
        const size_t bytes = source->file != NULL && source->has_row ? PREFETCHED_BYTES : 0;
        for (size_t at = CACHE_LINE_BYTES; at < bytes; at += CACHE_LINE_BYTES)
            __builtin_prefetch(source->row.ptr + at);
    }
}

bool plain_rows_copy(struct plain_rows *run, struct row_merge *merge, struct row_sink *sink,
                     int64_t *effort)
{
    struct turn turn = { .run = run,
                         .sink = sink,
                         .work_max = (uint64_t)MIN(*effort, INT32_MAX) * EFFORT_BYTES };
    if (run->is_after_seek)
        prefetch_files(merge);
    bool is_between_rows = true;
    while (begin_turn(&turn, merge)) {
        const uint64_t earlier_count = run->row_count;
        is_between_rows =
            turn.source->file != NULL ? take_turn(&turn, true) : take_turn(&turn, false);
        if (!is_between_rows || run->row_count == earlier_count)
            break;
        row_merge_follow(merge, turn.source);
    }
    *effort -= (int64_t)((turn.work + EFFORT_BYTES - 1) / EFFORT_BYTES);
    return is_between_rows;
}
