#include "regionstore/row_key.h"
#include "tests/regionstore/hfile/sample.h"
#include "tests/regionstore/hfile/test_source.h"

struct check {
    const struct sample *sample;
    const struct hfile *file;
    struct random *random;
    struct test_source source;
    struct hfile_cursor cursor;
    size_t at; /* The cell that the cursor should have; the sample's count for none. */
    struct arena arena;
    struct error *error;
};

static bool wrong(const struct check *check, const char *what)
{
    return error_set(check->error, ERROR_IO, "%s is wrong at cell %zu of %zu", what, check->at,
                     check->sample->count);
}

static bool unreadable(struct check *check)
{
    check->source.has_failed = true;
    return false;
}

static const struct cell *cell_at(const struct check *check, size_t at)
{
    return &check->sample->cells[at].cell;
}

static bool is_expected(const struct check *check, const struct cell *cell, uint64_t sequence_id)
{
    if (cell == NULL || check->at == check->sample->count)
        return cell == NULL && check->at == check->sample->count;
    const struct cell *expected = cell_at(check, check->at);
    return span_equal(cell->row, expected->row) && span_equal(cell->family, expected->family) &&
           span_equal(cell->qualifier, expected->qualifier) &&
           span_equal(cell->value, expected->value) && span_equal(cell->tags, expected->tags) &&
           cell->timestamp == expected->timestamp && cell->type == expected->type &&
           sequence_id == check->sample->cells[check->at].sequence_id;
}

static bool cursor_is_right(const struct check *check, const char *move)
{
    const struct hfile_cursor *cursor = &check->cursor;
    if (cursor->has_cell ? is_expected(check, &cursor->cell, cursor->sequence_id)
                         : is_expected(check, NULL, 0))
        return true;
    return wrong(check, move);
}

