#include <inttypes.h>

#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/selection.h"

/* Of the row that the second argument names. */
static bool read_mutation(struct invocation *call, enum dorsal_mutation_kind kind,
                          struct dorsal_mutation *mutation)
{
    *mutation = (struct dorsal_mutation){ .kind = kind,
                                          .row = read_bytes(call, call->arguments[1]),
                                          .has_timestamp = flag_is_set(call, "timestamp") };
    return flag_number(call, "timestamp", 0, INT64_MAX - 1, &mutation->timestamp) &&
           flag_number(call, "ttl", 1, INT64_MAX, &mutation->ttl_ms);
}

static bool read_cell(struct invocation *call, const char *word, const char *value,
                      struct dorsal_cell *cell)
{
    const struct dorsal_column column = read_column(span_of_text(word), &call->arena);
    *cell = (struct dorsal_cell){ .family = column.family,
                                  .qualifier = column.qualifier,
                                  .value = read_bytes(call, value) };
    return !column.is_whole_family ||
           fail(false, "a column is FAMILY:QUALIFIER, and '%s' has no colon", word);
}

static bool mutate(struct session *session, const struct dorsal_mutation *mutation,
                   struct dorsal_row **result)
{
    return session_open_table(session) &&
           dorsal_mutate(session->table, mutation, result, &session->error);
}

static enum outcome put(struct session *session)
{
    struct invocation *call = session->call;
    if (call->argument_count % 2 != 0)
        return fail(OUTCOME_USAGE, "'%s' has no value after it; quote a value that has spaces",
                    call->arguments[call->argument_count - 1]);
    struct dorsal_mutation mutation;
    if (!read_mutation(call, DORSAL_PUT, &mutation))
        return OUTCOME_USAGE;
    const size_t count = call->argument_count / 2 - 1;
    struct dorsal_cell *cells = ARENA_NEW(&call->arena, struct dorsal_cell, count);
    for (size_t i = 0; i < count; i++)
        if (!read_cell(call, call->arguments[2 * i + 2], call->arguments[2 * i + 3], &cells[i]))
            return OUTCOME_USAGE;
    mutation.cells = cells;
    mutation.cell_count = count;
    if (!mutate(session, &mutation, NULL))
        return session_fail(session);
    return session_done(session, "Wrote %zu cell%s.", count, plural(count));
}

const struct command put_command = {
    .name = "put",
    .arguments = "TABLE ROW FAMILY:QUALIFIER VALUE [FAMILY:QUALIFIER VALUE]...",
    .summary = "write cells of one row",
    .flags =
        FLAGS({ .name = "timestamp", .value = "MS", .help = "in place of the server's time" },
              { .name = "ttl", .value = "MS", .help = "let the cells expire after this long" }),
    .examples = "put greetings world f:text hello\n"
                "put greetings '\\x00\\x01' f:text 'good day' f:language en\n",
    .run_in_session = put,
};

static enum outcome delete_cells(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_mutation mutation;
    if (!read_mutation(call, DORSAL_DELETE, &mutation))
        return OUTCOME_USAGE;
    const size_t count = call->argument_count - 2;
    struct dorsal_cell *cells = ARENA_NEW(&call->arena, struct dorsal_cell, count);
    for (size_t i = 0; i < count; i++) {
        const struct dorsal_column column =
            read_column(span_of_text(call->arguments[i + 2]), &call->arena);
        cells[i] =
            (struct dorsal_cell){ .family = column.family,
                                  .qualifier = column.qualifier,
                                  .type = column.is_whole_family ? DORSAL_CELL_DELETE_FAMILY
                                                                 : DORSAL_CELL_DELETE_COLUMN };
    }
    mutation.cells = cells;
    mutation.cell_count = count;
    if (!mutate(session, &mutation, NULL))
        return session_fail(session);
    return session_done(session, "Deleted.");
}

const struct command delete_command = {
    .name = "delete",
    .arguments = "TABLE ROW [FAMILY[:QUALIFIER]...]",
    .summary = "delete a row, or some of its columns",
    .details = "Every version goes. It is no error if there was none.\n",
    .flags = FLAGS({ .name = "timestamp", .value = "MS", .help = "only versions up to this one" }),
    .examples = "delete greetings world f:text\n"
                "delete greetings world\n",
    .run_in_session = delete_cells,
};

static enum outcome incr(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_cell cell;
    int64_t amount = 1;
    if (!read_cell(call, call->arguments[2], "", &cell) ||
        (call->argument_count > 3 &&
         !read_number("AMOUNT", call->arguments[3], INT64_MIN, INT64_MAX, &amount)))
        return OUTCOME_USAGE;
    int64_t sum;
    if (!session_open_table(session) ||
        !dorsal_increment(session->table, read_bytes(call, call->arguments[1]), cell.family,
                          cell.qualifier, amount, &sum, &session->error))
        return session_fail(session);
    if (call->wants_json)
        print_json(json_pack("{sI}", "value", (json_int_t)sum));
    say(call, "%" PRId64, sum);
    return OUTCOME_OK;
}

const struct command incr_command = {
    .name = "incr",
    .arguments = "TABLE ROW FAMILY:QUALIFIER [AMOUNT]",
    .summary = "add to a counter, and print it",
    .details =
        "The amount is 1 unless given, and 0 only reads. A counter is stored as eight bytes,\n"
        "so a number that was put as text is not one.\n",
    .examples = "incr greetings world f:visits\n"
                "incr greetings world f:visits -5\n",
    .run_in_session = incr,
};

static enum outcome append(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_mutation mutation;
    struct dorsal_cell cell;
    if (!read_mutation(call, DORSAL_APPEND, &mutation) ||
        !read_cell(call, call->arguments[2], call->arguments[3], &cell))
        return OUTCOME_USAGE;
    mutation.cells = &cell;
    mutation.cell_count = 1;
    struct dorsal_row *row;
    if (!mutate(session, &mutation, &row))
        return session_fail(session);
    for (size_t i = 0; i < row->cell_count; i++) {
        const struct span value = span_of_bytes(row->cells[i].value);
        if (call->wants_json)
            print_json(json_pack("{so}", "value", json_of_bytes(value)));
        else
            puts(escape_bytes(value, &call->arena));
    }
    dorsal_free(row);
    return OUTCOME_OK;
}

const struct command append_command = {
    .name = "append",
    .arguments = "TABLE ROW FAMILY:QUALIFIER VALUE",
    .summary = "add to the end of a value, and print it",
    .examples = "append greetings world f:text ' again'\n",
    .run_in_session = append,
};
