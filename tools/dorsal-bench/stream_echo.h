/*
 * The least that a server can do on lasting connections: answer each request with as many bytes
 * as it asks for. It runs on a dataplane transport, so it shows that transport's limit.
 *
 *   request  4 bytes: its own size; 4: the reply's size; 8: a tag; then zeroes
 *   reply    the tag; then zeroes
 */
#ifndef DORSAL_BENCH_STREAM_ECHO_H
#define DORSAL_BENCH_STREAM_ECHO_H

#include "dataplane/loop.h"
#include "dataplane/transport.h"

#define STREAM_ECHO_REQUEST_BYTES_MIN 16
#define STREAM_ECHO_REPLY_BYTES_MIN 8
#define STREAM_ECHO_BYTES_MAX MIB

void stream_echo_put_request(struct buffer *out, uint32_t request_bytes, uint32_t reply_bytes,
                             uint64_t tag);
void stream_echo_put_reply(struct buffer *out, uint32_t reply_bytes, uint64_t tag);

/* On the group's one loop. Says on standard output where it listens, and serves until killed. */
bool stream_echo_serve(const char *address, struct loop_group *loops, struct transport *transport,
                       struct error *error);

#endif
