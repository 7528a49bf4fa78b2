#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/cell.h"
#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cluster/schema_lookup.h"
#include "tools/dorsalctl/transfer/commands.h"
#include "tools/dorsalctl/transfer/header.h"
#include "tools/dorsalctl/transfer/progress.h"

/* So that the rows of a slow pipe do not wait for a buffer to fill. */
#define FLUSH_PERIOD_MS 500

/* From this mutation on, each came from the line after the one before, until the next mark. */
struct line_mark {
    uint64_t sequence;
    uint64_t line;
};

struct import {
    struct session *session;
    const char *path;
    struct record_reader *reader;
    struct header header;
    struct dorsal_cell *cells; /* Room for one record's. */
    struct dorsal_mutator *mutator;
    struct progress progress;

    struct buffer marks;
    uint64_t last_sent_line;
    uint64_t sent_count;
    uint64_t failed_count;   /* Of those that were sent. */
    uint64_t bad_count;      /* Never sent. */
    uint64_t bad_line_count; /* Of those that were left out; a broken quote can take many. */
    uint64_t empty_count;    /* A key and no cell. */
    /* Set, with the session's error, by a failure that every later row would meet too. */
    uint64_t stop_line;
};

static void remark(struct import *import, const struct record *record, const char *text)
{
    progress_erase(&import->progress);
    if (record->last_line == record->first_line)
        complain("%s, line %" PRIu64 ": %s", import->path, record->first_line, text);
    else
        complain("%s, line %" PRIu64 " (to %" PRIu64 "): %s", import->path, record->first_line,
                 record->last_line, text);
}

static void leave_out(struct import *import, const struct record *record, const char *fault)
{
    import->bad_line_count += record->last_line - record->first_line + 1;
    remark(import, record, fault);
}

static uint64_t line_of(const struct import *import, uint64_t sequence)
{
    const struct line_mark *marks = (const void *)buffer_span(&import->marks).ptr;
    size_t low = 0;
    for (size_t high = buffer_length(&import->marks) / sizeof *marks; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(marks[middle].sequence <= sequence ? &low : &high) = middle;
    }
    return marks[low].line + (sequence - marks[low].sequence);
}

static bool is_fault_of_row(const struct dorsal_error *error)
{
    return error->kind == DORSAL_ERROR_INVALID || error->kind == DORSAL_ERROR_REFUSED;
}

static void stop_at(struct import *import, uint64_t line, const struct dorsal_error *error)
{
    if (import->stop_line != 0 && import->stop_line < line)
        return;
    import->stop_line = line;
    import->session->error = *error;
}

static void report_failures(struct import *import, struct dorsal_failures *failures)
{
    for (size_t i = 0; failures != NULL && i < failures->count; i++) {
        const struct dorsal_failure *failure = &failures->items[i];
        const uint64_t line = line_of(import, failure->sequence);
        struct arena arena = { 0 };
        import->failed_count++;
        if (is_fault_of_row(failure->error))
            leave_out(import, &(struct record){ .first_line = line, .last_line = line },
                      session_error_text(failure->error, &arena));
        else
            stop_at(import, line, failure->error);
        arena_release(&arena);
    }
    dorsal_free(failures);
}

/* These two return what is wrong with the record, or NULL. */
static const char *send_put(struct import *import, uint64_t line, const struct dorsal_mutation *put,
                            struct arena *arena)
{
    struct dorsal_error error;
    while (!dorsal_mutator_add(import->mutator, put, &error)) {
        if (is_fault_of_row(&error))
            return arena_format(arena, "%s", error.message);
        if (error.kind == DORSAL_ERROR_ROWS_FAILED)
            report_failures(import, dorsal_mutator_take_failures(import->mutator));
        else
            stop_at(import, line, &error);
        if (import->stop_line != 0)
            return NULL;
    }
    if (import->sent_count == 0 || line != import->last_sent_line + 1)
        buffer_append(&import->marks, span_of(&(struct line_mark){ import->sent_count, line },
                                              sizeof(struct line_mark)));
    import->last_sent_line = line;
    import->sent_count++;
    return NULL;
}

