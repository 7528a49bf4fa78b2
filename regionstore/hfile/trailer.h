/*
 * An HFile's last 4,096 bytes: a magic, a delimited FileTrailerProto, zeros, and
 * the version. It has no checksum, so the reader checks its fields against the blocks.
 */
#ifndef DORSAL_TRAILER_H
#define DORSAL_TRAILER_H

#include "base/buffer.h"
#include "base/error.h"
#include "regionstore/hfile/hfile_options.h"

#define TRAILER_BYTES 4096

struct trailer {
    uint64_t root_offset; /* From here to the trailer, all is read when the file is opened. */
    uint64_t file_info_offset;
    uint32_t root_count;
    uint32_t index_levels;
    uint64_t cell_count;
    bool is_meta;
    enum block_codec codec;

    /* Only HBase's reader uses these. Without cells, the offsets are -1. */
    uint64_t first_data_offset;
    uint64_t last_data_offset;
    uint64_t index_payload_bytes;
    uint64_t uncompressed_bytes;
};

bool trailer_parse(const uint8_t bytes[TRAILER_BYTES], struct trailer *trailer,
                   struct error *error);
void trailer_append(const struct trailer *trailer, struct buffer *out);

const char *block_codec_name(enum block_codec codec);

#endif
