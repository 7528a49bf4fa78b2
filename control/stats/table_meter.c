#include "control/stats/table_meter.h"

#include "base/clock.h"
#include "control/host/region_size.h"
#include "control/stats/fields.h"

enum tally_kind {
    TALLY_REQUESTS,
    TALLY_ROWS_READ,
    TALLY_ROWS_WRITTEN,
    TALLY_KINDS,
};

static const char *const TOTAL_KEYS[TALLY_KINDS] = { "request_count", "rows_read", "rows_written" };
static const char *const RATE_KEYS[TALLY_KINDS] = { "requests_per_second", "rows_read_per_second",
                                                    "rows_written_per_second" };
static const char *const SIZE_KEYS[] = { "stores", "store_files", "store_file_bytes",
                                         "memstore_bytes" };

struct tally {
    struct span name; /* A table's, or a region's encoded one. */
    uint64_t totals[TALLY_KINDS];
    uint64_t at_period_start[TALLY_KINDS];
    double per_second[TALLY_KINDS];
};

static int compare_names(const void *a, const void *b)
{
    return span_compare(((const struct tally *)a)->name, ((const struct tally *)b)->name);
}

static const struct tally *find_tally(struct tally_set set, struct span name)
{
    return set.count == 0 ? NULL
                          : bsearch(&(struct tally){ .name = name }, set.tallies, set.count,
                                    sizeof *set.tallies, compare_names);
}

static struct tally *carry_over(struct tally_set former, struct tally_set *set, struct span name,
                                struct arena *arena)
{
    const struct tally *known = find_tally(former, name);
    struct tally *tally = &set->tallies[set->count++];
    if (known != NULL)
        *tally = *known;
    tally->name = arena_copy(arena, name);
    return tally;
}

static void read_region(const struct region *region, struct tally *tally, struct tally *table)
{
    const uint64_t totals[TALLY_KINDS] = {
        [TALLY_REQUESTS] = request_counts_requests(&region->requests),
        [TALLY_ROWS_READ] = request_counts_reads(&region->requests),
        [TALLY_ROWS_WRITTEN] = request_counts_writes(&region->requests),
    };
    for (size_t kind = 0; kind < TALLY_KINDS; kind++) {
        /* A region that has been loaded anew counts from 0 again. */
        if (totals[kind] < tally->totals[kind])
            tally->totals[kind] = tally->at_period_start[kind] = 0;
        table->totals[kind] += totals[kind] - tally->totals[kind];
        tally->totals[kind] = totals[kind];
    }
}

/* Under the host's lock. Afterwards the meter has a tally for each table and region. */
static void read_totals(struct table_meter *meter, const struct host *host)
{
    struct table_meter next = { .period_start_ns = meter->period_start_ns };
    next.tables.tallies = ARENA_NEW(&next.arena, struct tally, host->roster_count);
    next.regions.tallies = ARENA_NEW(&next.arena, struct tally, host->roster_count);
    struct tally *sum = NULL;
    for (size_t i = 0; i < host->roster_count; i++) {
        const struct region *region = host->roster[i].region;
        if (sum == NULL || !span_equal(sum->name, region->info.table))
            sum = carry_over(meter->tables, &next.tables, region->info.table, &next.arena);
        const struct span name = region->info.encoded_name;
        read_region(region, carry_over(meter->regions, &next.regions, name, &next.arena), sum);
    }
    qsort(next.tables.tallies, next.tables.count, sizeof(struct tally), compare_names);
    qsort(next.regions.tallies, next.regions.count, sizeof(struct tally), compare_names);
    table_meter_release(meter);
    *meter = next;
}

static void set_rates(struct tally_set set, double seconds)
{
    for (size_t i = 0; i < set.count; i++) {
        struct tally *tally = &set.tallies[i];
        for (size_t kind = 0; kind < TALLY_KINDS; kind++) {
            tally->per_second[kind] =
                (double)(tally->totals[kind] - tally->at_period_start[kind]) / seconds;
            tally->at_period_start[kind] = tally->totals[kind];
        }
    }
}

void table_meter_end_period(struct table_meter *meter, struct host *host)
{
    host_lock(host);
    read_totals(meter, host);
    host_unlock(host);
    const uint64_t now_ns = clock_monotonic_ns();
    const double seconds = (double)(now_ns - meter->period_start_ns) / NS_PER_SECOND;
    set_rates(meter->tables, seconds);
    set_rates(meter->regions, seconds);
    meter->period_start_ns = now_ns;
}

static void add_tally(json_t *entry, const struct tally *tally)
{
    for (size_t kind = 0; kind < TALLY_KINDS; kind++) {
        field_set_number(entry, TOTAL_KEYS[kind], tally->totals[kind]);
        field_set_rate(entry, RATE_KEYS[kind], tally->per_second[kind]);
    }
}

static unsigned owner_index(const struct host *host, const struct region *region)
{
    unsigned index = 0;
    while (host->options.owners[index] != region->owner)
        index++;
    return index;
}

static void describe_region(json_t *entry, const struct table_meter *meter, const struct host *host,
                            struct region *region)
{
    const struct region_size size = region_size_of(host->store, region);
    field_set_name(entry, "table", region->info.table);
    field_set_name(entry, "region", region->info.encoded_name);
    field_set_name(entry, "start_key", region->info.start_key);
    field_set_name(entry, "end_key", region->info.end_key);
    field_set_number(entry, "core", owner_index(host, region));
    add_tally(entry, find_tally(meter->regions, region->info.encoded_name));
    field_set_number(entry, "stores", region->schema->family_count);
    field_set_number(entry, "store_files", size.file_count);
    field_set_number(entry, "store_file_bytes", size.bytes);
    field_set_number(entry, "memstore_bytes", region_memstore_bytes(region));
}

static void describe_table(json_t *entry, const struct table_meter *meter, const struct host *host,
                           const struct roster_entry *run, size_t count, json_t *regions)
{
    uint64_t sizes[COUNT_OF(SIZE_KEYS)] = { 0 };
    uint64_t open_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!run[i].region->is_serving)
            continue;
        json_t *region = list_add_entry(regions);
        describe_region(region, meter, host, run[i].region);
        for (size_t j = 0; j < COUNT_OF(SIZE_KEYS); j++)
            sizes[j] += field_number(region, SIZE_KEYS[j]);
        open_count++;
    }
    field_set_name(entry, "table", run->region->info.table);
    field_set_number(entry, "is_enabled", run->is_enabled);
    field_set_number(entry, "regions", open_count);
    add_tally(entry, find_tally(meter->tables, run->region->info.table));
    for (size_t j = 0; j < COUNT_OF(SIZE_KEYS); j++)
        field_set_number(entry, SIZE_KEYS[j], sizes[j]);
}

void table_meter_describe(struct table_meter *meter, struct host *host, json_t *tables,
                          json_t *regions)
{
    host_lock(host);
    read_totals(meter, host);
    for (size_t first = 0, count; first < host->roster_count; first += count) {
        count = host_table_run(host, first);
        describe_table(list_add_entry(tables), meter, host, &host->roster[first], count, regions);
    }
    host_unlock(host);
    list_sort(tables, RATE_KEYS, TALLY_KINDS);
    list_sort(regions, RATE_KEYS, TALLY_KINDS);
}

void table_meter_release(struct table_meter *meter)
{
    arena_release(&meter->arena);
}
