#include "control/quota/quota_table.h"

#include "base/clock.h"
#include "base/printable.h"
#include "control/host/table_name.h"
#include "control/master/table_plan.h"
#include "regionstore/region_reader.h"
#include "regionstore/region_write.h"

static const struct table *find_table(const struct master *master)
{
    return table_set_find(&master->tables, SPAN_LITERAL(QUOTA_TABLE_NAME));
}

bool quota_table_establish(struct master *master, struct error *error)
{
    return find_table(master) != NULL ||
           table_plan_create_system_table(master, catalog_quota_descriptor, error);
}

bool quota_table_read(struct master *master, struct arena *arena, struct quota_cells *cells,
                      struct error *error)
{
    const struct table *table = find_table(master);
    struct quota_reading reading = { .arena = arena };
    bool is_read = true;
    for (size_t i = 0; is_read && table != NULL && i < table->region_count; i++)
        is_read = region_read(table->regions[i], &QUERY_EVERYTHING, clock_wall_ms(),
                              quota_reading_add, &reading, error);
    *cells = quota_reading_end(&reading);
    return is_read;
}

static struct region *region_of_row(const struct table *table, struct span row)
{
    size_t at = 0;
    while (at + 1 < table->region_count && !region_info_contains(&table->regions[at]->info, row))
        at++;
    return table->regions[at];
}

static struct query query_of_row(struct span row)
{
    struct query query = QUERY_EVERYTHING;
    query.start_row = query.stop_row = row;
    query.includes_stop_row = true;
    return query;
}

bool quota_table_reread_row(struct master *master, struct span row, struct arena *arena,
                            struct quota_cells *cells, struct error *error)
{
    const struct table *table = find_table(master);
    const struct query query = query_of_row(row);
    struct quota_reading reading = { .arena = arena };
    const bool is_read =
        table == NULL || region_read(region_of_row(table, row), &query, clock_wall_ms(),
                                     quota_reading_add, &reading, error);
    const struct quota_cells fresh = quota_reading_end(&reading);
    if (is_read)
        quota_cells_replace_row(cells, row, &fresh, arena);
    return is_read;
}

static bool fail_as_hidden(struct span row, struct error *error)
{
    return error_set(error, ERROR_DO_NOT_RETRY,
                     "The change has no effect: row %s of " QUOTA_TABLE_NAME
                     " has a cell or a delete marker with a later timestamp",
                     printable(row).text);
}

struct outcome {
    struct quota_key key;
    struct span value; /* Empty after a deletion. */
    bool is_seen;
};

/* Stops the read at a cell that should have given way. */
static bool check_cell(void *context, const struct cell *cell, struct error *error)
{
    struct outcome *outcome = context;
    if (!span_equal(cell->family, SPAN_LITERAL(QUOTA_FAMILY)) ||
        !span_equal(cell->qualifier, outcome->key.column))
        return true;
    outcome->is_seen = true;
    return span_equal(cell->value, outcome->value) || fail_as_hidden(cell->row, error);
}

static bool check_outcome(struct region *region, struct outcome outcome, struct error *error)
{
    const struct query query = query_of_row(outcome.key.row);
    return region_read(region, &query, clock_wall_ms(), check_cell, &outcome, error) &&
           (outcome.is_seen || outcome.value.len == 0 || fail_as_hidden(outcome.key.row, error));
}

static bool write_cell(struct master *master, struct quota_key key, struct span value,
                       enum cell_type type, struct error *error)
{
    if (quota_cell_is_too_large(key, value))
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "A quota and its names are over the limit of %d bytes",
                         QUOTA_CELL_BYTES_MAX);
    if (!quota_table_establish(master, error))
        return false;
    const struct table *table = find_table(master);
    if (!table->is_enabled)
        return error_set(error, ERROR_TABLE_NOT_ENABLED, QUOTA_TABLE_NAME " is disabled.");
    struct region *region = region_of_row(table, key.row);
    struct cell cell = { .row = key.row,
                         .family = SPAN_LITERAL(QUOTA_FAMILY),
                         .qualifier = key.column,
                         .value = value,
                         .timestamp = TIMESTAMP_LATEST,
                         .type = (uint8_t)type };
    const bool is_of_row = type != CELL_PUT && span_equal(key.column, SPAN_LITERAL(QUOTA_COLUMN));
    struct mutation edit = { .row = key.row,
                             .cells = &cell,
                             .cell_count = is_of_row ? 0 : 1,
                             .timestamp = TIMESTAMP_LATEST,
                             .is_delete = type != CELL_PUT,
                             .durability = DURABILITY_FSYNC_WAL };
    return region_write_and_wait(region, &edit, 1, error) &&
           check_outcome(region, (struct outcome){ key, value, false }, error);
}

bool quota_table_put(struct master *master, struct quota_key key, struct span value,
                     struct error *error)
{
    return write_cell(master, key, value, CELL_PUT, error);
}

bool quota_table_delete(struct master *master, struct quota_key key, struct error *error)
{
    return write_cell(master, key, SPAN_LITERAL(""), CELL_DELETE_COLUMN, error);
}
