#include "tools/dorsalctl/cluster/selection.h"

#include "tools/dorsalctl/cli/escapes.h"

struct dorsal_bytes read_bytes(struct invocation *call, const char *word)
{
    return bytes_of_span(unescape(span_of_text(word != NULL ? word : ""), &call->arena));
}

struct dorsal_column read_column(struct span word, struct arena *arena)
{
    const uint8_t *colon = memchr(word.ptr, ':', word.len);
    if (colon == NULL)
        return (struct dorsal_column){ .family = bytes_of_span(unescape(word, arena)),
                                       .is_whole_family = true };
    const size_t family_bytes = (size_t)(colon - word.ptr);
    return (struct dorsal_column){
        .family = bytes_of_span(unescape(span_of(word.ptr, family_bytes), arena)),
        .qualifier = bytes_of_span(unescape(span_after(word, family_bytes + 1), arena)),
    };
}

bool read_query(struct invocation *call, const char *const *columns, size_t column_count,
                struct dorsal_query *query)
{
    struct dorsal_column *chosen = ARENA_NEW(&call->arena, struct dorsal_column, column_count);
    for (size_t i = 0; i < column_count; i++)
        chosen[i] = read_column(span_of_text(columns[i]), &call->arena);
    *query = (struct dorsal_query){ .columns = chosen,
                                    .column_count = column_count,
                                    .filter = flag_value(call, "filter") };
    int64_t versions = 1;
    if (!flag_number(call, "versions", 1, DORSAL_ALL_VERSIONS, &versions) ||
        !flag_number(call, "since", 0, INT64_MAX - 1, &query->min_timestamp) ||
        !flag_number(call, "before", query->min_timestamp + 1, INT64_MAX, &query->max_timestamp))
        return false;
    query->versions = (uint32_t)versions;
    return true;
}

bool read_scan(struct invocation *call, struct dorsal_scan *scan)
{
    int64_t limit = 0;
    if (!flag_number(call, "limit", 1, INT64_MAX, &limit))
        return false;
    *scan = (struct dorsal_scan){ .start_row = read_bytes(call, flag_value(call, "start")),
                                  .stop_row = read_bytes(call, flag_value(call, "stop")),
                                  .prefix = read_bytes(call, flag_value(call, "prefix")),
                                  .is_reversed = flag_is_set(call, "reverse"),
                                  .limit = (uint64_t)limit };
    size_t column_count;
    const char **columns = flag_values(call, "column", &column_count);
    return read_query(call, columns, column_count, &scan->query);
}

bool visit_rows(struct session *session, const struct dorsal_scan *scan, row_visitor *visit,
                void *context)
{
    struct dorsal_scanner *scanner = dorsal_scanner_open(session->table, scan, &session->error);
    if (scanner == NULL)
        return false;
    const struct dorsal_row *row;
    bool is_sound;
    do
        is_sound = dorsal_scanner_next(scanner, &row, &session->error);
    while (is_sound && row != NULL && visit(context, row));
    dorsal_scanner_close(scanner);
    return is_sound;
}