static const char *import_record(struct import *import, const struct record *record,
                                 struct arena *arena)
{
    const struct header *header = &import->header;
    if (header_is_repeated_by(header, record)) {
        remark(import, record, "note: it repeats the header, and is passed over");
        return NULL;
    }
    size_t field_count = record->field_count;
    while (field_count > header->field_count && record->fields[field_count - 1].len == 0)
        field_count--;
    if (field_count != header->field_count)
        return arena_format(arena, "it has %zu field%s, and the header has %zu", field_count,
                            plural(field_count), header->field_count);
    struct dorsal_mutation put = { .row = bytes_of_span(unescape(record->fields[0], arena)),
                                   .cells = import->cells };
    if (put.row.size == 0)
        return "the row key is empty";
    if (put.row.size > ROW_BYTES_MAX)
        return arena_format(arena, "the row key is over %d bytes", ROW_BYTES_MAX);
    for (size_t i = 1; i < field_count; i++) {
        const struct span field = record->fields[i];
        if (field.len == 0)
            continue;
        if (header->columns[i].family.size == 0)
            return arena_format(arena, "the header has no name for field %zu", i + 1);
        const bool is_empty = span_equal(field, SPAN_LITERAL(EMPTY_VALUE_FIELD));
        import->cells[put.cell_count++] = (struct dorsal_cell){
            .family = header->columns[i].family,
            .qualifier = header->columns[i].qualifier,
            .value = is_empty ? dorsal_text("") : bytes_of_span(unescape(field, arena)),
        };
    }
    if (record->may_hide_rows)
        remark(import, record,
               "note: quotes make these lines one row, though each looks like a row of its own");
    import->empty_count += put.cell_count == 0;
    return put.cell_count == 0 ? NULL : send_put(import, record->first_line, &put, arena);
}

static enum outcome sum_up(struct import *import, uint64_t last_line)
{
    const struct invocation *call = import->session->call;
    const uint64_t written = import->sent_count - import->failed_count;
    const uint64_t left_out = import->bad_count + import->failed_count;
    const char *failure = record_reader_failure(import->reader);
    if (import->stop_line == 0 && failure == NULL)
        progress_finish(&import->progress, written);
    progress_erase(&import->progress);
    if (call->wants_json)
        print_json(json_pack("{sI sI sI}", "rows", (json_int_t)written, "left_out",
                             (json_int_t)left_out, "without_cells",
                             (json_int_t)import->empty_count));
    say(call, "Imported %" PRIu64 " row%s into %s.", written, plural(written), call->arguments[0]);
    if (import->empty_count > 0)
        say(call, "%" PRIu64 " more had a key and no cell.", import->empty_count);

    if (import->stop_line != 0) {
        complain("the import stopped: rows from line %" PRIu64 " on may be missing",
                 import->stop_line);
        return session_fail(import->session);
    }
    if (failure != NULL)
        return fail(OUTCOME_FAILED, "cannot read %s after line %" PRIu64 ": %s", import->path,
                    last_line, failure);
    if (import->bad_line_count > left_out)
        return fail(OUTCOME_LEFT_OUT, "the rows on %" PRIu64 " lines were left out",
                    import->bad_line_count);
    if (left_out > 0)
        return fail(OUTCOME_LEFT_OUT, "%" PRIu64 " row%s left out", left_out,
                    left_out == 1 ? " was" : "s were");
    return OUTCOME_OK;
}

