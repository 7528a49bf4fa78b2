/*
 * Encoders for the replies to writes and scans. Each gives the very bytes that protobuf-c
 * would, several times sooner. Any thread.
 */
#ifndef DORSAL_RPC_REPLY_CODEC_H
#define DORSAL_RPC_REPLY_CODEC_H

#include "base/arena.h"
#include "base/proto/client.pb-c.h"

/* A MultiResponse that gives each action of the request an empty Result. */
struct span encode_multi_success(const Pb__MultiRequest *request, struct arena *arena);

/* A MutateResponse with only a Result, whose cells are in the cell block. */
struct span encode_mutate_result(uint32_t cell_count, struct arena *arena);

struct span encode_scan_response(const Pb__ScanResponse *response, struct arena *arena);

#endif
