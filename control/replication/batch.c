#include "control/replication/batch.h"

#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/wire.h"

enum {
    REQUEST_ENTRY = 1,
    ENTRY_KEY = 1,
    ENTRY_CELL_COUNT = 3,
    KEY_REGION = 1,
    KEY_TABLE = 2,
    KEY_SEQUENCE_ID = 3,
    KEY_WRITE_TIME = 4,
};

#define FIELD_START_BYTES_MAX ((size_t)1 + VARINT_BYTES_MAX)

void batch_release(struct batch *batch)
{
    for (size_t i = 0; i < batch->part_count; i++) {
        buffer_release(&batch->parts[i].request);
        buffer_release(&batch->parts[i].cells);
    }
    free(batch->parts);
    *batch = (struct batch){ 0 };
}

void batch_reset(struct batch *batch, size_t part_count)
{
    if (part_count != batch->part_count) {
        batch_release(batch);
        batch->parts = memory_alloc(part_count, sizeof *batch->parts);
    }
    *batch = (struct batch){ .parts = batch->parts, .part_count = part_count };
    for (size_t i = 0; i < part_count; i++) {
        buffer_truncate(&batch->parts[i].request, 0);
        buffer_truncate(&batch->parts[i].cells, 0);
    }
}

static bool has_been_at(const struct wal_entry *entry, const uint8_t cluster_id[CLUSTER_ID_BYTES])
{
    uint8_t id[CLUSTER_ID_BYTES];
    for (struct span rest = entry->cluster_id_fields;
         rest.len > 0 && wal_take_cluster_id(&rest, id);)
        if (memcmp(id, cluster_id, sizeof id) == 0)
            return true;
    return false;
}

static struct batch_part *part_of(const struct batch *batch, struct span region)
{
    if (batch->part_count == 1)
        return batch->parts;
    uint32_t hash = 0;
    for (size_t i = 0; i < region.len; i++)
        hash = 31 * hash + region.ptr[i];
    return &batch->parts[hash % batch->part_count];
}

/* Returns how many. Cells that follow each other are copied together. */
static uint32_t copy_cells(struct buffer *out, const struct wal_entry *entry,
                           struct family_choice choice, struct deletions *deletions)
{
    uint32_t count = 0;
    struct span rest = entry->cells;
    const uint8_t *run = rest.ptr;
    struct span family = { 0 };
    bool is_wanted = false;
    struct cell cell;
    for (const uint8_t *start = run; rest.len > 0 && cell_decode(&rest, &cell); start = rest.ptr) {
        if (family.ptr == NULL || !span_equal(cell.family, family)) {
            family = cell.family;
            is_wanted =
                family_choice_has(choice, family) && wal_entry_replicates(entry, family) &&
                (deletions == NULL || !deletions_include(deletions, entry->table_name, family));
        }
        count += is_wanted;
        if (!is_wanted) {
            buffer_append(out, span_of(run, (size_t)(start - run)));
            run = rest.ptr;
        }
    }
    buffer_append(out, span_of(run, (size_t)(rest.ptr - run)));
    return count;
}

static uint8_t *put_key(uint8_t *out, const struct wal_entry *entry,
                        const uint8_t own_id[CLUSTER_ID_BYTES])
{
    out = wire_put_bytes_field(out, KEY_REGION, entry->encoded_region_name);
    out = wire_put_bytes_field(out, KEY_TABLE, entry->table_name);
    out = wire_put_varint_field(out, KEY_SEQUENCE_ID, entry->sequence_id);
    out = wire_put_varint_field(out, KEY_WRITE_TIME, (uint64_t)entry->write_time_ms);
    uint8_t id[CLUSTER_ID_BYTES];
    for (struct span rest = entry->cluster_id_fields;
         rest.len > 0 && wal_take_cluster_id(&rest, id);)
        if (memcmp(id, own_id, sizeof id) != 0)
            out = wal_put_cluster_id(out, id);
    return wal_put_cluster_id(out, own_id);
}

/* The key is written further on, to learn its length, and then moved up behind that. */
static void append_entry(struct buffer *request, const struct wal_entry *entry, uint32_t cell_count,
                         const uint8_t own_id[CLUSTER_ID_BYTES])
{
    /* An id's field is never shorter than six bytes. */
    const size_t ids_max = 1 + entry->cluster_id_fields.len / 6;
    uint8_t *out = buffer_reserve(
        request, 7 * FIELD_START_BYTES_MAX + entry->encoded_region_name.len +
                     entry->table_name.len + ids_max * WAL_REPLICATION_FIELD_BYTES_MAX);
    uint8_t *key = out + 2 * FIELD_START_BYTES_MAX;
    const size_t key_bytes = (size_t)(put_key(key, entry, own_id) - key);
    out = wire_begin_bytes_field(out, REQUEST_ENTRY,
                                 wire_bytes_field_bytes(ENTRY_KEY, key_bytes) +
                                     wire_varint_field_bytes(ENTRY_CELL_COUNT, cell_count));
    out = wire_begin_bytes_field(out, ENTRY_KEY, key_bytes);
    memmove(out, key, key_bytes);
    buffer_commit(request, wire_put_varint_field(out + key_bytes, ENTRY_CELL_COUNT, cell_count));
}

static size_t part_bytes(const struct batch_part *part)
{
    return buffer_length(&part->request) + buffer_length(&part->cells);
}

void batch_add(struct batch *batch, const struct entry_filter *filter,
               const struct wal_entry *entry)
{
    batch->read_count++;
    if (entry->scope_fields.len == 0 || has_been_at(entry, filter->peer_id))
        return;
    const struct family_choice choice = selection_choose(&filter->selection, entry->table_name);
    if (family_choice_is_empty(choice))
        return;
    struct batch_part *part = part_of(batch, entry->encoded_region_name);
    const size_t former_bytes = part_bytes(part);
    const uint32_t cell_count = copy_cells(&part->cells, entry, choice, filter->deletions);
    if (cell_count == 0)
        return;
    append_entry(&part->request, entry, cell_count, filter->own_id);
    batch->bytes += part_bytes(part) - former_bytes;
    if (batch->entry_count++ == 0)
        batch->first_write_ms = entry->write_time_ms;
    batch->last_write_ms = entry->write_time_ms;
}
