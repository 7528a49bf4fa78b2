#include "rpc/scheduling/burst.h"

#include "regionstore/cache/row_prefetch.h"
#include "regionstore/memstore/memstore.h"
#include "rpc/metering/meter.h"
#include "rpc/scheduler.h"
#include "rpc/scheduling/payer.h"
#include "rpc/scheduling/reply_room.h"

static void resume_elsewhere(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    call->resume(call);
}

static void resume(struct rpc_core *core, struct call *call)
{
    if (call->resume_on == core->executor) {
        call->resume(call);
        return;
    }
    /* What it builds over there is not known until it is back, so assume a full slice. */
    reply_room_count_ahead(call, SLICE_EFFORT_MAX * EFFORT_BYTES);
    executor_post(call->resume_on, &call->task, resume_elsewhere);
}

static void run_call(struct rpc_core *core, struct call *call, uint64_t now_ns)
{
    call->is_abandoned = call->connection->stream == NULL;
    if (!call->is_abandoned && !reply_room_claim(call))
        return;
    if (call->resume != NULL) {
        resume(core, call);
    } else if (call->is_abandoned) {
        call_drop(call);
    } else if (call->deadline_ns != 0 && call->deadline_ns < now_ns) {
        core_count(core, COUNT_CALLS_EXPIRED, 1);
        call->queue->counts[QUEUE_COUNT_EXPIRED]++;
        call_drop(call);
    } else {
        if (call->meter.started_ns == 0)
            meter_call_started(call, now_ns);
        if (!call->is_light && call->type->prepare != NULL)
            call->type->prepare(call);
        call->type->run(call);
    }
}

/* A new row also needs its place in the memstore's order, which only the owner may look for. */
static bool will_claim_row(const struct rpc_core *core, const struct call *call)
{
    return call->written_row.len > 0 && call->region != NULL &&
           call->region->owner == core->executor;
}

static void prefetch(const struct rpc_core *core, const struct call *call,
                     enum prefetch_stage stage)
{
    if (call->region != NULL && !will_claim_row(core, call))
        memstore_prefetch(region_current_view(call->region)->active, call->row_hash, stage);
}

/* In one file only, the oldest, which has most of the rows as a rule. */
static void prefetch_from_files(struct call *const *calls, uint32_t count)
{
    struct row_prefetch rows[BURST_CALLS_MAX];
    size_t row_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (calls[i]->region == NULL || calls[i]->read_row.len == 0)
            continue;
        const struct region_view *view = region_current_view(calls[i]->region);
        if (view->file_count > 0)
            rows[row_count++] = (struct row_prefetch){
                .cache = calls[i]->region->cache,
                .file = view->files[view->file_count - 1]->hfile,
                .row = calls[i]->read_row,
            };
    }
    if (row_count > 1)
        row_prefetch_all(rows, row_count);
}

static void prefetch_claims(const struct rpc_core *core, struct call *const *calls, uint32_t count)
{
    static_assert(BURST_CALLS_MAX <= MEMSTORE_CLAIMS_MAX, "a burst is one batch of claims");
    struct memstore_claim claims[BURST_CALLS_MAX];
    size_t claim_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct call *call = calls[i];
        if (will_claim_row(core, call))
            claims[claim_count++] =
                (struct memstore_claim){ region_current_view(call->region)->active,
                                         call->written_row, call->row_hash };
    }
    if (claim_count > 1)
        memstore_prefetch_claims(claims, claim_count);
}

static void prepare_all(const struct rpc_core *core, struct call *const *calls, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct call *call = calls[i];
        call->region = NULL;
        call->read_row.len = 0;
        call->written_row.len = 0;
        if (call->is_light && call->resume == NULL)
            call->type->prepare(call);
        prefetch(core, call, PREFETCH_SLOT);
    }
    for (enum prefetch_stage stage = PREFETCH_ROW; stage < PREFETCH_STAGES; stage++)
        for (uint32_t i = 0; i < count; i++)
            prefetch(core, calls[i], stage);
    prefetch_from_files(calls, count);
    prefetch_claims(core, calls, count);
}

static struct payer payer_of(const struct call *call)
{
    return (struct payer){ call->connection->parties, call->queue, call->lane };
}

static bool is_paid_by(const struct call *call, const struct payer *payer)
{
    return call->queue == payer->queue && call->connection->parties.user == payer->parties.user &&
           call->connection->parties.client == payer->parties.client;
}

static bool has_one_payer(struct call *const *calls, uint32_t count)
{
    const struct payer first = payer_of(calls[0]);
    for (uint32_t i = 1; i < count; i++)
        if (!is_paid_by(calls[i], &first))
            return false;
    return true;
}

uint64_t burst_run(struct rpc_core *core, struct call *const *calls, uint32_t count,
                   uint64_t now_ns)
{
    prepare_all(core, calls, count);
    uint64_t preparing_ns_each = 0;
    if (!has_one_payer(calls, count)) {
        const uint64_t prepared_ns = clock_monotonic_ns();
        preparing_ns_each = (prepared_ns - now_ns) / count;
        now_ns = prepared_ns;
    }
    for (uint32_t i = 0; i < count;) {
        const struct payer payer = payer_of(calls[i]);
        const uint32_t first = i;
        do
            run_call(core, calls[i++], now_ns);
        while (i < count && is_paid_by(calls[i], &payer));
        const uint64_t started_ns = now_ns;
        now_ns = clock_monotonic_ns();
        payer.lane->call_ns = (now_ns - started_ns) / (i - first);
        payer_charge(core, &payer, now_ns - started_ns + (i - first) * preparing_ns_each);
    }
    return now_ns;
}
