/* Writes one family's cells as an HFile, version 3. For one thread, which it blocks. */
#ifndef DORSAL_HFILE_WRITER_H
#define DORSAL_HFILE_WRITER_H

#include "regionstore/hfile/hfile.h"
#include "regionstore/hfile/hfile_options.h"

struct hfile_writer_options {
    struct hfile_options format;
    bool is_meta;
    bool has_tags;              /* Some cell may have tags. */
    bool frames_zstd_in_blocks; /* As HBase's Java codecs do; Hadoop's native one writes bare
                                   frames. */
    int64_t created_ms;
    uint32_t index_block_bytes; /* Of index blocks and bloom chunks. 0 for 128 KiB. */
};

struct hfile_writer;

struct hfile_writer *hfile_writer_create(struct file_system *fs, const char *path,
                                         const struct hfile_writer_options *options,
                                         struct error *error);

/* Cells are copied. One that is out of order is an error; after any error, abandon the writer. */
bool hfile_writer_add(struct hfile_writer *writer, const struct cell *cell, uint64_t sequence_id,
                      struct error *error);

/* Completes and syncs the file. Frees the writer, whatever the result. */
bool hfile_writer_finish(struct hfile_writer *writer, const struct hfile_origin *origin,
                         struct error *error);

/* Frees the writer, and leaves the partial file for the caller to delete. */
void hfile_writer_abandon(struct hfile_writer *writer);

#endif
