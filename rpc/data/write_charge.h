/* What mutations ask of quotas. */
#ifndef DORSAL_RPC_WRITE_CHARGE_H
#define DORSAL_RPC_WRITE_CHARGE_H

#include "base/cell_codec.h"
#include "base/proto/client.pb-c.h"
#include "regionstore/mutation.h"
#include "rpc/quota/charge.h"

static inline void write_charge_demand(struct quota_demand *demand, const Pb__MutationProto *proto,
                                       bool has_condition)
{
    demand->writes++;
    demand->atomic_writes += has_condition ||
                             proto->mutate_type == PB__MUTATION_PROTO__MUTATION_TYPE__INCREMENT ||
                             proto->mutate_type == PB__MUTATION_PROTO__MUTATION_TYPE__APPEND;
}

/* Of a mutation as the client sent it. The ticket may be NULL. */
static inline void write_charge_cells(struct quota_ticket *ticket, const struct mutation *mutation)
{
    for (uint32_t i = 0; ticket != NULL && i < mutation->cell_count; i++)
        ticket->use.written_bytes +=
            quota_bytes_of_block(cell_encoded_bytes(&mutation->cells[i]), 1);
}

/* For a region_write: where its owner adds the blocks that it reads, or NULL. */
static inline uint64_t *write_charge_block_bytes(struct quota_ticket *ticket)
{
    return ticket != NULL && ticket->counts_blocks && ticket->charged.is_atomic
               ? &ticket->use.block_bytes
               : NULL;
}

#endif
