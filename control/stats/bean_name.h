/* JMX's ObjectName, as in Hadoop:service=HBase,name=RegionServer,sub=IPC. No value is quoted. */
#ifndef DORSAL_STATS_BEAN_NAME_H
#define DORSAL_STATS_BEAN_NAME_H

#include "base/arena.h"

struct bean_property {
    const char *key;
    const char *value;
};

/* In a pattern, the domain and the values may hold * and ?. */
struct bean_name {
    const char *domain;
    struct bean_property *properties; /* Their order means nothing. */
    size_t property_count;
    bool allows_more; /* The pattern has a * among its properties. */
};

/* The result lives in the arena. False if the text is neither a name nor a pattern. */
bool bean_name_parse(const char *text, struct arena *arena, struct bean_name *name);

bool bean_name_matches(const struct bean_name *pattern, const struct bean_name *name);

#endif
