/* Builds the index of a file's data blocks, with as many levels as keep the root small. */
#ifndef DORSAL_INDEX_WRITER_H
#define DORSAL_INDEX_WRITER_H

#include "regionstore/hfile/block_writer.h"
#include "regionstore/hfile/index_entries.h"
#include "regionstore/hfile/trailer.h"

/* Set the first two fields, and zero the rest. */
struct index_writer {
    struct block_writer *blocks;
    size_t block_bytes;

    struct index_entries leaf;
    struct index_entries leaves;
    struct buffer leaf_counts; /* The number of entries in each leaf. */
    uint64_t data_block_count;
    uint64_t payload_bytes;
};

/* Call it right after the data block has been written. It may write a leaf. */
bool index_writer_add(struct index_writer *writer, struct block_handle data_block, struct span key,
                      struct error *error);

/* Writes all that remains, ending with the root, and describes the index in the trailer. */
bool index_writer_finish(struct index_writer *writer, struct trailer *trailer, struct error *error);

void index_writer_release(struct index_writer *writer);

#endif
