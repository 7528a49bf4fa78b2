/*
 * The header must name columns that only the last row may have. So the table is
 * scanned once, into a scratch file, and the rows are laid out from there. The
 * scratch file is a series of struct spooled_field, each followed by its text.
 */
#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/printable.h"
#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cluster/schema_lookup.h"
#include "tools/dorsalctl/cluster/selection.h"
#include "tools/dorsalctl/transfer/commands.h"
#include "tools/dorsalctl/transfer/header.h"
#include "tools/dorsalctl/transfer/progress.h"
#include "tools/dorsalctl/transfer/replacement.h"

struct column {
    struct dorsal_column name; /* First, for column_compare. */
    const char *field;         /* For the header. */
    size_t position;           /* Among the fields, once the header is written. */
};

struct spooled_field {
    const struct column *column; /* NULL for the key, which starts a row. */
    size_t bytes;
};

struct export_run {
    struct session *session;
    struct arena *arena;
    struct progress progress;
    FILE *scratch;
    FILE *out;
    char separator;

    void *columns; /* A tsearch tree. */
    size_t column_count;
    size_t header_bytes;
    size_t position; /* Of the field last written. */
    uint64_t row_count;
    uint64_t left_out_count;
};

/* At most: with its quotes doubled, two around it, and a separator. */
static size_t written_bytes(const char *text)
{
    size_t bytes = 3;
    for (; *text != '\0'; text++)
        bytes += *text == '"' ? 2 : 1;
    return bytes;
}

static const struct column *column_of(struct export_run *run, const struct dorsal_cell *cell)
{
    const struct dorsal_column name = { .family = cell->family, .qualifier = cell->qualifier };
    struct column *const *known = tfind(&name, &run->columns, column_compare);
    if (known != NULL)
        return *known;
    struct column *column = ARENA_NEW(run->arena, struct column, 1);
    column->name.family = bytes_of_span(arena_copy(run->arena, span_of_bytes(name.family)));
    column->name.qualifier = bytes_of_span(arena_copy(run->arena, span_of_bytes(name.qualifier)));
    if (tsearch(column, &run->columns, column_compare) == NULL)
        abort();
    column->field = header_field_of(&column->name, run->arena);
    run->header_bytes += written_bytes(column->field);
    run->column_count++;
    return column;
}

static void spool_field(struct export_run *run, const struct column *column, const char *text)
{
    const struct spooled_field field = { column, strlen(text) };
    fwrite(&field, sizeof field, 1, run->scratch);
    fputs(text, run->scratch);
}

static bool does_header_fit(const struct export_run *run)
{
    return run->column_count <= HEADER_COLUMNS_MAX && run->header_bytes <= RECORD_BYTES_MAX;
}

static bool spool_row(void *context, const struct dorsal_row *row)
{
    struct export_run *run = context;
    struct arena arena = { 0 };
    const char *key = escape_field(span_of_bytes(row->key), &arena);
    const char **values = ARENA_NEW(&arena, const char *, row->cell_count);
    size_t line_bytes = written_bytes(key) + HEADER_COLUMNS_MAX;
    for (size_t i = 0; i < row->cell_count; i++) {
        const struct span value = span_of_bytes(row->cells[i].value);
        values[i] = value.len > 0 ? escape_field(value, &arena) : EMPTY_VALUE_FIELD;
        line_bytes += written_bytes(values[i]);
    }
    /* Import passes over a line that repeats the header, so this one must differ from it. */
    if (strcmp(key, EXPORTED_KEY_NAME) == 0 && row->cell_count > 0 &&
        strcmp(values[0], column_of(run, &row->cells[0])->field) == 0)
        key = arena_format(&arena, "\\x%02X%s", key[0], key + 1);
    if (line_bytes > RECORD_BYTES_MAX) {
        progress_erase(&run->progress);
        complain("row %s would be over the %zu MiB that import reads as one record",
                 printable(span_of_bytes(row->key)).text, RECORD_BYTES_MAX / MIB);
        run->left_out_count++;
    } else {
        spool_field(run, NULL, key);
        for (size_t i = 0; i < row->cell_count; i++)
            spool_field(run, column_of(run, &row->cells[i]), values[i]);
        progress_update(&run->progress, 0, ++run->row_count);
    }
    arena_release(&arena);
    return does_header_fit(run) && !ferror(run->scratch);
}

static void move_to_field(struct export_run *run, size_t position)
{
    for (; run->position < position; run->position++)
        putc(run->separator, run->out);
}

static void write_text(struct export_run *run, const char *text, size_t length)
{
    const char special[] = { run->separator, '"', '\n', '\0' };
    if (strpbrk(text, special) != NULL || text[0] == ' ' || text[length - 1] == ' ')
        csv_fwrite(run->out, text, length);
    else
        fputs(text, run->out);
}

static void end_line(struct export_run *run)
{
    move_to_field(run, run->column_count);
    putc('\n', run->out);
    run->position = 0;
}

static void write_column_name(const void *node, VISIT visit, void *context)
{
    if (visit != postorder && visit != leaf)
        return;
    struct export_run *run = context;
    struct column *column = *(struct column *const *)node;
    column->position = run->position + 1;
    move_to_field(run, column->position);
    write_text(run, column->field, strlen(column->field));
}

