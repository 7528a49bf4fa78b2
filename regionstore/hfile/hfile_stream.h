/* Reads an HFile's cells in order, straight from the disk and past any cache. It blocks. */
#ifndef DORSAL_HFILE_STREAM_H
#define DORSAL_HFILE_STREAM_H

#include "regionstore/hfile/hfile.h"

struct hfile_stream;

struct streamed_cell {
    struct cell cell;
    uint64_t sequence_id;
};

/* From the first row at or after start_row. It holds only a few blocks at a time. */
struct hfile_stream *hfile_stream_open(const struct hfile *file, struct span start_row);

/* *cell is NULL at the end, and otherwise lasts until the next call. */
bool hfile_stream_next(struct hfile_stream *stream, const struct streamed_cell **cell,
                       struct error *error);

/* How many data blocks it has read so far. */
uint64_t hfile_stream_block_count(const struct hfile_stream *stream);

void hfile_stream_close(struct hfile_stream *stream);

#endif
