#include "tools/dorsal-bench/visit.h"

#include "base/clock.h"
#include "tools/dorsal-bench/locate.h"

static void report(struct visit *visit, const struct error *failure)
{
    static const struct client_reply empty;
    struct client_call *call = &visit->call->call;
    visit->network->received_ns = clock_monotonic_ns();
    call->done(call, failure == NULL ? &empty : NULL, failure);
}

/* The key and the value lie end to end. */
static struct span echoed_bytes(const struct visit *visit)
{
    const struct workload *workload = visit->workload;
    const struct cell cell =
        dataset_cell(&workload->options->dataset, visit->call->seed, workload->room);
    return span_of(cell.row.ptr, cell.row.len + cell.value.len);
}

static size_t echo_received(void *context, struct span bytes)
{
    const struct span sent = echoed_bytes(context);
    if (bytes.len < sent.len)
        return 0;
    static const struct error wrong = { ERROR_IO, "an echo differs from what was sent" };
    report(context, span_equal(bytes, sent) ? NULL : &wrong);
    return bytes.len;
}

static void echo_closed(void *context, int error_number)
{
    struct visit *visit = context;
    struct error error;
    visit->echo_stream = NULL;
    error_format(&error, ERROR_IO, "%s: %s", visit->workload->options->server,
                 network_loss_reason(error_number));
    report(visit, &error);
}

static bool start_echo(struct visit *visit, struct error *error)
{
    static const struct stream_handler handler = { .received = echo_received,
                                                   .closed = echo_closed };
    visit->stage = VISIT_LEAVING;
    visit->echo_stream =
        network_connect(visit->network, visit->workload->options->server, &handler, visit, error);
    if (visit->echo_stream != NULL)
        buffer_append(stream_output(visit->echo_stream), echoed_bytes(visit));
    return visit->echo_stream != NULL;
}

static void hang_up(struct visit *visit)
{
    if (visit->call->connection != NULL)
        client_connection_close(visit->call->connection);
    visit->call->connection = NULL;
}

static bool connect_to(struct visit *visit, const char *address, struct error *error)
{
    visit->call->connection =
        network_open_connection(visit->network, address, visit->workload->options, error);
    return visit->call->connection != NULL;
}

static bool start_read(struct visit *visit, struct error *error)
{
    visit->stage = VISIT_READING;
    return connect_to(visit, visit->workload->table->regions[0].address, error) &&
           workload_send(visit->workload, visit->call, error);
}

static void bootstrap_done(struct bootstrap *bootstrap, const struct error *failure)
{
    report(CONTAINER_OF(bootstrap, struct visit, bootstrap), failure);
}

bool visit_start(struct visit *visit, struct error *error)
{
    const struct options *options = visit->workload->options;
    if (options->command == COMMAND_ECHO)
        return start_echo(visit, error);
    if (options->command == COMMAND_SOCKET_GET)
        return start_read(visit, error);
    visit->stage = VISIT_BOOTSTRAPPING;
    visit->bootstrap.done = bootstrap_done;
    return bootstrap_start(&visit->bootstrap, visit->network, options->zookeeper, error);
}

static struct span first_row(const struct visit *visit, uint8_t key[DATASET_KEY_BYTES])
{
    return dataset_key(visit->workload->scan_table.sorted_hashes[visit->call->scan.next_rank], key);
}

static bool advance_read(struct visit *visit, const struct client_reply *reply, bool *is_complete,
                         struct error *error)
{
    if (!workload_check_reply(visit->workload, visit->call, reply, is_complete, error))
        return false;
    if (*is_complete)
        hang_up(visit);
    if (*is_complete && visit->bootstrap.stream != NULL) {
        *is_complete = false;
        visit->stage = VISIT_LEAVING;
        bootstrap_end(&visit->bootstrap);
    }
    return true;
}

bool visit_advance(struct visit *visit, const struct client_reply *reply, bool *is_complete,
                   struct error *error)
{
    const struct client_region_lookup *table = visit->workload->table;
    struct workload_call *call = visit->call;
    uint8_t key[DATASET_KEY_BYTES];
    *is_complete = false;
    switch (visit->stage) {
    case VISIT_BOOTSTRAPPING:
        visit->stage = VISIT_LOCATING;
        return connect_to(visit, visit->bootstrap.meta_address, error) &&
               locate_start(table, first_row(visit, key), call->connection, &call->call, error);
    case VISIT_LOCATING:
        if (!locate_check(table, first_row(visit, key), reply, error))
            return false;
        hang_up(visit);
        return start_read(visit, error);
    case VISIT_READING:
        return advance_read(visit, reply, is_complete, error);
    case VISIT_LEAVING:
        break;
    }
    visit_abandon(visit);
    *is_complete = true;
    return true;
}

void visit_abandon(struct visit *visit)
{
    hang_up(visit);
    bootstrap_abandon(&visit->bootstrap);
    if (visit->echo_stream != NULL)
        stream_close(visit->echo_stream);
    visit->echo_stream = NULL;
}
