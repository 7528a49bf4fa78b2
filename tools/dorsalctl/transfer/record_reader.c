/* libcsv is given one line at a time, so that each record's line numbers are known. */
#include "tools/dorsalctl/transfer/record_reader.h"

#include <csv.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>

#include "base/arena.h"
#include "base/buffer.h"

#define READ_BYTES (256 * KIB)
#define SEPARATORS ",;\t"

struct record_reader {
    int descriptor;
    bool is_at_end;
    const char *failure;

    struct buffer pending;    /* From the start of the record. */
    uint64_t offset;          /* Of pending, in the file. */
    uint64_t line_count;      /* Before pending. */
    uint64_t reread_end_line; /* Those before it are on their second reading. */

    struct csv_parser parser;
    unsigned char separator;
    bool has_header;
    bool has_record_ended;
    struct buffer fields; /* Of struct span. */
    struct arena arena;   /* For their bytes. */
};

static void take_field(void *bytes, size_t length, void *context)
{
    struct record_reader *reader = context;
    const struct span field = arena_copy(&reader->arena, span_of(bytes, length));
    buffer_append(&reader->fields, span_of(&field, sizeof field));
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    ((struct record_reader *)context)->has_record_ended = true;
}

/* libcsv would trim spaces, which are data. */
static int is_never_space(unsigned char byte)
{
    (void)byte;
    return false;
}

