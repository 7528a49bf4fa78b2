#include "rpc/endpoint/endpoint_call.h"

#include "rpc/data/client_service.h"
#include "rpc/endpoint/registry.h"
#include "rpc/metering/meter.h"

static void end(struct endpoint_call *endpoint)
{
    endpoint->call->state = endpoint->outer_state;
    endpoint->returned(endpoint);
}

void endpoint_call_reply(struct endpoint_call *endpoint, struct span response)
{
    endpoint->result.name = (char *)endpoint->method->response_type;
    endpoint->result.has_value = true;
    endpoint->result.value = binary_of_span(response);
    end(endpoint);
}

void endpoint_call_fail(struct endpoint_call *endpoint, const struct error *error)
{
    endpoint->error = error_keep(error, &endpoint->call->arena);
    end(endpoint);
}

void endpoint_call_start(struct call *call, const Pb__RegionSpecifier *region_name,
                         const Pb__CoprocessorServiceCall *request,
                         void (*returned)(struct endpoint_call *endpoint))
{
    struct endpoint_call *endpoint = arena_alloc(&call->arena, sizeof *endpoint);
    *endpoint = (struct endpoint_call){ .call = call,
                                        .region_name = region_name,
                                        .request = request,
                                        .result = PB__NAME_BYTES_PAIR__INIT,
                                        .returned = returned,
                                        .outer_state = call->state };
    call->state = endpoint;
    struct error error;
    struct region *region =
        region_name == NULL ? NULL : client_service_find_region(call, region_name, &error);
    if (region != NULL && call->type == &exec_call_type)
        meter_region_requests(call->connection->core, region, 1);
    if (region_name == NULL || region != NULL)
        endpoint->method =
            endpoint_registry_find(call_server(call)->endpoints, request->service_name,
                                   request->method_name, region_name == NULL, &error);
    if (endpoint->method == NULL)
        endpoint_call_fail(endpoint, &error);
    else
        endpoint->method->run(endpoint);
}

void *endpoint_call_unpack(struct endpoint_call *endpoint, const ProtobufCMessageDescriptor *type,
                           struct span packed)
{
    void *message = protobuf_unpack(type, packed, &endpoint->call->arena);
    if (message == NULL) {
        struct error error;
        error_format(&error, ERROR_DO_NOT_RETRY, "The %s for %s.%s is malformed", type->short_name,
                     endpoint->method->service, endpoint->method->name);
        endpoint_call_fail(endpoint, &error);
    }
    return message;
}

bool endpoint_call_check_wanted(const struct endpoint_call *endpoint, struct error *error)
{
    const struct call *call = endpoint->call;
    const bool is_late = call->deadline_ns != 0 && call->deadline_ns < loop_now_ns(loop_current());
    return !(call->is_abandoned || is_late) ||
           error_set(error, ERROR_IO, "The call has timed out, or its connection has closed");
}
