#include "regionstore/region_scanner.h"

#include "base/cell_tags.h"

/* A scan earns each block of read-ahead by passing this many rows. */
#define ROWS_PER_BLOCK_AHEAD 256

/* Giving up inside a row costs a seek, so the short path is then left alone for this many. */
#define ROWS_AFTER_GIVING_UP 32

static void begin(struct region_scanner *scanner, struct region *region, const struct query *query,
                  uint64_t read_point, int64_t now_ms)
{
    scanner->region = region;
    scanner->query = query;
    scanner->read_point.sequence_id = scanner->later_read_point = read_point;
    scanner->is_registered = false;
    scanner->kept_keys = (struct buffer){ 0 };
    scanner->move = MOVE_REOPEN;
    scanner->merge.sources = NULL;
    scanner->has_advanced = false;
    scanner->rows_passed = 0;
    scanner->long_path_until = 0;
    scanner->rows = (struct row_counts){ 0 };
    scanner->block_source = &scanner->blocks.source;
    scanner->sieve = query_needs_sieve(query) ? row_sieve_create(query, region) : NULL;
    cell_matcher_init(&scanner->matcher, query, now_ms);
    block_fetcher_init(&scanner->blocks, region->cache);
}

static void enter_row(struct region_scanner *scanner, struct span row)
{
    scanner->stage = STAGE_IN_ROW;
    scanner->place = (struct row_place){ .row = row, .position = column_start(SPAN_LITERAL("")) };
    scanner->is_row_read = scanner->has_row_yielded = false;
    scanner->row_read_point = scanner->later_read_point;
    if (scanner->read_point.sequence_id < scanner->later_read_point &&
        span_equal(row, scanner->query->start_row))
        scanner->row_read_point = scanner->read_point.sequence_id;
    cell_matcher_begin_row(&scanner->matcher);
}

void region_scanner_open(struct region_scanner *scanner, struct region *region,
                         const struct query *query, uint64_t read_point, int64_t now_ms)
{
    begin(scanner, region, query, read_point, now_ms);
    scanner->stage = STAGE_BEFORE_ROW;
    scanner->place = (struct row_place){ .row = query->start_row };
    scanner->includes_place_row = query->includes_start_row;
}

void region_scanner_go_back_to(struct region_scanner *scanner, uint64_t read_point)
{
    scanner->read_point.sequence_id = MIN(scanner->read_point.sequence_id, read_point);
    scanner->later_read_point =
        MAX(scanner->read_point.sequence_id, scanner->region->read_points.earliest_whole);
    if (!scanner->query->includes_start_row)
        scanner->read_point.sequence_id = scanner->later_read_point;
}

void region_scanner_open_row(struct region_scanner *scanner, struct region *region,
                             const struct query *query, uint64_t hash, uint64_t read_point,
                             int64_t now_ms)
{
    begin(scanner, region, query, read_point, now_ms);
    scanner->blocks.is_for_one_row = true;
    scanner->row_hash = hash;
    enter_row(scanner, query->start_row);
}

void region_scanner_meter_blocks(struct region_scanner *scanner)
{
    if (scanner->block_source != &scanner->meter.source)
        block_meter_init(&scanner->meter, scanner->block_source);
    scanner->block_source = &scanner->meter.source;
}

const struct error *region_scanner_error(const struct region_scanner *scanner)
{
    if (scanner->sieve != NULL && scanner->sieve->tree.has_failed)
        return &scanner->sieve->tree.error;
    return block_fetcher_error(&scanner->blocks);
}

static void keep_keys(struct region_scanner *scanner)
{
    struct span *const keys[] = { &scanner->place.row, &scanner->place.position.qualifier,
                                  &scanner->matcher.qualifier };
    struct buffer kept = { 0 };
    uint8_t *out = buffer_extend(&kept, keys[0]->len + keys[1]->len + keys[2]->len);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        uint8_t *end = span_put(out, *keys[i]);
        keys[i]->ptr = out;
        out = end;
    }
    buffer_release(&scanner->kept_keys);
    scanner->kept_keys = kept;
}

void region_scanner_suspend(struct region_scanner *scanner)
{
    keep_keys(scanner);
    if (scanner->sieve != NULL)
        row_sieve_rest(scanner->sieve);
    row_merge_close(&scanner->merge);
    scanner->move = MOVE_REOPEN;
    if (scanner->has_advanced)
        block_fetcher_let_go(&scanner->blocks);
    scanner->has_advanced = false;
    /* Coming back to its own blocks is no sign that others want them. */
    scanner->blocks.marks_blocks = false;
    if (!scanner->is_registered)
        read_points_add(&scanner->region->read_points, &scanner->read_point);
    scanner->is_registered = true;
}

