#include "rpc/client/direct/region_lookup.h"

#include "base/cell_codec.h"
#include "base/printable.h"
#include "base/proto/client.pb-c.h"
#include "base/proto/registry.pb-c.h"
#include "base/protobuf.h"

#define ROWS_PER_PAGE 100

static struct client_region_lookup *lookup_of(struct client_errand *errand)
{
    return CONTAINER_OF(errand, struct client_region_lookup, errand);
}

/* What matters of one row of meta. */
struct meta_row {
    struct span key;
    struct span region_info;
    struct span server;
};

static bool take_row(struct span *cells, uint32_t cell_count, struct meta_row *row)
{
    *row = (struct meta_row){ 0 };
    for (uint32_t i = 0; i < cell_count; i++) {
        struct cell cell;
        if (!cell_decode(cells, &cell))
            return false;
        row->key = cell.row;
        if (span_equal(cell.qualifier, SPAN_LITERAL("regioninfo")))
            row->region_info = cell.value;
        else if (span_equal(cell.qualifier, SPAN_LITERAL("server")))
            row->server = cell.value;
    }
    return true;
}

static bool is_complete(const struct client_region_lookup *lookup)
{
    return lookup->region_count > 0 && lookup->regions[lookup->region_count - 1].end_key.len == 0;
}

static void append_region(struct client_region_lookup *lookup, struct client_region region)
{
    const size_t count = lookup->region_count++;
    const bool is_full = (count & (count - 1)) == 0;
    if (is_full) {
        struct client_region *larger =
            ARENA_NEW(&lookup->errand.arena, struct client_region, MAX(2 * count, 1));
        span_put((uint8_t *)larger, span_of(lookup->regions, count * sizeof region));
        lookup->regions = larger;
    }
    lookup->regions[count] = region;
}

static bool add_row(struct client_region_lookup *lookup, const struct meta_row *row,
                    struct error *error)
{
    struct arena *arena = &lookup->errand.arena;
    const Pb__RegionInfo *info =
        protobuf_unpack_with_magic(&pb__region_info__descriptor, row->region_info, arena);
    if (info == NULL)
        return error_set(error, ERROR_IO, "hbase:meta has no readable info:regioninfo for %s",
                         printable(row->key).text);
    if (info->split || info->offline)
        return true;
    if (row->server.len == 0)
        return error_set(error, ERROR_IO, "region %s has no server", printable(row->key).text);

    const size_t count = lookup->region_count;
    const struct span expected = count == 0 ? SPAN_LITERAL("") : lookup->regions[count - 1].end_key;
    if (is_complete(lookup) || !span_equal(span_of_binary(info->start_key), expected))
        return error_set(error, ERROR_IO, "hbase:meta has a hole or an overlap before %s",
                         printable(row->key).text);
    append_region(lookup, (struct client_region){
                              .name = row->key,
                              .start_key = span_of_binary(info->start_key),
                              .end_key = span_of_binary(info->end_key),
                              .address = arena_format(arena, "%s", printable(row->server).text),
                          });
    return true;
}

static void ask_for_page(struct client_region_lookup *lookup, struct span after);

static void read_page(struct client_errand *errand, const void *response, struct span cells)
{
    struct client_region_lookup *lookup = lookup_of(errand);
    const Pb__ScanResponse *page = response;
    struct meta_row row = { 0 };
    struct error error;
    for (size_t i = 0; i < page->n_cells_per_result; i++) {
        if (!take_row(&cells, page->cells_per_result[i], &row)) {
            client_errand_fail(errand, "the cells of hbase:meta are malformed");
            return;
        }
        if (!add_row(lookup, &row, &error)) {
            errand->done(errand, &error);
            return;
        }
    }
    if (is_complete(lookup) || (page->n_cells_per_result == 0 && lookup->region_count == 0))
        errand->done(errand, NULL);
    else if (page->n_cells_per_result > 0)
        ask_for_page(lookup, row.key);
    else
        client_errand_fail(errand, "hbase:meta lacks the last region of %s", lookup->table);
}

/* Each page is a scan that closes as it opens, so nothing is left on the server. */
static void ask_for_page(struct client_region_lookup *lookup, struct span after)
{
    static const struct client_method method = { CLIENT_DATA_SERVICE, "Scan",
                                                 &pb__scan_response__descriptor };
    Pb__RegionSpecifier region = client_region_specifier(CLIENT_META_REGION);

    Pb__Column column = PB__COLUMN__INIT;
    column.family = binary_of_span(span_of_text(CLIENT_META_FAMILY));
    Pb__Column *columns[] = { &column };

    /* Meta compares table names first, and no name sorts between "t" and "t ". */
    const char *stop = arena_format(&lookup->errand.arena, "%s ,,", lookup->table);
    Pb__Scan scan = PB__SCAN__INIT;
    scan.n_column = COUNT_OF(columns);
    scan.column = columns;
    scan.has_start_row = scan.has_stop_row = scan.has_include_start_row = true;
    scan.start_row = binary_of_span(after);
    scan.include_start_row = false;
    scan.stop_row = binary_of_span(span_of_text(stop));

    Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
    request.region = &region;
    request.scan = &scan;
    request.has_number_of_rows = request.has_close_scanner = true;
    request.number_of_rows = ROWS_PER_PAGE;
    request.close_scanner = true;
    client_errand_ask(&lookup->errand, lookup->meta_address, &method, &request.base, read_page);
}

static void read_meta_location(struct client_errand *errand, const void *response,
                               struct span cells)
{
    (void)cells;
    struct client_region_lookup *lookup = lookup_of(errand);
    const Pb__GetMetaRegionLocationsResponse *found = response;
    for (size_t i = 0; i < found->n_meta_locations; i++) {
        const Pb__RegionLocation *location = found->meta_locations[i];
        if (location->region_info->replica_id == 0 && location->server_name != NULL) {
            lookup->meta_address = client_errand_address(errand, location->server_name);
            ask_for_page(lookup, span_of_text(arena_format(&errand->arena, "%s,,", lookup->table)));
            return;
        }
    }
    client_errand_fail(errand, "%s knows no server for hbase:meta", errand->cluster->registry);
}

void client_region_lookup_start(struct client_region_lookup *lookup,
                                const struct client_cluster *cluster, const char *table,
                                client_errand_done *done)
{
    static const struct client_method method = {
        CLIENT_REGISTRY_SERVICE, "GetMetaRegionLocations",
        &pb__get_meta_region_locations_response__descriptor
    };
    *lookup = (struct client_region_lookup){ .errand = { .cluster = cluster, .done = done },
                                             .table = table };
    const Pb__GetMetaRegionLocationsRequest request = PB__GET_META_REGION_LOCATIONS_REQUEST__INIT;
    client_errand_ask(&lookup->errand, cluster->registry, &method, &request.base,
                      read_meta_location);
}

const struct client_region *client_region_of(const struct client_region_lookup *lookup,
                                             struct span row)
{
    size_t low = 0;
    for (size_t high = lookup->region_count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (span_compare(lookup->regions[middle].start_key, row) <= 0)
            low = middle;
        else
            high = middle;
    }
    return &lookup->regions[low];
}
