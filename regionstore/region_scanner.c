#include "regionstore/region_scanner.h"

#include "regionstore/row_key.h"

static void begin(struct region_scanner *scanner, const struct region *region,
                  const struct query *query, uint64_t read_point, int64_t now_ms)
{
    scanner->region = region;
    scanner->query = query;
    scanner->read_point = read_point;
    scanner->matcher.query = query;
    scanner->matcher.now_ms = now_ms;
}

static void enter_row(struct region_scanner *scanner, const struct memstore_row *row)
{
    scanner->row = row;
    scanner->cell = row == NULL ? NULL : cell_link_follow(&row->first);
    scanner->matcher.family = NULL;
}

static bool is_past_stop_row(const struct region_scanner *scanner, const struct memstore_row *row)
{
    const struct query *query = scanner->query;
    if (query->stop_row.len == 0)
        return false;
    const int order =
        row_compare(scanner->region->info.is_meta, memstore_row_key(row), query->stop_row);
    return order == 0 ? !query->includes_stop_row : (order < 0) == query->is_reversed;
}

static void enter_next_row(struct region_scanner *scanner)
{
    const struct memstore_row *row =
        scanner->is_single_row ? NULL : row_cursor_next(&scanner->rows);
    enter_row(scanner, row == NULL || is_past_stop_row(scanner, row) ? NULL : row);
}

void region_scanner_open(struct region_scanner *scanner, const struct region *region,
                         const struct query *query, uint64_t read_point, int64_t now_ms)
{
    begin(scanner, region, query, read_point, now_ms);
    scanner->is_single_row = false;
    row_cursor_open(&scanner->rows, &region_current_view(region)->active->rows_in_order,
                    query->start_row, query->includes_start_row, query->is_reversed);
    enter_next_row(scanner);
}

void region_scanner_open_row(struct region_scanner *scanner, const struct region *region,
                             const struct query *query, uint64_t hash, uint64_t read_point,
                             int64_t now_ms)
{
    begin(scanner, region, query, read_point, now_ms);
    scanner->is_single_row = true;
    enter_row(scanner, row_table_find(&region_current_view(region)->active->rows_by_hash,
                                      query->start_row, hash));
}

/* Looking the marker up saves remembering a set of them, which would have no bound. */
static bool is_family_version_deleted(const struct region_scanner *scanner,
                                      const struct memstore_cell *cell)
{
    const struct cell_position position = { .timestamp = cell->timestamp,
                                            .type = CELL_DELETE_FAMILY_VERSION,
                                            .sequence_id = scanner->read_point };
    const struct memstore_cell *marker = memstore_row_seek(scanner->row, cell->family, &position);
    return marker != NULL && marker->family == cell->family && marker->qualifier_bytes == 0 &&
           marker->timestamp == cell->timestamp && marker->type == CELL_DELETE_FAMILY_VERSION;
}

static enum match match(struct region_scanner *scanner, const struct memstore_cell *cell)
{
    if (cell->sequence_id > scanner->read_point)
        return MATCH_SKIP;
    struct cell_matcher *matcher = &scanner->matcher;
    const struct table_schema *schema = scanner->region->schema;
    if (matcher->family != &schema->families[cell->family])
        cell_matcher_begin_family(
            matcher, schema, cell->family,
            atomic_load_explicit(&scanner->row->has_family_markers, memory_order_relaxed));
    if (matcher->has_family_version_markers && cell->type == CELL_PUT &&
        is_family_version_deleted(scanner, cell))
        return MATCH_SKIP;
    return cell_matcher_match(matcher, memstore_cell_qualifier(cell), cell->timestamp, cell->type);
}

static const struct memstore_cell *cell_after(const struct region_scanner *scanner,
                                              const struct memstore_cell *cell, enum match outcome)
{
    struct cell_position position;
    switch (outcome) {
    case MATCH_NEXT_COLUMN:
        position = column_end(memstore_cell_qualifier(cell));
        break;
    case MATCH_SEEK_WANTED_COLUMN:
        position = column_start(cell_matcher_wanted_column(&scanner->matcher));
        break;
    case MATCH_NEXT_FAMILY:
        position = column_start(SPAN_LITERAL(""));
        break;
    default:
        return cell_link_follow(&cell->next[0]);
    }
    return memstore_row_seek(scanner->row,
                             (uint16_t)(cell->family + (outcome == MATCH_NEXT_FAMILY)), &position);
}

static void describe(const struct region_scanner *scanner, const struct memstore_cell *stored,
                     struct cell *cell)
{
    cell->row = memstore_row_key(scanner->row);
    cell->family = family_name(scanner->matcher.family);
    cell->qualifier = memstore_cell_qualifier(stored);
    cell->value = span_of(cell->qualifier.ptr + cell->qualifier.len, stored->value_bytes);
    cell->tags = span_of(cell->value.ptr + cell->value.len, stored->tags_bytes);
    cell->timestamp = stored->timestamp;
    cell->type = stored->type;
}

enum scan_step region_scanner_next(struct region_scanner *scanner, struct cell *cell,
                                   int64_t *effort)
{
    if (scanner->row == NULL)
        return SCAN_END;
    while (*effort > 0) {
        --*effort;
        const struct memstore_cell *stored = scanner->cell;
        if (stored == NULL) {
            enter_next_row(scanner);
            return SCAN_ROW_END;
        }
        const enum match outcome = match(scanner, stored);
        scanner->cell = cell_after(scanner, stored, outcome);
        if (outcome == MATCH_INCLUDE) {
            describe(scanner, stored, cell);
            return SCAN_CELL;
        }
    }
    return SCAN_PAUSED;
}
