/* Finds the value that wins for each key, from the file and the definitions, and applies it. */
#include "base/settings.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/file_system.h"
#include "base/setting.h"
#include "base/site_file.h"

#define SITE_FILE_BYTES_MAX (4 * MIB)

struct assignment {
    struct site_property property;
    size_t position;
    bool is_definition;
};

static void add_assignment(struct buffer *assignments, struct site_property property,
                           bool is_definition)
{
    const struct assignment assignment = { property, buffer_length(assignments), is_definition };
    buffer_append(assignments, span_of(&assignment, sizeof assignment));
}

static void add_from_file(void *assignments, struct site_property property)
{
    add_assignment(assignments, property, false);
}

static bool collect(const struct settings_sources *sources, struct buffer *assignments,
                    struct arena *arena, struct error *error)
{
    struct span content;
    if (sources->site_path != NULL &&
        !(file_system_read_whole(posix_file_system(), sources->site_path, SITE_FILE_BYTES_MAX,
                                 arena, &content, error) &&
          site_file_parse(content, sources->site_path, arena, add_from_file, assignments, error)))
        return false;

    for (size_t i = 0; i < sources->definition_count; i++) {
        const char *text = sources->definitions[i];
        const size_t key_bytes = strcspn(text, "=");
        if (key_bytes == 0 || text[key_bytes] == '\0')
            return error_set(error, ERROR_IO, "-D takes key=value, not '%s'", text);
        const struct site_property property = {
            .key = site_text_trim(span_of(text, key_bytes), arena),
            .value = site_text_trim(span_of_text(text + key_bytes + 1), arena),
        };
        add_assignment(assignments, property, true);
    }
    return true;
}

static struct setting setting_of(const struct tunable *tunable)
{
    static setting_parser *const parsers[] = { [TUNABLE_NUMBER] = setting_parse_number,
                                               [TUNABLE_SIZE] = setting_parse_size,
                                               [TUNABLE_DECIMAL] = setting_parse_decimal,
                                               [TUNABLE_FLAG] = setting_parse_flag,
                                               [TUNABLE_CHOICE] = setting_parse_choice };
    return (struct setting){ .key = tunable->key,
                             .parse = parsers[tunable->kind],
                             .min = tunable->min,
                             .max = tunable->max,
                             .choices = tunable->choices,
                             .is_harmless = tunable->is_harmless };
}

static const char *default_of(const struct tunable *tunable, const void *field, struct arena *arena)
{
    if (tunable->kind == TUNABLE_DECIMAL)
        return arena_format(arena, "%g", *(const double *)field);
    if (tunable->kind == TUNABLE_FLAG)
        return *(const bool *)field ? "true" : "false";
    if (tunable->kind == TUNABLE_CHOICE)
        return tunable->choices[*(const int *)field];
    return arena_format(arena, "%" PRId64, *(const int64_t *)field);
}

static void list_setting(FILE *out, const struct setting *setting, struct arena *arena)
{
    fprintf(out, "%s\t%s\t%s\n", setting->key,
            setting->default_value != NULL ? setting->default_value : "",
            setting_range(setting, arena));
}

static void list_settings(const struct settings_sources *sources, struct arena *arena)
{
    for (size_t i = 0; i < setting_count; i++)
        list_setting(sources->listing, &setting_table[i], arena);
    for (size_t i = 0; i < sources->tunable_count; i++) {
        const struct tunable *tunable = &sources->tunables[i];
        struct setting setting = setting_of(tunable);
        setting.default_value =
            default_of(tunable, (const char *)sources->tuned + tunable->offset, arena);
        list_setting(sources->listing, &setting, arena);
    }
}

