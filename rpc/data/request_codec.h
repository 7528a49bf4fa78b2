/*
 * Decoders for the four hottest requests. Each gives the very structs that
 * protobuf-c would, several times sooner, with bytes borrowed from the input
 * instead of copied. They know the fields that ordinary calls have, and hand
 * anything else, malformed input included, to protobuf-c. Any thread.
 */
#ifndef DORSAL_RPC_REQUEST_CODEC_H
#define DORSAL_RPC_REQUEST_CODEC_H

#include "base/proto/client.pb-c.h"
#include "base/protobuf.h"

/* The request lives in the arena and the input. NULL if it is malformed. */
Pb__GetRequest *decode_get_request(struct span in, struct arena *arena);
Pb__MutateRequest *decode_mutate_request(struct span in, struct arena *arena);
Pb__MultiRequest *decode_multi_request(struct span in, struct arena *arena);
Pb__ScanRequest *decode_scan_request(struct span in, struct arena *arena);

#endif
