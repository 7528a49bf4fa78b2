/* A parser for each kind of value that a setting can have. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <strings.h>

#include "base/coprocessors.h"
#include "base/setting.h"

#define HOSTNAME_BYTES_MAX 100 /* A WAL's file name holds it twice. */

const char *setting_refuse(const struct setting *setting, const char *value, void *field,
                           struct arena *arena)
{
    (void)field;
    if (setting->default_value != NULL && strcasecmp(value, setting->default_value) == 0)
        return NULL;
    return arena_format(arena, "%s is not implemented in Dorsal", setting->feature);
}

const char *setting_check_coprocessors(const struct setting *setting, const char *value,
                                       void *field, struct arena *arena)
{
    (void)setting, (void)field, (void)arena;
    return coprocessor_list_is_built_in(value)
               ? NULL
               : "loading coprocessors is not implemented in Dorsal, which has only "
                 "MultiRowMutationEndpoint and AggregateImplementation built in";
}

/* Decimal, or hexadecimal after 0x, as Hadoop reads numbers. Each unit is 1024 of the last. */
static bool read_number(const struct setting *setting, const char *value, const char *units,
                        int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
    if (end == value || errno != 0)
        return false;
    if (*end != '\0') {
        const char *unit = strchr(units, tolower((unsigned char)*end));
        if (unit == NULL || end[1] != '\0' ||
            __builtin_mul_overflow(*number, INT64_C(1024) << (10 * (unit - units)), number))
            return false;
    }
    return *number >= setting->min && *number <= setting->max;
}

const char *setting_parse_number(const struct setting *setting, const char *value, void *field,
                                 struct arena *arena)
{
    if (read_number(setting, value, "", field))
        return NULL;
    return arena_format(arena, "it must be a whole number from %" PRId64 " to %" PRId64,
                        setting->min, setting->max);
}

const char *setting_parse_size(const struct setting *setting, const char *value, void *field,
                               struct arena *arena)
{
    if (read_number(setting, value, "kmgt", field))
        return NULL;
    return arena_format(arena,
                        "it must be from %" PRId64 " to %" PRId64
                        " bytes: digits, then k, m, g, t or nothing",
                        setting->min, setting->max);
}

const char *setting_parse_decimal(const struct setting *setting, const char *value, void *field,
                                  struct arena *arena)
{
    char *end;
    const double number = strtod(value, &end);
    *(double *)field = number;
    /* Java writes a float as 1.2F. */
    if (end != value && (*end == '\0' || strcasecmp(end, "f") == 0) &&
        number >= (double)setting->min && number <= (double)setting->max)
        return NULL;
    return arena_format(arena, "it must be a number from %" PRId64 " to %" PRId64, setting->min,
                        setting->max);
}

const char *setting_parse_text(const struct setting *setting, const char *value, void *field,
                               struct arena *arena)
{
    (void)setting, (void)arena;
    *(const char **)field = value;
    return NULL;
}

const char *setting_parse_directories(const struct setting *setting, const char *value, void *field,
                                      struct arena *arena)
{
    setting_parse_text(setting, value, field, arena);
    bool is_absolute = value[0] == '/';
    for (const char *comma = strchr(value, ','); comma != NULL; comma = strchr(comma + 1, ','))
        is_absolute &= comma[1] == '/';
    return is_absolute ? NULL : "it must be absolute paths, with only a comma between each two";
}

const char *setting_parse_flag(const struct setting *setting, const char *value, void *field,
                               struct arena *arena)
{
    (void)setting, (void)arena;
    const bool is_true = strcasecmp(value, "true") == 0;
    *(bool *)field = is_true;
    return is_true || strcasecmp(value, "false") == 0 ? NULL : "it must be true or false";
}

const char *setting_parse_rate_limiter(const struct setting *setting, const char *value,
                                       void *field, struct arena *arena)
{
    (void)setting, (void)arena;
    const bool is_fixed = strcmp(value, FIXED_RATE_LIMITER) == 0;
    *(bool *)field = is_fixed;
    return is_fixed || strcmp(value, AVERAGE_RATE_LIMITER) == 0 ? NULL
                                                                : "it must be " AVERAGE_RATE_LIMITER
                                                                  " or " FIXED_RATE_LIMITER;
}

