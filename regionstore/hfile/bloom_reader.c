#include "regionstore/hfile/block_draft.h"
#include "regionstore/hfile/block_frame.h"
#include "regionstore/hfile/bloom.h"
#include "regionstore/hfile/hfile_cursor.h"
#include "regionstore/hfile/open_hfile.h"

#define PROBES_MAX 64

/* A longer ROWCOL key is not looked up, since it would have to be put together on the heap. */
#define COLUMN_KEY_BYTES_MAX 1024

bool bloom_filter_open(struct hfile *file, struct span head, struct error *error)
{
    struct bloom_filter *bloom = &file->bloom;
    uint32_t version;
    uint32_t hash_function;
    uint32_t chunk_count;
    uint64_t comparator_bytes;
    struct span unused;
    if (!span_take_be32(&head, &version) || version != BLOOM_VERSION ||
        !span_take(&head, sizeof(uint64_t), &unused) ||
        !span_take_be32(&head, &bloom->probe_count) || !span_take_be32(&head, &hash_function) ||
        !span_take(&head, 2 * sizeof(uint64_t), &unused) || !span_take_be32(&head, &chunk_count) ||
        !span_take_vlong(&head, &comparator_bytes) || !span_take(&head, comparator_bytes, &unused))
        return error_damaged(error, "the bloom filter's head is malformed");

    /* Bare rows index their chunks bytewise, which is not the order that meta's were added in. */
    const bool has_bare_rows = bloom->type != BLOOM_ROWCOL;
    if (bloom->type == BLOOM_NONE || hash_function != BLOOM_HASH_MURMUR || chunk_count == 0 ||
        bloom->probe_count > PROBES_MAX || (has_bare_rows && file->layout.is_meta) ||
        (bloom->type == BLOOM_ROW_PREFIX && bloom->prefix_bytes == 0))
        return true;
    bloom->chunk_index = block_take_root(&head, chunk_count, has_bare_rows, file->layout.is_meta,
                                         &file->index_bytes, error);
    return bloom->chunk_index != NULL;
}

static bool probe(const struct hfile *file, struct block_source *source,
                  const struct seek_target *target, struct span key, bool *may_hold)
{
    const struct hfile_block *index = file->bloom.chunk_index;
    const uint32_t count = index_count_up_to(index, target);
    if (count == 0) {
        *may_hold = false;
        return true;
    }
    const struct hfile_block *chunk =
        find_block(source, file, index_handle(index, count - 1, BLOCK_BLOOM));
    if (chunk == NULL)
        return false;

    const uint8_t *bits = chunk->content + chunk->first_at;
    struct bloom_probes probes = bloom_probes_of(key);
    *may_hold = false;
    for (uint32_t i = 0; i < file->bloom.probe_count; i++) {
        const uint32_t bit = bloom_next_bit(&probes, chunk->bloom_bytes * 8);
        if ((bits[bit / 8] >> bit % 8 & 1) == 0)
            return true;
    }
    *may_hold = true;
    return true;
}

static bool probe_column(const struct hfile *file, struct block_source *source, struct span row,
                         struct span qualifier, bool *may_hold)
{
    const struct cell first = first_on_column(row, qualifier);
    uint8_t key[COLUMN_KEY_BYTES_MAX];
    if (cell_key_bytes(&first) > sizeof key) {
        *may_hold = true;
        return true;
    }
    const struct cell_position position = column_start(qualifier);
    const struct seek_target target = { .row = row, .position = &position };
    return probe(file, source, &target, span_of(key, (size_t)(put_key(key, &first) - key)),
                 may_hold);
}

bool hfile_may_hold(const struct hfile *file, struct block_source *source, struct span row,
                    const struct span *qualifiers, size_t qualifier_count, bool *may_hold)
{
    const struct bloom_filter *bloom = &file->bloom;
    if (bloom->chunk_index == NULL || (bloom->type == BLOOM_ROWCOL && qualifier_count == 0)) {
        *may_hold = file->root != NULL;
        return true;
    }
    if (bloom->type != BLOOM_ROWCOL) {
        if (bloom->type == BLOOM_ROW_PREFIX)
            row.len = MIN(row.len, bloom->prefix_bytes);
        const struct seek_target target = { .row = row, .is_after_row = true };
        return probe(file, source, &target, row, may_hold);
    }
    for (size_t i = 0; i < qualifier_count; i++) {
        if (!probe_column(file, source, row, qualifiers[i], may_hold))
            return false;
        if (*may_hold)
            return true;
    }
    /* A family's delete marker hides every column, and is filed under the empty qualifier. */
    return !file->info.has_family_markers ||
           probe_column(file, source, row, (struct span){ 0 }, may_hold);
}
