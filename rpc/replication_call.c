#include "rpc/replication_call.h"

#include "rpc/admission.h"
#include "rpc/scheduler.h"

#define SHARE_OF_QUEUED_BYTES 4

static size_t bytes_of(const struct call *call)
{
    return call->frame_bytes + call->growth_bytes;
}

void replication_call_refund(const struct call *call)
{
    atomic_fetch_sub(&call->connection->core->server->replication_call_bytes, bytes_of(call));
}

static void enter_sink(struct call *call)
{
    const struct rpc_sink *sink = &call_server(call)->sink;
    sink->take(sink->context, call);
}

static void run(struct call *call)
{
    struct rpc_core *core = call->connection->core;
    struct rpc_server *server = core->server;
    call_refund_admission(call);
    call->is_charged_apart = true;
    const size_t other_bytes = atomic_fetch_add(&server->replication_call_bytes, bytes_of(call));
    if (other_bytes == 0 ||
        other_bytes + bytes_of(call) <= server->limits.queued_bytes_max / SHARE_OF_QUEUED_BYTES) {
        scheduler_yield(call, server->sink.executor, enter_sink);
        return;
    }
    core_count(core, COUNT_CALLS_SHED, 1);
    call_refuse(call, &admission_refusal);
}

const struct call_type replication_call_type = {
    .method = SPAN_INIT("ReplicateWALEntry"),
    .counter = COUNT_SERVICE_CALLS,
    .has_small_reply = true,
    .run = run,
};

const struct call_type *replication_call_find(const struct call *call, struct span method)
{
    const bool is_found = span_equal(method, replication_call_type.method) &&
                          strcmp(call->connection->client.service_name, "AdminService") == 0 &&
                          call_server(call)->sink.take != NULL;
    return is_found ? &replication_call_type : NULL;
}
