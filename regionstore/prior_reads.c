#include "regionstore/prior_reads.h"

#include "base/block_pool.h"
#include "regionstore/row_key.h"

#define EFFORT_PER_READ 4

/*
 * They have a block of their own, which the next write finds in the CPU's cache. In
 * the write's arena they would be kept, and go cold, while it waits for the WAL.
 */
#define BLOCK_BYTES (sizeof(struct prior_reads) + 512)

/* HBase checks all the mutations after the conditions, and before it reads for any. */
static const struct error *find_first_flaw(const struct prior_needs *needs)
{
    for (size_t i = 0; needs->is_atomic && i < needs->mutation_count; i++)
        if (needs->mutations[i].error != NULL)
            return needs->mutations[i].error;
    return NULL;
}

struct prior_reads *prior_reads_begin(const struct prior_needs *needs, struct region *region,
                                      struct arena *arena)
{
    size_t bytes = BLOCK_BYTES;
    struct prior_reads *reads = block_pool_take(&bytes);
    reads->needs = *needs;
    reads->is_condition_false = false;
    reads->error = NULL;
    reads->checked_timestamp = 0;
    reads->is_repeat = needs->nonce.value != 0 &&
                       nonce_table_find(region->nonces, needs->nonce, &reads->first_outcome);
    reads->region = region;
    reads->arena = arena;
    reads->scratch = arena_on(reads + 1, bytes - sizeof *reads);
    reads->slice_bytes = 0;
    reads->first_flaw = find_first_flaw(needs);
    reads->kind = READ_NOTHING;
    column_query_init(&reads->columns, region->schema, &reads->scratch);
    return reads;
}

static void open_read(struct prior_reads *reads, enum prior_read_kind kind, uint64_t hash,
                      uint64_t read_point)
{
    reads->kind = kind;
    region_scanner_open_row(&reads->scanner, reads->region, &reads->columns.query, hash, read_point,
                            reads->region->stamps.now_ms);
    if (reads->needs.block_bytes != NULL)
        region_scanner_meter_blocks(&reads->scanner);
}

static void close_read(struct prior_reads *reads)
{
    if (reads->kind == READ_NOTHING)
        return;
    if (reads->needs.block_bytes != NULL)
        *reads->needs.block_bytes += reads->scanner.meter.bytes;
    region_scanner_close(&reads->scanner);
    reads->kind = READ_NOTHING;
}

static void open_condition(struct prior_reads *reads)
{
    const struct condition *condition = reads->needs.conditions;
    struct error error;
    if (!condition_begin(condition, reads->region, &reads->columns, &error)) {
        reads->error = error_keep(&error, reads->arena);
        return;
    }
    open_read(reads, READ_FOR_CONDITION, row_hash(condition->row), reads->region->last_sequence_id);
    if (condition->metrics != NULL)
        region_scanner_meter_blocks(&reads->scanner);
}

static void judge_condition(struct prior_reads *reads, const struct cell *found)
{
    const struct condition *condition = reads->needs.conditions++;
    reads->needs.condition_count--;
    if (condition->metrics != NULL)
        condition->metrics->block_bytes_scanned = reads->scanner.meter.bytes;
    struct error error;
    bool is_true;
    if (condition_judge(condition, found, &is_true, &error))
        reads->is_condition_false = !is_true;
    else
        reads->error = error_keep(&error, reads->arena);
    reads->checked_timestamp = found == NULL ? 0 : found->timestamp;
}

static void open_delta(struct prior_reads *reads, struct mutation *mutation)
{
    const struct nonce_outcome *first = &reads->first_outcome;
    struct delta *delta = mutation->delta;
    uint64_t read_point = reads->region->last_sequence_id;
    delta->is_repeat = reads->is_repeat;
    if (mutation->cell_count == 0 ||
        (delta->is_repeat &&
         (!delta->returns_cells || delta_recall(mutation, first, reads->arena))))
        return;
    if (delta->is_repeat && !first->is_counter)
        read_point = MIN(read_point, first->sequence_id);
    reads->merge = (struct delta_merge){
        .mutation = mutation,
        .region = reads->region,
        .arena = delta->returns_cells ? reads->arena : &reads->scratch,
    };
    delta_merge_begin(&reads->merge, &reads->columns, reads->arena);
    open_read(reads, READ_FOR_DELTA, mutation->row_hash, read_point);
}

static void pass_mutation(struct prior_reads *reads)
{
    const struct mutation *mutation = reads->needs.mutations++;
    reads->needs.mutation_count--;
    struct error error;
    reads->slice_bytes += mutation->encoded_bytes;
    if (reads->needs.is_atomic && mutation->error != NULL)
        reads->error = mutation->error;
    else if (reads->needs.is_atomic && !mutation_check_total(reads->slice_bytes, &error))
        reads->error = error_keep(&error, reads->arena);
}

static void open_mutation(struct prior_reads *reads)
{
    struct mutation *mutation = reads->needs.mutations;
    if (mutation->error == NULL && mutation->delta != NULL) {
        open_delta(reads, mutation);
    } else if (mutation->error == NULL && version_aim_is_needed(mutation)) {
        version_aim_begin(&reads->aim, mutation, &reads->columns);
        open_read(reads, READ_FOR_AIM, mutation->row_hash, reads->region->last_sequence_id);
    }
    if (reads->kind == READ_NOTHING)
        pass_mutation(reads);
}

/* found is NULL at the row's end. False once the read needs no more. */
static bool take_cell(struct prior_reads *reads, const struct cell *found)
{
    switch (reads->kind) {
    case READ_FOR_CONDITION:
        judge_condition(reads, found);
        return false;
    case READ_FOR_DELTA:
        return delta_merge_take(&reads->merge, found, reads->arena) && found != NULL;
    default:
        return found != NULL && version_aim_take(&reads->aim, found);
    }
}

static void fail_read(struct prior_reads *reads)
{
    const struct error *error = error_keep(region_scanner_error(&reads->scanner), reads->arena);
    if (reads->kind == READ_FOR_CONDITION)
        reads->error = error;
    else
        reads->needs.mutations->error = error;
}

static enum scan_step advance_read(struct prior_reads *reads, int64_t *effort)
{
    for (struct cell cell;;) {
        const enum scan_step step = region_scanner_next(&reads->scanner, &cell, effort);
        if (step == SCAN_PAUSED || step == SCAN_BLOCKED)
            return step;
        if (step == SCAN_FAILED)
            fail_read(reads);
        if (step == SCAN_CELL)
            *effort -= (int64_t)(cell.value.len / EFFORT_BYTES);
        if (step == SCAN_FAILED || !take_cell(reads, step == SCAN_CELL ? &cell : NULL))
            break;
    }
    if (reads->kind != READ_FOR_CONDITION)
        pass_mutation(reads);
    close_read(reads);
    *effort -= EFFORT_PER_READ;
    return SCAN_END;
}

enum scan_step prior_reads_continue(struct prior_reads *reads, int64_t *effort)
{
    enum scan_step step = SCAN_END;
    while (step == SCAN_END && reads->error == NULL && !reads->is_condition_false) {
        if (reads->kind != READ_NOTHING)
            step = advance_read(reads, effort);
        else if (reads->needs.condition_count > 0)
            open_condition(reads);
        else if (reads->first_flaw != NULL)
            reads->error = reads->first_flaw;
        else if (reads->needs.mutation_count > 0)
            open_mutation(reads);
        else
            break;
    }
    return step;
}

void prior_reads_end(struct prior_reads *reads)
{
    close_read(reads);
    arena_release(&reads->scratch);
    block_pool_release(reads, BLOCK_BYTES);
}
