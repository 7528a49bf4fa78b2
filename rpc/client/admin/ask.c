#include "rpc/client/admin/ask.h"

#include <poll.h>

#include "base/clock.h"
#include "base/latch.h"
#include "base/proto/master.pb-c.h"
#include "rpc/client/cluster/route.h"
#include "rpc/client/data/query.h"
#include "rpc/client/services.h"

#define POLL_PAUSE_MS_MAX 200

/* The event loop has it, and the admin's arena, while the caller waits. */
struct question {
    struct task task;
    struct client_route route;
    struct client_admin *admin;
    const char *table;
    const char *service;
    const char *method;
    const ProtobufCMessage *request;
    Pb__RegionSpecifier *region; /* In the request, or NULL. */

    struct latch answered;
    bool succeeded;
    struct span response;
    struct span end_key; /* Of the region that answered. */
};

static void send_question(struct client_route *route)
{
    struct question *question = CONTAINER_OF(route, struct question, route);
    if (question->region != NULL)
        *question->region = client_region_specifier(route->location->name);
    client_route_send(route, question->service, question->method, question->request);
}

static void end_question(struct question *question)
{
    client_route_leave(&question->route);
    client_locator_release(question->route.locator);
    latch_open(&question->answered);
}

static void give_up(struct client_route *route, const struct dorsal_error *error)
{
    struct question *question = CONTAINER_OF(route, struct question, route);
    client_error_copy(question->admin->error, error);
    end_question(question);
}

static void take_answer(struct client_exchange *exchange, const struct client_reply *reply,
                        const struct client_fault *fault)
{
    struct question *question = CONTAINER_OF(exchange, struct question, route.exchange);
    if (fault != NULL) {
        client_route_retry(&question->route, fault);
        return;
    }
    question->succeeded = true;
    question->response = arena_copy(&question->admin->arena, reply->message);
    question->end_key = arena_copy(&question->admin->arena, question->route.location->end_key);
    question->admin->last_server =
        arena_format(&question->admin->arena, "%s", question->route.location->address);
    end_question(question);
}

static void start_question(struct task *task)
{
    struct question *question = CONTAINER_OF(task, struct question, task);
    struct client_route *route = &question->route;
    route->locator = client_locator_hold(&route->connection->cluster->locators, question->table);
    client_route_renew(route);
    client_route_go(route);
}

static bool ask(struct question *question, struct span row)
{
    const struct dorsal *connection = question->admin->connection;
    question->succeeded = false;
    question->route = (struct client_route){
        .send = send_question,
        .give_up = give_up,
        .exchange.done = take_answer,
        .connection = connection,
        .place.row = row,
    };
    latch_init(&question->answered);
    client_post(connection, &question->task, start_question);
    latch_await(&question->answered);
    return question->succeeded;
}

/* The master's messages name their 64-bit nonces and procedure ids alike, but number them apart. */
static void set_number(ProtobufCMessage *message, const char *name, uint64_t number)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    const protobuf_c_boolean is_present = true;
    if (field == NULL)
        return;
    memcpy((char *)message + field->offset, &number, sizeof number);
    memcpy((char *)message + field->quantifier_offset, &is_present, sizeof is_present);
}

static uint64_t get_number(const ProtobufCMessage *message, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    uint64_t number;
    memcpy(&number, (const char *)message + field->offset, sizeof number);
    return number;
}

void *client_ask_master(struct client_admin *admin, const char *method, ProtobufCMessage *request,
                        const ProtobufCMessageDescriptor *response_type)
{
    set_number(request, "nonce_group", admin->connection->cluster->nonce_group);
    set_number(request, "nonce", client_new_nonce(admin->connection->cluster));
    struct question question = { .admin = admin,
                                 .table = CLIENT_MASTER,
                                 .service = CLIENT_MASTER_SERVICE,
                                 .method = method,
                                 .request = request };
    if (!client_check_size(protobuf_c_message_get_packed_size(request), admin->error) ||
        !ask(&question, SPAN_LITERAL("")))
        return NULL;
    void *response = protobuf_unpack(response_type, question.response, &admin->arena);
    if (response == NULL)
        client_error_format(admin->error, DORSAL_ERROR_PROTOCOL,
                            "the master's reply to %s is malformed", method);
    return response;
}

