#include "regionstore/scan/plain_rows.h"

#include "regionstore/hfile/plain_cell.h"
#include "regionstore/query.h"

/* A row is not paused here, so one that takes more is left to the long path. */
#define ROW_WORK_MAX (64 * KIB)
#define WORK_PER_CELL (EFFORT_BYTES / 2)

/* A short scan ends before the processor learns to fetch ahead for it. */
#define PREFETCHED_BYTES (2 * KIB)

static inline bool is_plain(const struct plain_rows *run, const struct hfile_cursor *cursor)
{
    const struct cell *cell = &cursor->cell;
    return cell->type == CELL_PUT && cell->tags.len == 0 &&
           cursor->sequence_id <= run->read_point && cell->timestamp >= run->min_timestamp &&
           cell->timestamp < run->max_timestamp &&
           (run->only_qualifier == NULL || span_equal(cell->qualifier, *run->only_qualifier));
}

static inline void copy_stored(struct buffer *out, const struct cell *cell)
{
    const uint8_t *start = cell->row.ptr - sizeof(uint16_t) - CELL_LENGTHS_BYTES;
    const size_t bytes = (size_t)(cell->value.ptr + cell->value.len - start);
    memcpy(put_be32(buffer_extend(out, sizeof(uint32_t) + bytes), (uint32_t)bytes), start, bytes);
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
        cell_encode(buffer_extend(out, cell_encoded_bytes(&shown.cell)), &shown.cell);
    }
    return is_included;
}

static inline bool copy_row(const struct plain_rows *run, struct hfile_cursor *cursor,
                            struct row_sink *sink, uint32_t *cell_count, uint64_t *work)
{
    for (;;) {
        const struct span qualifier = cursor->cell.qualifier;
        const size_t earlier_bytes = buffer_length(sink->cells);
        if (run->filter == NULL) {
            copy_stored(sink->cells, &cursor->cell);
            ++*cell_count;
        } else {
            *cell_count += copy_filtered(sink->cells, &cursor->cell, run->filter, work);
        }
        *work += WORK_PER_CELL + buffer_length(sink->cells) - earlier_bytes;
        if (*work > ROW_WORK_MAX || buffer_length(sink->cells) >= sink->bytes_max ||
            !hfile_cursor_next(cursor))
            return false;
        if (cursor->is_in_new_row)
            return true;
        if (!is_plain(run, cursor) || span_equal(cursor->cell.qualifier, qualifier))
            return false;
    }
}

bool plain_rows_copy(struct plain_rows *run, struct cell_source *source, struct row_sink *sink,
                     int64_t *effort)
{
    struct hfile_cursor *cursor = &source->cursor;
    const uint64_t work_max = (uint64_t)MIN(*effort, INT32_MAX) * EFFORT_BYTES;
    uint64_t work = 0;
    bool is_between_rows = true;
    for (size_t at = CACHE_LINE_BYTES; run->is_after_seek && at < PREFETCHED_BYTES;
         at += CACHE_LINE_BYTES)
        __builtin_prefetch(cursor->cell.row.ptr + at);
    while (cursor->has_cell && sink->rows_left > 0 && work < work_max && is_plain(run, cursor) &&
           (run->end_row.len == 0 || span_compare(cursor->cell.row, run->end_row) < 0)) {
        const struct span row = cursor->cell.row;
        const size_t earlier_bytes = buffer_length(sink->cells);
        uint32_t cell_count = 0;
        uint64_t row_work = 0;
        is_between_rows = copy_row(run, cursor, sink, &cell_count, &row_work);
        work += row_work;
        if (!is_between_rows) {
            buffer_truncate(sink->cells, earlier_bytes);
            break;
        }
        run->last_row = row;
        run->row_count++;
        if (cell_count == 0) {
            run->empty_row_count++;
            continue;
        }
        memcpy(buffer_extend(sink->cell_counts, sizeof cell_count), &cell_count, sizeof cell_count);
        sink->rows_left--;
    }
    *effort -= (int64_t)((work + EFFORT_BYTES - 1) / EFFORT_BYTES);
    return is_between_rows;
}