void region_scanner_close(struct region_scanner *scanner)
{
    row_merge_close(&scanner->merge);
    cell_matcher_release(&scanner->matcher);
    if (scanner->sieve != NULL)
        row_sieve_destroy(scanner->sieve);
    block_fetcher_let_go(&scanner->blocks);
    buffer_release(&scanner->kept_keys);
    if (scanner->is_registered)
        read_points_remove(&scanner->region->read_points, &scanner->read_point);
}

static bool reopen(struct region_scanner *scanner)
{
    struct row_merge *merge = &scanner->merge;
    row_merge_close(merge);
    row_merge_open(merge, scanner->region, scanner->query, scanner->block_source);
    if (scanner->blocks.is_for_one_row)
        return row_merge_find_place(merge, &scanner->place, scanner->row_hash,
                                    scanner->block_source);
    return scanner->stage == STAGE_IN_ROW
               ? row_merge_seek_place(merge, &scanner->place)
               : row_merge_seek_row(merge, scanner->place.row, scanner->includes_place_row);
}

static bool make_move(struct region_scanner *scanner)
{
    switch (scanner->move) {
    case MOVE_NONE:
        return true;
    case MOVE_NEXT_CELL:
        return row_merge_next_cell(&scanner->merge);
    case MOVE_SKIP:
        return row_merge_skip_to(&scanner->merge, &scanner->place);
    case MOVE_NEXT_ROW:
        return row_merge_next_row(&scanner->merge);
    case MOVE_SKIP_ROWS:
        return row_merge_skip_rows(&scanner->merge, scanner->place.row);
    default:
        return reopen(scanner);
    }
}

/* Brings the merge to the scanner's place. False at a block that is not cached. */
static bool catch_up(struct region_scanner *scanner)
{
    const bool has_moved = make_move(scanner);
    scanner->move = has_moved ? MOVE_NONE : MOVE_REOPEN;
    if (!has_moved || scanner->stage != STAGE_BEFORE_ROW)
        return has_moved;
    if (scanner->merge.has_row)
        enter_row(scanner, scanner->merge.row);
    else
        scanner->stage = STAGE_ENDED;
    return true;
}

static enum scan_step plan_load(struct region_scanner *scanner)
{
    const struct cell_source *missed = scanner->merge.missed;
    struct store_file *file = missed->file;
    struct block_handle ahead[READ_AHEAD_BLOCKS_MAX];
    size_t ahead_count = MIN(scanner->rows_passed / ROWS_PER_BLOCK_AHEAD, COUNT_OF(ahead));
    if (scanner->query->is_reversed || scanner->blocks.missed.kind != BLOCK_DATA)
        ahead_count = 0;
    if (ahead_count > 0)
        ahead_count = hfile_cursor_blocks_ahead(&missed->cursor, ahead, ahead_count);
    region_scanner_suspend(scanner);
    block_fetcher_plan_load(&scanner->blocks, file, ahead, ahead_count);
    return SCAN_BLOCKED;
}

static void leave_row(struct region_scanner *scanner)
{
    scanner->stage = scanner->blocks.is_for_one_row ? STAGE_ENDED : STAGE_BEFORE_ROW;
    scanner->includes_place_row = false;
    scanner->move = MOVE_NEXT_ROW;
    scanner->rows_passed++;
    scanner->rows.scanned += scanner->is_row_read;
    scanner->rows.filtered += scanner->is_row_read && !scanner->has_row_yielded;
}

static bool is_visible(const struct region_scanner *scanner, const struct cell_source *source)
{
    return source->position.sequence_id <= scanner->row_read_point;
}

static bool has_outlived_tag(const struct region_scanner *scanner, const struct cell *cell)
{
    return cell->tags.len > 0 && cell_has_outlived_ttl_tag(cell, scanner->matcher.now_ms);
}

/* Fills in the rest of the cell. */
static enum match match(struct region_scanner *scanner, const struct cell_source *source,
                        struct cell *cell)
{
    struct cell_matcher *matcher = &scanner->matcher;
    const struct table_schema *schema = scanner->region->schema;
    if (matcher->family != &schema->families[source->family]) {
        cell_matcher_begin_family(matcher, schema, source->family,
                                  row_merge_may_have_family_markers(&scanner->merge));
        scanner->is_row_read |= matcher->selection.is_selected;
    }
    if (has_outlived_tag(scanner, cell))
        return MATCH_SKIP;
    cell->row = scanner->place.row;
    cell->family = family_name(matcher->family);
    return cell_matcher_match(matcher, cell->qualifier, cell->timestamp, cell->type);
}

