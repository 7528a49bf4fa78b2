#include "regionstore/hfile/block_writer.h"

#include "regionstore/hfile/block_codec.h"

/* A thread cannot give way inside a write, and it may share its CPU with an lcore. */
#define APPEND_BYTES (128 * KIB)

/* One huge write-back at the end would hold up the WAL's syncs on the same disk. */
#define SYNC_INTERVAL_BYTES (32 * MIB)

static bool append_pending(struct block_writer *writer, struct error *error)
{
    if (!file_append(writer->file, buffer_span(&writer->pending), error))
        return false;
    writer->appended_bytes += buffer_length(&writer->pending);
    buffer_truncate(&writer->pending, 0);
    return true;
}

bool block_writer_sync(struct block_writer *writer, struct error *error)
{
    writer->synced_bytes = block_writer_offset(writer);
    return append_pending(writer, error) && file_sync(writer->file, error);
}

bool block_writer_add(struct block_writer *writer, enum block_type type, struct span payload,
                      struct error *error)
{
    const uint64_t offset = block_writer_offset(writer);
    const size_t start = buffer_length(&writer->pending);
    struct block_handle *last = &writer->last_of_type[type];
    if (payload.len <= BLOCK_BYTES_MAX) {
        buffer_extend(&writer->pending, BLOCK_HEADER_BYTES);
        if (!block_compress(writer->codec, writer->frames_zstd_in_blocks, payload, &writer->pending,
                            error))
            return false;
        block_frame_seal(&writer->pending, start, type, payload.len,
                         last->bytes == 0 ? UINT64_MAX : last->offset);
    }
    const size_t bytes = buffer_length(&writer->pending) - start;
    if (MAX(payload.len, bytes) > BLOCK_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "a block would be over the limit of %zu MiB",
                         BLOCK_BYTES_MAX / MIB);
    *last = (struct block_handle){ .offset = offset, .bytes = (uint32_t)bytes };
    writer->uncompressed_bytes += BLOCK_HEADER_BYTES + payload.len;

    if (buffer_length(&writer->pending) < APPEND_BYTES)
        return true;
    if (block_writer_offset(writer) - writer->synced_bytes >= SYNC_INTERVAL_BYTES)
        return block_writer_sync(writer, error);
    return append_pending(writer, error);
}

void block_writer_release(struct block_writer *writer)
{
    file_close(writer->file);
    buffer_release(&writer->pending);
}