static void start_parser(struct record_reader *reader)
{
    csv_init(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_space_func(&reader->parser, is_never_space);
    csv_set_blk_size(&reader->parser, MIB);
}

struct record_reader *record_reader_open(int descriptor)
{
    struct record_reader *reader = memory_alloc(1, sizeof *reader);
    reader->descriptor = descriptor;
    start_parser(reader);
    return reader;
}

void record_reader_close(struct record_reader *reader)
{
    csv_free(&reader->parser);
    buffer_release(&reader->pending);
    buffer_release(&reader->fields);
    arena_release(&reader->arena);
    free(reader);
}

static void read_more(struct record_reader *reader)
{
    uint8_t *room = buffer_reserve(&reader->pending, READ_BYTES);
    const ssize_t count = read(reader->descriptor, room, READ_BYTES);
    if (count < 0)
        reader->failure = strerror(errno);
    else
        buffer_commit(&reader->pending, room + count);
    reader->is_at_end = count <= 0;
}

/* The line that starts there in pending, with its end. Empty if there is none. */
static struct span line_at(struct record_reader *reader, size_t start)
{
    for (size_t at = start;; read_more(reader)) {
        const struct span bytes = buffer_span(&reader->pending);
        while (at < bytes.len && bytes.ptr[at] != '\n' && bytes.ptr[at] != '\r')
            at++;
        if (at - start > RECORD_BYTES_MAX)
            reader->failure = "a line is over the limit of 128 MiB";
        if (reader->failure != NULL)
            return SPAN_LITERAL("");
        /* A CR may be half of a line's end, so the next byte is needed too. */
        const bool has_end = at < bytes.len && (bytes.ptr[at] == '\n' || at + 1 < bytes.len);
        if (!has_end && !reader->is_at_end)
            continue;
        const bool is_crlf = span_starts_with(span_after(bytes, at), SPAN_LITERAL("\r\n"));
        return span_after(span_of(bytes.ptr, MIN(at + 1 + is_crlf, bytes.len)), start);
    }
}

static void consume(struct record_reader *reader, size_t bytes, uint64_t line_count)
{
    buffer_consume(&reader->pending, bytes);
    reader->offset += bytes;
    reader->line_count += line_count;
}

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool has_only(struct span bytes, const char *set)
{
    for (size_t i = 0; i < bytes.len; i++)
        if (!is_one_of(bytes.ptr[i], set))
            return false;
    return true;
}

/* It is the one just before the first family, so names may hold the other two. */
static unsigned char separator_of(struct span header)
{
    unsigned char separator = 0;
    for (size_t i = 0; i < header.len && (header.ptr[i] != ':' || separator == 0); i++)
        if (is_one_of(header.ptr[i], SEPARATORS))
            separator = header.ptr[i];
    return separator != 0 ? separator : ',';
}

static void find_header(struct record_reader *reader)
{
    reader->has_header = true;
    if (span_starts_with(line_at(reader, 0), BYTE_ORDER_MARK))
        consume(reader, BYTE_ORDER_MARK.len, 0);
    struct span line;
    /* A spreadsheet may name the separator on a line of its own. */
    while ((line = line_at(reader, 0)).len > 0 &&
           has_only(span_starts_with(line, SPAN_LITERAL("sep=")) ? span_after(line, 4) : line,
                    SEPARATORS " \"\r\n"))
        consume(reader, line.len, 1);
    if (line.len > 0 && memchr(line.ptr, '\0', line.len) != NULL)
        reader->failure = "it is UTF-16 or binary; save it as CSV in UTF-8";
    reader->separator = separator_of(line);
}

/* Strict within quotes, where a mistake would swallow later lines. Outside them, 5" is text. */
static bool parse_line(struct record_reader *reader, struct span line)
{
    struct csv_parser *parser = &reader->parser;
    csv_set_delim(parser, reader->separator);
    for (;;) {
        line =
            span_after(line, csv_parse(parser, line.ptr, line.len, take_field, end_record, reader));
        if (line.len == 0)
            return true;
        if (parser->quoted || csv_error(parser) != CSV_EPARSE)
            return false;
        csv_set_opts(parser, 0);
        line = span_after(line, csv_parse(parser, line.ptr, 1, take_field, end_record, reader));
        csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    }
}

/* Sets the record's lines and fault, and returns its length. 0 at the end of the file. */
static size_t parse_record(struct record_reader *reader, struct record *record)
{
    const char *unclosed = "a quote is never closed";
    size_t bytes = 0;
    while (!reader->has_record_ended && record->fault == NULL) {
        const struct span line = line_at(reader, bytes);
        if (line.len == 0) {
            if (csv_fini(&reader->parser, take_field, end_record, reader) != 0)
                record->fault = unclosed;
            break;
        }
        record->last_line++;
        if (bytes == 0 && has_only(line, "\r\n"))
            return line.len;
        bytes += line.len;
        if (!parse_line(reader, line))
            record->fault =
                record->last_line > record->first_line
                    ? "a quoted field does not end properly"
                    : "text follows a closing quote; within quotes, write a quote twice";
        else if (bytes > RECORD_BYTES_MAX)
            record->fault = "the record is over the limit of 128 MiB, or a quote is not closed";
    }
    return bytes;
}

/*
 * A quote that was left open has swallowed lines that may be good, so they are read again.
 * A fault among those gets no such retry, which would let a bad file take quadratic time.
 */
static size_t recover(struct record_reader *reader, struct record *record, size_t bytes)
{
    csv_free(&reader->parser);
    start_parser(reader);
    buffer_truncate(&reader->fields, 0);
    if (record->first_line < reader->reread_end_line)
        return bytes;
    reader->reread_end_line = record->last_line;
    record->last_line = record->first_line;
    return line_at(reader, 0).len;
}

static bool has_fields_on_each_line(struct record_reader *reader, size_t bytes, size_t field_count)
{
    for (size_t start = 0; start < bytes;) {
        const struct span line = line_at(reader, start);
        size_t count = 1;
        for (size_t i = 0; i < line.len; i++)
            count += line.ptr[i] == reader->separator;
        if (count != field_count)
            return false;
        start += line.len;
    }
    return true;
}

static bool is_blank(const struct record *record)
{
    for (size_t i = 0; i < record->field_count; i++)
        if (!has_only(record->fields[i], i == 0 ? " \t" : ""))
            return false;
    return record->fault == NULL;
}

bool record_reader_next(struct record_reader *reader, struct record *record)
{
    if (!reader->has_header)
        find_header(reader);
    do {
        *record = (struct record){ .first_line = reader->line_count + 1,
                                   .last_line = reader->line_count };
        reader->has_record_ended = false;
        buffer_truncate(&reader->fields, 0);
        arena_release(&reader->arena);
        size_t bytes = parse_record(reader, record);
        if (bytes == 0 || reader->failure != NULL)
            return false;
        if (record->fault != NULL)
            bytes = recover(reader, record, bytes);
        else if (u8_check(buffer_span(&reader->pending).ptr, bytes) != NULL)
            record->fault = "it is not UTF-8; convert the file, or write such bytes as \\xNN";
        if (record->fault == NULL) {
            record->fields = (const void *)buffer_span(&reader->fields).ptr;
            record->field_count = buffer_length(&reader->fields) / sizeof(struct span);
            record->may_hide_rows = record->last_line > record->first_line &&
                                    has_fields_on_each_line(reader, bytes, record->field_count);
        }
        consume(reader, bytes, record->last_line - reader->line_count);
    } while (is_blank(record));
    return true;
}

const char *record_reader_failure(const struct record_reader *reader)
{
    return reader->failure;
}

uint64_t record_reader_offset(const struct record_reader *reader)
{
    return reader->offset;
}
