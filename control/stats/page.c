#include "control/stats/page.h"

#define ENTRIES_SENT_MAX 128 /* There are no more lcores than that. */

static const uint8_t html[] = {
#include <index.html.inc>
};
static const uint8_t style[] = {
#include <status.css.inc>
};
static const uint8_t icon[] = {
#include <icon.svg.inc>
};
static const uint8_t format_script[] = {
#include <format.js.inc>
};
static const uint8_t plot_script[] = {
#include <plot.js.inc>
};
static const uint8_t lists_script[] = {
#include <lists.js.inc>
};
static const uint8_t status_script[] = {
#include <status.js.inc>
};

#define SCRIPT_TYPE "text/javascript; charset=utf-8"

static const struct page_file files[] = {
    { "/", "text/html; charset=utf-8", { html, sizeof html } },
    { "/status.css", "text/css; charset=utf-8", { style, sizeof style } },
    { "/icon.svg", "image/svg+xml", { icon, sizeof icon } },
    { "/format.js", SCRIPT_TYPE, { format_script, sizeof format_script } },
    { "/plot.js", SCRIPT_TYPE, { plot_script, sizeof plot_script } },
    { "/lists.js", SCRIPT_TYPE, { lists_script, sizeof lists_script } },
    { "/status.js", SCRIPT_TYPE, { status_script, sizeof status_script } },
};

const struct page_file *page_find_file(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(path, files[i].path) == 0)
            return &files[i];
    return NULL;
}

static json_t *start_of(const json_t *list)
{
    json_t *entries = json_array();
    for (size_t i = 0; i < MIN(json_array_size(list), ENTRIES_SENT_MAX); i++)
        json_array_append_new(entries, json_deep_copy(json_array_get(list, i)));
    return json_pack("{sIso}", "count", (json_int_t)json_array_size(list), "entries", entries);
}

json_t *page_status(const struct snapshot *snapshot)
{
    json_t *status = json_object();
    field_set_number(status, "taken_at_ms", (uint64_t)snapshot->taken_at_ms);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        json_t *section = snapshot->sections[i];
        json_object_set_new(status, SECTIONS[i].name,
                            SECTIONS[i].is_list ? start_of(section) : json_deep_copy(section));
    }
    return status;
}
