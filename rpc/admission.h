/*
 * The limit on the bytes of calls that are arriving, queued or running.
 *
 * Small calls count against their core's share of the limit, so they touch no
 * shared cache line, and no flood of large ones can lock them out. Large calls
 * count against the whole, byte by byte as they arrive: a length that is only
 * claimed costs nothing. For the core's own thread.
 */
#ifndef DORSAL_RPC_ADMISSION_H
#define DORSAL_RPC_ADMISSION_H

#include "rpc/core.h"

/* What a call gets for which there is no room. */
extern const struct error admission_refusal;

/* Charges bytes of a frame of frame_bytes; or, past the limit, charges nothing and says so. */
bool admission_charge(struct rpc_core *core, size_t frame_bytes, size_t bytes);

void admission_refund(struct rpc_core *core, size_t frame_bytes, size_t bytes);

#endif
