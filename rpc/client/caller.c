#include "rpc/client/caller.h"

#include <errno.h>
#include <stdlib.h>

#include "base/printable.h"
#include "base/protobuf.h"

struct client_caller {
    struct client_loop loop; /* It turns only within a call. */
    struct client_links links;
    struct arena strings;
    atomic_bool is_interrupted;
    struct task wake_task;
};

struct blocking_call {
    struct task start_task;
    struct client_exchange exchange;
    struct client_caller *caller;
    const struct client_request *request;
    struct arena *arena;
    struct client_fault *fault;
    void *response;
    bool is_done;
};

static const char *keep(struct arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_format(arena, "%s", text);
}

struct client_caller *client_caller_open(const struct client_identity *identity,
                                         struct error *error)
{
    struct client_caller *caller = memory_alloc(1, sizeof *caller);
    if (!client_loop_init(&caller->loop)) {
        error_format(error, ERROR_IO, "cannot prepare for calls: %s", strerror(errno));
        free(caller);
        return NULL;
    }
    caller->links = (struct client_links){ .loop = &caller->loop, .identity = *identity };
    caller->links.identity.user = keep(&caller->strings, identity->user);
    caller->links.identity.version = keep(&caller->strings, identity->version);
    return caller;
}

static void finish(struct client_exchange *exchange, const struct client_reply *reply,
                   const struct client_fault *fault)
{
    struct blocking_call *call = CONTAINER_OF(exchange, struct blocking_call, exchange);
    const struct client_target *target = &call->request->target;
    call->is_done = true;
    if (fault != NULL) {
        *call->fault = *fault;
        return;
    }
    call->response = protobuf_unpack(call->request->response_type, reply->message, call->arena);
    if (call->response == NULL) {
        client_fault_format(call->fault, DORSAL_ERROR_PROTOCOL, target->address,
                            "%s: the reply to %s is malformed", target->address, target->method);
        call->fault->may_have_run = true;
    }
}

static void start(struct task *task)
{
    struct blocking_call *call = CONTAINER_OF(task, struct blocking_call, start_task);
    const struct client_request *request = call->request;
    const size_t message_bytes = request->message != NULL
                                     ? protobuf_c_message_get_packed_size(request->message)
                                     : request->packed_message.len;
    if (message_bytes + request->cells.len > CLIENT_REQUEST_BYTES_MAX) {
        client_fault_format(call->fault, DORSAL_ERROR_INVALID, request->target.address,
                            "a request of %zu bytes is too big",
                            message_bytes + request->cells.len);
        call->is_done = true;
        return;
    }
    uint8_t *room = client_exchange_begin(&call->caller->links, &call->exchange, request->target,
                                          message_bytes, request->cells.len);
    if (request->message != NULL)
        protobuf_c_message_pack(request->message, room);
    else
        span_put(room, request->packed_message);
    span_put(room + message_bytes, request->cells);
}

void *client_caller_call(struct client_caller *caller, const struct client_request *request,
                         struct arena *arena, struct client_fault *fault)
{
    char address[CLIENT_ADDRESS_BYTES];
    const struct span given = span_of_text(request->target.address);
    if (!client_address_set(address, given)) {
        client_fault_format(fault, DORSAL_ERROR_INVALID, "", "'%s' is not HOST:PORT",
                            printable(given).text);
        return NULL;
    }
    struct blocking_call call = { .exchange.done = finish,
                                  .caller = caller,
                                  .request = request,
                                  .arena = arena,
                                  .fault = fault };
    if (!atomic_load(&caller->is_interrupted)) {
        /* A turn takes its events first, so a connection that was lost while idle is not used. */
        executor_post(&caller->loop.executor, &call.start_task, start);
        do
            client_loop_turn(&caller->loop);
        while (!call.is_done && !atomic_load(&caller->is_interrupted));
    }
    if (!call.is_done) {
        client_fault_format(fault, DORSAL_ERROR_REFUSED, address, "%s: %s was interrupted", address,
                            request->target.method);
        fault->may_have_run = call.exchange.link != NULL;
        client_exchange_cancel(&call.exchange);
    }
    return call.response;
}

static void do_nothing(struct task *task)
{
    (void)task;
}

void client_caller_interrupt(struct client_caller *caller)
{
    if (!atomic_exchange(&caller->is_interrupted, true))
        executor_post(&caller->loop.executor, &caller->wake_task, do_nothing);
}

void client_caller_close(struct client_caller *caller)
{
    if (caller == NULL)
        return;
    client_links_close(&caller->links);
    while (task_queue_run(&caller->loop.deferred))
        continue;
    caller->loop.is_stopping = true;
    client_loop_run(&caller->loop);
    client_loop_destroy(&caller->loop);
    arena_release(&caller->strings);
    free(caller);
}
