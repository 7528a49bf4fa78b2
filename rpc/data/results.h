/*
 * A reply's cells are gathered as a cell block in call->reply_cells. For a client
 * that takes none, they are moved into the reply's message at the end. For the thread that has the
 * call.
 */
#ifndef DORSAL_RPC_RESULTS_H
#define DORSAL_RPC_RESULTS_H

#include "base/proto/client.pb-c.h"
#include "rpc/call.h"

/* Adds the cell, and charges the copying to *effort. */
void results_add_cell(struct call *call, struct cell *cell, int64_t *effort);

/* False, with a RowTooBigException, if the row that starts at that offset is over the limit. */
bool results_check_row_size(const struct call *call, size_t row_offset, struct error *error);

/* A copy of the cell, without its tags, in the arena. */
Pb__Cell *results_cell_proto(const struct cell *cell, struct arena *arena);

Pb__QueryMetrics *results_query_metrics(uint64_t block_bytes, struct arena *arena);

/* Moves the first count of the gathered cells into a Result. */
Pb__Result *results_take_inline(struct call *call, uint32_t count);

#endif
