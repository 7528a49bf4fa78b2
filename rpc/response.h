/*
 * Response frames: a 4-byte length, a delimited ResponseHeader, and, unless that
 * holds an exception, the delimited message and its cell block. Any thread.
 */
#ifndef DORSAL_RPC_RESPONSE_H
#define DORSAL_RPC_RESPONSE_H

#include "base/error.h"
#include "base/proto/hbase.pb-c.h"
#include "base/protobuf.h"

/* In place of a call's id, for what concerns the whole connection. */
#define CONNECTION_CALL_ID UINT32_MAX

/* Of a message and its cells. Clients read a frame's length as a signed integer. */
#define RESPONSE_BYTES_MAX ((size_t)INT32_MAX - 64)

void response_write(struct buffer *out, uint32_t call_id, struct span packed_message,
                    struct span cell_block);

void response_write_error(struct buffer *out, uint32_t call_id, const struct error *error);

/* An error as a Multi's response holds it. */
Pb__NameBytesPair *response_nested_error(const struct error *error, struct arena *arena);

#endif
