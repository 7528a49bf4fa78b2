#include "regionstore/hfile/block_codec.h"

#include "regionstore/hfile/hadoop_codec.h"

#define ZSTD_FRAME_MAGIC SPAN_LITERAL("\x28\xb5\x2f\xfd")

static struct hadoop_codec hadoop_codec_of(enum block_codec codec, bool frames_zstd_in_blocks)
{
    const struct hadoop_codec codecs[] = {
        [CODEC_GZ] = { COMPRESSION_GZIP, false },
        [CODEC_SNAPPY] = { COMPRESSION_SNAPPY, true },
        [CODEC_LZ4] = { COMPRESSION_LZ4, true },
        [CODEC_ZSTD] = { COMPRESSION_ZSTD, frames_zstd_in_blocks },
    };
    return codecs[codec];
}

bool block_compress(enum block_codec codec, bool frames_zstd_in_blocks, struct span payload,
                    struct buffer *out, struct error *error)
{
    if (codec == CODEC_NONE) {
        buffer_append(out, payload);
        return true;
    }
    return hadoop_codec_compress(hadoop_codec_of(codec, frames_zstd_in_blocks), payload, out) ||
           error_set(error, ERROR_IO, "cannot compress a block of %zu bytes", payload.len);
}

static bool fill_payload(enum block_codec codec, struct span stored, uint8_t *out,
                         size_t payload_bytes)
{
    if (codec == CODEC_NONE) {
        if (stored.len == payload_bytes)
            span_put(out, stored);
        return stored.len == payload_bytes;
    }
    /* Read as a group's length, the magic is over the limit, so the framings cannot be confused. */
    const bool frames_zstd_in_blocks = !span_starts_with(stored, ZSTD_FRAME_MAGIC);
    size_t bytes = payload_bytes;
    return hadoop_codec_decompress(hadoop_codec_of(codec, frames_zstd_in_blocks), stored, out,
                                   &bytes) == DECOMPRESSED &&
           bytes == payload_bytes;
}

bool block_decompress(enum block_codec codec, const struct block_frame *frame, uint8_t *out,
                      struct error *error)
{
    return fill_payload(codec, frame->stored, out, frame->payload_bytes) ||
           error_damaged(error, "a block does not decompress with the file's codec");
}
