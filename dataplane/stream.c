#include "dataplane/stream.h"

void stream_pause(struct stream *stream)
{
    stream->is_paused = true;
    stream_request_service(stream);
}

void stream_resume(struct stream *stream)
{
    stream->is_paused = false;
    stream->needs_redelivery = true;
    stream_request_service(stream);
}

static void end(struct stream *stream, enum stream_ending ending)
{
    stream->handler = NULL;
    stream->is_paused = false;
    stream->ending = ending;
    stream_request_service(stream);
}

void stream_close(struct stream *stream)
{
    end(stream, STREAM_CLOSING);
}

void stream_abort(struct stream *stream)
{
    end(stream, STREAM_ABORTING);
}

static size_t offer(struct stream *stream, struct span bytes)
{
    if (stream->is_paused || bytes.len == 0)
        return 0;
    const size_t consumed =
        stream->handler == NULL ? 0 : stream->handler->received(stream->context, bytes);
    return stream->handler == NULL ? bytes.len : consumed;
}

static void offer_kept_input(struct stream *stream)
{
    buffer_consume(&stream->input, offer(stream, buffer_span(&stream->input)));
}

void stream_begin_service(struct stream *stream)
{
    while (stream->needs_redelivery) {
        stream->needs_redelivery = false;
        offer_kept_input(stream);
    }
    stream->needs_service = false;
}

void stream_deliver(struct stream *stream, struct span bytes)
{
    if (buffer_length(&stream->input) > 0) {
        buffer_append(&stream->input, bytes);
        offer_kept_input(stream);
        return;
    }
    const struct span rest = span_after(bytes, offer(stream, bytes));
    if (rest.len > 0)
        buffer_append(&stream->input, rest);
}

void stream_mark_sent(struct stream *stream, size_t bytes)
{
    buffer_consume(&stream->output, bytes);
    if (stream->handler != NULL && stream->handler->drained != NULL)
        stream->handler->drained(stream->context);
}

void stream_report_closed(struct stream *stream, int error_number)
{
    const struct stream_handler *handler = stream->handler;
    stream->handler = NULL;
    stream->is_paused = false;
    if (handler != NULL)
        handler->closed(stream->context, error_number);
}

void stream_release_buffers(struct stream *stream)
{
    buffer_release(&stream->input);
    buffer_release(&stream->output);
}
