/*
 * Compression as Hadoop's codecs do it, for HFile blocks and for RPC cell blocks.
 * The stored form is either the library's own, or Hadoop's block framing: groups,
 * each of a 4-byte raw length and then as many chunks as make it up, each with its
 * 4-byte compressed length. The libraries allocate, so this is not for an lcore.
 */
#ifndef DORSAL_HADOOP_CODEC_H
#define DORSAL_HADOOP_CODEC_H

#include "base/buffer.h"

enum compression_method {
    COMPRESSION_GZIP,
    COMPRESSION_ZLIB,
    COMPRESSION_SNAPPY,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
};

struct hadoop_codec {
    enum compression_method method;
    bool is_in_groups; /* Always, for Snappy and LZ4. */
};

enum decompression {
    DECOMPRESSED,
    DECOMPRESSION_LACKS_ROOM,
    DECOMPRESSION_FAILED,
};

/* Appends the stored form of under 2 GiB. False if the library is out of memory. */
bool hadoop_codec_compress(struct hadoop_codec codec, struct span raw, struct buffer *out);

/* *bytes is the room at out beforehand and, once decompressed, how much of it was filled. */
enum decompression hadoop_codec_decompress(struct hadoop_codec codec, struct span stored,
                                           uint8_t *out, size_t *bytes);

#endif
