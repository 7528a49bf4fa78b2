#include "regionstore/column_query.h"

void column_query_init(struct column_query *columns, const struct table_schema *schema,
                       struct arena *arena)
{
    columns->schema = schema;
    columns->arena = arena;
    columns->selections = arena_alloc(arena, schema->family_count * sizeof *columns->selections);
}

void column_query_begin(struct column_query *columns, struct span row, size_t column_count_max)
{
    columns->query = QUERY_EVERYTHING;
    columns->query.start_row = row;
    columns->next_qualifier = arena_alloc(columns->arena, column_count_max * sizeof(struct span));
    memset(columns->selections, 0, columns->schema->family_count * sizeof *columns->selections);
}

void column_query_add(struct column_query *columns, struct span family, struct span qualifier)
{
    struct family_selection *selection =
        &columns->selections[table_schema_find_family(columns->schema, family)];
    if (!selection->is_selected) {
        selection->is_selected = true;
        selection->qualifiers = columns->next_qualifier;
    } else if (span_equal(columns->next_qualifier[-1], qualifier)) {
        return;
    }
    selection->qualifier_count++;
    *columns->next_qualifier++ = qualifier;
    columns->query.families = columns->selections;
}
