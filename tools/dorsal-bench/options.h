/* dorsal-bench's command line, after any EAL options. */
#ifndef DORSAL_BENCH_OPTIONS_H
#define DORSAL_BENCH_OPTIONS_H

#include "tools/dorsal-bench/dataset.h"

enum command {
    COMMAND_LOAD,
    COMMAND_GET,
    COMMAND_PUT,
    COMMAND_MIX,
    COMMAND_MULTI,
    COMMAND_INCREMENT,
    COMMAND_SCAN,
    COMMAND_FULL_SCAN,
    COMMAND_SIFT,
    COMMAND_FLUSH,
    COMMAND_COMPACT,
    COMMAND_SETTLE,
    COMMAND_WAIT,
    COMMAND_WAIT_ROW,
    COMMAND_LOCATE,
    COMMAND_BUFFERED,
    COMMAND_SOCKET_GET,
    COMMAND_TEMPLATE,
    COMMAND_ECHO,
    COMMAND_ECHO_SERVER,
    COMMAND_IDLE,
    COMMAND_LIMIT_USER,
    COMMAND_LIMIT_TABLE,
    COMMAND_LIMIT_SERVER,
    COMMAND_WAIT_COPY,
    COMMAND_LAG,
    COMMAND_STREAM_ECHO,
    COMMAND_STREAM_ECHO_SERVER,
    COMMAND_REDIS_LOAD,
    COMMAND_REDIS_GET,
    COMMAND_REDIS_PUT,
};

struct options {
    enum command command;
    const char *server;
    const char *peer; /* A server of the cluster that server replicates to, or NULL. */
    const char *zookeeper;
    const char *user;
    const char *table;
    const char *nic_address; /* NULL for kernel sockets. */
    const char *gateway;
    struct dataset dataset;
    uint32_t region_count;
    uint32_t flush_mib;  /* 0 for the server's. */
    uint32_t buffer_kib; /* 0 for libdorsal's. */
    uint32_t connection_count;
    uint32_t in_flight; /* On each connection. */
    uint32_t batch_rows;
    uint32_t scan_rows;
    uint32_t request_bytes;    /* Of stream-echo, */
    uint32_t reply_bytes;      /* and of its answer. */
    uint32_t calls_per_second; /* 0 for a closed loop. */
    uint32_t limit;            /* Of a quota, in requests a second. */
    uint32_t seed;
    uint64_t duration_ns;
    uint64_t warm_up_ns;
    uint64_t timeout_ns;
    bool fills_cache;
    bool filters;
    bool flushes_midway;
    bool counts_refusals;
    bool sleeps;
    bool wants_json;
    bool wants_help; /* If so, the rest is not checked. */
};

extern const char options_help[];

/* The options borrow from argv. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);

const char *command_name(enum command command);

/* Whether it goes through the table once, rather than running for a time. */
bool command_covers_table(enum command command);

/* Whether it writes each row once, in the order of their numbers. */
bool command_loads(enum command command);

bool command_writes(enum command command);

/* Whether each call opens sockets of its own: see visit.h. */
bool command_visits(enum command command);

/* Whether its server is not HBase, and answers in order: see pipeline.h. */
bool command_pipelines(enum command command);

bool command_sets_quota(enum command command);

bool command_watches_peer(enum command command);

/* Whether it goes through libdorsal, and not the generator. */
bool command_uses_library(enum command command);

/* How many rows a call holds in memory: those of a Multi, and otherwise one. */
uint32_t options_puts_per_call(const struct options *options);

#endif
