#include "control/member/member.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/assignment.h"
#include "control/host/services.h"
#include "control/member/barriers.h"
#include "control/member/enlistment.h"
#include "control/member/orders.h"
#include "control/member/reports.h"
#include "control/member/system_regions.h"

#define TICK_MS 100
#define LAST_REPORT_MS 1000

/* Time for the answer to StopServer to leave, before the stop closes its connection. */
#define STOP_DELAY_NS (200 * NS_PER_MS)

/* The member, and what only this file needs. */
struct membership {
    struct member member;
    struct member_admin admin;
    struct barriers barriers;
    struct worker *lease_thread;
    struct worker *admin_thread;
    struct task announcement;
    atomic_bool is_enlisted;
    atomic_bool is_serving;
    _Atomic uint64_t stop_due_ns; /* 0 until StopServer. */
    bool has_requested_stop;      /* The lease thread's. */
};

static struct membership *membership_of(struct node_role *role)
{
    return CONTAINER_OF(role, struct membership, member.role);
}

static const char *reason_to_stop(const struct membership *membership)
{
    const uint64_t stop_due_ns = membership->stop_due_ns;
    if (!membership->member.view.is_running)
        return "the cluster is shutting down";
    if (stop_due_ns != 0 && clock_monotonic_ns() >= stop_due_ns)
        return "an administrator has asked for it";
    return NULL;
}

static void keep_watch(void *context)
{
    struct membership *membership = context;
    if (!membership->is_enlisted)
        return;
    lease_tend(&membership->member.lease);
    const char *reason = reason_to_stop(membership);
    if (reason != NULL && !membership->has_requested_stop) {
        membership->has_requested_stop = true;
        node_request_stop(reason);
    }
}

static void tick_load(void *context)
{
    struct membership *membership = context;
    if (membership->is_serving)
        report_load_if_due(&membership->member);
}

static void tick_growth(void *context)
{
    struct membership *membership = context;
    if (membership->is_serving)
        report_growth(&membership->member);
}

static void tick_system_regions(void *context)
{
    struct membership *membership = context;
    if (membership->is_serving)
        system_regions_offer_if_due(&membership->member);
}

static void note_stop_request(void *context, const char *reason)
{
    struct membership *membership = context;
    log_info("asked to stop: %s", printable(span_of_text(reason)).text);
    membership->stop_due_ns = clock_monotonic_ns() + STOP_DELAY_NS;
}

static bool open_links(struct member *member, struct error *error)
{
    const char *version = member->node->line->settings.member_version;
    for (size_t i = 0; i < CREW_COUNT; i++)
        if (!crew_open_links(&member->crews[i], &member->view, version, error))
            return false;
    return master_link_open(&member->load_reporter.link, &member->view, version, error) &&
           master_link_open(&member->growth_reporter.link, &member->view, version, error) &&
           master_link_open(&member->system_reporter.link, &member->view, version, error);
}

struct opening {
    struct membership *membership;
    struct error *error;
    bool has_succeeded;
};

/*
 * On a worker, so that the threads which it starts are not pinned to an lcore's CPU. The master
 * fences a server by renaming its WAL directory, so the znode must have outlived the making of it.
 */
static void open_store(void *argument)
{
    struct opening *opening = argument;
    struct member *member = &opening->membership->member;
    struct node *node = member->node;
    opening->has_succeeded = store_begin_writing(node->host->store, opening->error) &&
                             lease_renew(&member->lease, opening->error) &&
                             barriers_start(&opening->membership->barriers, node,
                                            &member->crews[CREW_REGION_WORK], opening->error);
    if (!opening->has_succeeded) {
        host_stop(node->host);
        return;
    }
    member->quotas = quota_follower_create(&(struct quota_follower_options){
        node->host, &node->line->settings.quotas, &node->line->zookeeper, node->zookeeper });
    node->quotas = quota_follower_quotas(member->quotas);
}

static bool open_host(struct membership *membership, struct error *error)
{
    struct opening opening = { .membership = membership, .error = error };
    if (node_open_host(membership->member.node, error))
        executor_call(worker_executor(membership->admin_thread), open_store, &opening);
    return opening.has_succeeded;
}

static bool prepare(struct node_role *role, struct error *error)
{
    struct membership *membership = membership_of(role);
    struct member *member = &membership->member;
    struct node *node = member->node;
    node->registry = &member->view.registry;
    if (!open_links(member, error) ||
        !zookeeper_session_add(node->zookeeper, &member->view.duty, error) ||
        !enlist(member, &member->load_reporter.link, error))
        return false;
    membership->is_enlisted = true;
    if (open_host(membership, error))
        return true;
    enlistment_abandon();
    return false;
}

static void announce(struct task *task)
{
    struct membership *membership = CONTAINER_OF(task, struct membership, announcement);
    struct node *node = membership->member.node;
    quota_follower_start(membership->member.quotas);
    struct arena arena = { 0 };
    node_announce(node, arena_format(&arena, "name: %s, version: %s", node->host->server_name,
                                     node->line->settings.member_version));
    arena_release(&arena);
    membership->is_serving = true;
}

