#include "base/site_file.h"

#include <ctype.h>
#include <expat.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/log.h"

enum field {
    FIELD_NAME,
    FIELD_VALUE,
    FIELD_FINAL,
    FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = { "name", "value", "final" };

enum place {
    OUTSIDE,
    IN_CONFIGURATION,
    IN_PROPERTY,
    IN_FIELD
};

struct reader {
    XML_Parser parser;
    struct arena *arena;
    void (*visit)(void *context, struct site_property property);
    void *context;

    enum place place;
    unsigned ignored_depth; /* Of elements within a description or the like. */
    enum field field;
    const char *fields[FIELD_COUNT];
    struct buffer text;
    const char *complaint;
    unsigned long complaint_line;
};

const char *site_text_trim(struct span text, struct arena *arena)
{
    while (text.len > 0 && isspace(text.ptr[0]))
        text = span_after(text, 1);
    while (text.len > 0 && isspace(text.ptr[text.len - 1]))
        text.len--;
    return text.len == 0 ? "" : arena_format(arena, "%.*s", (int)text.len, text.ptr);
}

static void complain(struct reader *reader, const char *format, const char *subject)
{
    if (reader->complaint != NULL)
        return;
    reader->complaint = arena_format(reader->arena, format, subject);
    reader->complaint_line = XML_GetCurrentLineNumber(reader->parser);
    XML_StopParser(reader->parser, XML_FALSE);
}

static enum field find_field(const char *name)
{
    enum field field = 0;
    while (field < FIELD_COUNT && strcmp(name, field_names[field]) != 0)
        field++;
    return field;
}

static void begin_property(struct reader *reader, const char **attributes)
{
    reader->place = IN_PROPERTY;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        reader->fields[field] = "";
    for (; attributes[0] != NULL; attributes += 2) {
        const enum field field = find_field(attributes[0]);
        if (field != FIELD_COUNT)
            reader->fields[field] = site_text_trim(span_of_text(attributes[1]), reader->arena);
    }
}

static void end_property(struct reader *reader)
{
    reader->place = IN_CONFIGURATION;
    const struct site_property property = {
        .key = reader->fields[FIELD_NAME],
        .value = reader->fields[FIELD_VALUE],
        .is_final = strcasecmp(reader->fields[FIELD_FINAL], "true") == 0,
    };
    if (property.value[0] == '\0')
        return;
    if (property.key[0] == '\0')
        complain(reader, "a <%s> has a value but no name", "property");
    else
        reader->visit(reader->context, property);
}

static bool is_remark(const char *element)
{
    return strcmp(element, "description") == 0 || strcmp(element, "source") == 0 ||
           strcmp(element, "tag") == 0;
}

static void begin_element(void *context, const char *element, const char **attributes)
{
    struct reader *reader = context;
    const char *colon = strchr(element, ':');
    if (strcmp(colon == NULL ? element : colon + 1, "include") == 0) {
        complain(reader, "<%s> is not implemented in Dorsal; copy the properties in", element);
    } else if (reader->ignored_depth > 0 || (reader->place != OUTSIDE && is_remark(element))) {
        reader->ignored_depth++;
    } else if (reader->place == OUTSIDE && strcmp(element, "configuration") == 0) {
        reader->place = IN_CONFIGURATION;
    } else if (reader->place == IN_CONFIGURATION && strcmp(element, "property") == 0) {
        begin_property(reader, attributes);
    } else if (reader->place == IN_PROPERTY && find_field(element) != FIELD_COUNT) {
        reader->place = IN_FIELD;
        reader->field = find_field(element);
        if (reader->fields[reader->field][0] != '\0')
            complain(reader, "a <property> has a second <%s>", element);
    } else {
        complain(reader, "<%s> does not belong here", element);
    }
}

static void end_element(void *context, const char *element)
{
    (void)element;
    struct reader *reader = context;
    if (reader->ignored_depth > 0) {
        reader->ignored_depth--;
    } else if (reader->place == IN_FIELD) {
        reader->fields[reader->field] = site_text_trim(buffer_span(&reader->text), reader->arena);
        buffer_release(&reader->text);
        reader->place = IN_PROPERTY;
    } else if (reader->place == IN_PROPERTY) {
        end_property(reader);
    }
}

static void take_text(void *context, const char *text, int bytes)
{
    struct reader *reader = context;
    if (reader->place == IN_FIELD && reader->ignored_depth == 0)
        buffer_append(&reader->text, span_of(text, (size_t)bytes));
}

/* Entities can only be declared in a DTD, and expat would silently drop the external ones. */
static void begin_doctype(void *context, const char *name, const char *system_id,
                          const char *public_id, int has_internal_subset)
{
    (void)public_id;
    if (system_id != NULL || has_internal_subset)
        complain(context, "entities and DTDs, as in <!DOCTYPE %s>, are not implemented in Dorsal",
                 name);
}

bool site_file_parse(struct span content, const char *path, struct arena *arena,
                     void (*visit)(void *context, struct site_property property), void *context,
                     struct error *error)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (parser == NULL)
        log_fatal("out of memory for reading %s", path);
    struct reader reader = { .parser = parser, .arena = arena, .visit = visit, .context = context };
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, begin_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    XML_SetStartDoctypeDeclHandler(parser, begin_doctype);

    if (XML_Parse(parser, (const char *)content.ptr, (int)content.len, XML_TRUE) != XML_STATUS_OK)
        complain(&reader, "bad XML: %s", XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    buffer_release(&reader.text);
    return reader.complaint == NULL || error_set(error, ERROR_IO, "%s, line %lu: %s", path,
                                                 reader.complaint_line, reader.complaint);
}
