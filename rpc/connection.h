/*
 * A client's connection: it turns a stream's bytes into calls, and stops reading
 * when the client has too many open or does not take its replies. It stays on
 * one core, and outlives its stream until its last call has ended.
 */
#ifndef DORSAL_RPC_CONNECTION_H
#define DORSAL_RPC_CONNECTION_H

#include "rpc/core.h"
#include "rpc/handshake.h"

/* Past this, nothing more is read from a connection, and no further reply is built for it. */
#define REPLY_BACKLOG_BYTES_MAX (16 * MIB)

struct connection {
    struct rpc_core *core;
    struct stream *stream; /* NULL once it is closed. */
    struct client_profile client;
    enum handshake_step handshake_step;
    struct parties parties; /* Retained from the end of the handshake. */
    uint64_t opened_ns;
    uint64_t calls_made;

    /* The frame that is arriving. */
    size_t partial_frame_bytes;
    size_t partial_charged_bytes;
    size_t bytes_to_discard;
    bool awaits_input;

    uint32_t call_count;
    size_t call_bytes;

    /* Its unsent replies are over the core's share. Owners read it, and refuse its Appends. */
    atomic_bool is_far_behind;

    /* See scheduling/reply_room.h. */
    struct task_queue stalled_calls;
    size_t building_bytes;
    const struct call *leading_call;

    bool is_resting;
    LIST_ENTRY(connection) resting_link;

    bool has_progressed;
    uint64_t stuck_since_ns;
    LIST_ENTRY(connection) link;
};

void connection_accept(struct rpc_core *core, struct stream *stream);

/* Sends what is queued and closes. This may free the connection. */
void connection_close(struct connection *connection);

/* A call of frame_bytes has ended. This may free the connection. */
void connection_end_call(struct connection *connection, size_t frame_bytes);

/*
 * After one of its calls was shed: once what has arrived is taken, it is not read until
 * the wake. Its next calls are then refused together, for far fewer system calls.
 */
void connection_rest(struct connection *connection);
void connections_wake(struct rpc_core *core);

/* Now and then: drops connections that are stuck in the middle of a frame or a reply. */
void connections_drop_stuck(struct rpc_core *core);

#endif
