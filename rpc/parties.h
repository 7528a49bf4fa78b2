/*
 * Who calls. A user is a name that connections give; a client is a user at one
 * address. Each core keeps its own record of either, for its own thread, while
 * that has a connection there and for as long afterwards as there is room.
 */
#ifndef DORSAL_RPC_PARTIES_H
#define DORSAL_RPC_PARTIES_H

#include "base/span.h"
#include "rpc/metering/usage.h"
#include "rpc/scheduling/call_queue.h"

#define ROSTER_BUCKETS 1024
#define IDLE_PARTIES_MAX 1024

struct rpc_core;

struct party {
    struct usage usage;
    struct span name; /* With a NUL after it. It never changes, so any thread may read it. */
    uint32_t address; /* 0 for a user. Likewise. */
    int64_t open_connections;
    uint64_t references;
    LIST_ENTRY(party) link;
    LIST_ENTRY(party) bucket_link;
    TAILQ_ENTRY(party) idle_link;
};

struct user {
    struct party party;
    uint64_t quota_memo; /* quota/charge.c's. It starts as 0. */
    struct lane lanes[QUEUE_KINDS];
};

struct parties {
    struct user *user;
    struct party *client; /* NULL unless the stats are detailed. */
};

struct roster {
    LIST_HEAD(, party) all;
    LIST_HEAD(, party) buckets[ROSTER_BUCKETS];
    TAILQ_HEAD(, party) idle; /* Without a reference, the longest so first. */
    size_t idle_count;
};

/* Before the loops run, and after they have stopped. */
void parties_init(struct rpc_core *core);
void parties_destroy(struct rpc_core *core);

/* Only this frees records, the longest idle first, so one just released lasts for the turn. */
struct parties parties_retain(struct rpc_core *core, struct span user_name, uint32_t address);
void parties_release(struct rpc_core *core, struct parties parties);

#endif
