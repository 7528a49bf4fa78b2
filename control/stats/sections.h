/* The parts of the statistics. Each is also a command of the stats socket: /dorsal/NAME. */
#ifndef DORSAL_STATS_SECTIONS_H
#define DORSAL_STATS_SECTIONS_H

#include <stdbool.h>

enum section {
    SECTION_SERVER,
    SECTION_CORES,
    SECTION_PORTS,
    SECTION_TCP,
    SECTION_QUEUES,
    SECTION_LATENCY,
    SECTION_TABLES,
    SECTION_REGIONS,
    SECTION_USERS,
    SECTION_CLIENTS,
    SECTION_HOT_ROWS,
    SECTION_SLOW_CALLS,
    SECTION_QUOTAS,
    SECTION_STORE,
    SECTION_PEERS,
    SECTION_SINK,
    SECTION_COUNT,
};

static const struct {
    const char *name;
    bool is_list; /* Of objects that have the same fields. Otherwise it is one object. */
    const char *content;
} SECTIONS[SECTION_COUNT] = {
    [SECTION_SERVER] = { "server", false, "the server's name, health, counters and rates" },
    [SECTION_CORES] = { "cores", true, "the load of each lcore" },
    [SECTION_PORTS] = { "ports", true, "the DPDK ports" },
    [SECTION_TCP] = { "tcp", false, "the counters of Dorsal's own network stack" },
    [SECTION_QUEUES] = { "queues", true, "the call queues" },
    [SECTION_LATENCY] = { "latency", true, "percentiles for each method, busiest first" },
    [SECTION_TABLES] = { "tables", true, "the tables, busiest first" },
    [SECTION_REGIONS] = { "regions", true, "the open regions, busiest first" },
    [SECTION_USERS] = { "users", true, "the users, heaviest first" },
    [SECTION_CLIENTS] = { "clients", true, "each user at each address, heaviest first" },
    [SECTION_HOT_ROWS] = { "hot_rows", true, "the hottest rows" },
    [SECTION_SLOW_CALLS] = { "slow_calls", true, "the latest slow calls" },
    [SECTION_QUOTAS] = { "quotas", true, "the throttles in force" },
    [SECTION_STORE] = { "store", false, "memory, files, flushes and compactions" },
    [SECTION_PEERS] = { "peers", true, "the replication peers that this server ships to" },
    [SECTION_SINK] = { "sink", false, "the edits that other clusters have shipped here" },
};

#endif
