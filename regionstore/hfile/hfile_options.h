/* How a family's HFiles are written. A zeroed struct is plain, with no bloom filter. */
#ifndef DORSAL_HFILE_OPTIONS_H
#define DORSAL_HFILE_OPTIONS_H

#include <stdint.h>

enum block_encoding {
    ENCODING_NONE,
    ENCODING_PREFIX,
    ENCODING_DIFF,
    ENCODING_FAST_DIFF,
    ENCODING_ROW_INDEX_V1,
};

enum block_codec {
    CODEC_NONE,
    CODEC_GZ,
    CODEC_SNAPPY,
    CODEC_LZ4,
    CODEC_ZSTD,
};

enum bloom_type {
    BLOOM_NONE,
    BLOOM_ROW,
    BLOOM_ROWCOL,
    BLOOM_ROW_PREFIX,
};

struct hfile_options {
    uint32_t block_bytes; /* 0 for 64 KiB. */
    enum block_encoding encoding;
    enum block_codec codec;
    enum bloom_type bloom;
    uint32_t bloom_prefix_bytes;
};

#endif
