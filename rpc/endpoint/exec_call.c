/* ClientService.ExecService and ExecRegionServerService. */
#include "rpc/data/client_service.h"
#include "rpc/endpoint/endpoint_call.h"

static void reply(struct endpoint_call *endpoint)
{
    struct call *call = endpoint->call;
    if (endpoint->error != NULL) {
        call_fail(call, endpoint->error);
        return;
    }
    Pb__RegionSpecifier no_region = PB__REGION_SPECIFIER__INIT;
    no_region.type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
    Pb__CoprocessorServiceResponse response = PB__COPROCESSOR_SERVICE_RESPONSE__INIT;
    response.region =
        endpoint->region_name == NULL ? &no_region : (Pb__RegionSpecifier *)endpoint->region_name;
    response.value = &endpoint->result;
    call_reply_message(call, &response.base);
}

static void run(struct call *call)
{
    const Pb__CoprocessorServiceRequest *request = protobuf_unpack(
        &pb__coprocessor_service_request__descriptor, call->parameter, &call->arena);
    if (request == NULL)
        call_fail_malformed(call);
    else
        endpoint_call_start(call, call->type == &exec_call_type ? request->region : NULL,
                            request->call, reply);
}

const struct call_type exec_call_type = {
    .method = SPAN_INIT("ExecService"),
    .counter = COUNT_ENDPOINT_CALLS,
    .run = run,
};

const struct call_type exec_on_server_call_type = {
    .method = SPAN_INIT("ExecRegionServerService"),
    .counter = COUNT_ENDPOINT_CALLS,
    .run = run,
};
