#include "regionstore/write_slice.h"

#include "base/cell_codec.h"
#include "regionstore/delta.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/wal/wal.h"

#define ROWS_PER_PREFETCH 32

static bool is_written(const struct mutation *mutation)
{
    return mutation->error == NULL && mutation->cell_count > 0 &&
           (mutation->delta == NULL || !mutation->delta->is_repeat);
}

static enum durability durability_of(const struct mutation *mutation, const struct region *region)
{
    if (mutation->durability != DURABILITY_USE_DEFAULT)
        return mutation->durability;
    const enum durability of_table = region->schema->durability;
    return of_table == DURABILITY_USE_DEFAULT ? DURABILITY_SYNC_WAL : of_table;
}

/* The entry is without the cells that skip the WAL. */
static void stamp_and_measure(struct write_slice *slice, struct region *region,
                              struct wal_entry *entry)
{
    for (struct mutation *mutation = slice->first; mutation < slice->end; mutation++) {
        if (mutation->delta != NULL && mutation->delta->returns_cells && mutation->error == NULL)
            slice->result_bytes += mutation->encoded_bytes;
        if (!is_written(mutation))
            continue;
        const int64_t stamp_ms =
            mutation->delta != NULL
                ? delta_stamp(mutation, region, slice->call_id)
                : mutation_stamp(mutation, &region->stamps, slice->call_id, slice->put_floor_ms);
        if (stamp_ms > entry->write_time_ms)
            entry->advanced_stamp_ms = MAX(entry->advanced_stamp_ms, stamp_ms);
        mutation->durability = durability_of(mutation, region);
        slice->durability = MAX(slice->durability, mutation->durability);
        slice->cell_count += mutation->cell_count;
        slice->stored_bytes += mutation->encoded_bytes;
        if (mutation->durability == DURABILITY_SKIP_WAL)
            continue;
        entry->cell_count += mutation->cell_count;
        entry->cells.len += mutation->encoded_bytes;
    }
}

/* Only after all are stamped, so that the slice's other cells do not move ahead with these. */
static void note_advanced_stamps(const struct write_slice *slice, struct region *region)
{
    for (const struct mutation *mutation = slice->first; mutation < slice->end; mutation++)
        if (mutation->delta != NULL && mutation->delta->latest_stamp_ms > region->stamps.now_ms)
            row_stamps_advance(&region->stamps, mutation->row_hash,
                               mutation->delta->latest_stamp_ms);
}

static void note_nonce(const struct write_slice *slice, struct region *region)
{
    const struct cell *only_cell = NULL;
    for (const struct mutation *mutation = slice->first; mutation < slice->end; mutation++)
        if (slice->cell_count == 1 && is_written(mutation))
            only_cell = mutation->cells;
    nonce_table_add(region->nonces, slice->nonce, region->last_sequence_id, only_cell);
}

static void prefetch_rows(const struct memstore *memstore, const struct mutation *first,
                          size_t count)
{
    if (count == 1)
        return;
    struct memstore_claim claims[ROWS_PER_PREFETCH];
    for (size_t i = 0; i < count; i++)
        claims[i] = (struct memstore_claim){ memstore, first[i].row, first[i].row_hash };
    memstore_prefetch_claims(claims, count);
}

/* Returns where the entry's cells go. */
static uint8_t *begin_entry(struct region *region, const struct wal_entry *entry)
{
    if (entry->cell_count == 0)
        return NULL;
    if (region->active_wal_file == NO_WAL_FILE) {
        region->active_wal_file = wal_file_number(region->wal);
        if (region->backlog.oldest_wal_file == NO_WAL_FILE)
            region->backlog.oldest_wal_file = region->active_wal_file;
    }
    return wal_append(region->wal, entry);
}

/* The cells enter the memstore now, but stay above the read point until they commit. */
static void log_and_store(struct region *region, const struct write_slice *slice,
                          const struct wal_entry *entry)
{
    uint8_t *logged = begin_entry(region, entry);
    for (const struct mutation *mutation = slice->first; mutation < slice->end; mutation++) {
        if ((mutation - slice->first) % ROWS_PER_PREFETCH == 0)
            prefetch_rows(region_current_view(region)->active, mutation,
                          MIN((size_t)(slice->end - mutation), ROWS_PER_PREFETCH));
        if (!is_written(mutation))
            continue;
        struct memstore_row *row = memstore_claim_row(region_current_view(region)->active,
                                                      mutation->row, mutation->row_hash);
        for (uint32_t i = 0; i < mutation->cell_count; i++) {
            const struct cell *cell = &mutation->cells[i];
            const int family = table_schema_find_family(region->schema, cell->family);
            if (mutation->durability != DURABILITY_SKIP_WAL)
                logged = cell_encode(logged, cell);
            memstore_add(region_current_view(region)->active, row, cell, (uint16_t)family,
                         entry->sequence_id);
        }
    }
}

void write_slice_apply(struct write_slice *slice, struct region *region)
{
    struct wal_entry entry = { .encoded_region_name = region->info.encoded_name,
                               .table_name = region->info.table,
                               .write_time_ms = region->stamps.now_ms,
                               .nonce = slice->nonce,
                               .scope_fields = region->scope_fields };
    stamp_and_measure(slice, region, &entry);
    if (slice->stored_bytes == 0)
        return;
    if (slice->first->cluster_id_fields != NULL)
        entry.cluster_id_fields = *slice->first->cluster_id_fields;
    entry.sequence_id = ++region->last_sequence_id;
    log_and_store(region, slice, &entry);
    if (entry.advanced_stamp_ms != 0)
        note_advanced_stamps(slice, region);
    if (slice->nonce.value != 0)
        note_nonce(slice, region);
    region_note_edits(region, entry.write_time_ms);
    write_gate_charge(&region->gate, slice->stored_bytes);
}
