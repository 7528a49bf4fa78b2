/*
 * A stream is a connection's two byte queues, the same over kernel sockets and
 * over Dorsal's own TCP. It belongs to one loop for life, and everything here is
 * for that loop's thread.
 *
 * The transport owns the memory. The user may touch a stream from the time it
 * gets it until it calls stream_close or stream_abort, or its closed handler is
 * called. No handler is called from inside a function of this header.
 */
#ifndef DORSAL_STREAM_H
#define DORSAL_STREAM_H

#include "base/buffer.h"
#include "base/endpoint.h"

struct loop;
struct stream;

struct stream_handler {
    /*
     * All bytes not yet consumed, valid until the handler returns. It returns
     * how many it consumed; the rest are offered again with those that follow.
     */
    size_t (*received)(void *context, struct span bytes);
    /* Optional: stream_unsent_bytes has fallen. */
    void (*drained)(void *context);
    /* The peer closed (error_number 0), or the connection failed. The stream is gone. */
    void (*closed)(void *context, int error_number);
};

/* What a transport does for its streams. */
struct stream_operations {
    /* Called once when needs_service is set: arrange to service the stream this turn. */
    void (*schedule)(struct stream *stream);
};

enum stream_ending {
    STREAM_OPEN,
    STREAM_CLOSING,  /* Send what is queued, then close. */
    STREAM_ABORTING, /* Reset. */
};

/* Users read only loop and peer, and leave the rest to the functions below. */
struct stream {
    struct loop *loop; /* NULL in a simulation. */
    struct endpoint peer;
    const struct stream_operations *operations;
    const struct stream_handler *handler; /* NULL once the user has let go. */
    void *context;
    struct buffer input;  /* Received and not yet consumed. */
    struct buffer output; /* Not yet handed to the kernel, or not yet acknowledged. */
    enum stream_ending ending;
    bool is_paused;
    bool needs_redelivery;
    bool needs_service;
};

static inline void stream_set_handler(struct stream *stream, const struct stream_handler *handler,
                                      void *context)
{
    stream->handler = handler;
    stream->context = context;
}

static inline void stream_request_service(struct stream *stream)
{
    if (!stream->needs_service) {
        stream->needs_service = true;
        stream->operations->schedule(stream);
    }
}

/* The queue to append to. What is appended leaves at the end of the turn. */
static inline struct buffer *stream_output(struct stream *stream)
{
    stream_request_service(stream);
    return &stream->output;
}

/* Nothing limits the output queue but its user, who stops producing when this is high. */
static inline size_t stream_unsent_bytes(const struct stream *stream)
{
    return buffer_length(&stream->output);
}

/* While a stream is paused nothing is offered, and TCP's window pushes back on the peer. */
void stream_pause(struct stream *stream);
void stream_resume(struct stream *stream);

/* Sends what is queued, for as long as the peer keeps taking it, and closes. Input is dropped. */
void stream_close(struct stream *stream);

/* Drops what is queued, and resets the connection. */
void stream_abort(struct stream *stream);

/*
 * The rest is for transports.
 *
 * To service a stream: call stream_begin_service; then send output, and act on
 * is_paused and ending. A stream must not be freed while needs_service is set.
 */

/* Offers input that a pause held back, and then clears needs_service. */
void stream_begin_service(struct stream *stream);

/* Offers bytes that arrived in order, and keeps what is not consumed. */
void stream_deliver(struct stream *stream, struct span bytes);

/* Drops bytes that have left from the front of output, and tells the user. */
void stream_mark_sent(struct stream *stream, size_t bytes);

/* Tells the user that the stream is gone, unless it has let go already. */
void stream_report_closed(struct stream *stream, int error_number);

void stream_release_buffers(struct stream *stream);

#endif