static enum outcome import_records(struct import *import, uint64_t header_line)
{
    struct session *session = import->session;
    import->cells =
        ARENA_NEW(&session->call->arena, struct dorsal_cell, import->header.field_count);
    const struct dorsal_mutator_options options = { .flush_period_ms = FLUSH_PERIOD_MS };
    import->mutator = dorsal_mutator_open(session->table, &options, &session->error);
    if (import->mutator == NULL)
        return session_fail(session);
    uint64_t last_line = header_line;
    for (struct record record;
         import->stop_line == 0 && record_reader_next(import->reader, &record);) {
        struct arena arena = { 0 };
        const char *fault =
            record.fault != NULL ? record.fault : import_record(import, &record, &arena);
        if (fault != NULL) {
            import->bad_count++;
            leave_out(import, &record, fault);
        }
        arena_release(&arena);
        last_line = record.last_line;
        progress_update(&import->progress, record_reader_offset(import->reader),
                        import->sent_count);
    }
    struct dorsal_failures *failures = NULL;
    struct dorsal_error error;
    if (!dorsal_mutator_close(import->mutator, &failures, &error) && failures == NULL)
        stop_at(import, header_line + 1, &error);
    report_failures(import, failures);
    return sum_up(import, last_line);
}

/* The server would refuse each row, as though the fault were the row's. */
static bool check_writable(const struct dorsal_schema *table)
{
    const char *setting = setting_or(table->settings, table->setting_count, "READONLY", "false");
    return strcasecmp(setting, "true") != 0 ||
           fail(false, "table %s is read-only; 'dorsalctl alter %s --set READONLY=false' ends that",
                table->name, table->name);
}

static enum outcome import_file(struct import *import)
{
    struct session *session = import->session;
    struct record record;
    if (!record_reader_next(import->reader, &record)) {
        const char *failure = record_reader_failure(import->reader);
        return fail(OUTCOME_FAILED, "cannot import %s: %s", import->path,
                    failure != NULL ? failure : "it is empty, with not even a header");
    }
    if (!session_open_table(session))
        return session_fail(session);
    struct dorsal_schema *table =
        dorsal_describe_table(session->connection, session->arguments[0], &session->error);
    if (table == NULL)
        return session_fail(session);
    enum outcome outcome = OUTCOME_FAILED;
    if (check_writable(table))
        outcome = header_read(import->path, &record, table, &session->call->arena, &import->header);
    dorsal_free(table);
    if (outcome != OUTCOME_OK)
        return outcome;
    /* The export of an empty table has no columns, but then it has no rows either. */
    const uint64_t header_line = record.last_line;
    if (import->header.field_count == 1 &&
        (!span_equal(import->header.typed[0], SPAN_LITERAL(EXPORTED_KEY_NAME)) ||
         record_reader_next(import->reader, &record)))
        return fail(OUTCOME_FAILED,
                    "%s, line %" PRIu64 ": the header names no columns. It must come first, as in "
                    "row,family:qualifier, with commas, semicolons or tabs",
                    import->path, header_line);
    return import_records(import, header_line);
}

static enum outcome run(struct session *session)
{
    const char *path = session->arguments[1];
    const bool is_piped = strcmp(path, "-") == 0;
    const int descriptor = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail(OUTCOME_FAILED, "cannot open %s: %s", path, strerror(errno));
    struct import import = {
        .session = session,
        .path = is_piped ? "standard input" : path,
        .reader = record_reader_open(descriptor),
        .progress =
            progress_of("Importing", S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0),
    };
    const enum outcome outcome = import_file(&import);
    buffer_release(&import.marks);
    record_reader_close(import.reader);
    close(descriptor);
    return outcome;
}

const struct command import_command = {
    .name = "import",
    .arguments = "TABLE FILE",
    .summary = "load a CSV or TSV file into a table",
    .details =
        "The first column is the row key, and the header names the others:\n"
        "  row,f:text,f:language\n"
        "  world,hello,en\n"
        "  mundo,\"hola, mundo\",\n"
        "The separator (comma, semicolon or tab) is the header's. An empty field is no cell.\n"
        "\\xNN is any byte, and a field of just \\x is an empty value. FILE may be - for\n"
        "standard input. A bad line is reported and left out, and the exit status is then 5.\n",
    .examples = "import greetings greetings.csv\n",
    .run_in_session = run,
};
