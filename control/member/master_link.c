#include "control/member/master_link.h"

#include <unistd.h>

#include "base/log.h"

/* A master that hangs is left for its successor no later than this. */
#define ATTEMPT_MS 15000

/* The master then queues the call apart from clients', as it does a stock RegionServer's. */
#define ADMIN_PRIORITY 100

#define PAUSE_MS_MIN 20
#define PAUSE_MS_MAX 640

bool master_link_open(struct master_link *link, struct cluster_view *view, const char *version,
                      struct error *error)
{
    *link = (struct master_link){
        .view = view,
        .caller = client_caller_open(&(struct client_identity){ .version = version }, error),
        .service = "RegionServerStatusService",
        .timeout_ms = ATTEMPT_MS,
    };
    return link->caller != NULL;
}

void master_link_close(struct master_link *link)
{
    client_caller_close(link->caller);
}

Pb__ForeignExceptionMessage *foreign_exception_of(const struct error *failure,
                                                  const char *server_name, struct arena *arena)
{
    Pb__ForeignExceptionMessage *foreign =
        protobuf_new(&pb__foreign_exception_message__descriptor, arena);
    foreign->source = (char *)server_name;
    foreign->generic_exception = protobuf_new(&pb__generic_exception_message__descriptor, arena);
    foreign->generic_exception->class_name = (char *)error_java_class(failure->kind);
    foreign->generic_exception->message = (char *)failure->message;
    return foreign;
}

bool master_threw(const struct dorsal_error *failure, const char *exception)
{
    const char *last_dot = strrchr(failure->exception, '.');
    return last_dot != NULL && strcmp(last_dot + 1, exception) == 0;
}

void *master_link_try(struct master_link *link, struct master_call call, struct arena *arena,
                      struct dorsal_error *failure)
{
    const Pb__ServerName *master = cluster_view_master(link->view, arena);
    if (master == NULL) {
        client_error_format(failure, DORSAL_ERROR_UNAVAILABLE, "no master is active under %s",
                            link->view->parent);
        return NULL;
    }
    const struct client_request request = {
        .target = { .address = arena_format(arena, "%s:%u", master->host_name, master->port),
                    .service = link->service,
                    .method = call.method,
                    .timeout_ms = link->timeout_ms,
                    .priority = ADMIN_PRIORITY },
        .message = call.request,
        .response_type = call.response_type,
    };
    struct client_fault fault;
    void *response = client_caller_call(link->caller, &request, arena, &fault);
    if (response != NULL)
        return response;
    if (master_threw(&fault.error, "YouAreDeadException"))
        log_fatal("the master takes this server for dead: %s", fault.error.message);
    *failure = fault.error;
    return NULL;
}

bool master_link_ask_flushed_id(struct master_link *link, struct span encoded_name, int64_t *id,
                                struct dorsal_error *failure)
{
    Pb__GetLastFlushedSequenceIdRequest request = PB__GET_LAST_FLUSHED_SEQUENCE_ID_REQUEST__INIT;
    request.region_name = binary_of_span(encoded_name);
    const struct master_call call = { "GetLastFlushedSequenceId", &request.base,
                                      &pb__get_last_flushed_sequence_id_response__descriptor };
    struct arena arena = { 0 };
    const Pb__GetLastFlushedSequenceIdResponse *response =
        master_link_try(link, call, &arena, failure);
    const bool is_answered = response != NULL;
    if (is_answered)
        *id = (int64_t)response->last_flushed_sequence_id;
    arena_release(&arena);
    return is_answered;
}

void *master_link_insist(struct master_link *link, struct master_call call, struct arena *arena)
{
    for (unsigned pause_ms = PAUSE_MS_MIN; !link->is_interrupted;
         pause_ms = MIN(2 * pause_ms, PAUSE_MS_MAX)) {
        struct arena attempt = { 0 };
        struct dorsal_error failure;
        const ProtobufCMessage *answer = master_link_try(link, call, &attempt, &failure);
        void *response = answer == NULL ? NULL
                                        : protobuf_unpack(call.response_type,
                                                          protobuf_pack(answer, &attempt), arena);
        arena_release(&attempt);
        if (response != NULL)
            return response;
        if (pause_ms == PAUSE_MS_MAX / 2)
            log_warning("no master has taken a %s yet, so it is sent until one does: %s",
                        call.method, failure.message);
        usleep(pause_ms * 1000);
    }
    return NULL;
}

void master_link_interrupt(struct master_link *link)
{
    link->is_interrupted = true;
    if (link->caller != NULL)
        client_caller_interrupt(link->caller);
}
