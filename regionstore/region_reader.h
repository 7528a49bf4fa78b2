/* Reading a region from a worker, which may wait for the disk. */
#ifndef DORSAL_REGION_READER_H
#define DORSAL_REGION_READER_H

#include "regionstore/query.h"
#include "regionstore/region.h"

/* The cell lasts only for the call, which must not block. False, with the error, ends the read. */
typedef bool cell_visitor(void *context, const struct cell *cell, struct error *error);

/* Visits every cell that the query selects, as of now. The caller is not an RCU reader. */
bool region_read(struct region *region, const struct query *query, int64_t now_ms,
                 cell_visitor *visit, void *context, struct error *error);

#endif
