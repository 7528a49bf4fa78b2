#include "control/host/assignment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "control/host/table_name.h"

static bool comes_before(const struct region_info *a, const struct region_info *b)
{
    const int order = table_name_compare(a->table, b->table);
    return order != 0 ? order < 0 : span_compare(a->start_key, b->start_key) < 0;
}

static void enrol(struct host *host, struct region *region)
{
    host_lock(host);
    struct roster_entry *roster = memory_alloc(host->roster_count + 1, sizeof *roster);
    size_t at = 0;
    for (; at < host->roster_count && comes_before(&host->roster[at].region->info, &region->info);
         at++)
        roster[at] = host->roster[at];
    roster[at] = (struct roster_entry){ region, true };
    for (; at < host->roster_count; at++)
        roster[at + 1] = host->roster[at];
    host_replace_roster(host, roster, host->roster_count + 1);
    region_map_add(host->regions, &region, 1);
    host_unlock(host);
}

/* Under the lock. The Java client parses these very words. */
static void note_move(struct host *host, const struct region *region, const Pb__ServerName *to)
{
    const struct identity *own = host->options.identity;
    if (to == NULL || (strcmp(to->host_name, own->host) == 0 && to->port == own->port))
        return;
    struct arena arena = { 0 };
    region_map_note_move(host->regions, region->info.encoded_name,
                         arena_format(&arena,
                                      "Region moved to: hostname=%s port=%" PRIu32
                                      " startCode=%" PRIu64 ". As of locationSeqNum=%" PRIu64 ".",
                                      to->host_name, to->port, to->start_code,
                                      store_flushed_sequence_id(region)));
    arena_release(&arena);
}

static void strike_off(struct host *host, struct region *region, const Pb__ServerName *destination)
{
    host_lock(host);
    struct roster_entry *roster = memory_alloc(host->roster_count, sizeof *roster);
    size_t count = 0;
    for (size_t i = 0; i < host->roster_count; i++)
        if (host->roster[i].region != region)
            roster[count++] = host->roster[i];
    host_replace_roster(host, roster, count);
    note_move(host, region, destination);
    region_map_remove(host->regions, &region, 1);
    host_unlock(host);
}

/* Under a claim on it, which keeps it loaded. */
static struct region *find(struct host *host, struct span encoded_name)
{
    host_lock(host);
    struct region *region = region_map_find(host->regions, encoded_name);
    host_unlock(host);
    return region;
}

static struct region *load(struct host *host, const struct region_info *info, struct arena *arena,
                           struct error *error)
{
    const Pb__TableSchema *descriptor =
        root_directory_read_descriptor(host->options.root, info->table, arena, error);
    struct table_schema *schema =
        descriptor == NULL ? NULL : table_schema_parse_stored(descriptor, error);
    struct region *region =
        schema == NULL ? NULL : store_load_region(host->store, info, schema, error);
    free(schema);
    return region;
}

static bool open_claimed(struct host *host, const struct region_info *info,
                         uint64_t *open_sequence_id, struct arena *arena, struct error *error)
{
    struct region *region = find(host, info->encoded_name);
    if (region != NULL) {
        *open_sequence_id = store_open_sequence_id(region);
        return region_check_serving(region, error);
    }
    region = load(host, info, arena, error);
    if (region == NULL)
        return false;
    if (!store_open_region(host->store, region, error)) {
        store_unload_region(host->store, region);
        return false;
    }
    *open_sequence_id = store_open_sequence_id(region);
    enrol(host, region);
    return true;
}

static bool read_info(const Pb__RegionInfo *message, struct arena *arena, struct region_info *info,
                      struct error *error)
{
    struct span table;
    if (!table_name_read(message->table_name, arena, &table, error) ||
        !table_name_check_not_guard(table, error))
        return false;
    if (message->replica_id != 0)
        return error_not_implemented(error, "A region replica");
    *info = region_info_make(arena, table, span_of_binary(message->start_key),
                             span_of_binary(message->end_key), message->region_id);
    return true;
}

bool host_open_region(struct host *host, const Pb__RegionInfo *message, uint64_t *open_sequence_id,
                      struct error *error)
{
    struct arena arena = { 0 };
    struct region_info info;
    bool is_open = read_info(message, &arena, &info, error);
    if (is_open) {
        struct region_claim claim;
        host_claim_region(host, &claim, info.encoded_name);
        is_open = open_claimed(host, &info, open_sequence_id, &arena, error);
        host_end_claim(host, &claim);
    }
    arena_release(&arena);
    return is_open;
}

bool host_close_region(struct host *host, struct span encoded_name,
                       const Pb__ServerName *destination, struct error *error)
{
    struct region_claim claim;
    host_claim_region(host, &claim, encoded_name);
    struct region *region = find(host, encoded_name);
    const bool is_closed = region == NULL || store_close_region(host->store, region, error);
    if (region != NULL && is_closed) {
        strike_off(host, region, destination);
        store_unload_region(host->store, region);
    }
    host_end_claim(host, &claim);
    return is_closed;
}

bool host_close_all(struct host *host, struct error *error)
{
    struct arena arena = { 0 };
    host_lock(host);
    struct span *names = ARENA_NEW(&arena, struct span, host->roster_count);
    const size_t count = host->roster_count;
    for (size_t i = 0, next = 0; i < count; i++) {
        const struct region_info *info = &host->roster[i].region->info;
        names[info->is_meta ? count - 1 : next++] = arena_copy(&arena, info->encoded_name);
    }
    host_unlock(host);

    bool is_closed = true;
    struct error later;
    for (size_t i = 0; i < count; i++)
        is_closed &= host_close_region(host, names[i], NULL, is_closed ? error : &later);
    arena_release(&arena);
    return is_closed;
}
