/* Has a table's regions flushed or compacted, and waits until their compactions have ended. */
#ifndef DORSAL_CLIENT_REGION_UPKEEP_H
#define DORSAL_CLIENT_REGION_UPKEEP_H

#include "rpc/client/direct/region_lookup.h"

enum client_upkeep_kind {
    CLIENT_UPKEEP_WAIT_ONLY,
    CLIENT_UPKEEP_FLUSH,
    CLIENT_UPKEEP_MAJOR_COMPACTION,
};

/* HBase does not report a compaction that is only queued, so one quiet poll proves nothing. */
#define CLIENT_UPKEEP_QUIET_MS 500

struct client_region_upkeep {
    struct client_errand errand;
    const struct client_region_lookup *table;
    enum client_upkeep_kind kind;
    size_t next_region;
    uint32_t quiet_ms;
    struct task poll_task;
};

/*
 * Ends when no region has been compacting for CLIENT_UPKEEP_QUIET_MS. The table outlives the
 * errand. Release the errand once it is done, or once the transport runs no more tasks.
 */
void client_region_upkeep_start(struct client_region_upkeep *upkeep,
                                const struct client_region_lookup *table,
                                enum client_upkeep_kind kind, client_errand_done *done);

#endif