/* False, with errno set, if the scratch file failed. */
static bool write_lines(struct export_run *run)
{
    if (fflush(run->scratch) != 0 || ferror(run->scratch))
        return false;
    rewind(run->scratch);
    fputs(EXPORTED_KEY_NAME, run->out);
    twalk_r(run->columns, write_column_name, run);
    run->progress.verb = "Writing";
    run->progress.total = run->row_count;
    struct buffer room = { 0 };
    uint64_t written = 0;
    for (struct spooled_field field;
         !ferror(run->out) && fread(&field, sizeof field, 1, run->scratch) == 1;) {
        char *text = (char *)buffer_reserve(&room, field.bytes + 1);
        text[fread(text, 1, field.bytes, run->scratch)] = '\0';
        if (field.column != NULL) {
            move_to_field(run, field.column->position);
        } else {
            end_line(run);
            written++;
            progress_update(&run->progress, written, written);
        }
        write_text(run, text, field.bytes);
    }
    end_line(run);
    buffer_release(&room);
    return !ferror(run->scratch);
}

static void keep_column(void *column)
{
    (void)column; /* It is the arena's. */
}

static enum outcome write_table(struct export_run *run, const struct dorsal_scan *scan)
{
    const char *path = run->session->arguments[1];
    if (run->scratch == NULL)
        return fail(OUTCOME_FAILED, "cannot make a scratch file for %s: %s", path, strerror(errno));
    const bool was_scanned = visit_rows(run->session, scan, spool_row, run);
    progress_erase(&run->progress);
    if (!was_scanned)
        return session_fail(run->session);
    if (!does_header_fit(run))
        return fail(OUTCOME_FAILED,
                    "the header would have over %d columns or %zu MiB; choose some with --column "
                    "or --prefix, or use scan --json",
                    HEADER_COLUMNS_MAX, RECORD_BYTES_MAX / MIB);
    /* The lines may be going to the same terminal. */
    run->progress.is_on_terminal &= run->out != stdout;
    if (!write_lines(run))
        return fail(OUTCOME_FAILED, "cannot use a scratch file for %s: %s", path, strerror(errno));
    return OUTCOME_OK;
}

static bool warn_of_versions(struct session *session)
{
    struct dorsal_schema *table =
        dorsal_describe_table(session->connection, session->arguments[0], &session->error);
    if (table == NULL)
        return false;
    for (size_t i = 0; i < table->family_count; i++) {
        const struct dorsal_family *family = &table->families[i];
        const char *versions = setting_or(family->settings, family->setting_count, "VERSIONS", "1");
        if (strcmp(versions, "1") != 0)
            complain("note: family %s keeps %s versions, and the file holds only the newest",
                     family->name, versions);
    }
    dorsal_free(table);
    return true;
}

static enum outcome sum_up(struct export_run *run)
{
    const struct invocation *call = run->session->call;
    progress_finish(&run->progress, run->row_count);
    if (run->out != stdout && call->wants_json)
        print_json(json_pack("{sI sI sI}", "rows", (json_int_t)run->row_count, "columns",
                             (json_int_t)run->column_count, "left_out",
                             (json_int_t)run->left_out_count));
    if (run->out != stdout)
        say(call, "Exported %" PRIu64 " row%s to %s.", run->row_count, plural(run->row_count),
            call->arguments[1]);
    if (run->left_out_count > 0)
        return fail(OUTCOME_LEFT_OUT, "%" PRIu64 " row%s left out", run->left_out_count,
                    run->left_out_count == 1 ? " was" : "s were");
    return OUTCOME_OK;
}

static enum outcome export_table(struct session *session)
{
    const char *path = session->arguments[1];
    struct dorsal_scan scan;
    if (!read_scan(session->call, &scan))
        return OUTCOME_USAGE;
    scan.query.skips_block_cache = true;
    if (!session_open_table(session) || !warn_of_versions(session))
        return session_fail(session);
    struct replacement file;
    if (!replacement_open(&file, path))
        return fail(OUTCOME_FAILED, "cannot write %s: %s", path, strerror(errno));

    const char *extension = strrchr(path, '.');
    struct export_run run = {
        .session = session,
        .arena = &session->call->arena,
        .progress = progress_of("Reading", 0),
        .out = file.stream,
        .header_bytes = written_bytes(EXPORTED_KEY_NAME),
        .separator = extension != NULL && strcasecmp(extension, ".tsv") == 0 ? '\t' : ',',
        .scratch = replacement_open_scratch(&file),
    };
    enum outcome outcome = write_table(&run, &scan);
    if (!replacement_close(&file, outcome == OUTCOME_OK) && outcome == OUTCOME_OK) {
        const int cause = errno;
        progress_erase(&run.progress);
        outcome = fail(OUTCOME_FAILED, "cannot write %s: %s",
                       run.out == stdout ? "to standard output" : path, strerror(cause));
        clearerr(stdout); /* Or main would say so again. */
    }
    if (run.scratch != NULL)
        fclose(run.scratch);
    tdestroy(run.columns, keep_column);
    return outcome == OUTCOME_OK ? sum_up(&run) : outcome;
}

const struct command export_command = {
    .name = "export",
    .arguments = "TABLE FILE",
    .summary = "save a table as a CSV or TSV file",
    .details =
        "It writes CSV, or TSV if the name ends in .tsv, in the form that import reads. The\n"
        "file has each cell's newest value, without its timestamp. An existing file is replaced\n"
        "only once the new one is whole. FILE may be - for standard output.\n",
    .flags = FLAGS(RANGE_FLAGS),
    .examples = "export greetings greetings.csv\n"
                "export greetings some.tsv --prefix w --column f:text\n",
    .run_in_session = export_table,
};
