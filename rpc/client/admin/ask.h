/* Blocking calls of the master and of a region's server, with retries. For the caller's thread. */
#ifndef DORSAL_CLIENT_ASK_H
#define DORSAL_CLIENT_ASK_H

#include "base/proto/hbase.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/cluster/cluster.h"
#include "rpc/client/data/rows.h"

/* One public call. It ends with client_admin_end or client_admin_result. */
struct client_admin {
    struct dorsal *connection;
    struct dorsal_error *error;
    struct arena arena;      /* It holds every message and text below. */
    const char *last_server; /* HOST:PORT of the one that gave the latest answer. */
};

static inline bool client_admin_end(struct client_admin *admin, bool succeeded)
{
    client_arena_free(&admin->arena);
    return succeeded;
}

/* A copy of the value for dorsal_free, or NULL if the call has not succeeded. */
void *client_admin_result(struct client_admin *admin, bool succeeded, const void *value,
                          size_t bytes);

/* The response, or NULL. If the request has fields for a nonce, they are filled in. */
void *client_ask_master(struct client_admin *admin, const char *method, ProtobufCMessage *request,
                        const ProtobufCMessageDescriptor *response_type);

/* The same for a method that starts a procedure, whose end it awaits. */
bool client_run_procedure(struct client_admin *admin, const char *method, ProtobufCMessage *request,
                          const ProtobufCMessageDescriptor *response_type);

/* Its second half, for a response that may have a proc_id. */
bool client_await_procedure(struct client_admin *admin, const ProtobufCMessage *response);

/* Sleeps between polls, longer each time. False once the operation's time is up. */
struct client_polling {
    uint64_t deadline_ns;
    uint32_t pause_ms;
};
bool client_pause_polling(struct client_admin *admin, struct client_polling *polling);

/* Asks AdminService about each region in turn. *region, which is in the request, is filled in. */
bool client_ask_each_region(struct client_admin *admin, const char *table, const char *method,
                            ProtobufCMessage *request, Pb__RegionSpecifier *region);

/* NULL if no table could have that name. */
Pb__TableName *client_table_name(struct client_admin *admin, const char *name);

/* As dorsal_table_open takes it. */
char *client_table_text(struct client_admin *admin, const Pb__TableName *name);

/* A copy with a NUL after it. */
char *client_text_of(struct client_admin *admin, ProtobufCBinaryData bytes);

/* False unless the name is given. what is such as "a snapshot". */
bool client_check_name(struct client_admin *admin, const char *name, const char *what);

#endif
