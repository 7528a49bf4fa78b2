/* Checks a block's content and gives it the form in block.h, which readers then trust. */
#ifndef DORSAL_BLOCK_DRAFT_H
#define DORSAL_BLOCK_DRAFT_H

#include "regionstore/hfile/block.h"

/* A block that is being made, in the allocation that hfile_load_block describes. */
struct block_draft {
    uint8_t *memory; /* The caller's to free, whether or not the block is completed. */
    size_t header_bytes;
    size_t allocated_bytes;
};

/* Allocates, and returns the room for the content. A wrong guess of the slots costs a realloc. */
uint8_t *block_draft_begin(struct block_draft *draft, size_t content_bytes, size_t likely_slots);

/*
 * Each of these checks a part of the content, and completes the block from it.
 * The layout's family must lie in a whole key.
 */
bool block_draft_finish_data(struct block_draft *draft, struct span cells,
                             const struct cell_layout *layout, struct error *error);
bool block_draft_finish_index(struct block_draft *draft, struct span payload, bool is_meta,
                              struct error *error);
bool block_draft_finish_bloom(struct block_draft *draft, struct span bits, struct error *error);

/* An index from count entries in the root form. The caller frees it. Its size is added up. */
struct hfile_block *block_take_root(struct span *in, uint32_t count, bool has_bare_rows,
                                    bool is_meta, size_t *resident_bytes, struct error *error);

#endif
