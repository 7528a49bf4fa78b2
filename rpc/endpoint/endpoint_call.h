/*
 * One call of an endpoint's method, alone or as an action of a Multi. It runs on the
 * call's core and never blocks. While it runs, the call's state is the endpoint call.
 */
#ifndef DORSAL_RPC_ENDPOINT_CALL_H
#define DORSAL_RPC_ENDPOINT_CALL_H

#include "base/proto/client.pb-c.h"
#include "rpc/call.h"

struct endpoint_call {
    struct call *call;                      /* All that the method allocates goes into its arena. */
    const Pb__RegionSpecifier *region_name; /* NULL in a call to the server as a whole. */
    const Pb__CoprocessorServiceCall *request;
    const struct endpoint_method *method;
    void *state; /* The method's. */

    /* The outcome: an error, or else the response and the name of its type. */
    const struct error *error;
    Pb__NameBytesPair result;

    void (*returned)(struct endpoint_call *endpoint);
    void *outer_state;
};

struct endpoint_method {
    const char *service;
    const char *name;
    const char *response_type;
    bool is_for_server;
    /* It must lead, at once or later, to one endpoint_call_reply or endpoint_call_fail. */
    void (*run)(struct endpoint_call *endpoint);
    const void *context;
};

/* returned may be called before this returns. */
void endpoint_call_start(struct call *call, const Pb__RegionSpecifier *region_name,
                         const Pb__CoprocessorServiceCall *request,
                         void (*returned)(struct endpoint_call *endpoint));

/* The request as a message of that type. NULL, once it has failed the call, if it is none. */
void *endpoint_call_unpack(struct endpoint_call *endpoint, const ProtobufCMessageDescriptor *type,
                           struct span packed);

/* The response must last as long as the call. */
void endpoint_call_reply(struct endpoint_call *endpoint, struct span response);
void endpoint_call_fail(struct endpoint_call *endpoint, const struct error *error);

/* Between two slices of work. False, with the error, if nobody waits for the answer any more. */
bool endpoint_call_check_wanted(const struct endpoint_call *endpoint, struct error *error);

#endif