/* Gives the setting's field, or NULL if there is no such key. */
static void *find_setting(struct settings *settings, const struct settings_sources *sources,
                          const char *key, struct setting *found)
{
    for (size_t i = 0; i < setting_count; i++) {
        *found = setting_table[i];
        if (fnmatch(found->key, key, 0) == 0 && (sources->is_for_member || !found->is_for_members))
            return (char *)settings + found->offset;
    }
    for (size_t i = 0; i < sources->tunable_count; i++) {
        const struct tunable *tunable = &sources->tunables[i];
        *found = setting_of(tunable);
        if (strcmp(tunable->key, key) == 0)
            return (char *)sources->tuned + tunable->offset;
    }
    return NULL;
}

static bool apply(struct settings *settings, const struct settings_sources *sources,
                  struct site_property property, struct error *error)
{
    if (property.value[0] == '\0')
        return true;
    struct setting setting;
    void *field = find_setting(settings, sources, property.key, &setting);
    if (field == NULL && strncmp(property.key, "dorsal.", strlen("dorsal.")) == 0)
        return error_set(error, ERROR_IO, "there is no setting %s", property.key);
    if (field == NULL) {
        settings->ignored_keys[settings->ignored_key_count++] = property.key;
        return true;
    }
    const char *complaint = strstr(property.value, "${") != NULL
                                ? "expanding ${variables} is not implemented in Dorsal"
                                : setting.parse(&setting, property.value, field, &settings->arena);
    if (complaint != NULL && setting.is_harmless) {
        settings->ignored_keys[settings->ignored_key_count++] = property.key;
        return true;
    }
    return complaint == NULL || error_set(error, ERROR_IO, "cannot use %s=%.200s: %s", property.key,
                                          property.value, complaint);
}

static int by_key_then_position(const void *left, const void *right)
{
    const struct assignment *a = left;
    const struct assignment *b = right;
    const int order = strcmp(a->property.key, b->property.key);
    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

static bool is_quota_detail(const char *key)
{
    return strncmp(key, QUOTA, strlen(QUOTA)) == 0 && strcmp(key, QUOTA "enabled") != 0;
}

/*
 * Only the value that wins for a key is checked, so -D can mend what a shared file says.
 * The details of quotas come last, since they count only where quotas are enabled.
 */
static bool apply_winners(struct settings *settings, const struct settings_sources *sources,
                          struct span collected, struct error *error)
{
    const size_t count = collected.len / sizeof(struct assignment);
    struct assignment *sorted = ARENA_NEW(&settings->arena, struct assignment, count);
    span_put((uint8_t *)sorted, collected);
    qsort(sorted, count, sizeof *sorted, by_key_then_position);
    settings->ignored_keys = ARENA_NEW(&settings->arena, const char *, count);

    size_t detail_count = 0;
    struct site_property *details = ARENA_NEW(&settings->arena, struct site_property, count);
    for (size_t i = 0; i < count;) {
        struct site_property winner = sorted[i].property;
        for (i++; i < count && strcmp(sorted[i].property.key, winner.key) == 0; i++)
            if (!winner.is_final || sorted[i].is_definition)
                winner = sorted[i].property;
        if (is_quota_detail(winner.key))
            details[detail_count++] = winner;
        else if (!apply(settings, sources, winner, error))
            return false;
    }
    for (size_t i = 0; i < detail_count; i++) {
        if (!settings->quotas.is_enabled)
            settings->ignored_keys[settings->ignored_key_count++] = details[i].key;
        else if (!apply(settings, sources, details[i], error))
            return false;
    }
    return true;
}

bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error)
{
    *settings = (struct settings){ .memory_budget_bytes = SETTING_AUTOMATIC,
                                   .idle_spin_us = SETTING_AUTOMATIC };
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count;
         setting++)
        if (setting->default_value != NULL)
            setting->parse(setting, setting->default_value, (char *)settings + setting->offset,
                           &settings->arena);
    if (sources->listing != NULL)
        list_settings(sources, &settings->arena);

    struct buffer assignments = { 0 };
    const bool is_loaded = collect(sources, &assignments, &settings->arena, error) &&
                           apply_winners(settings, sources, buffer_span(&assignments), error);
    buffer_release(&assignments);
    return is_loaded;
}

void settings_release(struct settings *settings)
{
    arena_release(&settings->arena);
}
