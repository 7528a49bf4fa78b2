/*
 * A client's connection to one service of one server. Any number of calls may
 * be in flight, and replies find theirs by call id, in any order. Nothing is
 * retried and nothing times out here: that is for whoever makes the calls.
 * A connection belongs to its transport's thread.
 */
#ifndef DORSAL_CLIENT_CONNECTION_H
#define DORSAL_CLIENT_CONNECTION_H

#include <protobuf-c/protobuf-c.h>

#include "rpc/client/reply.h"
#include "rpc/client/transport.h"

/* HBase's own limit on a request, which is well above its limit on a result. */
#define CLIENT_FRAME_BYTES_MAX (256 * MIB)

#define CLIENT_DEFAULT_USER "dorsal"

/* What a client says of itself when it connects. A zeroed one has the defaults. */
struct client_identity {
    const char *user;    /* CLIENT_DEFAULT_USER. Servers apply quotas by this name. */
    const char *version; /* "2.6.0". A master takes it for the version of a RegionServer. */
    bool carries_tags;   /* The codec is KeyValueCodecWithTags, as between servers. */
};

/* Embedded in the caller's state, and lent to the connection until done is called. */
struct client_call {
    /*
     * failure is NULL if the call succeeded; reply is NULL if the connection failed.
     * Both last until done returns. It may start calls, and close the connection.
     */
    void (*done)(struct client_call *call, const struct client_reply *reply,
                 const struct error *failure);
    uint32_t id;
};

/* A server may drop a call that has waited for timeout_ms. NULL on failure. */
struct client_connection *client_connection_open(struct client_transport *transport,
                                                 const char *address, const char *service,
                                                 const struct client_identity *identity,
                                                 uint32_t timeout_ms, struct error *error);

/* What Java sends with calls for hbase:meta. Servers trust it, and queue such calls apart. */
#define CLIENT_PRIORITY_OF_META 200

/* For the calls that are started from now on. It is 0 at first. */
void client_connection_set_priority(struct client_connection *connection, uint32_t priority);

/* Frees the connection. The calls in flight are their owners' again, and are never done. */
void client_connection_close(struct client_connection *connection);

/* Starts a call of any method. False, and done is not called, if the connection has failed. */
bool client_call_start(struct client_connection *connection, struct client_call *call,
                       const char *method, const ProtobufCMessage *request, struct error *error);

/*
 * The same for a hand-written codec. Returns the room for the request and, straight
 * after it, the cell block; the caller fills in both at once. NULL on failure.
 */
uint8_t *client_call_begin(struct client_connection *connection, struct client_call *call,
                           struct span method, size_t request_bytes, size_t cell_bytes,
                           struct error *error);

/* For the calls that start from now on. */
void client_connection_set_timeout(struct client_connection *connection, uint32_t timeout_ms);

bool client_connection_has_failed(const struct client_connection *connection);

/* Takes back a call in flight. It is never done, and a late reply is ignored. */
void client_call_abandon(struct client_connection *connection, struct client_call *call);

/* For the transport. Returns how many bytes it consumed; offer the rest again, with more. */
size_t client_connection_receive(struct client_connection *connection, struct span bytes);

/* For the transport: the stream has ended. Fails every call in flight. */
void client_connection_lose(struct client_connection *connection, const char *reason);

#endif
