/* The server's side of ZooKeeper's client protocol, read-only. Bytes go in and bytes come out. */
#ifndef DORSAL_LOOKUP_SESSION_H
#define DORSAL_LOOKUP_SESSION_H

#include "base/buffer.h"
#include "control/lookup/znodes.h"

#define LOOKUP_FRAME_BYTES_MAX (64 * KIB)
#define LOOKUP_TIMEOUT_MS_MIN 1000
#define LOOKUP_TIMEOUT_MS_MAX 90000

/* The caller sets the id and a first timeout. The client's connect request may replace both. */
struct lookup_session {
    uint64_t id;
    uint32_t timeout_ms;
    bool is_connected;
};

enum lookup_step {
    LOOKUP_ANSWERED,
    LOOKUP_INCOMPLETE, /* Nothing was taken. Call again when more bytes arrive. */
    LOOKUP_FINISHED,   /* Answered, and the client has ended its session. */
    LOOKUP_MALFORMED,  /* Nothing was appended. Close the connection. */
};

/* For an RCU reader. Takes one frame from in, and appends its reply to out. */
enum lookup_step lookup_session_step(struct lookup_session *session, const struct znodes *znodes,
                                     struct span *in, struct buffer *out);

#endif
