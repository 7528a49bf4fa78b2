/* What Scan calls ask of quotas. For the scanner's home core. */
#ifndef DORSAL_RPC_SCAN_CHARGE_H
#define DORSAL_RPC_SCAN_CHARGE_H

#include "rpc/data/scan_fetch.h"

/* As quota_admit, if there are quotas. The scanner is NULL for the call that opens it. */
static inline bool scan_charge_admit(struct call *call, const struct rpc_core *core,
                                     struct region *region, const struct scanner *scanner,
                                     struct quota_ticket **ticket, struct error *error)
{
    if (!quotas_are_throttling(call))
        return true;
    struct quota_demand demand = { .reads = 1, .is_scan = true };
    /* While its calls grow by more than a block, HBase expects them to go on growing. */
    if (scanner != NULL && scanner->charges.growth_bytes > quota_block_bytes(region))
        demand.scan_bytes = MIN(scanner->charges.most_bytes * MAX(scanner->next_call_seq, 1),
                                core->server->limits.result_bytes_max);
    else if (scanner != NULL)
        demand.scan_bytes = scanner->charges.most_bytes;
    return quota_admit(call, core, region, &demand, ticket, error);
}

/* Before the fetch begins: keeps it to what the quotas have left. */
static inline void scan_charge_limit(struct scan_fetch *fetch, const struct quota_ticket *ticket)
{
    fetch->result_bytes_max = MIN(fetch->result_bytes_max, ticket->read_bytes_max);
    fetch->block_bytes_max = ticket->counts_blocks ? ticket->read_bytes_max : 0;
}

/* After it, and before its cells are taken from the call. */
static inline void scan_charge_fetch(const struct call *call, const struct scan_fetch *fetch,
                                     struct quota_ticket *ticket)
{
    struct scanner *scanner = fetch->scanner;
    const uint32_t *cell_counts = (const uint32_t *)(const void *)fetch->cell_counts.block;
    uint64_t cell_count = 0;
    for (uint32_t i = 0; i < fetch->result_count; i++)
        cell_count += cell_counts[i];
    ticket->use.result_bytes = quota_bytes_of_block(buffer_length(&call->reply_cells), cell_count);
    ticket->use.block_bytes = scanner->cells.meter.bytes;
    quota_correct(call_current_core(call), ticket);

    const uint64_t bytes = (uint64_t)ticket->charged.read_bytes;
    scanner->charges.growth_bytes = (int64_t)(bytes - scanner->charges.last_bytes);
    scanner->charges.last_bytes = bytes;
    scanner->charges.most_bytes = MAX(scanner->charges.most_bytes, bytes);
}

#endif
