#include "regionstore/hfile/block_codec.h"

#define ZLIB_CONST
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

/* Even incompressible, a chunk has to fit the 256 KiB buffers of Java's decompressors. */
#define CHUNK_BYTES_MAX (128 * KIB)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define ZSTD_FRAME_MAGIC SPAN_LITERAL("\x28\xb5\x2f\xfd")

/* In this file, *bytes is the room at out before a call, and what was written after it. */

static bool gzip(struct span in, uint8_t *out, size_t *bytes)
{
    z_stream stream = { .next_in = in.ptr, .avail_in = (uInt)in.len };
    stream.next_out = out;
    stream.avail_out = (uInt)*bytes;
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    const bool is_complete = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    *bytes = stream.total_out;
    deflateEnd(&stream);
    return is_complete;
}

static bool gunzip(struct span in, uint8_t *out, size_t *bytes)
{
    z_stream stream = { .next_in = in.ptr, .avail_in = (uInt)in.len };
    stream.next_out = out;
    stream.avail_out = (uInt)*bytes;
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return false;
    const bool is_complete = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    *bytes = stream.total_out;
    inflateEnd(&stream);
    return is_complete;
}

static bool compress_chunk(enum block_codec codec, struct span in, uint8_t *out, size_t *bytes)
{
    switch (codec) {
    case CODEC_GZ:
        return gzip(in, out, bytes);
    case CODEC_SNAPPY:
        return snappy_compress((const char *)in.ptr, in.len, (char *)out, bytes) == SNAPPY_OK;
    case CODEC_LZ4:
        *bytes = (size_t)LZ4_compress_default((const char *)in.ptr, (char *)out, (int)in.len,
                                              (int)*bytes);
        return *bytes > 0;
    case CODEC_ZSTD:
        *bytes = ZSTD_compress(out, *bytes, in.ptr, in.len, ZSTD_CLEVEL_DEFAULT);
        return !ZSTD_isError(*bytes);
    case CODEC_NONE:
        break;
    }
    span_put(out, in);
    *bytes = in.len;
    return true;
}

static bool decompress_chunk(enum block_codec codec, struct span in, uint8_t *out, size_t *bytes)
{
    switch (codec) {
    case CODEC_GZ:
        return gunzip(in, out, bytes);
    case CODEC_SNAPPY:
        return snappy_uncompress((const char *)in.ptr, in.len, (char *)out, bytes) == SNAPPY_OK;
    case CODEC_LZ4: {
        const int count =
            LZ4_decompress_safe((const char *)in.ptr, (char *)out, (int)in.len, (int)*bytes);
        *bytes = (size_t)count;
        return count >= 0;
    }
    case CODEC_ZSTD:
        *bytes = ZSTD_decompress(out, *bytes, in.ptr, in.len);
        return !ZSTD_isError(*bytes);
    case CODEC_NONE:
        break;
    }
    if (in.len != *bytes)
        return false;
    span_put(out, in);
    return true;
}

/* Snappy's worst case, a sixth more, is the worst of the four. */
static size_t compressed_bytes_max(size_t raw_bytes)
{
    return raw_bytes + raw_bytes / 6 + 128;
}

static bool append_bare(enum block_codec codec, struct span payload, struct buffer *out)
{
    size_t bytes = compressed_bytes_max(payload.len);
    uint8_t *room = buffer_reserve(out, bytes);
    if (!compress_chunk(codec, payload, room, &bytes))
        return false;
    buffer_commit(out, room + bytes);
    return true;
}

static bool append_groups(enum block_codec codec, struct span payload, struct buffer *out)
{
    if (payload.len == 0)
        put_be32(buffer_extend(out, sizeof(uint32_t)), 0);
    while (payload.len > 0) {
        const struct span raw = span_of(payload.ptr, MIN(payload.len, CHUNK_BYTES_MAX));
        size_t bytes = compressed_bytes_max(raw.len);
        uint8_t *group = buffer_reserve(out, 2 * sizeof(uint32_t) + bytes);
        if (!compress_chunk(codec, raw, group + 2 * sizeof(uint32_t), &bytes))
            return false;
        buffer_commit(out, put_be32(put_be32(group, (uint32_t)raw.len), (uint32_t)bytes) + bytes);
        payload = span_after(payload, raw.len);
    }
    return true;
}

static bool is_in_groups(enum block_codec codec, bool frames_zstd_in_blocks)
{
    return codec == CODEC_SNAPPY || codec == CODEC_LZ4 ||
           (codec == CODEC_ZSTD && frames_zstd_in_blocks);
}

bool block_compress(enum block_codec codec, bool frames_zstd_in_blocks, struct span payload,
                    struct buffer *out, struct error *error)
{
    if (is_in_groups(codec, frames_zstd_in_blocks) ? append_groups(codec, payload, out)
                                                   : append_bare(codec, payload, out))
        return true;
    return error_set(error, ERROR_IO, "cannot compress a block of %zu bytes", payload.len);
}

static bool decompress_groups(enum block_codec codec, struct span in, uint8_t *out, size_t *bytes)
{
    size_t filled = 0;
    while (in.len > 0) {
        uint32_t group_bytes;
        if (!span_take_be32(&in, &group_bytes) || group_bytes > *bytes - filled)
            return false;
        for (const size_t group_end = filled + group_bytes; filled < group_end;) {
            uint32_t chunk_bytes;
            struct span chunk;
            size_t raw_bytes = group_end - filled;
            if (!span_take_be32(&in, &chunk_bytes) || !span_take(&in, chunk_bytes, &chunk) ||
                !decompress_chunk(codec, chunk, out + filled, &raw_bytes))
                return false;
            filled += raw_bytes;
        }
    }
    *bytes = filled;
    return true;
}

bool block_decompress(enum block_codec codec, const struct block_frame *frame, uint8_t *out,
                      struct error *error)
{
    /* Read as a group's length, the magic is over the limit, so the framings cannot be confused. */
    const bool has_groups = is_in_groups(codec, !span_starts_with(frame->stored, ZSTD_FRAME_MAGIC));
    size_t bytes = frame->payload_bytes;
    const bool is_sound = has_groups ? decompress_groups(codec, frame->stored, out, &bytes)
                                     : decompress_chunk(codec, frame->stored, out, &bytes);
    if (!is_sound || bytes != frame->payload_bytes)
        return error_damaged(error, "a block does not decompress with the file's codec");
    return true;
}
