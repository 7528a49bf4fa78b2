/* What the cells of hbase:quota mean, and how a request changes one. For any thread. */
#ifndef DORSAL_QUOTA_CELLS_H
#define DORSAL_QUOTA_CELLS_H

#include "base/buffer.h"
#include "base/cell.h"
#include "base/error.h"
#include "base/proto/quota.pb-c.h"
#include "base/protobuf.h"
#include "rpc/quota/quota_rules.h"

#define QUOTA_CELLS_MAX 65536
#define QUOTA_CELL_BYTES_MAX 4096 /* Of row, column and value. */
#define QUOTA_COLUMN "s"
#define QUOTA_SERVER_ROW "r.all"
#define QUOTA_EXCEED_ROW "exceedThrottleQuota"

struct quota_key {
    struct span row;
    struct span column;
};

struct quota_cell {
    struct quota_key key;
    struct span value;
};

struct quota_cells {
    struct quota_cell *cells;
    size_t count;
};

/* Gathers cells from wherever the table is read. Set the arena, and zero the rest. */
struct quota_reading {
    struct arena *arena;
    struct buffer cells;
    size_t too_large_count;
};

/* The first is a reading. It keeps a copy of the family q, but for cells that are too large. */
bool quota_reading_add(void *context, const struct cell *cell, struct error *error);
struct quota_cells quota_reading_end(struct quota_reading *reading);

bool quota_cell_is_too_large(struct quota_key key, struct span value);

/* NULL if there is none. */
const struct quota_cell *quota_cells_find(const struct quota_cells *cells, struct quota_key key);

/* The cells are in the table's order, and stay so. Their new array is in the arena. */
void quota_cells_replace_row(struct quota_cells *cells, struct span row,
                             const struct quota_cells *replacement, struct arena *arena);

/* This server's part of a limit that is for the whole cluster. */
struct quota_share {
    double (*of)(void *context, struct span table); /* Empty for a user's or a namespace's. */
    void *context;
};

/*
 * The rules borrow from the cells. What cannot be enforced is logged, and left out. The share
 * is NULL on a single node, which has all of the cluster's regions.
 */
struct quota_rules quota_cells_rules(const struct quota_cells *cells,
                                     const struct quota_share *share, struct arena *arena);

bool quota_cells_have_exceed_mode(const struct quota_cells *cells);

/* Empty quotas if the cell is not there. NULL, with the error, if it holds something else. */
Pb__Quotas *quota_cells_unpack(const struct quota_cells *cells, struct quota_key key,
                               struct arena *arena, struct error *error);

/* Whose quota the request is about. */
bool quota_key_of_request(const Pb__SetQuotaRequest *request, struct arena *arena,
                          struct quota_key *key, struct error *error);

/* The quotas may borrow from the request afterwards. */
bool quotas_apply_request(Pb__Quotas *quotas, const Pb__SetQuotaRequest *request,
                          struct arena *arena, struct error *error);

/* Whether the server's quotas are such that exceed mode may be switched on. */
bool quotas_check_can_lend(const Pb__Quotas *quotas, struct error *error);

#endif