/* How many cells precede a position in a row. Without a position, the row is all in or all out. */
static size_t count_before(const struct check *check, struct span row,
                           const struct cell_position *position, bool counts_row)
{
    size_t low = 0;
    for (size_t high = check->sample->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const struct cell *cell = cell_at(check, middle);
        const struct cell_position own = { cell->qualifier, cell->timestamp, cell->type,
                                           position == NULL ? 0 : position->sequence_id };
        int order = row_compare(check->sample->is_meta, cell->row, row);
        if (order == 0)
            order = position != NULL ? cell_position_compare(&own, position) : -counts_row;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct span random_row(struct check *check)
{
    if (check->sample->count == 0 || random_below(check->random, 50) == 0)
        return sample_name_near(check->random, SPAN_LITERAL(""), &check->arena);
    const size_t at = random_below(check->random, (uint32_t)check->sample->count);
    return sample_name_near(check->random, cell_at(check, at)->row, &check->arena);
}

static struct cell_position random_position(struct check *check, struct span row)
{
    const size_t first = count_before(check, row, NULL, false);
    const size_t count = count_before(check, row, NULL, true) - first;
    if (count == 0)
        return column_end(SPAN_LITERAL("a"));
    const struct cell *cell = cell_at(check, first + random_below(check->random, (uint32_t)count));
    const struct span qualifier = sample_name_near(check->random, cell->qualifier, &check->arena);
    if (random_below(check->random, 2) == 0)
        return random_below(check->random, 2) == 0 ? column_start(qualifier)
                                                   : column_end(qualifier);
    return (struct cell_position){ qualifier, cell->timestamp,
                                   (uint8_t)(cell->type + random_below(check->random, 3) - 1),
                                   random_next(check->random) };
}

static bool seek_row_before(struct check *check, struct span row, bool includes_row)
{
    const size_t count =
        row.len == 0 ? check->sample->count : count_before(check, row, NULL, includes_row);
    check->at = count == 0 ? check->sample->count
                           : count_before(check, cell_at(check, count - 1)->row, NULL, false);
    return hfile_cursor_seek_row_before(&check->cursor, row, includes_row);
}

static const char *make_move(struct check *check, bool may_step, bool *is_done)
{
    struct hfile_cursor *cursor = &check->cursor;
    const uint32_t kind = random_below(check->random, may_step ? 12 : 3);
    const struct span row = kind < 3 ? random_row(check) : cell_at(check, check->at)->row;
    const struct cell_position position = random_position(check, row);
    const bool includes_row = random_below(check->random, 2) == 0;
    switch (kind) {
    case 0:
        check->at = count_before(check, row, NULL, !includes_row);
        *is_done = hfile_cursor_seek_row(cursor, row, includes_row);
        return "seek_row";
    case 1:
        check->at = count_before(check, row, &position, false);
        *is_done = hfile_cursor_seek(cursor, row, &position);
        return "seek";
    case 2:
    case 3:
    case 4:
        *is_done = seek_row_before(check, row, includes_row);
        return "seek_row_before";
    case 5:
    case 6:
        check->at = count_before(check, row, NULL, true);
        *is_done = hfile_cursor_next_row(cursor);
        return "next_row";
    case 7:
    case 8:
        check->at = MAX(check->at, count_before(check, row, &position, false));
        *is_done = hfile_cursor_skip_to(cursor, &position);
        break;
    default:
        check->at++;
        *is_done = hfile_cursor_next(cursor);
    }
    if (*is_done && cursor->has_cell && cursor->is_in_new_row == span_equal(cursor->cell.row, row))
        return NULL;
    return kind < 9 ? "skip_to" : "next";
}

static bool check_moves(struct check *check, size_t move_count)
{
    check->source.random = check->random;
    bool is_done = false;
    for (size_t i = 0; i < move_count && !check->source.has_failed; i++) {
        const char *move = make_move(check, is_done && check->cursor.has_cell, &is_done);
        if (move == NULL)
            return wrong(check, "is_in_new_row");
        if (is_done && !cursor_is_right(check, move))
            return false;
    }
    return !check->source.has_failed;
}

static bool check_stream(struct check *check, struct span start_row)
{
    struct hfile_stream *stream = hfile_stream_open(check->file, start_row);
    bool is_right = true;
    for (check->at = count_before(check, start_row, NULL, false);
         is_right && check->at <= check->sample->count; check->at++) {
        const struct streamed_cell *next;
        if (!hfile_stream_next(stream, &next, &check->source.failure))
            is_right = unreadable(check);
        else if (next == NULL ? !is_expected(check, NULL, 0)
                              : !is_expected(check, &next->cell, next->sequence_id))
            is_right = wrong(check, "the stream");
    }
    hfile_stream_close(stream);
    return is_right;
}

static bool is_family_marker(const struct cell *cell)
{
    return cell->type == CELL_DELETE_FAMILY || cell->type == CELL_DELETE_FAMILY_VERSION;
}

static bool check_every_row_and_column_is_found(struct check *check)
{
    for (check->at = 0; check->at < check->sample->count; check->at++) {
        const struct cell *cell = cell_at(check, check->at);
        const struct span qualifiers[] = { SPAN_INIT("absent"), cell->qualifier };
        const size_t count = is_family_marker(cell) ? 1 : 2;
        bool may_hold_row;
        bool may_hold_column;
        struct block_source *source = &check->source.source;
        if (!hfile_may_hold(check->file, source, cell->row, NULL, 0, &may_hold_row) ||
            !hfile_may_hold(check->file, source, cell->row, qualifiers, count, &may_hold_column))
            return false;
        if (!may_hold_row || !may_hold_column)
            return wrong(check, "the bloom filter");
        if (check->at > 0 && span_equal(cell->row, cell_at(check, check->at - 1)->row))
            continue;
        if (!hfile_cursor_seek_row(&check->cursor, cell->row, true) ||
            !cursor_is_right(check, "seek_row"))
            return false;
    }
    return true;
}

static bool check_info(struct check *check)
{
    const size_t count = check->sample->count;
    struct hfile_info expected = {
        .min_timestamp = INT64_MAX,
        .max_timestamp = -1,
        .earliest_put_timestamp = INT64_MAX,
    };
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = cell_at(check, i);
        const bool hides_earlier =
            cell->type == CELL_DELETE_COLUMN || cell->type == CELL_DELETE_FAMILY;
        expected.min_timestamp = MIN(expected.min_timestamp, cell->timestamp);
        expected.min_timestamp = MIN(expected.min_timestamp, hides_earlier ? 0 : INT64_MAX);
        expected.max_timestamp = MAX(expected.max_timestamp, cell->timestamp);
        if (cell->type == CELL_PUT)
            expected.earliest_put_timestamp = MIN(expected.earliest_put_timestamp, cell->timestamp);
        expected.has_tags |= cell->tags.len > 0;
        expected.has_family_markers |= is_family_marker(cell);
        expected.first_row = cell_at(check, 0)->row;
        expected.last_row = cell->row;
        expected.family = cell->family;
    }
    const struct hfile_info *info = hfile_info(check->file);
    const struct hfile_origin *origin = &info->origin;
    if (info->is_meta != check->sample->is_meta || info->has_tags != expected.has_tags ||
        info->has_family_markers != expected.has_family_markers ||
        !span_equal(info->first_row, expected.first_row) ||
        !span_equal(info->last_row, expected.last_row) ||
        !span_equal(info->family, expected.family))
        return wrong(check, "the info about keys");
    if (info->min_timestamp != expected.min_timestamp ||
        info->max_timestamp != expected.max_timestamp ||
        info->earliest_put_timestamp != expected.earliest_put_timestamp)
        return wrong(check, "the info about timestamps");
    if (origin->max_sequence_id != 77 || !origin->is_from_major_compaction ||
        origin->replaced_count != 2 || strcmp(origin->replaced_names[0], "first") != 0 ||
        strcmp(origin->replaced_names[1], "second") != 0)
        return wrong(check, "the origin");

    struct span middle;
    if (!hfile_middle_row(check->file, &check->arena, &middle, &check->source.failure))
        return unreadable(check);
    return (row_compare(info->is_meta, info->first_row, middle) <= 0 &&
            row_compare(info->is_meta, middle, info->last_row) <= 0) ||
           wrong(check, "the middle row");
}

enum verdict sample_check(const struct sample *sample, const struct hfile *file,
                          struct random *random, size_t move_count, struct error *error)
{
    struct check check = {
        .sample = sample,
        .file = file,
        .random = random,
        .source = test_source_make(),
        .error = error,
    };
    hfile_cursor_init(&check.cursor, file, &check.source.source);
    const bool is_right = check_info(&check) && check_stream(&check, (struct span){ 0 }) &&
                          check_stream(&check, random_row(&check)) &&
                          check_every_row_and_column_is_found(&check) &&
                          check_moves(&check, move_count);
    test_source_release(&check.source);
    arena_release(&check.arena);
    if (!check.source.has_failed)
        return is_right ? READS_RIGHT : READS_WRONG;
    *error = check.source.failure;
    return CANNOT_BE_READ;
}