static void begin(struct node_role *role)
{
    struct membership *membership = membership_of(role);
    struct member *member = &membership->member;
    struct node *node = member->node;
    struct executor *admin_thread = worker_executor(membership->admin_thread);
    membership->admin = (struct member_admin){ node->host, note_stop_request, membership };
    const struct rpc_service services[] = {
        order_service(member, worker_executor(node->control_thread)),
        member_admin_service(&membership->admin, admin_thread),
    };
    for (size_t i = 0; i < COUNT_OF(services); i++)
        rpc_server_add_service(node->rpc, &services[i]);
    loop_group_set_gate(node->loops, &member->lease.gate);
    executor_post(admin_thread, &membership->announcement, announce);
}

static void will_stop(struct node_role *role)
{
    lease_stop_waiting(&membership_of(role)->member.lease);
}

static void stop_reporter(struct reporter *reporter)
{
    if (reporter->thread == NULL)
        return;
    master_link_interrupt(&reporter->link);
    worker_stop(reporter->thread);
    master_link_close(&reporter->link);
    reporter->thread = NULL;
}

static void stop_workers(struct member *member)
{
    for (size_t i = 0; i < CREW_COUNT; i++)
        crew_interrupt(&member->crews[i]);
    for (size_t i = 0; i < CREW_COUNT; i++)
        crew_stop(&member->crews[i]);
    stop_reporter(&member->system_reporter);
    stop_reporter(&member->growth_reporter);
    stop_reporter(&member->load_reporter);
}

/* The master then no longer lists the regions under this server. */
static void report_last_load(struct member *member)
{
    struct master_link *link = &member->load_reporter.link;
    struct error error;
    if (master_link_open(link, &member->view, member->node->line->settings.member_version,
                         &error)) {
        link->timeout_ms = LAST_REPORT_MS;
        report_load(member);
    }
    master_link_close(link);
}

/* On the thread that starts them, which then has. */
static void stop_quotas(void *argument)
{
    const struct member *member = argument;
    quota_follower_stop(member->quotas);
}

/* The master reassigns the regions when the session ends, and finds no edits to recover. */
static void close_regions(struct node_role *role)
{
    struct member *member = &membership_of(role)->member;
    struct host *host = member->node->host;
    lease_waive(&member->lease);
    barriers_stop(&membership_of(role)->barriers);
    stop_workers(member);
    executor_call(worker_executor(membership_of(role)->admin_thread), stop_quotas, member);
    struct error error;
    if (!host_close_all(host, &error))
        log_error("%s; the cluster will recover the edits from the WAL", error.message);
    report_last_load(member);
    host_stop(host);
}

static void stop_threads(struct node_role *role)
{
    struct membership *membership = membership_of(role);
    stop_workers(&membership->member);
    worker_stop(membership->admin_thread);
    worker_stop(membership->lease_thread);
}

static void destroy(struct node_role *role)
{
    struct membership *membership = membership_of(role);
    if (membership->member.quotas != NULL)
        quota_follower_destroy(membership->member.quotas);
    procedure_ledger_release(&membership->member.ledger);
    cluster_view_release(&membership->member.view);
    free(membership);
}

struct node_role *member_create(struct node *node)
{
    static const struct {
        const char *name;
        unsigned size;
    } crews[CREW_COUNT] = {
        [CREW_META] = { "assign-meta", 1 },        [CREW_SYSTEM_REGIONS] = { "assign-system", 1 },
        [CREW_USER_REGIONS] = { "assign", 3 },     [CREW_WAL_SPLITS] = { "wal-split", 2 },
        [CREW_REGION_WORK] = { "region-work", 2 }, [CREW_PEERS] = { "peer-work", 1 },
        [CREW_QUOTAS] = { "quota-work", 1 },
    };
    struct membership *membership = memory_alloc(1, sizeof *membership);
    struct member *member = &membership->member;
    member->role =
        (struct node_role){ prepare, begin, will_stop, close_regions, stop_threads, destroy };
    member->node = node;
    cluster_view_init(&member->view, node->line->zookeeper.parent, &node->identity);
    procedure_ledger_init(&member->ledger);
    for (size_t i = 0; i < CREW_COUNT; i++)
        crew_start(&member->crews[i], crews[i].name, crews[i].size);
    member->load_reporter.thread =
        worker_start(&(struct worker_options){ "report-load", tick_load, membership, TICK_MS });
    member->growth_reporter.thread =
        worker_start(&(struct worker_options){ "report-growth", tick_growth, membership, TICK_MS });
    member->system_reporter.thread = worker_start(
        &(struct worker_options){ "report-system", tick_system_regions, membership, TICK_MS });
    membership->lease_thread =
        worker_start(&(struct worker_options){ "lease", keep_watch, membership, TICK_MS });
    membership->admin_thread = worker_start(&(struct worker_options){ .name = "admin-call" });
    return &member->role;
}
