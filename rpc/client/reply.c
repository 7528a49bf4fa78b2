#include "rpc/client/reply.h"

#include "base/printable.h"
#include "base/wire.h"

enum {
    HEADER_CALL_ID = 1,
    HEADER_EXCEPTION = 2,
    HEADER_CELL_BLOCK_META = 3
};
enum {
    EXCEPTION_CLASS = 1,
    EXCEPTION_TEXT = 2,
    EXCEPTION_DO_NOT_RETRY = 5
};
enum {
    PROCEDURE_EXCEPTION = 5,
    FOREIGN_GENERIC_EXCEPTION = 2
};
enum {
    CELL_BLOCK_META_LENGTH = 1
};

bool client_exception_parse(struct span message, struct client_exception *exception)
{
    *exception = (struct client_exception){ 0 };
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return false;
        if (field.tag == WIRE_BYTES(EXCEPTION_CLASS))
            exception->java_class = field.bytes;
        else if (field.tag == WIRE_BYTES(EXCEPTION_TEXT))
            exception->text = field.bytes;
        else if (field.tag == WIRE_VARINT(EXCEPTION_DO_NOT_RETRY))
            exception->is_final = field.number != 0;
    }
    return true;
}

static bool find_field(struct span message, unsigned number, struct span *found)
{
    for (struct wire_field field; wire_take_field(&message, &field);) {
        if (field.tag == WIRE_BYTES(number)) {
            *found = field.bytes;
            return true;
        }
    }
    return false;
}

bool client_procedure_failed(struct span result, struct client_exception *exception)
{
    struct span thrown;
    if (!find_field(result, PROCEDURE_EXCEPTION, &thrown))
        return false;
    if (!find_field(thrown, FOREIGN_GENERIC_EXCEPTION, &thrown) ||
        !client_exception_parse(thrown, exception))
        *exception = (struct client_exception){ 0 };
    return true;
}

static struct span first_line(struct span text)
{
    const uint8_t *end = text.len == 0 ? NULL : memchr(text.ptr, '\n', text.len);
    return end == NULL ? text : span_of(text.ptr, (size_t)(end - text.ptr));
}

/* A server that gave up as a client names the cause on line 2, after a time and a server. */
static struct span cause_below(struct span text)
{
    const struct span mark = SPAN_LITERAL(", exceptions:\n");
    const size_t start = first_line(text).len + 1;
    if (start < mark.len || start > text.len ||
        !span_starts_with(span_after(text, start - mark.len), mark))
        return SPAN_LITERAL("");
    const struct span line = first_line(span_after(text, start));
    const uint8_t *name = memmem(line.ptr, line.len, "Exception", strlen("Exception"));
    const uint8_t *space = name == NULL ? NULL : memrchr(line.ptr, ' ', (size_t)(name - line.ptr));
    return space == NULL ? SPAN_LITERAL("") : span_after(line, (size_t)(space - line.ptr));
}

static enum error_kind kind_of(struct span java_class)
{
    static const enum error_kind known[] = { ERROR_REGION_TOO_BUSY, ERROR_NOT_SERVING_REGION };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_equal(java_class, span_of_text(error_java_class(known[i]))))
            return known[i];
    return ERROR_IO;
}

bool client_exception_describe(const struct client_exception *exception, struct error *error)
{
    const enum error_kind kind = kind_of(exception->java_class);
    /* The text is usually a Java stack trace, which starts with the class too. */
    const struct span line = first_line(exception->text);
    if (span_starts_with(line, exception->java_class))
        return error_set(error, kind, "%s%s%s", printable(exception->java_class).text,
                         printable(span_after(line, exception->java_class.len)).text,
                         printable(cause_below(exception->text)).text);
    return error_set(error, kind, "%s: %s", printable(exception->java_class).text,
                     printable(line).text);
}

static bool parse_cell_block_meta(struct span message, uint64_t *cell_bytes)
{
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return false;
        if (field.tag == WIRE_VARINT(CELL_BLOCK_META_LENGTH))
            *cell_bytes = field.number;
    }
    return true;
}

static bool parse_header(struct span header, struct client_reply *reply, uint64_t *cell_bytes)
{
    bool has_call_id = false;
    for (struct wire_field field; header.len > 0;) {
        if (!wire_take_field(&header, &field))
            return false;
        if (field.tag == WIRE_VARINT(HEADER_CALL_ID)) {
            reply->call_id = (uint32_t)field.number;
            has_call_id = true;
        } else if (field.tag == WIRE_BYTES(HEADER_CELL_BLOCK_META)) {
            if (!parse_cell_block_meta(field.bytes, cell_bytes))
                return false;
        } else if (field.tag == WIRE_BYTES(HEADER_EXCEPTION)) {
            if (!client_exception_parse(field.bytes, &reply->exception))
                return false;
            reply->has_exception = true;
        }
    }
    return has_call_id;
}

bool client_reply_parse(struct span frame, struct client_reply *reply)
{
    *reply = (struct client_reply){ 0 };
    struct span header;
    uint64_t cell_bytes = 0;
    if (!span_take_delimited(&frame, &header) || !parse_header(header, reply, &cell_bytes))
        return false;
    if (reply->has_exception)
        return true;
    return span_take_delimited(&frame, &reply->message) &&
           span_take(&frame, cell_bytes, &reply->cells) && frame.len == 0;
}
