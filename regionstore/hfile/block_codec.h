/*
 * Compression of a block's payload. GZ is a gzip stream. SNAPPY and LZ4 are in
 * Hadoop's block framing: groups, each of a 4-byte raw length and then as many
 * chunks as make it up, each with its 4-byte compressed length. ZSTD is either
 * in that framing or in bare frames, depending on the Java class that wrote it.
 */
#ifndef DORSAL_BLOCK_CODEC_H
#define DORSAL_BLOCK_CODEC_H

#include "regionstore/hfile/block_frame.h"
#include "regionstore/hfile/hfile_options.h"

/* Appends the stored form of the payload. */
bool block_compress(enum block_codec codec, bool frames_zstd_in_blocks, struct span payload,
                    struct buffer *out, struct error *error);

/* Fills exactly frame->payload_bytes. */
bool block_decompress(enum block_codec codec, const struct block_frame *frame, uint8_t *out,
                      struct error *error);

#endif
