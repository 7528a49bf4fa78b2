#include "control/stats/bean_name.h"

#include <fnmatch.h>

static const char *value_of(const struct bean_name *name, const char *key)
{
    for (size_t i = 0; i < name->property_count; i++)
        if (strcmp(name->properties[i].key, key) == 0)
            return name->properties[i].value;
    return NULL;
}

bool bean_name_parse(const char *text, struct arena *arena, struct bean_name *name)
{
    char *rest = arena_format(arena, "%s", text);
    *name = (struct bean_name){
        .domain = strsep(&rest, ":"),
        .properties = ARENA_NEW(arena, struct bean_property, strlen(text) / 2),
    };
    if (rest == NULL)
        return false;
    while (rest != NULL) {
        char *value = strsep(&rest, ",");
        if (strcmp(value, "*") == 0) {
            name->allows_more = true;
            continue;
        }
        const char *key = strsep(&value, "=");
        if (value == NULL || key[0] == '\0' || value_of(name, key) != NULL)
            return false;
        name->properties[name->property_count++] = (struct bean_property){ key, value };
    }
    return true;
}

/* To JMX a bracket is just a character, and one that no bean here has. */
static bool fits(const char *pattern, const char *text)
{
    return text != NULL && strchr(pattern, '[') == NULL &&
           fnmatch(pattern, text, FNM_NOESCAPE) == 0;
}

bool bean_name_matches(const struct bean_name *pattern, const struct bean_name *name)
{
    for (size_t i = 0; i < pattern->property_count; i++)
        if (!fits(pattern->properties[i].value, value_of(name, pattern->properties[i].key)))
            return false;
    return fits(pattern->domain, name->domain) &&
           (pattern->allows_more || pattern->property_count == name->property_count);
}
