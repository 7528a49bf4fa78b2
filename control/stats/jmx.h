/* A snapshot under the names of HBase's beans and metrics, as its /jmx gives them. */
#ifndef DORSAL_STATS_JMX_H
#define DORSAL_STATS_JMX_H

#include "control/stats/snapshot.h"

/* Either may be NULL. */
struct jmx_query {
    const char *beans;     /* ?qry=PATTERN */
    const char *attribute; /* ?get=PATTERN::ATTRIBUTE, which outranks it. */
};

/* A new document; or NULL if the query is malformed. */
json_t *jmx_answer(const struct snapshot *snapshot, struct jmx_query query, struct error *error);

#endif
