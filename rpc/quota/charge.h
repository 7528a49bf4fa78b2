/*
 * Charging a call, or one region's part of a Multi, to its quotas. It is charged an
 * estimate before it runs. If any of its limits counts bytes, it gets a ticket, by
 * which the same core corrects the charge once the bytes are known.
 */
#ifndef DORSAL_RPC_QUOTA_CHARGE_H
#define DORSAL_RPC_QUOTA_CHARGE_H

#include "rpc/call.h"
#include "rpc/quota/quotas.h"

struct quota_demand {
    uint32_t reads; /* Gets, or 1 for a Scan call. */
    uint32_t writes;
    uint32_t atomic_writes; /* Those of the writes that read first. */
    bool is_scan;
    uint64_t scan_bytes; /* What a scan expects to read; 0 for one block. */
};

/* What a call has done so far. */
struct quota_use {
    uint64_t written_bytes;
    uint64_t result_bytes;
    uint64_t block_bytes;
};

struct quota_cost {
    int64_t requests;
    int64_t reads;
    int64_t writes;
    int64_t read_bytes;
    int64_t write_bytes;
    int64_t read_units;
    int64_t write_units;
    bool is_atomic;
};

/* It lives in the call's arena. */
struct quota_ticket {
    struct quota_use use;    /* The caller adds to it. */
    bool counts_blocks;      /* If not, they need not be metered. */
    uint64_t read_bytes_max; /* What a scan may read in this call. */

    struct quota_cost charged;
    uint32_t generation;
    uint32_t limiter_count;
    const struct limiter *limiters[CALL_LIMITERS_MAX]; /* In that generation's map. */
    uint64_t limiter_ids[CALL_LIMITERS_MAX];
};

/* HBase counts a cell without the length that precedes it in a cell block. */
static inline uint64_t quota_bytes_of_block(size_t block_bytes, uint64_t cell_count)
{
    return block_bytes - cell_count * sizeof(uint32_t);
}

/* What HBase takes a block of the region to hold. */
int64_t quota_block_bytes(const struct region *region);

static inline bool quotas_are_throttling(const struct call *call)
{
    const struct quotas *quotas = call_server(call)->quotas;
    return quotas != NULL && atomic_load_explicit(&quotas->is_throttling, memory_order_relaxed);
}

/* The two ways of quota_admit. */
bool quota_admit_in_full(struct call *call, const struct rpc_core *core, struct region *region,
                         const struct quota_demand *demand, struct quota_ticket **ticket,
                         struct error *error);

static inline bool quota_admit_by_shortcut(const struct call *call, const struct rpc_core *core,
                                           const struct region *region,
                                           const struct quota_demand *demand)
{
    if (core != call->connection->core || demand->atomic_writes > 0 ||
        (demand->reads > 0) == (demand->writes > 0))
        return false;
    const struct quotas *quotas = core->server->quotas;
    const uint64_t user_memo = call->connection->parties.user->quota_memo;
    const uint64_t place_memo = atomic_load_explicit(&region->quota_memo, memory_order_relaxed);
    const struct shortcut *shortcut =
        shortcuts_slot(&quotas->shortcuts[core->index], user_memo, place_memo);
    return shortcut->user_memo == user_memo && shortcut->place_memo == place_memo &&
           user_memo >> 32 ==
               atomic_load_explicit(&quotas->map, memory_order_acquire)->generation &&
           lease_list_take(
               demand->reads > 0 ? &shortcut->for_reads : &shortcut->for_writes,
               core->server->accounting == ACCOUNTING_1_X ? 1 : demand->reads + demand->writes);
}

/*
 * On that core, if quotas_are_throttling. False, with the error, if the call is refused;
 * then nothing was charged. *ticket is set only if there will be something to correct.
 */
static inline bool quota_admit(struct call *call, const struct rpc_core *core,
                               struct region *region, const struct quota_demand *demand,
                               struct quota_ticket **ticket, struct error *error)
{
    return quota_admit_by_shortcut(call, core, region, demand) ||
           quota_admit_in_full(call, core, region, demand, ticket, error);
}

void quota_correct_in_full(const struct rpc_core *core, struct quota_ticket *ticket);

/* Brings the charge into line with ticket->use, if there is a ticket. It may be repeated. */
static inline void quota_correct(const struct rpc_core *core, struct quota_ticket *ticket)
{
    if (ticket != NULL)
        quota_correct_in_full(core, ticket);
}

#endif
