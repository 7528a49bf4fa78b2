/* A cursor whose source reads each block as it is asked for, and frees it as soon as it can. */
#include "regionstore/hfile/hfile_stream.h"

#include <assert.h>
#include <stdlib.h>

#include "regionstore/hfile/hfile_cursor.h"

/* Between two data blocks, a cursor has its leaf and goes down the index at most twice. */
#define HELD_INDEXES_MAX (2 * HFILE_INDEX_LEVELS_MAX)

struct hfile_stream {
    struct block_source source;
    struct hfile_cursor cursor;
    struct streamed_cell current;
    struct span start_row;
    bool has_started;
    bool has_failed;
    struct error failure;

    struct hfile_block *data;
    struct hfile_block *previous_data; /* The cursor compares rows across the boundary. */
    struct hfile_block *indexes[HELD_INDEXES_MAX];
    size_t index_count;
    uint64_t data_count;
};

/* The index that led to a data block is the one loaded last, and the only one still in use. */
static void keep_only_the_leaf(struct hfile_stream *stream)
{
    if (stream->index_count == 0)
        return;
    for (size_t i = 0; i < stream->index_count - 1; i++)
        free(stream->indexes[i]);
    stream->indexes[0] = stream->indexes[stream->index_count - 1];
    stream->index_count = 1;
}

static const struct hfile_block *load(struct block_source *source, const struct hfile *file,
                                      struct block_handle handle)
{
    struct hfile_stream *stream = CONTAINER_OF(source, struct hfile_stream, source);
    struct hfile_block **place;
    if (handle.kind == BLOCK_DATA) {
        keep_only_the_leaf(stream);
        free(stream->previous_data);
        stream->previous_data = stream->data;
        place = &stream->data;
        stream->data_count++;
    } else {
        assert(stream->index_count < HELD_INDEXES_MAX);
        place = &stream->indexes[stream->index_count++];
    }
    size_t bytes;
    *place = hfile_load_block(file, handle, 0, &bytes, &stream->failure);
    return *place;
}

struct hfile_stream *hfile_stream_open(const struct hfile *file, struct span start_row)
{
    struct hfile_stream *stream = memory_alloc(1, sizeof *stream);
    stream->source.find = load;
    stream->start_row = span_of(memory_copy(start_row), start_row.len);
    hfile_cursor_init(&stream->cursor, file, &stream->source);
    return stream;
}

bool hfile_stream_next(struct hfile_stream *stream, const struct streamed_cell **cell,
                       struct error *error)
{
    struct hfile_cursor *cursor = &stream->cursor;
    if (cursor->has_cell) {
        stream->has_failed = !hfile_cursor_next(cursor);
    } else if (!stream->has_started) {
        stream->has_started = true;
        stream->has_failed = !hfile_cursor_seek_row(cursor, stream->start_row, true);
    }
    if (stream->has_failed) {
        *error = stream->failure;
        return false;
    }
    stream->current.cell = cursor->cell;
    stream->current.sequence_id = cursor->sequence_id;
    *cell = cursor->has_cell ? &stream->current : NULL;
    return true;
}

uint64_t hfile_stream_block_count(const struct hfile_stream *stream)
{
    return stream->data_count;
}

void hfile_stream_close(struct hfile_stream *stream)
{
    for (size_t i = 0; i < stream->index_count; i++)
        free(stream->indexes[i]);
    free(stream->data);
    free(stream->previous_data);
    free((void *)stream->start_row.ptr);
    free(stream);
}
