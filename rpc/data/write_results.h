/* The cells that finished Increments and Appends return. For the call's core. */
#ifndef DORSAL_RPC_WRITE_RESULTS_H
#define DORSAL_RPC_WRITE_RESULTS_H

#include "base/proto/client.pb-c.h"
#include "regionstore/region_write.h"
#include "rpc/call.h"

/* 0 for any other mutation. */
uint32_t write_results_count(const struct mutation *mutation);

/* Adds them all to the call's reply_cells. */
void write_results_add(struct call *call, const struct region_write *write);

/*
 * Or puts them all into one Result, in the call's arena. NULL if the write has no
 * Increment or Append, or was not made.
 */
Pb__Result *write_results_merge(struct call *call, const struct region_write *write);

#endif
