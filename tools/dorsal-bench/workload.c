#include "tools/dorsal-bench/workload.h"

#include <stdlib.h>

#include "base/clock.h"
#include "rpc/client/direct/data_replies.h"
#include "tools/dorsal-bench/locate.h"

#define COUNTER_QUALIFIER SPAN_LITERAL("count")

static bool is_get(const struct options *options, const struct workload_call *call)
{
    return options->command == COMMAND_GET || options->command == COMMAND_SOCKET_GET ||
           options->command == COMMAND_IDLE ||
           (options->command == COMMAND_MIX && call->seed % 2 == 0);
}

static bool is_put(const struct options *options, const struct workload_call *call)
{
    return options->command == COMMAND_PUT ||
           (options->command == COMMAND_MIX && call->seed % 2 == 1);
}

static bool is_range_scan(const struct options *options)
{
    return options->command == COMMAND_SCAN || options->command == COMMAND_TEMPLATE;
}

static bool is_scan(const struct options *options)
{
    return is_range_scan(options) || options->command == COMMAND_FULL_SCAN ||
           options->command == COMMAND_SIFT;
}

void workload_init(struct workload *workload, const struct options *options,
                   const struct client_region_lookup *table)
{
    const size_t rows = options_puts_per_call(options);
    *workload = (struct workload){
        .options = options,
        .table = table,
        .random = { options->seed },
        .nonce_group = clock_read_ns(CLOCK_REALTIME),
        .hashes = memory_alloc(rows, sizeof *workload->hashes),
        .puts = memory_alloc(rows, sizeof *workload->puts),
        .room = memory_alloc(rows, dataset_room_bytes(&options->dataset)),
    };
    if (is_scan(options))
        workload->scan_table = (struct scan_table){
            .dataset = &options->dataset,
            .regions = table,
            .sorted_hashes = dataset_sorted_hashes(&options->dataset),
            .caches_blocks = options->command != COMMAND_FULL_SCAN || options->fills_cache,
            .is_filtered = options->command == COMMAND_SIFT || options->filters,
            .room = workload->room,
        };
}

void workload_release(struct workload *workload)
{
    free(workload->scan_table.sorted_hashes);
    free(workload->hashes);
    free(workload->puts);
    free(workload->room);
}

/* Returns the first of the call's rows. */
static uint32_t cover(struct workload *workload, struct workload_call *call, uint32_t rows_max)
{
    const uint32_t first = workload->rows_covered;
    call->row_count = MIN(rows_max, workload->options->dataset.row_count - first);
    workload->rows_covered += call->row_count;
    return first;
}

void workload_choose(struct workload *workload, struct workload_call *call)
{
    const struct options *options = workload->options;
    const uint32_t table_rows = options->dataset.row_count;
    if (command_loads(options->command)) {
        call->first_row = cover(workload, call, options_puts_per_call(options));
    } else if (command_covers_table(options->command)) {
        const uint32_t part_count = options->connection_count * options->in_flight;
        call->scan.next_rank = cover(workload, call, (table_rows - 1) / part_count + 1);
    } else if (is_range_scan(options)) {
        call->row_count = MIN(options->scan_rows, table_rows);
        call->scan.next_rank = random_below(&workload->random, table_rows - call->row_count + 1);
    } else {
        call->row_count = options_puts_per_call(options);
        call->seed = random_next(&workload->random);
        call->highest_count = workload->counts.highest;
    }
    call->scan.end_rank = call->scan.next_rank + call->row_count;
}

static void fill_hashes(struct workload *workload, const struct workload_call *call)
{
    const struct options *options = workload->options;
    struct random random = { call->seed };
    for (uint32_t i = 0; i < call->row_count; i++)
        workload->hashes[i] = dataset_hash(command_loads(options->command)
                                               ? call->first_row + i
                                               : random_below(&random, options->dataset.row_count));
}

struct cell workload_first_cell(struct workload *workload, const struct workload_call *call)
{
    fill_hashes(workload, call);
    return dataset_cell(&workload->options->dataset, workload->hashes[0], workload->room);
}

