#include "regionstore/hfile/index_writer.h"

/* However long the keys, each level is this much smaller than the one below. */
#define FAN_OUT_MIN 4

static bool is_full(const struct index_writer *writer, const struct index_entries *list)
{
    return index_entries_block_bytes(list) >= writer->block_bytes && list->count >= FAN_OUT_MIN;
}

/* Writes the list as a block, which it enters in the parent, and empties it. */
static bool spill(struct index_writer *writer, enum block_type type, struct index_entries *list,
                  struct index_entries *parent, struct error *error)
{
    struct buffer payload = { 0 };
    index_entries_put_block(list, buffer_extend(&payload, index_entries_block_bytes(list)));
    writer->payload_bytes += buffer_length(&payload);
    const bool is_written = block_writer_add(writer->blocks, type, buffer_span(&payload), error);
    buffer_release(&payload);

    struct block_handle first_child;
    const struct span key = index_entries_get(list, 0, &first_child);
    span_put(index_entries_add(parent, writer->blocks->last_of_type[type], key.len), key);
    index_entries_release(list);
    return is_written;
}

static bool spill_leaf(struct index_writer *writer, struct error *error)
{
    put_be32(buffer_extend(&writer->leaf_counts, sizeof(uint32_t)), writer->leaf.count);
    return spill(writer, TYPE_LEAF_INDEX, &writer->leaf, &writer->leaves, error);
}

bool index_writer_add(struct index_writer *writer, struct block_handle data_block, struct span key,
                      struct error *error)
{
    span_put(index_entries_add(&writer->leaf, data_block, key.len), key);
    writer->data_block_count++;
    return !is_full(writer, &writer->leaf) || spill_leaf(writer, error);
}

static void put_middle(const struct index_writer *writer, uint8_t *out)
{
    const uint8_t *counts = buffer_span(&writer->leaf_counts).ptr;
    uint64_t slot = (writer->data_block_count - 1) / 2;
    uint32_t leaf = 0;
    for (; slot >= load_be32(counts + leaf * sizeof(uint32_t)); leaf++)
        slot -= load_be32(counts + leaf * sizeof(uint32_t));
    struct block_handle handle;
    index_entries_get(&writer->leaves, leaf, &handle);
    put_be32(put_index_handle(out, handle), (uint32_t)slot);
}

/* Writes a level as intermediate blocks, and replaces it with the level above. */
static bool add_level(struct index_writer *writer, struct index_entries *level, struct error *error)
{
    struct index_entries above = { 0 };
    struct index_entries block = { 0 };
    bool is_written = true;
    for (uint32_t i = 0; is_written && i < level->count; i++) {
        struct block_handle child;
        const struct span key = index_entries_get(level, i, &child);
        span_put(index_entries_add(&block, child, key.len), key);
        if (is_full(writer, &block) || i + 1 == level->count)
            is_written = spill(writer, TYPE_INTERMEDIATE_INDEX, &block, &above, error);
    }
    index_entries_release(level);
    *level = above;
    return is_written;
}

bool index_writer_finish(struct index_writer *writer, struct trailer *trailer, struct error *error)
{
    struct index_entries *root = &writer->leaf;
    uint8_t middle[INDEX_MIDDLE_BYTES];
    trailer->index_levels = 1;
    if (writer->leaves.count > 0) {
        if (writer->leaf.count > 0 && !spill_leaf(writer, error))
            return false;
        put_middle(writer, middle);
        root = &writer->leaves;
        trailer->index_levels = 2;
    }
    for (; is_full(writer, root) && trailer->index_levels < HFILE_INDEX_LEVELS_MAX;
         trailer->index_levels++) {
        if (!add_level(writer, root, error))
            return false;
    }

    struct buffer payload = { 0 };
    index_entries_append_root(root, &payload);
    if (trailer->index_levels > 1)
        buffer_append(&payload, span_of(middle, sizeof middle));
    trailer->root_offset = block_writer_offset(writer->blocks);
    trailer->root_count = root->count;
    trailer->index_payload_bytes = writer->payload_bytes + buffer_length(&payload);
    const bool is_written =
        block_writer_add(writer->blocks, TYPE_ROOT_INDEX, buffer_span(&payload), error);
    buffer_release(&payload);
    return is_written;
}

void index_writer_release(struct index_writer *writer)
{
    index_entries_release(&writer->leaf);
    index_entries_release(&writer->leaves);
    buffer_release(&writer->leaf_counts);
}
