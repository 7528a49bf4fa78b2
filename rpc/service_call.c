#include "rpc/service_call.h"

#include "rpc/scheduler.h"

struct binding {
    const struct rpc_service *service;
    const struct rpc_method *method;
};

static void handle(struct call *call)
{
    const struct binding *binding = call->state;
    const ProtobufCMessage *request =
        protobuf_unpack(binding->method->request_type, call->parameter, &call->arena);
    if (request == NULL) {
        call_fail_malformed(call);
        return;
    }
    struct error error;
    const ProtobufCMessage *response =
        binding->method->handle(binding->service->context, request, &call->arena, &error);
    if (response == NULL)
        call_fail(call, &error);
    else
        call_reply_message(call, response);
}

static void run(struct call *call)
{
    const struct binding *binding = call->state;
    scheduler_yield(call, binding->service->executor, handle);
}

const struct call_type *service_call_find(struct call *call, struct span method)
{
    static const struct call_type type = { .counter = COUNT_SERVICE_CALLS, .run = run };
    const struct rpc_server *server = call_server(call);
    for (size_t i = 0; i < server->service_count; i++) {
        const struct rpc_service *service = &server->services[i];
        if (strcmp(service->name, call->connection->client.service_name) != 0)
            continue;
        for (size_t j = 0; j < service->method_count; j++) {
            if (span_equal(method, span_of_text(service->methods[j].name))) {
                struct binding *binding = ARENA_NEW(&call->arena, struct binding, 1);
                *binding = (struct binding){ service, &service->methods[j] };
                call->state = binding;
                call->method = binding->method->name;
                return &type;
            }
        }
    }
    return NULL;
}
