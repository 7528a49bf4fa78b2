#include "rpc/admission.h"

#define SMALL_FRAME_BYTES_MAX (64 * KIB)

const struct error admission_refusal = {
    ERROR_CALL_QUEUE_TOO_BIG,
    "Call queue is full, is hbase.ipc.server.max.callqueue.size too small?"
};

static bool charge_large(struct rpc_server *server, size_t bytes)
{
    size_t total_bytes = atomic_fetch_add(&server->large_call_bytes, bytes) + bytes;
    for (unsigned i = 0; i < server->core_count; i++)
        total_bytes += counter_read(&server->cores[i].small_call_bytes);
    if (total_bytes <= server->limits.queued_bytes_max)
        return true;
    atomic_fetch_sub(&server->large_call_bytes, bytes);
    return false;
}

bool admission_charge(struct rpc_core *core, size_t frame_bytes, size_t bytes)
{
    struct rpc_server *server = core->server;
    if (frame_bytes > SMALL_FRAME_BYTES_MAX)
        return charge_large(server, bytes);
    const size_t core_bytes = counter_read(&core->small_call_bytes) + bytes;
    if (core_bytes * server->core_count > server->limits.queued_bytes_max)
        return false;
    counter_add(&core->small_call_bytes, bytes);
    return true;
}

void admission_refund(struct rpc_core *core, size_t frame_bytes, size_t bytes)
{
    if (frame_bytes > SMALL_FRAME_BYTES_MAX)
        atomic_fetch_sub(&core->server->large_call_bytes, bytes);
    else
        counter_subtract(&core->small_call_bytes, bytes);
}
