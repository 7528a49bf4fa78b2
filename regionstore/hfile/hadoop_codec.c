#include "regionstore/hfile/hadoop_codec.h"

#define ZLIB_CONST
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/macros.h"

/* Even incompressible, a chunk has to fit the 256 KiB buffers of Java's decompressors. */
#define CHUNK_BYTES_MAX (128 * KIB)
#define ZLIB_MEMORY_LEVEL 8

/* In this file, *bytes is the room at out before a call, and what was written after it. */

static int window_bits(enum compression_method method)
{
    return method == COMPRESSION_GZIP ? MAX_WBITS + 16 : MAX_WBITS;
}

static bool deflate_chunk(enum compression_method method, struct span in, uint8_t *out,
                          size_t *bytes)
{
    z_stream stream = { .next_in = in.ptr, .avail_in = (uInt)in.len };
    stream.next_out = out;
    stream.avail_out = (uInt)*bytes;
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits(method),
                     ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    const bool is_complete = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    *bytes = stream.total_out;
    deflateEnd(&stream);
    return is_complete;
}

static enum decompression inflate_chunk(enum compression_method method, struct span in,
                                        uint8_t *out, size_t *bytes)
{
    z_stream stream = { .next_in = in.ptr, .avail_in = (uInt)in.len };
    stream.next_out = out;
    stream.avail_out = (uInt)*bytes;
    if (inflateInit2(&stream, window_bits(method)) != Z_OK)
        return DECOMPRESSION_FAILED;
    const int status = inflate(&stream, Z_FINISH);
    *bytes = stream.total_out;
    inflateEnd(&stream);
    if (status == Z_STREAM_END && stream.avail_in == 0)
        return DECOMPRESSED;
    return status == Z_BUF_ERROR && stream.avail_out == 0 ? DECOMPRESSION_LACKS_ROOM
                                                          : DECOMPRESSION_FAILED;
}

static bool compress_chunk(enum compression_method method, struct span in, uint8_t *out,
                           size_t *bytes)
{
    switch (method) {
    case COMPRESSION_SNAPPY:
        return snappy_compress((const char *)in.ptr, in.len, (char *)out, bytes) == SNAPPY_OK;
    case COMPRESSION_LZ4:
        *bytes = (size_t)LZ4_compress_default((const char *)in.ptr, (char *)out, (int)in.len,
                                              (int)*bytes);
        return *bytes > 0;
    case COMPRESSION_ZSTD:
        *bytes = ZSTD_compress(out, *bytes, in.ptr, in.len, ZSTD_CLEVEL_DEFAULT);
        return !ZSTD_isError(*bytes);
    default:
        return deflate_chunk(method, in, out, bytes);
    }
}

static enum decompression decompress_chunk(enum compression_method method, struct span in,
                                           uint8_t *out, size_t *bytes)
{
    switch (method) {
    case COMPRESSION_SNAPPY:
        return snappy_uncompress((const char *)in.ptr, in.len, (char *)out, bytes) == SNAPPY_OK
                   ? DECOMPRESSED
                   : DECOMPRESSION_FAILED;
    case COMPRESSION_LZ4: {
        const int count =
            LZ4_decompress_safe((const char *)in.ptr, (char *)out, (int)in.len, (int)*bytes);
        *bytes = (size_t)count;
        return count >= 0 ? DECOMPRESSED : DECOMPRESSION_FAILED;
    }
    case COMPRESSION_ZSTD:
        *bytes = ZSTD_decompress(out, *bytes, in.ptr, in.len);
        if (ZSTD_getErrorCode(*bytes) == ZSTD_error_dstSize_tooSmall)
            return DECOMPRESSION_LACKS_ROOM;
        return ZSTD_isError(*bytes) ? DECOMPRESSION_FAILED : DECOMPRESSED;
    default:
        return inflate_chunk(method, in, out, bytes);
    }
}

/* Snappy's worst case, a sixth more, is the worst of them all. */
static size_t compressed_bytes_max(size_t raw_bytes)
{
    return raw_bytes + raw_bytes / 6 + 128;
}

static bool append_bare(enum compression_method method, struct span raw, struct buffer *out)
{
    size_t bytes = compressed_bytes_max(raw.len);
    uint8_t *room = buffer_reserve(out, bytes);
    if (!compress_chunk(method, raw, room, &bytes))
        return false;
    buffer_commit(out, room + bytes);
    return true;
}

static bool append_groups(enum compression_method method, struct span rest, struct buffer *out)
{
    if (rest.len == 0)
        put_be32(buffer_extend(out, sizeof(uint32_t)), 0);
    while (rest.len > 0) {
        const struct span raw = span_of(rest.ptr, MIN(rest.len, CHUNK_BYTES_MAX));
        size_t bytes = compressed_bytes_max(raw.len);
        uint8_t *group = buffer_reserve(out, 2 * sizeof(uint32_t) + bytes);
        if (!compress_chunk(method, raw, group + 2 * sizeof(uint32_t), &bytes))
            return false;
        buffer_commit(out, put_be32(put_be32(group, (uint32_t)raw.len), (uint32_t)bytes) + bytes);
        rest = span_after(rest, raw.len);
    }
    return true;
}

bool hadoop_codec_compress(struct hadoop_codec codec, struct span raw, struct buffer *out)
{
    return codec.is_in_groups ? append_groups(codec.method, raw, out)
                              : append_bare(codec.method, raw, out);
}

static enum decompression decompress_groups(enum compression_method method, struct span in,
                                            uint8_t *out, size_t *bytes)
{
    size_t filled = 0;
    while (in.len > 0) {
        uint32_t group_bytes;
        if (!span_take_be32(&in, &group_bytes))
            return DECOMPRESSION_FAILED;
        if (group_bytes > *bytes - filled)
            return DECOMPRESSION_LACKS_ROOM;
        for (const size_t group_end = filled + group_bytes; filled < group_end;) {
            uint32_t chunk_bytes;
            struct span chunk;
            size_t raw_bytes = group_end - filled;
            if (!span_take_be32(&in, &chunk_bytes) || !span_take(&in, chunk_bytes, &chunk) ||
                decompress_chunk(method, chunk, out + filled, &raw_bytes) != DECOMPRESSED)
                return DECOMPRESSION_FAILED;
            filled += raw_bytes;
        }
    }
    *bytes = filled;
    return DECOMPRESSED;
}

enum decompression hadoop_codec_decompress(struct hadoop_codec codec, struct span stored,
                                           uint8_t *out, size_t *bytes)
{
    return codec.is_in_groups ? decompress_groups(codec.method, stored, out, bytes)
                              : decompress_chunk(codec.method, stored, out, bytes);
}
