#include <inttypes.h>
#include <unistd.h>

#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/selection.h"

#define CELL_TITLES "ROW\tCOLUMN\tTIMESTAMP\tVALUE"
#define VERSIONS_FLAG                                                                  \
    {                                                                                  \
        .name = "versions", .value = "N", .help = "up to this many of each column (1)" \
    }

struct row_printer {
    bool wants_json;
    struct grid grid;
    uint64_t row_count;
};

static json_t *json_of_row(const struct dorsal_row *row)
{
    json_t *cells = json_array();
    for (const struct dorsal_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++)
        json_array_append_new(
            cells, json_pack("{so so sI so}", "family", json_of_bytes(span_of_bytes(cell->family)),
                             "qualifier", json_of_bytes(span_of_bytes(cell->qualifier)),
                             "timestamp", (json_int_t)cell->timestamp, "value",
                             json_of_bytes(span_of_bytes(cell->value))));
    return json_pack("{so so}", "row", json_of_bytes(span_of_bytes(row->key)), "cells", cells);
}

static bool print_row(void *context, const struct dorsal_row *row)
{
    struct row_printer *printer = context;
    struct grid *grid = &printer->grid;
    printer->row_count++;
    if (printer->wants_json)
        print_json(json_of_row(row));
    for (size_t i = 0; !printer->wants_json && i < row->cell_count; i++) {
        const struct dorsal_cell *cell = &row->cells[i];
        grid_add_bytes(grid, span_of_bytes(row->key));
        grid_add(grid, "%s:%s", escape_bytes(span_of_bytes(cell->family), &grid->arena),
                 escape_bytes(span_of_bytes(cell->qualifier), &grid->arena));
        grid_add(grid, "%" PRId64, cell->timestamp);
        grid_add_bytes(grid, span_of_bytes(cell->value));
    }
    return !ferror(stdout);
}

static enum outcome print_bare_value(struct invocation *call, const struct dorsal_row *row)
{
    if (row->cell_count > 1)
        return fail(OUTCOME_USAGE, "--raw prints one cell, and %zu match; name one column",
                    row->cell_count);
    const struct span value = span_of_bytes(row->cells[0].value);
    if (isatty(STDOUT_FILENO))
        puts(escape_bytes(value, &call->arena));
    else if (value.len > 0)
        fwrite(value.ptr, 1, value.len, stdout);
    return OUTCOME_OK;
}

static enum outcome get(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_query query;
    if (!read_query(call, call->arguments + 2, call->argument_count - 2, &query))
        return OUTCOME_USAGE;
    if (call->wants_json && flag_is_set(call, "raw"))
        return fail(OUTCOME_USAGE, "--raw and --json exclude each other");
    if (!session_open_table(session))
        return session_fail(session);
    struct dorsal_row *row =
        dorsal_get(session->table, read_bytes(call, call->arguments[1]), &query, &session->error);
    if (row == NULL)
        return session_fail(session);

    enum outcome outcome = OUTCOME_OK;
    if (row->cell_count == 0) {
        const bool is_narrowed = query.column_count > 0 || query.filter != NULL ||
                                 query.min_timestamp > 0 || query.max_timestamp > 0;
        outcome = fail(OUTCOME_NOT_FOUND, "%s has no %s '%s'", call->arguments[0],
                       is_narrowed ? "such cells in row" : "row", call->arguments[1]);
    } else if (flag_is_set(call, "raw")) {
        outcome = print_bare_value(call, row);
    } else {
        struct row_printer printer = { call->wants_json, grid_of(CELL_TITLES), 0 };
        print_row(&printer, row);
        grid_finish(&printer.grid);
    }
    dorsal_free(row);
    return outcome;
}

