/*
 * What surrounds every block's payload on disk.
 *
 *   bytes  field
 *   8      magic, which tells the block's type
 *   4      length of all that follows the header
 *   4      length of the payload once it is decompressed
 *   8      offset of the previous block of this type, or -1
 *   1      checksum type: 0 none, 1 CRC32, 2 CRC32C
 *   4      bytes per checksum
 *   4      length of the header and the stored payload
 *          the stored payload
 *   4 each checksums of the header and the stored payload, piece by piece
 */
#ifndef DORSAL_BLOCK_FRAME_H
#define DORSAL_BLOCK_FRAME_H

#include "base/buffer.h"
#include "base/error.h"

#define BLOCK_HEADER_BYTES 33

/* Whether stored, decompressed or decoded. */
#define BLOCK_BYTES_MAX (512 * MIB)

/* HBase's CorruptHFileException is not retried either. The callers add the file's name. */
#define error_damaged(error, ...) error_set(error, ERROR_DO_NOT_RETRY, __VA_ARGS__)

enum block_type {
    TYPE_DATA,
    TYPE_ENCODED_DATA,
    TYPE_LEAF_INDEX,
    TYPE_INTERMEDIATE_INDEX,
    TYPE_ROOT_INDEX,
    TYPE_BLOOM_CHUNK,
    TYPE_BLOOM_HEAD,
    TYPE_DELETE_BLOOM_HEAD,
    TYPE_FILE_INFO,
    BLOCK_TYPE_COUNT,
};

struct block_frame {
    enum block_type type;
    struct span stored;
    size_t payload_bytes;
};

/* Takes one block, whose lengths and checksums it verifies. The frame borrows from in. */
bool block_frame_take(struct span *in, struct block_frame *frame, struct error *error);

/*
 * Frames the block that begins at start and ends with the buffer: fills in the
 * room left for its header, and appends its checksums.
 */
void block_frame_seal(struct buffer *out, size_t start, enum block_type type, size_t payload_bytes,
                      uint64_t previous_offset);

#endif
