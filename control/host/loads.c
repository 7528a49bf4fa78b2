#include "control/host/loads.h"

#include "base/clock.h"
#include "control/host/region_size.h"

#define REQUEST_RATE_PERIOD_NS NS_PER_SECOND

/* As in HBase, only nothing at all is 0 MB. MapReduce weighs its tasks by these. */
static uint32_t megabytes(uint64_t bytes)
{
    return bytes == 0 ? 0 : (uint32_t)MAX(bytes / MIB, 1);
}

/* Whoever splits this server's WAL drops the edits up to the highest id that was ever reported. */
static void add_flushed_ids(Pb__RegionLoad *load, const struct region *region, struct arena *arena)
{
    load->has_complete_sequence_id = true;
    load->complete_sequence_id = store_flushed_sequence_id(region);
    load->n_store_complete_sequence_id = region->schema->family_count;
    load->store_complete_sequence_id =
        ARENA_NEW(arena, Pb__StoreSequenceId *, region->schema->family_count);
    for (size_t i = 0; i < region->schema->family_count; i++) {
        Pb__StoreSequenceId *id = protobuf_new(&pb__store_sequence_id__descriptor, arena);
        id->family_name =
            binary_of_span(arena_copy(arena, family_name(&region->schema->families[i])));
        id->sequence_id = load->complete_sequence_id;
        load->store_complete_sequence_id[i] = id;
    }
}

Pb__RegionLoad *load_of_region(const struct host *host, struct region *region, struct arena *arena)
{
    static const Pb__RegionLoad__CompactionState states[] = {
        [COMPACTION_NONE] = PB__REGION_LOAD__COMPACTION_STATE__NONE,
        [COMPACTION_MINOR] = PB__REGION_LOAD__COMPACTION_STATE__MINOR,
        [COMPACTION_MAJOR] = PB__REGION_LOAD__COMPACTION_STATE__MAJOR,
        [COMPACTION_MAJOR_AND_MINOR] = PB__REGION_LOAD__COMPACTION_STATE__MAJOR_AND_MINOR,
    };
    Pb__RegionLoad *load = protobuf_new(&pb__region_load__descriptor, arena);
    load->region_specifier = protobuf_new(&pb__region_specifier__descriptor, arena);
    load->region_specifier->type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
    load->region_specifier->value = binary_of_span(arena_copy(arena, region->info.name));

    const struct region_size size = region_size_of(host->store, region);
    load->has_stores = load->has_storefiles = load->has_data_locality = true;
    load->stores = region->schema->family_count;
    load->storefiles = (uint32_t)size.file_count;
    load->data_locality = size.file_count > 0 ? 1 : 0;
    load->has_storefile_size_mb = load->has_region_size_mb = load->has_mem_store_size_mb = true;
    load->storefile_size_mb = load->region_size_mb = megabytes(size.bytes);
    load->mem_store_size_mb = megabytes(region_memstore_bytes(region));
    load->has_read_requests_count = load->has_write_requests_count = true;
    load->read_requests_count = request_counts_reads(&region->requests);
    load->write_requests_count = request_counts_writes(&region->requests);
    load->has_last_major_compaction_ts = load->has_compaction_state = true;
    load->last_major_compaction_ts = (uint64_t)size.major_compaction_ms;
    load->compaction_state = states[store_compaction_state(host->store, region)];
    if (host->options.is_member)
        add_flushed_ids(load, region, arena);
    return load;
}

static void add_memory_in_use(void *bytes, const char *counter, uint64_t value)
{
    if (strcmp(counter, "memstore_bytes") == 0 || strcmp(counter, "cache_bytes") == 0)
        *(uint64_t *)bytes += value;
}

/* The memory budget stands in for Java's heap. */
Pb__ServerLoad *load_of_server(struct host *host, struct arena *arena)
{
    Pb__ServerLoad *load = protobuf_new(&pb__server_load__descriptor, arena);
    load->has_used_heap_mb = load->has_max_heap_mb = true;
    uint64_t used_bytes = 0;
    store_report(host->store, add_memory_in_use, &used_bytes);
    load->used_heap_mb = megabytes(used_bytes);
    load->max_heap_mb = megabytes((uint64_t)host->options.tuning.store.memory_budget_bytes);
    load->has_number_of_requests = load->has_total_number_of_requests = true;
    load->number_of_requests = host->requests_per_second;
    load->total_number_of_requests = store_request_count(host->store);
    load->has_report_end_time = true;
    load->report_end_time = (uint64_t)clock_wall_ms();

    host_lock(host);
    struct region **regions = host_list_regions(host, &load->n_region_loads, arena);
    load->region_loads = ARENA_NEW(arena, Pb__RegionLoad *, load->n_region_loads);
    for (size_t i = 0; i < load->n_region_loads; i++)
        load->region_loads[i] = load_of_region(host, regions[i], arena);
    host_unlock(host);
    return load;
}

void load_sample_request_rate(struct host *host)
{
    host_lock(host);
    const uint64_t now_ns = clock_monotonic_ns();
    const uint64_t elapsed_ns = now_ns - host->requests_sampled_ns;
    if (elapsed_ns >= REQUEST_RATE_PERIOD_NS) {
        const uint64_t count = store_request_count(host->store);
        host->requests_per_second =
            (count - host->requests_sampled) * 1000 / (elapsed_ns / NS_PER_MS);
        host->requests_sampled = count;
        host->requests_sampled_ns = now_ns;
    }
    host_unlock(host);
}
