/* Questions about a table that dorsal_describe_table has described. */
#ifndef DORSAL_CTL_SCHEMA_LOOKUP_H
#define DORSAL_CTL_SCHEMA_LOOKUP_H

#include "tools/dorsalctl/cluster/session.h"

static inline bool schema_has_family(const struct dorsal_schema *table, struct dorsal_bytes family)
{
    for (size_t i = 0; i < table->family_count; i++)
        if (span_equal(span_of_text(table->families[i].name), span_of_bytes(family)))
            return true;
    return false;
}

/* Its value, or the fallback if it is not among them. */
static inline const char *setting_or(const struct dorsal_setting *settings, size_t count,
                                     const char *name, const char *fallback)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(settings[i].name, name) == 0)
            return settings[i].value;
    return fallback;
}

#endif
