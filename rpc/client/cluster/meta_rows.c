#include "rpc/client/cluster/meta_rows.h"

#include "base/cell.h"
#include "base/protobuf.h"
#include "rpc/client/bytes.h"

/* A region's name is TABLE,START_KEY,ID and more; ids sort between these two. */
#define ID_LOWEST ",00000000000000"
#define ID_HIGHEST ",99999999999999"

struct span client_meta_first_key(const char *table, struct arena *arena)
{
    return span_of_text(arena_format(arena, "%s,,", table));
}

struct span client_meta_key_after(const char *table, struct client_place place, struct arena *arena)
{
    /* Meta compares table names first, and no name sorts between "t" and "t ". */
    if (place.is_before && place.row.len == 0)
        return span_of_text(arena_format(arena, "%s ,,", table));

    /* The key is a row too, so it must be cut to fit. No start key is as long as what is left. */
    const struct span name = span_of_text(table);
    const size_t row_bytes_max = ROW_BYTES_MAX - name.len - 1 - strlen(ID_HIGHEST);
    const struct span row = span_of(place.row.ptr, MIN(place.row.len, row_bytes_max));
    const struct span id = span_of_text(place.is_before ? ID_LOWEST : ID_HIGHEST);
    const size_t bytes = name.len + 1 + row.len + id.len;
    uint8_t *key = arena_alloc(arena, bytes);
    span_put(span_put(span_put(span_put(key, name), SPAN_LITERAL(",")), row), id);
    return span_of(key, bytes);
}

static struct span value_of(const struct dorsal_row *row, const char *family, const char *qualifier)
{
    const struct dorsal_cell *cell =
        dorsal_row_find(row, dorsal_text(family), dorsal_text(qualifier));
    return cell == NULL ? SPAN_LITERAL("") : span_of_bytes(cell->value);
}

Pb__RegionInfo *client_meta_row_parse(const struct dorsal_row *row, struct arena *arena,
                                      struct client_location *location)
{
    Pb__RegionInfo *info = protobuf_unpack_with_magic(
        &pb__region_info__descriptor, value_of(row, CLIENT_META_FAMILY, "regioninfo"), arena);
    if (info == NULL || info->split || info->offline || info->start_key.len > ROW_BYTES_MAX ||
        info->end_key.len > ROW_BYTES_MAX)
        return NULL;
    *location = (struct client_location){ .name = span_of_bytes(row->key),
                                          .start_key = span_of_binary(info->start_key),
                                          .end_key = span_of_binary(info->end_key) };
    if (!client_address_set(location->address, value_of(row, CLIENT_META_FAMILY, "server")))
        location->address[0] = '\0';
    return info;
}

bool client_meta_says_disabled(const struct dorsal_row *row, struct arena *arena)
{
    const Pb__TableState *found =
        protobuf_unpack(&pb__table_state__descriptor, value_of(row, "table", "state"), arena);
    return found != NULL && found->state == PB__TABLE_STATE__STATE__DISABLED;
}