static enum match sift(struct region_scanner *scanner, const struct cell_source *source,
                       struct cell *cell, bool *yields)
{
    struct row_sieve *sieve = scanner->sieve;
    if (!row_sieve_admits(sieve, scanner->place.row, source->family)) {
        /* A list may pass the very key that finishes it, and HBase then counts the row. */
        scanner->is_row_read |= sieve->phase == SIEVE_SIFTING;
        return MATCH_NEXT_FAMILY;
    }
    const enum match outcome = match(scanner, source, cell);
    return outcome == MATCH_INCLUDE ? row_sieve_sift(sieve, &scanner->matcher, cell, yields)
                                    : outcome;
}

/* Sets the place after the source's cell, as far on as the matcher allows. */
static void pass_cell(struct region_scanner *scanner, const struct cell_source *source,
                      bool is_expired, enum match outcome)
{
    struct row_place *place = &scanner->place;
    place->family = source->family;
    scanner->move = MOVE_SKIP;
    switch (outcome) {
    case MATCH_NEXT_COLUMN:
        place->position = column_end(source->position.qualifier);
        break;
    case MATCH_SEEK_COLUMN:
        place->position = column_start(scanner->matcher.sought_qualifier);
        break;
    case MATCH_NEXT_FAMILY:
        place->family++;
        place->position = column_start(SPAN_LITERAL(""));
        break;
    default:
        scanner->move = MOVE_NEXT_CELL;
        place->position = source->position;
        /* Of cells with one key only the newest live one matters, so resume at it or past all. */
        if (!is_visible(scanner, source)) {
            place->position.sequence_id = scanner->row_read_point;
        } else if (is_expired && place->position.sequence_id > 0) {
            /* An earlier cell of the same write was overwritten, and must not come back. */
            place->position.sequence_id--;
            scanner->move = MOVE_SKIP;
        } else {
            place->position.type--;
            place->position.sequence_id = UINT64_MAX;
        }
    }
}

/* Whether it yields the source's cell. */
static bool take_cell(struct region_scanner *scanner, const struct cell_source *source,
                      struct cell *cell)
{
    cell_source_describe(source, cell);
    const bool is_expired = has_outlived_tag(scanner, cell);
    enum match outcome = MATCH_SKIP;
    bool yields = false;
    if (is_visible(scanner, source))
        outcome = scanner->sieve == NULL ? match(scanner, source, cell)
                                         : sift(scanner, source, cell, &yields);
    pass_cell(scanner, source, is_expired, outcome);
    return yields || outcome == MATCH_INCLUDE;
}

static void leave_sifted_row(struct region_scanner *scanner, bool was_key_rejected)
{
    struct row_sieve *sieve = scanner->sieve;
    scanner->is_row_read |= was_key_rejected;
    leave_row(scanner);
    if (row_sieve_is_spent(sieve)) {
        scanner->stage = STAGE_ENDED;
        /* HBase counts the key that ends a scan as filtered, but not as scanned. */
        scanner->rows.scanned -= was_key_rejected;
    } else if (sieve->next_row.len > 0) {
        scanner->place.row = sieve->next_row;
        scanner->includes_place_row = true;
        scanner->move = MOVE_SKIP_ROWS;
    }
    sieve->next_row.len = 0;
}

/* The row has no more stored cells. SCAN_PAUSED stands for a step that has nothing to tell. */
static enum scan_step finish_row(struct region_scanner *scanner, struct cell *cell)
{
    if (scanner->sieve == NULL) {
        leave_row(scanner);
        return SCAN_ROW_END;
    }
    const bool was_key_rejected = scanner->sieve->phase == SIEVE_KEY_REJECTED;
    switch (row_sieve_finish_row(scanner->sieve, cell)) {
    case SIEVE_CELL:
        return SCAN_CELL;
    case SIEVE_ROW_END:
        leave_sifted_row(scanner, was_key_rejected);
        return SCAN_ROW_END;
    case SIEVE_READ_AGAIN:
        enter_row(scanner, scanner->place.row);
        scanner->is_row_read = true;
        scanner->move = MOVE_REOPEN;
        return SCAN_PAUSED;
    default:
        return SCAN_PAUSED;
    }
}

/* Charges the filter's work. False if it has failed. */
static bool settle_with_filter(struct filter_tree *tree, int64_t *effort)
{
    *effort -= (int64_t)(tree->work / EFFORT_BYTES);
    tree->work %= EFFORT_BYTES;
    return !tree->has_failed;
}

