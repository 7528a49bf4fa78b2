/* The kernel-socket streams of one loop. Everything here is for that loop's thread. */
#ifndef DORSAL_SOCKET_STREAM_H
#define DORSAL_SOCKET_STREAM_H

#include "base/macros.h"
#include "dataplane/loop.h"
#include "dataplane/stream.h"

#define SOCKET_READ_BYTES (128 * KIB)

struct socket_streams {
    struct loop *loop;
    LIST_HEAD(, socket_stream) all;
    struct loop_timer linger_timer;
    uint8_t received[SOCKET_READ_BYTES];
};

/* streams is zeroed. */
void socket_streams_init(struct socket_streams *streams, struct loop *loop);

/* Takes over a non-blocking TCP socket, which may still be connecting. */
struct stream *socket_streams_adopt(struct socket_streams *streams, int fd, struct endpoint peer);

/* After the loop has stopped. */
void socket_streams_close_all(struct socket_streams *streams);

#endif
