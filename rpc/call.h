/*
 * A call: one request, from its frame to its reply. It starts and ends on its
 * connection's core, and in between may visit a region's owner, a scanner's home,
 * a codec thread or a service's. Only the thread that has it may touch it, and away
 * from its core it may read only the connection's core, client and is_far_behind,
 * and the names and addresses of its parties.
 *
 * All that a call needs comes from its arena, which starts in the call's own block.
 */
#ifndef DORSAL_RPC_CALL_H
#define DORSAL_RPC_CALL_H

#include "rpc/connection.h"
#include "rpc/frame.h"

struct call;

struct call_type {
    struct span method;
    enum rpc_counter counter;
    bool has_small_reply;
    /*
     * Optional, and may be repeated. Decodes the request and, where it is about
     * one row, sets region and row_hash for the scheduler to prefetch.
     */
    void (*prepare)(struct call *call);
    /* In the same turn as prepare. It ends the call, yields it or sends it elsewhere. */
    void (*run)(struct call *call);
};

struct call {
    struct task task;
    struct connection *connection;
    const struct call_type *type;
    const char *method; /* Lasts for ever. */
    uint32_t id;
    uint32_t frame_bytes;
    size_t growth_bytes;   /* See call_charge_growth. */
    bool is_charged_apart; /* Those two are no longer in admission.h's account. */
    uint64_t deadline_ns;  /* 0 for none. */
    struct span parameter;
    struct span request_cells;
    struct arena arena;

    /* The type's. */
    void *request;
    void *state;
    struct region *region; /* Borrowed for the turn, or NULL. */
    uint64_t row_hash;
    struct span read_row;    /* Set with the region if the row will be read from files, or empty. */
    struct span written_row; /* Likewise, if it will be written. */

    /* The reply so far. */
    struct buffer reply_cells;
    struct span packed_reply;
    const struct error *error;

    /* The scheduler's. */
    struct ticket ticket;
    struct call_queue *queue;
    struct lane *lane;
    struct block_fetcher *fetcher;     /* While it is parked. */
    void (*resume)(struct call *call); /* NULL until the call first yields. */
    struct executor *resume_on;
    size_t building_bytes;
    size_t scanner_bytes; /* What its read held when it last paused. */
    bool is_abandoned;    /* Its connection has closed: wind up quickly. */
    bool is_light;        /* It is small, about one row, and has not yielded. */

    bool was_refused; /* Shed, dropped or throttled, in whole or in part. */
    struct call_meter meter;
    struct span scanned_region; /* Its name, if the request gives only a scanner's id. */
};

/* Copies the payload, and queues a call for it or answers with an error. */
void call_accept(struct connection *connection, const struct request_header *header,
                 struct span payload, uint32_t frame_bytes);

/*
 * On the connection's core. Counts bytes that the call is about to
 * take beyond its frame against the limit on open calls, until it ends.
 */
bool call_charge_growth(struct call *call, size_t bytes, struct error *error);

/* On the connection's core, once: takes its frame and growth out of admission.h's account. */
void call_refund_admission(const struct call *call);

/* Any thread that has the call. The reply is the packed message, and then reply_cells. */
void call_reply(struct call *call, struct span packed_message);
void call_reply_message(struct call *call, const ProtobufCMessage *message);
void call_fail(struct call *call, const struct error *error);
void call_fail_malformed(struct call *call);

/* As call_reply, but reply_cells are already as the client takes them. */
void call_reply_as_is(struct call *call, struct span packed_message);

/* On the connection's core: answers a call that will not be run, for want of room. */
void call_refuse(struct call *call, const struct error *error);

/* On the connection's core: ends the call with no reply. */
void call_drop(struct call *call);

static inline const struct rpc_server *call_server(const struct call *call)
{
    return call->connection->core->server;
}

/* The core that the call is on now. Not for a service's thread. */
static inline struct rpc_core *call_current_core(const struct call *call)
{
    return &call_server(call)->cores[loop_index(loop_current())];
}

#endif
