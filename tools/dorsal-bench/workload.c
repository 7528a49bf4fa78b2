#include "tools/dorsal-bench/workload.h"

#include <stdlib.h>

#include "rpc/client/data_replies.h"

void workload_init(struct workload *workload, const struct options *options,
                   const struct client_region_lookup *table)
{
    const size_t rows = options_rows_per_call(options);
    *workload = (struct workload){
        .options = options,
        .table = table,
        .random = { options->seed },
        .hashes = memory_alloc(rows, sizeof *workload->hashes),
        .puts = memory_alloc(rows, sizeof *workload->puts),
        .room = memory_alloc(rows, dataset_room_bytes(&options->dataset)),
    };
}

void workload_release(struct workload *workload)
{
    free(workload->hashes);
    free(workload->puts);
    free(workload->room);
}

static uint64_t next_hash(struct workload *workload)
{
    if (workload->options->command == COMMAND_LOAD)
        return dataset_hash(workload->rows_loaded++);
    return dataset_hash(random_below(&workload->random, workload->options->dataset.row_count));
}

static bool start_get(struct workload *workload, struct client_connection *connection,
                      struct workload_call *call, struct error *error)
{
    uint8_t key[DATASET_KEY_BYTES];
    call->hash = next_hash(workload);
    const struct span row = dataset_key(call->hash, key);
    return client_start_get(connection, &call->call, client_region_of(workload->table, row)->name,
                            row, error);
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
    for (size_t i = 0; i < count; i++)
        workload->hashes[i] = next_hash(workload);
    /* Sorting brings the Puts of each region together. */
    if (workload->table->region_count > 1)
        qsort(workload->hashes, count, sizeof *workload->hashes, compare_hashes);
    for (size_t i = 0; i < count; i++) {
        struct client_put *put = &workload->puts[i];
        put->cell = dataset_cell(dataset, workload->hashes[i], workload->room + i * room_bytes);
        put->region_name = client_region_of(workload->table, put->cell.row)->name;
    }
}

bool workload_start_call(struct workload *workload, struct client_connection *connection,
                         struct workload_call *call, struct error *error)
{
    const struct options *options = workload->options;
    call->row_count = options_rows_per_call(options);
    if (options->command == COMMAND_GET)
        return start_get(workload, connection, call, error);
    if (options->command == COMMAND_LOAD)
        call->row_count = MIN(call->row_count, options->dataset.row_count - workload->rows_loaded);
    prepare_puts(workload, call->row_count);
    if (options->command == COMMAND_PUT)
        return client_start_put(connection, &call->call, workload->puts, error);
    return client_start_multi(connection, &call->call, workload->puts, call->row_count, error);
}

bool workload_check_reply(struct workload *workload, const struct workload_call *call,
                          const struct client_reply *reply, struct error *error)
{
    const struct options *options = workload->options;
    if (options->command == COMMAND_PUT)
        return client_read_put(reply, error);
    if (options->command != COMMAND_GET)
        return client_read_multi(reply, call->row_count, error);
    struct cell cell;
    size_t count;
    return client_read_get(reply, &cell, 1, &count, error) &&
           dataset_check(&options->dataset, call->hash, &cell, count, workload->room, error);
}
