#include "control/member/system_regions.h"

#include "base/clock.h"
#include "base/proto/operation.pb-c.h"
#include "control/host/host.h"
#include "control/master/services.h"

#define PAUSE_NS_MIN (250 * NS_PER_MS)
#define PAUSE_NS_MAX (64 * NS_PER_SECOND)

/* A refusal, as of a region in transition, is left to the next round. */
static void offer(struct member *member, struct span encoded_name, struct arena *arena)
{
    struct error absence;
    struct region *region = host_retain_region(member->node->host, encoded_name, &absence);
    if (region == NULL)
        return;
    region_release(region);
    Pb__RegionSpecifier specifier = PB__REGION_SPECIFIER__INIT;
    specifier.type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__ENCODED_REGION_NAME;
    specifier.value = binary_of_span(encoded_name);
    Pb__MoveRegionRequest request = PB__MOVE_REGION_REQUEST__INIT;
    request.region = &specifier;
    request.dest_server_name = identity_message(&member->node->identity, arena);
    struct master_link *link = &member->system_reporter.link;
    link->service = MASTER_SERVICE_NAME;
    struct dorsal_error ignored;
    master_link_try(
        link,
        (struct master_call){ "MoveRegion", &request.base, &pb__move_region_response__descriptor },
        arena, &ignored);
}

static void offer_all(struct member *member)
{
    struct host *host = member->node->host;
    struct arena arena = { 0 };
    size_t total, count = 0;
    host_lock(host);
    struct region **regions = host_list_regions(host, &total, &arena);
    struct span *names = ARENA_NEW(&arena, struct span, total);
    for (size_t i = 0; i < total; i++)
        if (name_is_of_system_table(regions[i]->info.table))
            names[count++] = arena_copy(&arena, regions[i]->info.encoded_name);
    host_unlock(host);
    for (size_t i = 0; i < count; i++)
        offer(member, names[i], &arena);
    arena_release(&arena);
}

void system_regions_offer_if_due(struct member *member)
{
    struct reporter *reporter = &member->system_reporter;
    const unsigned changes = member->view.master_changes + member->view.server_changes;
    if (changes != member->offered_changes) {
        member->offered_changes = changes;
        member->offer_pause_ns = PAUSE_NS_MIN;
    } else if (member->offer_pause_ns <= PAUSE_NS_MAX && clock_monotonic_ns() >= reporter->due_ns) {
        offer_all(member);
        member->offer_pause_ns *= 2;
    } else {
        return;
    }
    reporter->due_ns = clock_monotonic_ns() + member->offer_pause_ns;
}
