#include "control/member/region_orders.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/printable.h"
#include "control/host/assignment.h"
#include "control/service.h"
#include "regionstore/name_messages.h"

#define NO_PROCEDURE (-1)

struct region_order {
    struct job job;
    struct member *member;
    int64_t procedure_id;
    struct region_info region;
    Pb__RegionInfo *info;
    Pb__ServerName *destination; /* Of a region that is closed; or NULL. */
    Pb__RegionStateTransition transition;
    struct arena arena;
};

static void *copy_message(const ProtobufCMessage *message, struct arena *arena)
{
    return protobuf_unpack(message->descriptor, protobuf_pack(message, arena), arena);
}

struct master_call transition_report(const struct identity *identity,
                                     Pb__RegionStateTransition *transition, struct arena *arena)
{
    Pb__ReportRegionStateTransitionRequest *request =
        protobuf_new(&pb__report_region_state_transition_request__descriptor, arena);
    request->server = identity_message(identity, arena);
    request->n_transition = 1;
    request->transition = list_of_one(transition, arena);
    return (struct master_call){ "ReportRegionStateTransition", &request->base,
                                 &pb__report_region_state_transition_response__descriptor };
}

/* A master that disagrees about where a region is may give it to another server too. */
static void report(struct region_order *order, struct master_link *link,
                   Pb__RegionStateTransition__TransitionCode code)
{
    Pb__RegionStateTransition *transition = &order->transition;
    transition->transition_code = code;
    transition->n_region_info = transition->n_proc_id = 1;
    transition->region_info = &order->info;
    transition->proc_id = &order->procedure_id;
    const Pb__ReportRegionStateTransitionResponse *response = master_link_insist(
        link, transition_report(&order->member->node->identity, transition, &order->arena),
        &order->arena);
    if (response == NULL || response->error_message == NULL)
        return;
    const char *refusal = arena_format(&order->arena, "the master refused the report on %s: %s",
                                       printable(order->region.name).text, response->error_message);
    if (code != PB__REGION_STATE_TRANSITION__TRANSITION_CODE__FAILED_OPEN)
        log_fatal("%s", refusal);
    log_warning("%s", refusal);
}

static void open_region(struct region_order *order, struct master_link *link)
{
    struct error error;
    if (!host_open_region(order->member->node->host, order->info, &order->transition.open_seq_num,
                          &error)) {
        log_error("cannot open %s: %s", printable(order->region.name).text, error.message);
        report(order, link, PB__REGION_STATE_TRANSITION__TRANSITION_CODE__FAILED_OPEN);
        return;
    }
    log_info("opened %s", printable(order->region.name).text);
    order->transition.has_open_seq_num = true;
    report(order, link, PB__REGION_STATE_TRANSITION__TRANSITION_CODE__OPENED);
}

/* The master knows of no failure to close, but it does recover a dead server's regions. */
static void close_region(struct region_order *order, struct master_link *link)
{
    struct error error;
    if (!host_close_region(order->member->node->host, order->region.encoded_name,
                           order->destination, &error))
        log_fatal("cannot close %s: %s", printable(order->region.name).text, error.message);
    log_info("closed %s", printable(order->region.name).text);
    report(order, link, PB__REGION_STATE_TRANSITION__TRANSITION_CODE__CLOSED);
}

static void free_order(struct region_order *order)
{
    arena_release(&order->arena);
    free(order);
}

static void carry_out(struct job *job, struct master_link *link,
                      void (*work)(struct region_order *order, struct master_link *link))
{
    struct region_order *order = CONTAINER_OF(job, struct region_order, job);
    if (!order->member->node->host->is_stopping)
        work(order, link);
    if (order->procedure_id != NO_PROCEDURE)
        procedure_ledger_retire(&order->member->ledger, order->procedure_id);
    free_order(order);
}

static void run_open(struct job *job, struct master_link *link)
{
    carry_out(job, link, open_region);
}

static void run_close(struct job *job, struct master_link *link)
{
    carry_out(job, link, close_region);
}

static struct region_order *new_order(struct member *member, int64_t procedure_id,
                                      int64_t active_time)
{
    struct region_order *order = memory_alloc(1, sizeof *order);
    order->member = member;
    order->procedure_id = procedure_id;
    pb__region_state_transition__init(&order->transition);
    order->transition.has_initiating_master_active_time = active_time != 0;
    order->transition.initiating_master_active_time = active_time;
    return order;
}

static void submit(struct region_order *order)
{
    struct member *member = order->member;
    if (order->procedure_id != NO_PROCEDURE &&
        !procedure_ledger_enter(&member->ledger, order->procedure_id)) {
        free_order(order);
        return;
    }
    enum crew_kind crew = CREW_USER_REGIONS;
    if (name_is_of_system_table(order->region.table))
        crew = order->region.is_meta ? CREW_META : CREW_SYSTEM_REGIONS;
    crew_assign(&member->crews[crew], &order->job);
}

void region_orders_open(struct member *member, const Pb__OpenRegionRequest *request)
{
    for (size_t i = 0; i < request->n_open_info; i++) {
        struct region_order *order = new_order(member, request->open_info[i]->open_proc_id,
                                               request->initiating_master_active_time);
        order->job.run = run_open;
        order->info = copy_message(&request->open_info[i]->region->base, &order->arena);
        order->region = region_info_of_message(order->info, &order->arena);
        submit(order);
    }
}

/* All but the end key, by which the master does not tell regions apart. */
static bool read_region_name(const Pb__RegionSpecifier *specifier, struct arena *arena,
                             struct region_info *region)
{
    const struct span name = span_of_binary(specifier->value);
    if (name.len == 0)
        return false;
    const uint8_t *first = memchr(name.ptr, ',', name.len);
    const uint8_t *last = memrchr(name.ptr, ',', name.len);
    if (first == last)
        return false;
    const struct span id = span_after(name, (size_t)(last + 1 - name.ptr));
    *region = region_info_make(
        arena, span_of(name.ptr, (size_t)(first - name.ptr)),
        span_of(first + 1, (size_t)(last - first - 1)), (struct span){ 0 },
        strtoull(arena_format(arena, "%.*s", (int)id.len, (const char *)id.ptr), NULL, 10));
    return span_equal(region->encoded_name, encoded_name_of_specifier(specifier));
}

void region_orders_close(struct member *member, const Pb__CloseRegionRequest *request)
{
    struct region_order *order =
        new_order(member, request->close_proc_id, request->initiating_master_active_time);
    if (!read_region_name(request->region, &order->arena, &order->region)) {
        log_error("cannot close %s: that is not the full name of a primary region",
                  printable(span_of_binary(request->region->value)).text);
        free_order(order);
        return;
    }
    order->job.run = run_close;
    order->info = region_info_message(&order->region, &order->arena);
    if (request->destination_server != NULL)
        order->destination = copy_message(&request->destination_server->base, &order->arena);
    submit(order);
}
