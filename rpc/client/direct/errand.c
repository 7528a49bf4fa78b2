#include "rpc/client/direct/errand.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/protobuf.h"

static void hang_up(struct client_errand *errand)
{
    if (errand->connection != NULL)
        client_connection_close(errand->connection);
    errand->connection = NULL;
}

static void answered(struct client_call *call, const struct client_reply *reply,
                     const struct error *failure)
{
    struct client_errand *errand = CONTAINER_OF(call, struct client_errand, call);
    hang_up(errand);
    if (failure != NULL) {
        errand->done(errand, failure);
        return;
    }
    const void *response = protobuf_unpack(errand->response_type, reply->message, &errand->arena);
    if (response == NULL)
        client_errand_fail(errand, "a %s is malformed", errand->response_type->short_name);
    else
        errand->next(errand, response, arena_copy(&errand->arena, reply->cells));
}

void client_errand_ask(struct client_errand *errand, const char *address,
                       const struct client_method *method, const ProtobufCMessage *request,
                       client_errand_step *next)
{
    struct error error;
    errand->call.done = answered;
    errand->response_type = method->response_type;
    errand->next = next;
    errand->connection =
        client_connection_open(errand->cluster->transport, address, method->service,
                               &(struct client_identity){ 0 }, errand->cluster->timeout_ms, &error);
    if (errand->connection == NULL ||
        !client_call_start(errand->connection, &errand->call, method->name, request, &error)) {
        hang_up(errand);
        errand->done(errand, &error);
    }
}

void client_errand_fail(struct client_errand *errand, const char *format, ...)
{
    struct error error = { .kind = ERROR_IO };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    errand->done(errand, &error);
}

const char *client_errand_address(struct client_errand *errand, const Pb__ServerName *server)
{
    return arena_format(&errand->arena, "%s:%u", server->host_name, server->port);
}

void client_errand_release(struct client_errand *errand)
{
    hang_up(errand);
    arena_release(&errand->arena);
}