const struct command get_command = {
    .name = "get",
    .arguments = "TABLE ROW [FAMILY[:QUALIFIER]...]",
    .summary = "read a row, or some of its columns",
    .details = "The exit status is 4 if there is nothing to print.\n",
    .flags = FLAGS(VERSIONS_FLAG, FILTER_FLAGS,
                   { .name = "raw", .help = "write one value's own bytes to a file or a pipe" }),
    .examples = "get greetings world\n"
                "get greetings '\\x00\\x01' f:text --versions 3 --json\n"
                "get photos cat f:jpeg --raw > cat.jpeg\n",
    .run_in_session = get,
};

static enum outcome scan(struct session *session)
{
    struct dorsal_scan range;
    if (!read_scan(session->call, &range))
        return OUTCOME_USAGE;
    if (!session_open_table(session))
        return session_fail(session);
    struct row_printer printer = { session->call->wants_json, grid_of(CELL_TITLES), 0 };
    const bool is_complete = visit_rows(session, &range, print_row, &printer);
    grid_finish(&printer.grid);
    if (!is_complete)
        return session_fail(session);
    if (isatty(STDOUT_FILENO))
        say(session->call, "%" PRIu64 " row%s", printer.row_count, plural(printer.row_count));
    return OUTCOME_OK;
}

const struct command scan_command = {
    .name = "scan",
    .arguments = "TABLE",
    .summary = "read rows in order",
    .details =
        "A filter joins these with AND, OR, SKIP, WHILE and parentheses:\n"
        "  rows     PrefixFilter('a')  InclusiveStopFilter('z')  RowFilter(TEST)  PageFilter(9)\n"
        "  columns  ColumnPrefixFilter('a')  MultipleColumnPrefixFilter('a', 'b')\n"
        "           ColumnRangeFilter('a', true, 'z', false)  ColumnPaginationFilter(9, 0)\n"
        "           ColumnCountGetFilter(9)  FamilyFilter(TEST)  QualifierFilter(TEST)\n"
        "  values   ValueFilter(TEST)  ColumnValueFilter('f', 'q', TEST)\n"
        "           SingleColumnValueFilter('f', 'q', TEST[, true, true])\n"
        "           SingleColumnValueExcludeFilter(...)  DependentColumnFilter('f', 'q')\n"
        "  others   KeyOnlyFilter()  FirstKeyOnlyFilter()  TimestampsFilter(1, 2)\n"
        "A TEST is one of < <= = != >= >, a comma, and 'binary:a', 'binaryprefix:a',\n"
        "'substring:a', 'regexstring:a' or 'regexstringnocase:a'.\n",
    .flags = FLAGS(RANGE_FLAGS, VERSIONS_FLAG,
                   { .name = "reverse", .help = "downwards, so that --start is the higher row" }),
    .examples = "scan greetings --limit 10\n"
                "scan greetings --prefix w --column f:text --json\n"
                "scan greetings --filter \"ValueFilter(=, 'substring:ell') AND PageFilter(5)\"\n",
    .run_in_session = scan,
};

static bool count_row(void *context, const struct dorsal_row *row)
{
    (void)row;
    ++*(uint64_t *)context;
    return true;
}

static enum outcome count(struct session *session)
{
    struct dorsal_scan range;
    if (!read_scan(session->call, &range))
        return OUTCOME_USAGE;
    /* Beside the user's filter, these would hide the cells that it tests. */
    if (range.query.filter == NULL)
        range.query.filter = "FirstKeyOnlyFilter() AND KeyOnlyFilter()";
    range.query.skips_block_cache = true;
    uint64_t row_count = 0;
    if (!session_open_table(session) || !visit_rows(session, &range, count_row, &row_count))
        return session_fail(session);
    if (session->call->wants_json)
        print_json(json_pack("{sI}", "rows", (json_int_t)row_count));
    say(session->call, "%" PRIu64, row_count);
    return OUTCOME_OK;
}

const struct command count_command = {
    .name = "count",
    .arguments = "TABLE",
    .summary = "count rows",
    .flags = FLAGS(RANGE_FLAGS),
    .examples = "count greetings\n"
                "count greetings --start a --stop n\n",
    .run_in_session = count,
};
