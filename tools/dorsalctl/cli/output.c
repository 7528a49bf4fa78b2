#include "tools/dorsalctl/cli/output.h"

#include <inttypes.h>
#include <stdarg.h>
#include <time.h>

#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cli/grid.h"

#define YEAR_10000_MS INT64_C(253402300800000)

json_t *json_of_bytes(struct span bytes)
{
    uint64_t storage[128];
    struct arena arena = arena_on(storage, sizeof storage);
    json_t *string = json_string(escape_bytes(bytes, &arena));
    arena_release(&arena);
    return string;
}

json_t *json_of_text(const char *text)
{
    return json_of_bytes(span_of_text(text));
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENCODE_ANY);
    putchar('\n');
    json_decref(value);
}

void print_record(const struct invocation *call, json_t *object)
{
    if (call->wants_json) {
        print_json(object);
        return;
    }
    struct grid grid = grid_of("\t");
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        char *name = arena_format(&grid.arena, "%s", json_object_iter_key(at));
        for (char *gap = name; (gap = strchr(gap, '_')) != NULL;)
            *gap = ' ';
        grid_add(&grid, "%s", name);
        const json_t *value = json_object_iter_value(at);
        if (json_is_integer(value))
            grid_add(&grid, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        else if (json_is_boolean(value))
            grid_add(&grid, "%s", json_is_true(value) ? "yes" : "no");
        else
            grid_add(&grid, "%s", json_is_string(value) ? json_string_value(value) : "-");
    }
    grid_finish(&grid);
    json_decref(object);
}

void say(const struct invocation *call, const char *format, ...)
{
    if (call->wants_json)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    struct arena arena = { 0 };
    puts(escape_message(line, &arena));
    arena_release(&arena);
}

struct time_text time_text(int64_t ms)
{
    struct time_text out;
    if (ms < 0 || ms >= YEAR_10000_MS) {
        snprintf(out.text, sizeof out.text, "%" PRId64, ms);
        return out;
    }
    const time_t seconds = ms / 1000;
    struct tm date;
    const size_t length = strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&seconds, &date));
    snprintf(out.text + length, sizeof out.text - length, ".%03dZ", (int)(ms % 1000));
    return out;
}
