/*
 * Compression of a block's payload (hadoop_codec.h). ZSTD is either in groups or in
 * bare frames, depending on the Java class that wrote it.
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
