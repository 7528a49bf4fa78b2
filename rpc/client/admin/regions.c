/* Listing and splitting a table's regions. */

#include "base/printable.h"
#include "base/proto/master.pb-c.h"
#include "rpc/client/admin/ask.h"
#include "rpc/client/cluster/meta_rows.h"

struct listed_region {
    struct client_location location;
    Pb__RegionInfo *info;
    struct listed_region *next;
};

/* In key order; NULL on failure. */
static struct listed_region *read_meta(struct client_admin *admin, const char *name)
{
    struct dorsal_table table;
    struct dorsal_table meta;
    if (!client_table_init(&table, admin->connection, name, admin->error) ||
        !client_table_init(&meta, admin->connection, CLIENT_META_TABLE, admin->error))
        return NULL;
    const struct dorsal_column family = { .family = dorsal_text(CLIENT_META_FAMILY),
                                          .is_whole_family = true };
    const struct dorsal_scan scan = {
        .start_row = bytes_of_span(client_meta_first_key(table.name, &admin->arena)),
        .stop_row = bytes_of_span(client_meta_key_after(
            table.name, (struct client_place){ .is_before = true }, &admin->arena)),
        .query = { .columns = &family, .column_count = 1 },
    };
    struct dorsal_scanner *scanner = dorsal_scanner_open(&meta, &scan, admin->error);
    struct listed_region *first = NULL;
    struct listed_region **last = &first;
    const struct dorsal_row *row;
    bool succeeded = scanner != NULL;
    while (succeeded && (succeeded = dorsal_scanner_next(scanner, &row, admin->error)) &&
           row != NULL) {
        struct listed_region *region = ARENA_NEW(&admin->arena, struct listed_region, 1);
        region->info = client_meta_row_parse(row, &admin->arena, &region->location);
        if (region->info == NULL)
            continue;
        region->location.name = arena_copy(&admin->arena, region->location.name);
        *last = region;
        last = &region->next;
    }
    dorsal_scanner_close(scanner);
    if (succeeded && first == NULL)
        client_error_format(admin->error, DORSAL_ERROR_NOT_FOUND, "hbase:meta lists no table %s",
                            name);
    return succeeded ? first : NULL;
}

struct dorsal_regions *dorsal_list_regions(struct dorsal *connection, const char *table,
                                           struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const struct listed_region *first = read_meta(&admin, table);
    struct dorsal_regions regions = { 0 };
    for (const struct listed_region *region = first; region != NULL; region = region->next)
        regions.count++;
    struct dorsal_region *item = ARENA_NEW(&admin.arena, struct dorsal_region, regions.count);
    regions.items = item;
    for (const struct listed_region *region = first; region != NULL; region = region->next)
        *item++ = (struct dorsal_region){ .name = bytes_of_span(region->location.name),
                                          .start_key = bytes_of_span(region->location.start_key),
                                          .end_key = bytes_of_span(region->location.end_key),
                                          .server = region->location.address };
    return client_admin_result(&admin, first != NULL, &regions, sizeof regions);
}

static bool split(struct client_admin *admin, const struct listed_region *region, struct span key)
{
    Pb__SplitTableRegionRequest request = PB__SPLIT_TABLE_REGION_REQUEST__INIT;
    request.region_info = region->info;
    request.has_split_row = key.len > 0;
    request.split_row = binary_of_span(key);
    return client_run_procedure(admin, "SplitRegion", &request.base,
                                &pb__split_table_region_response__descriptor);
}

static bool split_at(struct client_admin *admin, const struct listed_region *region,
                     struct span key)
{
    while (region != NULL &&
           !client_location_covers(&region->location, (struct client_place){ .row = key }))
        region = region->next;
    if (region == NULL)
        return client_fail(admin->error, DORSAL_ERROR_UNAVAILABLE, "no open region holds '%s'",
                           printable(key).text);
    return split(admin, region, key);
}

/* A region that is too small is refused. That is a failure only if all are. */
static bool split_each(struct client_admin *admin, const struct listed_region *region)
{
    bool has_split = false;
    for (; region != NULL; region = region->next) {
        if (split(admin, region, SPAN_LITERAL("")))
            has_split = true;
        else if (admin->error->kind != DORSAL_ERROR_REFUSED)
            return false;
    }
    return has_split;
}

bool dorsal_split_table(struct dorsal *connection, const char *table, struct dorsal_bytes key,
                        struct dorsal_error *error)
{
    struct dorsal_error cause;
    struct client_admin admin = { .connection = connection, .error = &cause };
    const struct listed_region *first = read_meta(&admin, table);
    const bool succeeded =
        first != NULL &&
        (key.size > 0 ? split_at(&admin, first, span_of_bytes(key)) : split_each(&admin, first));
    if (!succeeded)
        client_error_copy(error, &cause);
    return client_admin_end(&admin, succeeded);
}
