/* dorsal-bench's command line, after any EAL options. */
#ifndef DORSAL_BENCH_OPTIONS_H
#define DORSAL_BENCH_OPTIONS_H

#include "tools/dorsal-bench/dataset.h"

enum command {
    COMMAND_LOAD,
    COMMAND_GET,
    COMMAND_PUT,
    COMMAND_MULTI,
    COMMAND_WAIT
};

struct options {
    enum command command;
    const char *server;
    const char *table;
    const char *nic_address; /* NULL for kernel sockets. */
    const char *gateway;
    struct dataset dataset;
    uint32_t region_count;
    uint32_t connection_count;
    uint32_t in_flight; /* On each connection. */
    uint32_t batch_rows;
    uint32_t calls_per_second; /* 0 for a closed loop. */
    uint32_t seed;
    uint64_t duration_ns;
    uint64_t warm_up_ns;
    uint64_t timeout_ns;
    bool wants_json;
    bool wants_help; /* If so, the rest is not checked. */
};

extern const char options_help[];

/* The options borrow from argv. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);

const char *command_name(enum command command);

/* How many rows one call of the command reads or writes. */
uint32_t options_rows_per_call(const struct options *options);

#endif
