/* Listing, splitting and moving regions. */

#include "base/printable.h"
#include "base/proto/admin.pb-c.h"
#include "base/proto/master.pb-c.h"
#include "base/proto/operation.pb-c.h"
#include "rpc/client/admin/servers.h"
#include "rpc/client/cluster/meta_rows.h"

#define META_ENCODED_NAME "1588230740"
#define ENCODED_NAME_BYTES 32

struct listed_region {
    struct client_location location;
    Pb__RegionInfo *info;
    struct listed_region *next;
};

/* Meta has no row for its own region, so the server that answers for it is the one. */
static struct listed_region *find_meta(struct client_admin *admin)
{
    Pb__RegionSpecifier specifier;
    Pb__GetRegionInfoRequest request = PB__GET_REGION_INFO_REQUEST__INIT;
    request.region = &specifier;
    if (!client_ask_each_region(admin, CLIENT_META_TABLE, "GetRegionInfo", &request.base,
                                &specifier))
        return NULL;
    struct listed_region *region = ARENA_NEW(&admin->arena, struct listed_region, 1);
    region->location.name = CLIENT_META_REGION;
    client_address_set(region->location.address, span_of_text(admin->last_server));
    return region;
}

/* Sets *last, the end of a list, to the regions of those rows of meta. */
static bool scan_meta(struct client_admin *admin, struct dorsal_scan scan,
                      struct listed_region **last)
{
    struct dorsal_table meta;
    if (!client_table_init(&meta, admin->connection, CLIENT_META_TABLE, admin->error))
        return false;
    const struct dorsal_column family = { .family = dorsal_text(CLIENT_META_FAMILY),
                                          .is_whole_family = true };
    scan.query = (struct dorsal_query){ .columns = &family, .column_count = 1 };
    struct dorsal_scanner *scanner = dorsal_scanner_open(&meta, &scan, admin->error);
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
    return succeeded;
}

/* In key order; NULL on failure. */
static struct listed_region *read_meta(struct client_admin *admin, const char *name)
{
    struct dorsal_table table;
    if (!client_table_init(&table, admin->connection, name, admin->error))
        return NULL;
    const struct dorsal_scan scan = {
        .start_row = bytes_of_span(client_meta_first_key(table.name, &admin->arena)),
        .stop_row = bytes_of_span(client_meta_key_after(
            table.name, (struct client_place){ .is_before = true }, &admin->arena)),
    };
    struct listed_region *first = NULL;
    if (!scan_meta(admin, scan, &first))
        return NULL;
    if (first == NULL)
        client_error_format(admin->error, DORSAL_ERROR_NOT_FOUND, "hbase:meta lists no table %s",
                            name);
    return first;
}

static struct listed_region *find_regions(struct client_admin *admin, const char *table)
{
    if (table != NULL && strcmp(table, CLIENT_META_TABLE) != 0)
        return read_meta(admin, table);
    struct listed_region *meta = find_meta(admin);
    if (meta == NULL ||
        (table == NULL && !scan_meta(admin, (struct dorsal_scan){ 0 }, &meta->next)))
        return NULL;
    return meta;
}

struct dorsal_regions *dorsal_list_regions(struct dorsal *connection, const char *table,
                                           struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const struct listed_region *first = find_regions(&admin, table);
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

/* A name ends with its encoded form, between dots. Meta's is of an older kind. */
static struct span encoded_name_of(struct span name)
{
    if (span_equal(name, CLIENT_META_REGION))
        return SPAN_LITERAL(META_ENCODED_NAME);
    if (name.len < ENCODED_NAME_BYTES + 2 || name.ptr[name.len - 1] != '.')
        return name;
    return span_of(name.ptr + name.len - 1 - ENCODED_NAME_BYTES, ENCODED_NAME_BYTES);
}

/* By its name or its encoded name. Only the latter takes a scan of all of meta. */
static const struct listed_region *find_region(struct client_admin *admin, struct span name)
{
    const struct span encoded = encoded_name_of(name);
    if (span_equal(encoded, SPAN_LITERAL(META_ENCODED_NAME)))
        return find_meta(admin);
    const struct dorsal_bytes row =
        bytes_of_span(encoded.len == name.len ? SPAN_LITERAL("") : name);
    struct listed_region *region = NULL;
    if (!scan_meta(admin, (struct dorsal_scan){ .start_row = row, .limit = row.size > 0 }, &region))
        return NULL;
    while (region != NULL && !span_equal(encoded_name_of(region->location.name), encoded))
        region = region->next;
    if (region == NULL)
        client_error_format(admin->error, DORSAL_ERROR_NOT_FOUND, "region %s does not exist",
                            printable(name).text);
    return region;
}

static bool move(struct client_admin *admin, struct span name, const char *server)
{
    const struct listed_region *before = find_region(admin, name);
    if (before == NULL)
        return false;
    Pb__RegionSpecifier specifier = PB__REGION_SPECIFIER__INIT;
    specifier.type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__ENCODED_REGION_NAME;
    specifier.value = binary_of_span(encoded_name_of(before->location.name));
    Pb__MoveRegionRequest request = PB__MOVE_REGION_REQUEST__INIT;
    request.region = &specifier;
    request.dest_server_name = server == NULL ? NULL : client_find_server(admin, server);
    if ((server != NULL && request.dest_server_name == NULL) ||
        client_ask_master(admin, "MoveRegion", &request.base,
                          &pb__move_region_response__descriptor) == NULL)
        return false;

    /* A master says nothing when it has no server for the region, or picks another. */
    const struct listed_region *after = find_region(admin, before->location.name);
    if (after == NULL)
        return false;
    const char *address = after->location.address;
    const bool is_there =
        server == NULL
            ? strcmp(address, before->location.address) != 0
            : strcmp(address, client_server_address(admin, request.dest_server_name)) == 0;
    return is_there || client_fail(admin->error, DORSAL_ERROR_REFUSED,
                                   "the master has left region %s on %s: %s",
                                   printable(after->location.name).text, address,
                                   server == NULL ? "no other server may take it"
                                                  : "the server that was named may not take it");
}

bool dorsal_move_region(struct dorsal *connection, struct dorsal_bytes region, const char *server,
                        struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    return client_admin_end(&admin, move(&admin, span_of_bytes(region), server));
}
