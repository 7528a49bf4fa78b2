/* What the cells of hbase:quota mean, and how a request changes one. For any thread. */
#ifndef DORSAL_QUOTA_CELLS_H
#define DORSAL_QUOTA_CELLS_H

#include "control/quota/quota_table.h"
#include "rpc/quota/quota_rules.h"

/* The rules borrow from the cells. What cannot be enforced is logged, and left out. */
struct quota_rules quota_cells_rules(const struct quota_cells *cells, struct arena *arena);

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
