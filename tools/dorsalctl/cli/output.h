/* Small pieces of standard output, for people and for --json. */
#ifndef DORSAL_CTL_OUTPUT_H
#define DORSAL_CTL_OUTPUT_H

#include <jansson.h>

#include "tools/dorsalctl/cli/command.h"

/* A new string of the bytes, escaped as escape_bytes does. For json_pack's "o". */
json_t *json_of_bytes(struct span bytes);
json_t *json_of_text(const char *text);

/* Prints the value on one line, and takes the caller's reference. */
void print_json(json_t *value);

/* Prints a flat object, which it takes: as JSON with --json, else as aligned names and values. */
void print_record(const struct invocation *call, json_t *object);

/* A line for people, escaped as complain does. Nothing with --json. */
PRINTF_LIKE(2) void say(const struct invocation *call, const char *format, ...);

struct time_text {
    char text[40];
};

/* As 2024-05-01T12:00:00.000Z, or the bare number if it is no date. For use in one expression. */
struct time_text time_text(int64_t ms);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
