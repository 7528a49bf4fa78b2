#include "tools/dorsal-bench/library_commands.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "rpc/client/bytes.h"
#include "tools/dorsal-bench/peer_watch.h"
#include "tools/dorsal-bench/report.h"

static bool add_rows(struct dorsal_mutator *mutator, const struct dataset *dataset,
                     struct dorsal_error *failure)
{
    uint8_t *room = memory_alloc(1, dataset_room_bytes(dataset));
    bool is_added = true;
    for (uint32_t i = 0; i < dataset->row_count && is_added; i++) {
        const struct cell made = dataset_cell(dataset, dataset_hash(i), room);
        const struct dorsal_cell cell = { .family = bytes_of_span(made.family),
                                          .qualifier = bytes_of_span(made.qualifier),
                                          .value = bytes_of_span(made.value) };
        const struct dorsal_mutation put = {
            .kind = DORSAL_PUT, .row = bytes_of_span(made.row), .cells = &cell, .cell_count = 1
        };
        is_added = dorsal_mutator_add(mutator, &put, failure);
    }
    free(room);
    return is_added;
}

static bool write_rows(struct dorsal_table *table, const struct options *options,
                       struct dorsal_error *failure)
{
    const struct dorsal_mutator_options buffering = { .buffer_bytes = options->buffer_kib * KIB };
    struct dorsal_mutator *mutator = dorsal_mutator_open(table, &buffering, failure);
    if (mutator == NULL)
        return false;
    const bool are_added = add_rows(mutator, &options->dataset, failure);
    return dorsal_mutator_close(mutator, NULL, are_added ? failure : NULL) && are_added;
}

/* The CPU time is that of all threads, from before the first socket is opened. */
static bool load_buffered(struct dorsal *connection, const struct options *options,
                          struct dorsal_error *failure)
{
    const uint64_t start_ns = clock_monotonic_ns();
    const uint64_t start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct dorsal_table *table = dorsal_table_open(connection, options->table, failure);
    const bool is_written = table != NULL && write_rows(table, options, failure);
    dorsal_table_close(table);
    if (is_written)
        report_buffered_load(options, clock_monotonic_ns() - start_ns,
                             clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns);
    return is_written;
}

static bool set_quota(struct dorsal *connection, const struct options *options,
                      struct dorsal_error *failure)
{
    const struct dorsal_throttle throttle = {
        .subject = { .user = options->command == COMMAND_LIMIT_USER ? options->user : NULL,
                     .table = options->command == COMMAND_LIMIT_TABLE ? options->table : NULL,
                     .is_region_server = options->command == COMMAND_LIMIT_SERVER },
        .type = DORSAL_THROTTLE_REQUEST_NUMBER,
        .limit = options->limit,
        .period = DORSAL_PER_SECOND,
    };
    const uint64_t start_ns = clock_monotonic_ns();
    if (!dorsal_set_throttle(connection, &throttle, failure))
        return false;
    report_wait(options, start_ns, clock_monotonic_ns());
    return true;
}

static struct dorsal *connect_to(const char *server, const struct options *options,
                                 struct dorsal_error *failure)
{
    const struct dorsal_options settings = {
        .bootstrap = server,
        .user = options->user,
        .operation_timeout_ms = (uint32_t)(options->timeout_ns / NS_PER_MS),
        .linger_ms = DORSAL_NONE,
    };
    return dorsal_connect(&settings, failure);
}

static bool watch_peer(struct dorsal *connection, const struct options *options,
                       struct dorsal_error *failure)
{
    struct dorsal *peer = connect_to(options->peer, options, failure);
    if (peer == NULL)
        return false;
    struct dorsal_table *source = dorsal_table_open(connection, options->table, failure);
    struct dorsal_table *copy = dorsal_table_open(peer, options->table, failure);
    const bool has_succeeded =
        source != NULL && copy != NULL &&
        (options->command == COMMAND_LAG ? peer_watch_lag(source, copy, options, failure)
                                         : peer_watch_last_row(copy, options, failure));
    dorsal_table_close(source);
    dorsal_table_close(copy);
    dorsal_close(peer);
    return has_succeeded;
}

static bool run_on(struct dorsal *connection, const struct options *options,
                   struct dorsal_error *failure)
{
    if (options->command == COMMAND_BUFFERED)
        return load_buffered(connection, options, failure);
    if (command_watches_peer(options->command))
        return watch_peer(connection, options, failure);
    return set_quota(connection, options, failure);
}

bool library_command_run(const struct options *options, struct error *error)
{
    struct dorsal_error failure;
    struct dorsal *connection = connect_to(options->server, options, &failure);
    const bool has_succeeded = connection != NULL && run_on(connection, options, &failure);
    dorsal_close(connection);
    return has_succeeded || error_set(error, ERROR_IO, "%.500s", failure.message);
}
