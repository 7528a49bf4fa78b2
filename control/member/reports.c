#include "control/member/reports.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/growth.h"
#include "control/host/loads.h"
#include "control/member/region_orders.h"
#include "control/member/replication_load.h"
#include "regionstore/name_messages.h"

#define RETRY_NS (500 * NS_PER_MS)

bool report_load(struct member *member)
{
    const struct node *node = member->node;
    struct arena arena = { 0 };
    Pb__RegionServerReportRequest request = PB__REGION_SERVER_REPORT_REQUEST__INIT;
    request.server = identity_message(&node->identity, &arena);
    request.load = load_of_server(node->host, &arena);
    /* The master assigns nothing to a server until it has had a report with this. */
    request.load->has_report_start_time = true;
    request.load->report_start_time = (uint64_t)MAX(member->reported_ms, node->identity.start_code);
    member->reported_ms = (int64_t)request.load->report_end_time;
    replication_load_add(request.load, node, &arena);
    const struct master_call call = { "RegionServerReport", &request.base,
                                      &pb__region_server_report_response__descriptor };
    struct dorsal_error failure;
    const bool is_taken =
        master_link_try(&member->load_reporter.link, call, &arena, &failure) != NULL;
    arena_release(&arena);
    if (!is_taken && !member->is_report_failing)
        log_warning("cannot report to the master: %s", failure.message);
    if (is_taken && member->is_report_failing)
        log_info("the master takes this server's reports again");
    member->is_report_failing = !is_taken;
    return is_taken;
}

void report_load_if_due(struct member *member)
{
    struct reporter *reporter = &member->load_reporter;
    const unsigned master_changes = member->view.master_changes;
    const uint64_t now_ns = clock_monotonic_ns();
    if (now_ns < reporter->due_ns && master_changes == member->reported_master_changes)
        return;
    member->reported_master_changes = master_changes;
    load_sample_request_rate(member->node->host);
    const uint64_t period_ns = (uint64_t)member->node->line->settings.report_period_ms * NS_PER_MS;
    reporter->due_ns = now_ns + (report_load(member) ? period_ns : MIN(period_ns, RETRY_NS));
}

/* False if no master answered. It names the daughters itself, and takes only the row from these. */
static bool ask_for_split(struct member *member, const struct region_info *parent, struct span row,
                          struct arena *arena)
{
    const uint64_t id = MAX((uint64_t)clock_wall_ms(), parent->id + 1);
    const struct region_info low =
        region_info_make(arena, parent->table, parent->start_key, row, id);
    const struct region_info high =
        region_info_make(arena, parent->table, row, parent->end_key, id);
    Pb__RegionInfo *regions[] = { region_info_message(parent, arena),
                                  region_info_message(&low, arena),
                                  region_info_message(&high, arena) };
    Pb__RegionStateTransition transition = PB__REGION_STATE_TRANSITION__INIT;
    transition.transition_code = PB__REGION_STATE_TRANSITION__TRANSITION_CODE__READY_TO_SPLIT;
    transition.n_region_info = COUNT_OF(regions);
    transition.region_info = regions;
    struct dorsal_error failure;
    const Pb__ReportRegionStateTransitionResponse *response = master_link_try(
        &member->growth_reporter.link,
        transition_report(&member->node->identity, &transition, arena), arena, &failure);
    if (response != NULL && response->error_message != NULL)
        log_info("the master will not split %s: %s", printable(parent->name).text,
                 response->error_message);
    return response != NULL;
}

void report_growth(struct member *member)
{
    struct host *host = member->node->host;
    struct reporter *reporter = &member->growth_reporter;
    while (!host->is_stopping && clock_monotonic_ns() >= reporter->due_ns) {
        struct region *region = host_take_changed_region(host);
        if (region == NULL)
            return;
        struct arena arena = { 0 };
        const struct span row = host_due_split_row(host, region, &arena);
        if (row.len > 0 && !ask_for_split(member, &region->info, row, &arena)) {
            host_note_files_changed(host, region);
            reporter->due_ns = clock_monotonic_ns() + RETRY_NS;
        }
        arena_release(&arena);
        region_release(region);
    }
}
