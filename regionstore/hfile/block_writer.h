/* Compresses and frames blocks, and appends them to a file in large pieces. */
#ifndef DORSAL_BLOCK_WRITER_H
#define DORSAL_BLOCK_WRITER_H

#include "regionstore/hfile/block_frame.h"
#include "regionstore/hfile/hfile.h"
#include "regionstore/hfile/hfile_options.h"

/* Set the first three fields, and zero the rest. */
struct block_writer {
    struct file *file;
    enum block_codec codec;
    bool frames_zstd_in_blocks;

    struct buffer pending;
    uint64_t appended_bytes;
    uint64_t synced_bytes;
    uint64_t uncompressed_bytes;
    struct block_handle last_of_type[BLOCK_TYPE_COUNT];
};

/* Where the next block will start. */
static inline uint64_t block_writer_offset(const struct block_writer *writer)
{
    return writer->appended_bytes + buffer_length(&writer->pending);
}

/* The block's handle is then in last_of_type. */
bool block_writer_add(struct block_writer *writer, enum block_type type, struct span payload,
                      struct error *error);

/* Appends what is pending, and syncs. */
bool block_writer_sync(struct block_writer *writer, struct error *error);

/* Closes the file. */
void block_writer_release(struct block_writer *writer);

#endif