const char *setting_parse_default_limit(const struct setting *setting, const char *value,
                                        void *field, struct arena *arena)
{
    *(int64_t *)field = -1;
    return strcmp(value, "-1") == 0 ? NULL : setting_parse_number(setting, value, field, arena);
}

static const char *list_choices(const char *const *choices, struct arena *arena)
{
    const char *list = choices[0];
    for (size_t i = 1; choices[i] != NULL; i++)
        list =
            arena_format(arena, "%s%s %s", list, choices[i + 1] == NULL ? " or" : ",", choices[i]);
    return list;
}

const char *setting_parse_choice(const struct setting *setting, const char *value, void *field,
                                 struct arena *arena)
{
    for (int i = 0; setting->choices[i] != NULL; i++) {
        if (strcasecmp(value, setting->choices[i]) == 0) {
            *(int *)field = i;
            return NULL;
        }
    }
    return arena_format(arena, "it must be %s", list_choices(setting->choices, arena));
}

/* Hadoop's paths look like URIs, but take every character as it stands: %20 is not a space. */
const char *settings_root_fault(const char *uri, const char **path)
{
    *path = uri;
    if (uri[strcspn(uri, ":/")] != ':')
        return NULL;
    if (strncasecmp(uri, "file:/", strlen("file:/")) != 0)
        return "a root directory other than file:/PATH is not implemented in Dorsal";
    *path = uri + strlen("file:");
    if ((*path)[1] == '/')
        *path += strlen("//");
    return (*path)[0] == '/' ? NULL : "it names a host; write file:///PATH";
}

const char *setting_parse_root(const struct setting *setting, const char *value, void *field,
                               struct arena *arena)
{
    (void)setting, (void)arena;
    return settings_root_fault(value, field);
}

/* A master reads each number as a Java int, and takes no request to split from below 2.0. */
const char *setting_parse_version(const struct setting *setting, const char *value, void *field,
                                  struct arena *arena)
{
    setting_parse_text(setting, value, field, arena);
    regex_t form;
    regcomp(&form, "^[2-9][.][0-9]{1,3}([.-][A-Za-z0-9]{1,9}){0,8}$", REG_EXTENDED | REG_NOSUB);
    const bool is_version = regexec(&form, value, 0, NULL, 0) == 0;
    regfree(&form);
    return is_version ? NULL : "it must be a version from 2.0 up, such as 2.6.4 or 2.6.4-hadoop3";
}

const char *setting_parse_host(const struct setting *setting, const char *value, void *field,
                               struct arena *arena)
{
    (void)setting;
    *(const char **)field = value;
    if (strlen(value) <= HOSTNAME_BYTES_MAX && fnmatch("*[!A-Za-z0-9._-]*", value, 0) != 0)
        return NULL;
    return arena_format(arena, "it must be a host name or IPv4 address of at most %d characters",
                        HOSTNAME_BYTES_MAX);
}

const char *settings_znode_fault(const char *path)
{
    const size_t length = strlen(path);
    if (path[0] == '/' && path[length - 1] != '/' && strstr(path, "//") == NULL && length < 256)
        return NULL;
    return "it must be a path such as /hbase, of at most 255 bytes and with no slash at the end";
}

const char *setting_parse_znode(const struct setting *setting, const char *value, void *field,
                                struct arena *arena)
{
    (void)setting, (void)arena;
    *(const char **)field = value;
    return settings_znode_fault(value);
}

const char *setting_range(const struct setting *setting, struct arena *arena)
{
    if (setting->parse == setting_refuse)
        return "refused";
    if (setting->parse == setting_parse_flag)
        return "true or false";
    if (setting->parse == setting_parse_rate_limiter)
        return AVERAGE_RATE_LIMITER " or " FIXED_RATE_LIMITER;
    if (setting->choices != NULL)
        return list_choices(setting->choices, arena);
    if (setting->min == setting->max)
        return "text";
    return arena_format(arena, "%s%" PRId64 " to %" PRId64,
                        setting->parse == setting_parse_default_limit ? "-1, or " : "",
                        setting->min, setting->max);
}
