#include "control/host/flush_service.h"

#include "base/clock.h"
#include "base/proto/admin.pb-c.h"
#include "control/host/services.h"
#include "regionstore/name_messages.h"
#include "regionstore/store_controls.h"
#include "rpc/response.h"

#define REGIONS_CLEARED_MAX 4096

bool host_flush_families(struct host *host, struct region *region, struct families families,
                         struct error *error)
{
    for (size_t i = 0; i < families.count; i++)
        if (region_find_family(region, span_of_binary(families.names[i]), error) < 0)
            return false;
    return store_flush(host->store, region, error);
}

HANDLER(flush_region)
{
    struct host *host = context;
    const Pb__FlushRegionRequest *request = (const void *)message;
    struct region *region =
        host_retain_region(host, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    const struct families families = { &request->family, request->has_family ? 1 : 0 };
    const bool is_flushed = host_flush_families(host, region, families, error);
    region_release(region);
    if (!is_flushed)
        return NULL;
    Pb__FlushRegionResponse *response = protobuf_new(&pb__flush_region_response__descriptor, arena);
    response->last_flush_time = (uint64_t)clock_wall_ms();
    response->has_flushed = response->flushed = true;
    return &response->base;
}

HANDLER(roll_wal_writer)
{
    const struct host *host = context;
    return store_roll_wals(host->store, error)
               ? protobuf_new(&pb__roll_walwriter_response__descriptor, arena)
               : NULL;
}

static void note_cache_limit(void *stats, const char *counter, uint64_t value)
{
    if (strcmp(counter, "cache_limit_bytes") == 0)
        ((Pb__CacheEvictionStats *)stats)->max_cache_size = (int64_t)value;
}

/* A region that is not here fails alone. */
HANDLER(clear_region_block_cache)
{
    struct host *host = context;
    const Pb__ClearRegionBlockCacheRequest *request = (const void *)message;
    Pb__CacheEvictionStats *stats = protobuf_new(&pb__cache_eviction_stats__descriptor, arena);
    stats->has_evicted_blocks = stats->has_bytes_evicted = stats->has_max_cache_size = true;
    store_report(host->store, note_cache_limit, stats);
    if (request->n_region > REGIONS_CLEARED_MAX) {
        error_format(error, ERROR_DO_NOT_RETRY,
                     "Dorsal clears the blocks of at most %d regions at once", REGIONS_CLEARED_MAX);
        return NULL;
    }
    stats->exception = ARENA_NEW(arena, Pb__RegionExceptionMessage *, request->n_region);
    for (size_t i = 0; i < request->n_region; i++) {
        struct error cause;
        struct region *region =
            host_retain_region(host, encoded_name_of_specifier(request->region[i]), &cause);
        if (region != NULL) {
            const struct eviction eviction = store_evict_blocks(host->store, region);
            stats->evicted_blocks += (int64_t)eviction.blocks;
            stats->bytes_evicted += (int64_t)eviction.bytes;
            region_release(region);
        } else {
            Pb__RegionExceptionMessage *failure =
                protobuf_new(&pb__region_exception_message__descriptor, arena);
            failure->region = request->region[i];
            failure->exception = response_nested_error(&cause, arena);
            stats->exception[stats->n_exception++] = failure;
        }
    }
    Pb__ClearRegionBlockCacheResponse *response =
        protobuf_new(&pb__clear_region_block_cache_response__descriptor, arena);
    response->stats = stats;
    return &response->base;
}

struct rpc_service region_flush_service(struct host *host, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "FlushRegion", &pb__flush_region_request__descriptor, flush_region },
        { "RollWALWriter", &pb__roll_walwriter_request__descriptor, roll_wal_writer },
        { "ClearRegionBlockCache", &pb__clear_region_block_cache_request__descriptor,
          clear_region_block_cache },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, host };
}
