/* Who pays for CPU time on a core. For that core's thread. */
#ifndef DORSAL_RPC_PAYER_H
#define DORSAL_RPC_PAYER_H

#include "rpc/metering/meter.h"

struct payer {
    struct parties parties;
    struct call_queue *queue;
    struct lane *lane;
};

static inline void payer_charge(struct rpc_core *core, const struct payer *payer, uint64_t cpu_ns)
{
    /* Time that no other call wanted is not held against anyone. */
    if (core->scheduler.queued_count > 0) {
        rota_charge(&payer->queue->turn, cpu_ns);
        rota_charge(&payer->lane->turn, cpu_ns);
    }
    payer->queue->counts[QUEUE_COUNT_CPU_NS] += cpu_ns;
    meter_add(core, payer->parties, USAGE_CPU_NS, cpu_ns);
}

#endif
