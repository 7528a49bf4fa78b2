/*
 * Request frames.
 *
 *   bytes   field
 *   4       length of all that follows, big-endian
 *   varint  length of the header
 *           RequestHeader
 *   varint  length of the parameter  -+ if the header's
 *           the method's parameter   -+ request_param is set
 *           cell block, as long as the header's cell_block_meta says
 *
 * Parsing copies nothing, and runs on any thread.
 */
#ifndef DORSAL_RPC_FRAME_H
#define DORSAL_RPC_FRAME_H

#include "base/macros.h"
#include "base/span.h"

#define FRAME_LENGTH_BYTES 4

/* Of a connection's header and of a request's. */
#define HEADER_BYTES_MAX MIB

struct request_header {
    uint32_t call_id;
    uint32_t timeout_ms;
    uint32_t cell_block_bytes;
    int32_t priority;
    bool has_priority;
    bool has_parameter;
    struct span method;
};

enum header_status {
    HEADER_OK,
    HEADER_INCOMPLETE, /* Call again when more of the frame has arrived. */
    HEADER_MALFORMED,
};

/* body is what has arrived after a frame's length. On HEADER_OK it has advanced past the header. */
enum header_status frame_take_header(struct span *body, struct request_header *header);

/* Splits all that follows the header. False if the parts do not add up to it. */
bool frame_split_payload(struct span payload, const struct request_header *header,
                         struct span *parameter, struct span *cell_block);

#endif
