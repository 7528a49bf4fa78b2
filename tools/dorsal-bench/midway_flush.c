#include "tools/dorsal-bench/midway_flush.h"

#include "base/clock.h"
#include "base/proto/admin.pb-c.h"

static void answered(struct client_errand *errand, const void *response, struct span cells)
{
    (void)cells;
    const Pb__FlushRegionResponse *outcome = response;
    if (outcome->flushed)
        CONTAINER_OF(errand, struct midway_flush, errand)->flushed_ns = clock_monotonic_ns();
}

static void failed(struct client_errand *errand, const struct error *failure)
{
    struct midway_flush *flush = CONTAINER_OF(errand, struct midway_flush, errand);
    flush->has_failed = true;
    flush->error = *failure;
}

static void ask(struct task *task)
{
    static const struct client_method method = { CLIENT_ADMIN_SERVICE, "FlushRegion",
                                                 &pb__flush_region_response__descriptor };
    struct midway_flush *flush = CONTAINER_OF(task, struct midway_flush, task);
    Pb__RegionSpecifier specifier = client_region_specifier(flush->region->name);
    Pb__FlushRegionRequest request = PB__FLUSH_REGION_REQUEST__INIT;
    request.region = &specifier;
    client_errand_ask(&flush->errand, flush->region->address, &method, &request.base, answered);
}

void midway_flush_schedule(struct midway_flush *flush, const struct client_region_lookup *table,
                           uint64_t delay_ns)
{
    const struct client_cluster *cluster = table->errand.cluster;
    *flush = (struct midway_flush){ .errand = { .cluster = cluster, .done = failed },
                                    .task = { .run = ask },
                                    .region = &table->regions[0] };
    cluster->transport->schedule(cluster->transport, &flush->task,
                                 (uint32_t)(delay_ns / NS_PER_MS));
}
