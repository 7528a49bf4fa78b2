/* One Get, alone or in a Multi: it gathers a row's cells for the reply, in slices if need be. */
#ifndef DORSAL_RPC_ROW_READ_H
#define DORSAL_RPC_ROW_READ_H

#include "base/proto/client.pb-c.h"
#include "regionstore/region_scanner.h"
#include "rpc/quota/charge.h"

struct row_read {
    struct region *region;
    bool retains_region; /* From the first pause until the end. */
    bool is_existence_only;
    uint32_t cell_count;
    Pb__QueryMetrics *metrics; /* For its Result; NULL unless the Get asked for them. */
    /* The caller sets it first. The read's bytes are added to it, unless it is NULL. */
    struct quota_ticket *ticket;
    size_t reply_offset;
    struct query query;
    struct region_scanner scanner;
};

enum read_status {
    READ_DONE,
    READ_PAUSED,  /* Continue in a later turn. */
    READ_BLOCKED, /* Continue when the scanner's block has been loaded. */
    READ_FAILED,  /* With the error. Its cells are out of the reply again. */
};

static inline bool read_is_unfinished(enum read_status status)
{
    return status == READ_PAUSED || status == READ_BLOCKED;
}

/* Where a step that yields no cell leaves the read. */
enum read_status read_status_after(enum scan_step step, const struct region_scanner *scanner,
                                   struct error *error);

/* If the read is paused or blocked, arranges for the call to resume on this core, and says so. */
bool read_defer(struct call *call, enum read_status status, struct region_scanner *scanner,
                void (*resume)(struct call *call));

/* On the connection's core. The region is borrowed; hash is the row's row_hash. */
bool row_read_begin(struct row_read *read, struct call *call, struct region *region,
                    const Pb__Get *get, uint64_t hash, struct error *error);

enum read_status row_read_continue(struct row_read *read, struct call *call, int64_t *effort,
                                   struct error *error);

/* The Result of a finished read. If cells go inline, earlier reads' must have been taken. */
Pb__Result *row_read_result(struct call *call, bool is_existence_only, uint32_t cell_count,
                            bool has_inline_cells);

#endif
