/* The query by which a write reads the columns that its own cells name. */
#ifndef DORSAL_COLUMN_QUERY_H
#define DORSAL_COLUMN_QUERY_H

#include "base/arena.h"
#include "regionstore/query.h"
#include "regionstore/table_schema.h"

static inline int cell_compare_columns(const struct cell *a, const struct cell *b)
{
    const int order = span_compare(a->family, b->family);
    return order != 0 ? order : span_compare(a->qualifier, b->qualifier);
}

/* It is used for one read after another. */
struct column_query {
    struct query query;
    const struct table_schema *schema;
    struct arena *arena;
    struct family_selection *selections;
    struct span *next_qualifier;
};

void column_query_init(struct column_query *columns, const struct table_schema *schema,
                       struct arena *arena);

/* Starts a query for the newest versions in that row, of up to that many columns. */
void column_query_begin(struct column_query *columns, struct span row, size_t column_count_max);

/* In order of column; a repeat is passed over. The schema has the family. */
void column_query_add(struct column_query *columns, struct span family, struct span qualifier);

#endif
