#include "rpc/client/direct/region_upkeep.h"

#include "base/proto/admin.pb-c.h"

#define POLL_PERIOD_MS 100

static struct client_region_upkeep *upkeep_of(struct client_errand *errand)
{
    return CONTAINER_OF(errand, struct client_region_upkeep, errand);
}

static void poll_later(struct client_region_upkeep *upkeep)
{
    struct client_transport *transport = upkeep->errand.cluster->transport;
    upkeep->next_region = 0;
    transport->schedule(transport, &upkeep->poll_task, POLL_PERIOD_MS);
}

static void read_state(struct client_errand *errand, const void *response, struct span cells)
{
    (void)cells;
    struct client_region_upkeep *upkeep = upkeep_of(errand);
    const Pb__GetRegionInfoResponse *info = response;
    if (info->compaction_state != PB__GET_REGION_INFO_RESPONSE__COMPACTION_STATE__NONE) {
        upkeep->quiet_ms = 0;
        poll_later(upkeep);
    } else if (upkeep->next_region < upkeep->table->region_count) {
        upkeep->poll_task.run(&upkeep->poll_task);
    } else if (upkeep->quiet_ms < CLIENT_UPKEEP_QUIET_MS) {
        upkeep->quiet_ms += POLL_PERIOD_MS;
        poll_later(upkeep);
    } else {
        errand->done(errand, NULL);
    }
}

static void poll_next_region(struct task *task)
{
    static const struct client_method method = { CLIENT_ADMIN_SERVICE, "GetRegionInfo",
                                                 &pb__get_region_info_response__descriptor };
    struct client_region_upkeep *upkeep =
        CONTAINER_OF(task, struct client_region_upkeep, poll_task);
    const struct client_region *region = &upkeep->table->regions[upkeep->next_region++];
    Pb__RegionSpecifier specifier = client_region_specifier(region->name);
    Pb__GetRegionInfoRequest request = PB__GET_REGION_INFO_REQUEST__INIT;
    request.region = &specifier;
    request.has_compaction_state = request.compaction_state = true;
    client_errand_ask(&upkeep->errand, region->address, &method, &request.base, read_state);
}

static void ask_next_region(struct client_errand *errand, const void *response, struct span cells)
{
    (void)response;
    (void)cells;
    static const struct client_method flush = { CLIENT_ADMIN_SERVICE, "FlushRegion",
                                                &pb__flush_region_response__descriptor };
    static const struct client_method compact = { CLIENT_ADMIN_SERVICE, "CompactRegion",
                                                  &pb__compact_region_response__descriptor };
    struct client_region_upkeep *upkeep = upkeep_of(errand);
    if (upkeep->kind == CLIENT_UPKEEP_WAIT_ONLY ||
        upkeep->next_region == upkeep->table->region_count) {
        upkeep->next_region = 0;
        poll_next_region(&upkeep->poll_task);
        return;
    }
    const struct client_region *region = &upkeep->table->regions[upkeep->next_region++];
    Pb__RegionSpecifier specifier = client_region_specifier(region->name);
    if (upkeep->kind == CLIENT_UPKEEP_FLUSH) {
        Pb__FlushRegionRequest request = PB__FLUSH_REGION_REQUEST__INIT;
        request.region = &specifier;
        client_errand_ask(errand, region->address, &flush, &request.base, ask_next_region);
    } else {
        Pb__CompactRegionRequest request = PB__COMPACT_REGION_REQUEST__INIT;
        request.region = &specifier;
        request.has_major = request.major = true;
        client_errand_ask(errand, region->address, &compact, &request.base, ask_next_region);
    }
}

void client_region_upkeep_start(struct client_region_upkeep *upkeep,
                                const struct client_region_lookup *table,
                                enum client_upkeep_kind kind, client_errand_done *done)
{
    *upkeep = (struct client_region_upkeep){
        .errand = { .cluster = table->errand.cluster, .done = done },
        .table = table,
        .kind = kind,
        .poll_task = { .run = poll_next_region },
    };
    ask_next_region(&upkeep->errand, NULL, SPAN_LITERAL(""));
}
