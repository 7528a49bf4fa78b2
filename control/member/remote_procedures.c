#include "control/member/remote_procedures.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/printable.h"
#include "control/host/region_work.h"
#include "control/member/wal_splitting.h"
#include "control/replication/replication.h"
#include "control/service.h"

#define REGION_SERVER "org.apache.hadoop.hbase.regionserver."
#define REPLICATION "org.apache.hadoop.hbase.replication.regionserver."

struct remote_procedure {
    struct job job;
    struct member *member;
    const struct procedure_kind *kind;
    uint64_t id;
    int64_t active_time;
    const char *java_class;
    struct span parameter;
    struct master_link *link; /* Of the worker that runs it. */
    struct arena arena;
};

struct procedure_kind {
    const char *java_class;
    enum crew_kind crew;
    bool (*run)(const struct remote_procedure *procedure, struct error *error);
};

static bool split_wal(const struct remote_procedure *procedure, struct error *error)
{
    return wal_splitting_run(procedure->member->node->host, procedure->link, procedure->parameter,
                             error);
}

static bool flush_region(const struct remote_procedure *procedure, struct error *error)
{
    return region_work_flush(procedure->member->node->host, procedure->parameter, error);
}

static bool snapshot_region(const struct remote_procedure *procedure, struct error *error)
{
    return region_work_snapshot(procedure->member->node->host, procedure->parameter, error);
}

static bool verify_snapshot(const struct remote_procedure *procedure, struct error *error)
{
    return region_work_verify_snapshot(procedure->member->node->host, procedure->parameter, error);
}

static bool refresh_peer(const struct remote_procedure *procedure, struct error *error)
{
    return replication_refresh_peer(procedure->member->node->replication, procedure->parameter,
                                    error);
}

static bool claim_queue(const struct remote_procedure *procedure, struct error *error)
{
    return replication_claim_queue(procedure->member->node->replication, procedure->parameter,
                                   error);
}

static bool reload_quotas(const struct remote_procedure *procedure, struct error *error)
{
    return quota_follower_reload(procedure->member->quotas, procedure->parameter, error);
}

static bool switch_throttles(const struct remote_procedure *procedure, struct error *error)
{
    return quota_follower_switch(procedure->member->quotas, procedure->parameter, error);
}

static bool refuse(const struct remote_procedure *procedure, struct error *error)
{
    return error_not_implemented(error, procedure->java_class);
}

static const struct procedure_kind *kind_of(const char *java_class)
{
    static const struct procedure_kind unknown = { NULL, CREW_REGION_WORK, refuse };
    static const struct procedure_kind kinds[] = {
        { REGION_SERVER "SplitWALCallable", CREW_WAL_SPLITS, split_wal },
        { REGION_SERVER "FlushRegionCallable", CREW_REGION_WORK, flush_region },
        { REGION_SERVER "SnapshotRegionCallable", CREW_REGION_WORK, snapshot_region },
        { REGION_SERVER "SnapshotVerifyCallable", CREW_REGION_WORK, verify_snapshot },
        { REGION_SERVER "ReloadQuotasCallable", CREW_QUOTAS, reload_quotas },
        { REPLICATION "SwitchRpcThrottleRemoteCallable", CREW_QUOTAS, switch_throttles },
        { REPLICATION "RefreshPeerCallable", CREW_PEERS, refresh_peer },
        { REPLICATION "ClaimReplicationQueueCallable", CREW_PEERS, claim_queue },
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(java_class, kinds[i].java_class) == 0)
            return &kinds[i];
    return &unknown;
}

/* failure is NULL for a success. */
static void report(struct remote_procedure *procedure, const struct error *failure)
{
    Pb__RemoteProcedureResult result = PB__REMOTE_PROCEDURE_RESULT__INIT;
    result.proc_id = procedure->id;
    result.status = PB__REMOTE_PROCEDURE_RESULT__STATUS__SUCCESS;
    result.has_initiating_master_active_time = procedure->active_time != 0;
    result.initiating_master_active_time = procedure->active_time;
    if (failure != NULL) {
        result.status = PB__REMOTE_PROCEDURE_RESULT__STATUS__ERROR;
        result.error = foreign_exception_of(failure, procedure->member->node->host->server_name,
                                            &procedure->arena);
    }
    Pb__ReportProcedureDoneRequest request = PB__REPORT_PROCEDURE_DONE_REQUEST__INIT;
    request.n_result = 1;
    request.result = list_of_one(&result, &procedure->arena);
    master_link_insist(procedure->link,
                       (struct master_call){ "ReportProcedureDone", &request.base,
                                             &pb__report_procedure_done_response__descriptor },
                       &procedure->arena);
}

static void run(struct job *job, struct master_link *link)
{
    struct remote_procedure *procedure = CONTAINER_OF(job, struct remote_procedure, job);
    struct member *member = procedure->member;
    procedure->link = link;
    if (!member->node->host->is_stopping) {
        struct error error;
        const bool has_succeeded = procedure->kind->run(procedure, &error);
        if (!has_succeeded)
            log_warning("the master's procedure %" PRIu64 " failed: %s", procedure->id,
                        error.message);
        /* A master that retries, or that has just taken over, asks again under the same id. */
        procedure_ledger_forget(&member->ledger, (int64_t)procedure->id);
        report(procedure, has_succeeded ? NULL : &error);
    }
    arena_release(&procedure->arena);
    free(procedure);
}

void remote_procedure_submit(struct member *member, const Pb__RemoteProcedureRequest *request)
{
    if (!procedure_ledger_enter(&member->ledger, (int64_t)request->proc_id))
        return;
    struct remote_procedure *procedure = memory_alloc(1, sizeof *procedure);
    *procedure = (struct remote_procedure){
        .job.run = run,
        .member = member,
        .kind = kind_of(request->proc_class),
        .id = request->proc_id,
        .active_time = request->initiating_master_active_time,
    };
    procedure->java_class =
        arena_format(&procedure->arena, "%s", printable(span_of_text(request->proc_class)).text);
    procedure->parameter = arena_copy(&procedure->arena, span_of_binary(request->proc_data));
    crew_assign(&member->crews[procedure->kind->crew], &procedure->job);
}
