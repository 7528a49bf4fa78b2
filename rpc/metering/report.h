/*
 * What the RPC server is doing, gathered from its cores. Rates, and all that is
 * called recent, are of each core's last whole period of METER_PERIOD_MS.
 *
 * Names and rows are clients' bytes: they may be anything, UTF-8 or not.
 */
#ifndef DORSAL_RPC_REPORT_H
#define DORSAL_RPC_REPORT_H

#include "rpc/metering/durations.h"
#include "rpc/metering/usage.h"
#include "rpc/scheduling/policy.h"
#include "rpc/server.h"

#define METER_PERIOD_MS 2000
#define HOT_ROWS_REPORTED_MAX 100

struct usage_report {
    uint64_t totals[USAGE_KINDS];
    double per_second[USAGE_KINDS];
    uint64_t connections_open;
};

struct core_report {
    struct usage_report usage;
    uint64_t queued_calls;
    uint64_t open_calls;
    uint64_t open_scanners;
};

/* Of one queue of every core together. */
struct queue_report {
    const char *name; /* priority, replication, general, write, read or scan */
    uint64_t handlers;
    uint64_t length_max; /* On each core. */
    uint64_t length;
    uint64_t parked; /* Calls that wait for a block. */
    uint64_t counts[QUEUE_COUNTS];
};

struct method_report {
    const char *name;
    struct durations all; /* From a call's arrival until its reply leaves. */
    struct durations recent;
};

/* A user, or a client: one user at one address. */
struct party_report {
    struct span user;
    uint32_t address; /* 0 for a user. */
    struct usage_report usage;
    /* Of late, its connections have been brief, and came at least once a second. */
    bool connects_per_query;
};

struct hot_row_report {
    struct span table;
    struct span row;
    bool is_cut; /* The table's name or the row is longer than is shown. */
    double reads_per_second;
    double writes_per_second;
};

struct slow_call_report {
    int64_t ended_at_ms; /* Since 1970. */
    const char *method;
    struct span user;
    uint32_t address;
    struct span region; /* Its name, or empty. */
    uint64_t queued_ns;
    uint64_t total_ns;
    uint64_t request_bytes;
    uint64_t reply_bytes;
};

struct rpc_report {
    struct usage_report usage;
    uint64_t open_call_bytes;
    uint64_t slow_call_total;
    struct core_report *cores;
    size_t core_count;
    struct queue_report *queues; /* Those that the settings make. */
    size_t queue_count;
    struct party_report *users; /* The heaviest first, by recent CPU time. */
    size_t user_count;
    struct slow_call_report *slow_calls; /* The latest few, the newest first. */
    size_t slow_call_count;

    /* These stay empty with dorsal.stats.detailed=false. */
    struct method_report waits;    /* In a queue, by calls of any method. */
    struct method_report *methods; /* Those that have been called, by name. */
    size_t method_count;
    struct party_report *clients; /* In the order of users. */
    size_t client_count;
    struct hot_row_report *hot_rows; /* The hottest first. Their rates come from samples. */
    size_t hot_row_count;
};

/*
 * From a thread that is not a loop. It waits for a turn of each core, so the loops
 * must run, or be about to. The report lives in the arena.
 */
struct rpc_report *rpc_report_gather(struct rpc_server *server, struct arena *arena);

#endif