/* A Get, or the lookup of its region. */
static bool send_for_row(struct workload *workload, struct workload_call *call, struct error *error)
{
    uint8_t key[DATASET_KEY_BYTES];
    call->hash = workload->hashes[0];
    const struct span row = dataset_key(call->hash, key);
    if (workload->options->command == COMMAND_LOCATE)
        return locate_start(workload->table, row, call->connection, &call->call, error);
    return client_start_get(call->connection, &call->call,
                            client_region_of(workload->table, row)->name, row, error);
}

static int compare_hashes(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void prepare_puts(struct workload *workload, size_t count)
{
    const struct dataset *dataset = &workload->options->dataset;
    const size_t room_bytes = dataset_room_bytes(dataset);
    /* Sorting brings the Puts of each region together. */
    if (workload->table->region_count > 1)
        qsort(workload->hashes, count, sizeof *workload->hashes, compare_hashes);
    for (size_t i = 0; i < count; i++) {
        struct client_put *put = &workload->puts[i];
        put->cell = dataset_cell(dataset, workload->hashes[i], workload->room + i * room_bytes);
        put->region_name = client_region_of(workload->table, put->cell.row)->name;
    }
}

static struct cell counter_cell(const struct workload *workload)
{
    return (struct cell){ .row = dataset_key(dataset_hash(0), workload->room),
                          .family = DATASET_FAMILY,
                          .qualifier = COUNTER_QUALIFIER,
                          .value = SPAN_LITERAL("\0\0\0\0\0\0\0\1"),
                          .timestamp = TIMESTAMP_LATEST,
                          .type = CELL_PUT };
}

static bool send_increment(struct workload *workload, struct workload_call *call,
                           struct error *error)
{
    struct client_put amount = { .cell = counter_cell(workload) };
    amount.region_name = client_region_of(workload->table, amount.cell.row)->name;
    return client_start_increment(call->connection, &call->call, &amount, workload->nonce_group,
                                  call->seed | 1, error);
}

static bool check_increment(struct workload *workload, const struct workload_call *call,
                            const struct client_reply *reply, struct error *error)
{
    const struct cell sent = counter_cell(workload);
    struct cell cell;
    size_t count;
    if (!client_read_get(reply, &cell, 1, &count, error))
        return false;
    if (count != 1 || !span_equal(cell.row, sent.row) || !span_equal(cell.family, sent.family) ||
        !span_equal(cell.qualifier, sent.qualifier) || cell.value.len != sent.value.len)
        return error_set(error, ERROR_IO, "an Increment did not return just its counter");
    return counts_add(&workload->counts, load_be64(cell.value.ptr), call->highest_count, error);
}

bool workload_send(struct workload *workload, struct workload_call *call, struct error *error)
{
    const struct options *options = workload->options;
    if (is_scan(options))
        return scan_open(&workload->scan_table, &call->scan, call->connection, &call->call, error);
    if (options->command == COMMAND_INCREMENT)
        return send_increment(workload, call, error);
    fill_hashes(workload, call);
    if (is_get(options, call) || options->command == COMMAND_LOCATE)
        return send_for_row(workload, call, error);
    prepare_puts(workload, call->row_count);
    if (is_put(options, call))
        return client_start_put(call->connection, &call->call, workload->puts, error);
    return client_start_multi(call->connection, &call->call, workload->puts, call->row_count,
                              error);
}

bool workload_check_reply(struct workload *workload, struct workload_call *call,
                          const struct client_reply *reply, bool *is_complete, struct error *error)
{
    const struct options *options = workload->options;
    if (is_scan(options))
        return scan_advance(&workload->scan_table, &call->scan, call->connection, &call->call,
                            reply, is_complete, error);
    *is_complete = true;
    if (options->command == COMMAND_INCREMENT)
        return check_increment(workload, call, reply, error);
    if (is_put(options, call))
        return client_read_put(reply, error);
    if (options->command == COMMAND_LOCATE)
        return locate_check(workload->table, dataset_key(call->hash, workload->room), reply, error);
    if (!is_get(options, call))
        return client_read_multi(reply, call->row_count, error);
    struct cell cell;
    size_t count;
    return client_read_get(reply, &cell, 1, &count, error) &&
           dataset_check(&options->dataset, call->hash, &cell, count, workload->room, error);
}
