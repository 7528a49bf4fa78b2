/*
 * A shortcut is what one core remembers of a user in a place, if their limits count
 * only requests: the leases that reads draw on, and those that plain writes do. While
 * each has enough, a call looks at nothing else. For that core's thread.
 */
#ifndef DORSAL_RPC_QUOTA_SHORTCUT_H
#define DORSAL_RPC_QUOTA_SHORTCUT_H

#include "rpc/quota/quota_map.h"

#define SHORTCUTS_PER_CORE 256

/* The user's, and those of the place. */
#define CALL_LIMITERS_MAX (1 + PLACE_LIMITERS_MAX)

struct lease_list {
    size_t count;
    struct lease *leases[2 * CALL_LIMITERS_MAX];
};

struct shortcut {
    uint64_t user_memo; /* It holds while the map of these two is the current one. */
    uint64_t place_memo;
    struct lease_list for_reads;
    struct lease_list for_writes;
};

struct shortcuts {
    alignas(CACHE_LINE_BYTES) struct shortcut slots[SHORTCUTS_PER_CORE];
};

static inline struct shortcut *shortcuts_slot(struct shortcuts *shortcuts, uint64_t user_memo,
                                              uint64_t place_memo)
{
    return &shortcuts->slots[(user_memo * 17 + place_memo) % SHORTCUTS_PER_CORE];
}

/* From all of them, or from none. */
static inline bool lease_list_take(const struct lease_list *list, int64_t requests)
{
    const size_t count = list->count;
    for (size_t i = 0; i < count; i++)
        if (list->leases[i]->tokens < requests)
            return false;
    for (size_t i = 0; i < count; i++) {
        struct lease *lease = list->leases[i];
        lease->tokens -= requests;
        counter_add(&lease->admitted, 1);
    }
    return true;
}

#endif
