/* The inside of an open HFile, for this folder alone. */
#ifndef DORSAL_OPEN_HFILE_H
#define DORSAL_OPEN_HFILE_H

#include "regionstore/hfile/block.h"
#include "regionstore/hfile/hfile_options.h"

struct bloom_filter {
    struct hfile_block *chunk_index; /* NULL if the file has no filter that can be used. */
    enum bloom_type type;
    uint32_t prefix_bytes;
    uint32_t probe_count;
};

struct hfile {
    struct hfile_block *root; /* NULL if there are no cells. */
    uint32_t index_levels;
    struct cell_layout layout;
    struct bloom_filter bloom;
    struct hfile_info info;

    struct file *file;
    enum block_codec codec;
    enum block_encoding encoding;
    uint64_t blocks_end; /* Of those that are loaded on demand. */
    size_t likely_cell_bytes;
    struct block_handle middle_leaf;
    uint32_t middle_slot;
    size_t index_bytes; /* Of root and chunk_index. */
    struct arena arena;
};

/*
 * A malformed index can name, as one kind, a block that the source holds as another.
 * The source is then sent past the last block, where its load fails with an error.
 */
static inline const struct hfile_block *
find_block(struct block_source *source, const struct hfile *file, struct block_handle handle)
{
    const struct hfile_block *block = source->find(source, file, handle);
    if (block == NULL || block->kind == handle.kind)
        return block;
    handle.offset = file->blocks_end;
    return source->find(source, file, handle);
}

/* Reads the filter's head into file->bloom, whose type and prefix are set already. */
bool bloom_filter_open(struct hfile *file, struct span head, struct error *error);

#endif