/* The first time, this charges the making of the filter. */
static bool may_resume(struct region_scanner *scanner, int64_t *effort)
{
    return scanner->move != MOVE_REOPEN ||
           (block_fetcher_error(&scanner->blocks) == NULL &&
            (scanner->sieve == NULL || settle_with_filter(&scanner->sieve->tree, effort)));
}

enum scan_step region_scanner_next(struct region_scanner *scanner, struct cell *cell,
                                   int64_t *effort)
{
    if (!may_resume(scanner, effort))
        return SCAN_FAILED;
    while (scanner->stage != STAGE_ENDED) {
        if (*effort <= 0) {
            region_scanner_suspend(scanner);
            return SCAN_PAUSED;
        }
        if (!catch_up(scanner))
            return plan_load(scanner);
        if (scanner->stage == STAGE_ENDED)
            break;
        scanner->has_advanced = true;
        --*effort;
        const struct cell_source *source = scanner->merge.next;
        enum scan_step step = SCAN_PAUSED;
        if (source == NULL)
            step = finish_row(scanner, cell);
        else if (take_cell(scanner, source, cell))
            step = SCAN_CELL;
        if (scanner->sieve != NULL && !settle_with_filter(&scanner->sieve->tree, effort))
            return SCAN_FAILED;
        scanner->has_row_yielded |= step == SCAN_CELL;
        if (step != SCAN_PAUSED)
            return step;
    }
    return SCAN_END;
}

/* What the matcher would ask of the family's cells. False if that is more than a run can check. */
static bool plan_run(struct region_scanner *scanner, uint16_t family, struct plain_rows *run)
{
    struct cell_matcher *matcher = &scanner->matcher;
    cell_matcher_begin_family(matcher, scanner->region->schema, family, false);
    run->family = family;
    run->family_name = family_name(matcher->family);
    cell_matcher_begin_row(matcher);
    run->read_point = scanner->row_read_point;
    run->passes_older_versions = matcher->matched_versions_max == 1;
    run->min_timestamp = MAX(matcher->times.min, matcher->expiry_timestamp);
    run->max_timestamp = matcher->times.max;
    if (matcher->selection.qualifier_count > 0)
        run->only_qualifier = matcher->selection.qualifiers;
    if (scanner->sieve != NULL)
        run->filter = scanner->sieve->tree.root;
    return matcher->selection.is_selected && matcher->selection.qualifier_count <= 1 &&
           matcher->returned_versions_max > 0;
}

static bool may_copy_rows(const struct region_scanner *scanner)
{
    return scanner->stage == STAGE_BEFORE_ROW && !scanner->query->is_reversed &&
           scanner->rows_passed >= scanner->long_path_until &&
           (scanner->sieve == NULL || row_sieve_is_simple(scanner->sieve));
}

void region_scanner_copy_rows(struct region_scanner *scanner, struct row_sink *sink,
                              int64_t *effort)
{
    struct plain_rows run = { .is_after_seek = scanner->move == MOVE_REOPEN };
    if (!may_resume(scanner, effort) || *effort <= 0 || !may_copy_rows(scanner) ||
        !catch_up(scanner) || scanner->stage == STAGE_ENDED)
        return;
    if (scanner->merge.in_row_count != 1 || scanner->row_read_point != scanner->later_read_point ||
        !plan_run(scanner, scanner->merge.next->family, &run))
        return;
    const bool is_between_rows = plain_rows_copy(&run, &scanner->merge, sink, effort);
    if (run.row_count > 0) {
        scanner->stage = STAGE_BEFORE_ROW;
        scanner->place.row = run.last_row;
        scanner->includes_place_row = false;
        scanner->has_advanced = true;
        scanner->rows_passed += run.row_count;
        scanner->rows.scanned += run.row_count;
        scanner->rows.filtered += run.empty_row_count;
    }
    if (!is_between_rows) {
        scanner->move = MOVE_REOPEN;
        scanner->long_path_until = scanner->rows_passed + ROWS_AFTER_GIVING_UP;
    }
}

bool region_scanner_row_may_go_on(struct region_scanner *scanner)
{
    return !catch_up(scanner) || scanner->merge.next != NULL;
}

bool region_scanner_may_go_on(struct region_scanner *scanner)
{
    if (region_scanner_error(scanner) != NULL)
        return true;
    return scanner->stage != STAGE_ENDED && (!catch_up(scanner) || scanner->stage != STAGE_ENDED);
}