bool client_pause_polling(struct client_admin *admin, struct client_polling *polling)
{
    if (polling->deadline_ns == 0)
        polling->deadline_ns = client_deadline_ns(&admin->connection->policy);
    if (clock_monotonic_ns() >= polling->deadline_ns)
        return client_fail(admin->error, DORSAL_ERROR_UNAVAILABLE,
                           "the master is still at work, and the time allowed is up");
    polling->pause_ms = MIN(2 * polling->pause_ms + 1, POLL_PAUSE_MS_MAX);
    poll(NULL, 0, (int)polling->pause_ms);
    return true;
}

bool client_await_procedure(struct client_admin *admin, const ProtobufCMessage *response)
{
    Pb__GetProcedureResultRequest request = PB__GET_PROCEDURE_RESULT_REQUEST__INIT;
    request.proc_id = get_number(response, "proc_id");
    const Pb__GetProcedureResultResponse *result;
    for (struct client_polling polling = { 0 };;) {
        result = client_ask_master(admin, "getProcedureResult", &request.base,
                                   &pb__get_procedure_result_response__descriptor);
        if (result == NULL)
            return false;
        if (result->state != PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__RUNNING)
            break;
        if (!client_pause_polling(admin, &polling))
            return false;
    }
    if (result->state != PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__FINISHED)
        return client_fail(admin->error, DORSAL_ERROR_UNCERTAIN,
                           "the master took the request, but no longer knows how it ended");

    struct client_exception exception;
    if (!client_procedure_failed(protobuf_pack(&result->base, &admin->arena), &exception))
        return true;
    struct client_fault fault;
    exception.is_final = true;
    client_fault_of_exception(&fault, "", &exception);
    client_error_copy(admin->error, &fault.error);
    return false;
}

bool client_run_procedure(struct client_admin *admin, const char *method, ProtobufCMessage *request,
                          const ProtobufCMessageDescriptor *response_type)
{
    const ProtobufCMessage *response = client_ask_master(admin, method, request, response_type);
    return response != NULL && client_await_procedure(admin, response);
}

bool client_ask_each_region(struct client_admin *admin, const char *table, const char *method,
                            ProtobufCMessage *request, Pb__RegionSpecifier *region)
{
    struct question question = { .admin = admin,
                                 .table = table,
                                 .service = CLIENT_ADMIN_SERVICE,
                                 .method = method,
                                 .request = request,
                                 .region = region };
    do {
        if (!ask(&question, question.end_key))
            return false;
    } while (question.end_key.len > 0);
    return true;
}

void *client_admin_result(struct client_admin *admin, bool succeeded, const void *value,
                          size_t bytes)
{
    void *result = succeeded ? client_result_of(&admin->arena, value, bytes) : NULL;
    client_arena_free(&admin->arena);
    return result;
}

Pb__TableName *client_table_name(struct client_admin *admin, const char *name)
{
    struct dorsal_table table;
    if (!client_table_init(&table, admin->connection, name, admin->error))
        return NULL;
    const char *colon = strchr(name, ':');
    Pb__TableName *message = protobuf_new(&pb__table_name__descriptor, &admin->arena);
    message->namespace_ = binary_of_span(colon == NULL ? SPAN_LITERAL("default")
                                                       : span_of(name, (size_t)(colon - name)));
    message->qualifier = binary_of_span(span_of_text(colon == NULL ? name : colon + 1));
    return message;
}

char *client_text_of(struct client_admin *admin, ProtobufCBinaryData bytes)
{
    uint8_t *text = arena_alloc(&admin->arena, bytes.len + 1);
    *span_put(text, span_of_binary(bytes)) = '\0';
    return (char *)text;
}

char *client_table_text(struct client_admin *admin, const Pb__TableName *name)
{
    if (name->namespace_.len == 0 ||
        span_equal(span_of_binary(name->namespace_), SPAN_LITERAL("default")))
        return client_text_of(admin, name->qualifier);
    return arena_format(&admin->arena, "%s:%s", client_text_of(admin, name->namespace_),
                        client_text_of(admin, name->qualifier));
}

bool client_check_name(struct client_admin *admin, const char *name, const char *what)
{
    return (name != NULL && name[0] != '\0') ||
           client_invalid(admin->error, "%s needs a name", what);
}
