#include "regionstore/region_scanner.h"

#include "base/cell_tags.h"

/* A scan earns each block of read-ahead by passing this many rows. */
#define ROWS_PER_BLOCK_AHEAD 256

static void begin(struct region_scanner *scanner, struct region *region, const struct query *query,
                  uint64_t read_point, int64_t now_ms)
{
    scanner->region = region;
    scanner->query = query;
    scanner->read_point.sequence_id = read_point;
    scanner->is_registered = false;
    scanner->kept_keys = (struct buffer){ 0 };
    scanner->move = MOVE_REOPEN;
    scanner->merge.sources = NULL;
    scanner->has_advanced = false;
    scanner->keeps_blocks = false;
    scanner->rows_passed = 0;
    cell_matcher_init(&scanner->matcher, query, now_ms);
    block_fetcher_init(&scanner->blocks, region->cache);
}

static void enter_row(struct region_scanner *scanner, struct span row)
{
    scanner->stage = STAGE_IN_ROW;
    scanner->place = (struct row_place){ .row = row, .position = column_start(SPAN_LITERAL("")) };
    cell_matcher_begin_row(&scanner->matcher);
}

void region_scanner_open(struct region_scanner *scanner, struct region *region,
                         const struct query *query, uint64_t read_point, int64_t now_ms)
{
    begin(scanner, region, query, read_point, now_ms);
    scanner->is_single_row = false;
    scanner->stage = STAGE_BEFORE_ROW;
    scanner->place = (struct row_place){ .row = query->start_row };
    scanner->includes_place_row = query->includes_start_row;
}

void region_scanner_open_row(struct region_scanner *scanner, struct region *region,
                             const struct query *query, uint64_t hash, uint64_t read_point,
                             int64_t now_ms)
{
    begin(scanner, region, query, read_point, now_ms);
    scanner->is_single_row = true;
    scanner->row_hash = hash;
    enter_row(scanner, query->start_row);
}

static void unregister(struct region_scanner *scanner)
{
    if (scanner->is_registered)
        read_points_remove(&scanner->region->read_points, &scanner->read_point);
    scanner->is_registered = false;
}

void region_scanner_restart_row(struct region_scanner *scanner, uint64_t read_point)
{
    unregister(scanner);
    scanner->read_point.sequence_id = read_point;
    scanner->keeps_blocks = true;
    enter_row(scanner, scanner->query->start_row);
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
    row_merge_close(&scanner->merge);
    scanner->move = MOVE_REOPEN;
    if (scanner->has_advanced && !scanner->keeps_blocks)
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
    block_fetcher_let_go(&scanner->blocks);
    buffer_release(&scanner->kept_keys);
    unregister(scanner);
}

static bool reopen(struct region_scanner *scanner)
{
    struct row_merge *merge = &scanner->merge;
    row_merge_close(merge);
    row_merge_open(merge, scanner->region, scanner->query, &scanner->blocks.source);
    if (scanner->is_single_row)
        return row_merge_find_place(merge, &scanner->place, scanner->row_hash,
                                    &scanner->blocks.source);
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
    scanner->stage = scanner->is_single_row ? STAGE_ENDED : STAGE_BEFORE_ROW;
    scanner->includes_place_row = false;
    scanner->move = MOVE_NEXT_ROW;
    scanner->rows_passed++;
}

static enum match match(struct region_scanner *scanner, const struct cell_source *source,
                        const struct cell *cell)
{
    struct cell_matcher *matcher = &scanner->matcher;
    if (source->position.sequence_id > scanner->read_point.sequence_id ||
        (cell->tags.len > 0 && cell_has_outlived_ttl_tag(cell, matcher->now_ms)))
        return MATCH_SKIP;
    const struct table_schema *schema = scanner->region->schema;
    if (matcher->family != &schema->families[source->family])
        cell_matcher_begin_family(matcher, schema, source->family,
                                  row_merge_may_have_family_markers(&scanner->merge));
    return cell_matcher_match(matcher, cell->qualifier, cell->timestamp, cell->type);
}

/* Sets the place after the source's cell, as far on as the matcher allows. */
static void pass_cell(struct region_scanner *scanner, const struct cell_source *source,
                      enum match outcome)
{
    struct row_place *place = &scanner->place;
    place->family = source->family;
    scanner->move = MOVE_SKIP;
    switch (outcome) {
    case MATCH_NEXT_COLUMN:
        place->position = column_end(source->position.qualifier);
        break;
    case MATCH_SEEK_WANTED_COLUMN:
        place->position = column_start(cell_matcher_wanted_column(&scanner->matcher));
        break;
    case MATCH_NEXT_FAMILY:
        place->family++;
        place->position = column_start(SPAN_LITERAL(""));
        break;
    default:
        scanner->move = MOVE_NEXT_CELL;
        place->position = source->position;
        /* Of cells with one key only the newest visible one matters, so resume at it or past all.
         */
        if (source->position.sequence_id > scanner->read_point.sequence_id) {
            place->position.sequence_id = scanner->read_point.sequence_id;
        } else {
            place->position.type--;
            place->position.sequence_id = UINT64_MAX;
        }
    }
}

enum scan_step region_scanner_next(struct region_scanner *scanner, struct cell *cell,
                                   int64_t *effort)
{
    if (scanner->move == MOVE_REOPEN && block_fetcher_error(&scanner->blocks) != NULL)
        return SCAN_FAILED;
    for (; scanner->stage != STAGE_ENDED; --*effort) {
        if (*effort <= 0) {
            region_scanner_suspend(scanner);
            return SCAN_PAUSED;
        }
        if (!catch_up(scanner))
            return plan_load(scanner);
        if (scanner->stage == STAGE_ENDED)
            break;
        scanner->has_advanced = true;
        const struct cell_source *source = scanner->merge.next;
        if (source == NULL) {
            --*effort;
            leave_row(scanner);
            return SCAN_ROW_END;
        }
        cell_source_describe(source, cell);
        const enum match outcome = match(scanner, source, cell);
        pass_cell(scanner, source, outcome);
        if (outcome == MATCH_INCLUDE) {
            --*effort;
            cell->row = scanner->place.row;
            cell->family = family_name(scanner->matcher.family);
            return SCAN_CELL;
        }
    }
    return SCAN_END;
}

bool region_scanner_row_may_go_on(struct region_scanner *scanner)
{
    return !catch_up(scanner) || scanner->merge.next != NULL;
}

bool region_scanner_may_go_on(struct region_scanner *scanner)
{
    if (block_fetcher_error(&scanner->blocks) != NULL)
        return true;
    return scanner->stage != STAGE_ENDED && (!catch_up(scanner) || scanner->stage != STAGE_ENDED);
}
