#include "regionstore/hfile/block_frame.h"

#include <isa-l/crc.h>

#define MAGIC_BYTES 8
#define CHECKSUM_BYTES 4
#define BYTES_PER_CHECKSUM (16 * KIB)

enum header_offset {
    AT_BODY_BYTES = 8,
    AT_PAYLOAD_BYTES = 12,
    AT_CHECKSUM_TYPE = 24,
    AT_BYTES_PER_CHECKSUM = 25,
    AT_COVERED_BYTES = 29,
};

enum checksum_type {
    CHECKSUM_NONE,
    CHECKSUM_CRC32,
    CHECKSUM_CRC32C,
};

static const char magics[BLOCK_TYPE_COUNT][MAGIC_BYTES + 1] = {
    [TYPE_DATA] = "DATABLK*",       [TYPE_ENCODED_DATA] = "DATABLKE",
    [TYPE_LEAF_INDEX] = "IDXLEAF2", [TYPE_INTERMEDIATE_INDEX] = "IDXINTE2",
    [TYPE_ROOT_INDEX] = "IDXROOT2", [TYPE_BLOOM_CHUNK] = "BLMFBLK2",
    [TYPE_BLOOM_HEAD] = "BLMFMET2", [TYPE_DELETE_BLOOM_HEAD] = "DFBLMET2",
    [TYPE_FILE_INFO] = "FILEINF2",
};

static uint32_t checksum(uint8_t type, const uint8_t *bytes, size_t count)
{
    if (type == CHECKSUM_CRC32C)
        return ~crc32_iscsi((uint8_t *)bytes, (int)count, UINT32_MAX);
    /* A block without checksums still has their room, which is zero. */
    return type == CHECKSUM_CRC32 ? crc32_gzip_refl(0, bytes, count) : 0;
}

static size_t checksums_bytes(size_t covered_bytes, size_t piece_bytes)
{
    return (covered_bytes + piece_bytes - 1) / piece_bytes * CHECKSUM_BYTES;
}

static bool checksums_match(const uint8_t *block, size_t covered_bytes, size_t piece_bytes)
{
    const uint8_t *expected = block + covered_bytes;
    for (size_t at = 0; at < covered_bytes; at += piece_bytes, expected += CHECKSUM_BYTES) {
        const size_t count = MIN(piece_bytes, covered_bytes - at);
        if (checksum(block[AT_CHECKSUM_TYPE], block + at, count) != load_be32(expected))
            return false;
    }
    return true;
}

bool block_frame_take(struct span *in, struct block_frame *frame, struct error *error)
{
    if (in->len < BLOCK_HEADER_BYTES)
        return error_damaged(error, "a block's header is cut short");
    const uint8_t *header = in->ptr;
    enum block_type type = 0;
    while (type < BLOCK_TYPE_COUNT && memcmp(header, magics[type], MAGIC_BYTES) != 0)
        type++;
    if (type == BLOCK_TYPE_COUNT || header[AT_CHECKSUM_TYPE] > CHECKSUM_CRC32C)
        return error_damaged(error, "a block's header is damaged");

    const size_t block_bytes = BLOCK_HEADER_BYTES + (size_t)load_be32(header + AT_BODY_BYTES);
    const size_t payload_bytes = load_be32(header + AT_PAYLOAD_BYTES);
    const size_t piece_bytes = load_be32(header + AT_BYTES_PER_CHECKSUM);
    const size_t covered_bytes = load_be32(header + AT_COVERED_BYTES);
    if (block_bytes > in->len || covered_bytes < BLOCK_HEADER_BYTES || piece_bytes == 0 ||
        covered_bytes + checksums_bytes(covered_bytes, piece_bytes) != block_bytes)
        return error_damaged(error, "the lengths in a block's header disagree");
    if (!checksums_match(header, covered_bytes, piece_bytes))
        return error_damaged(error, "a block's checksum does not match");
    if (payload_bytes > BLOCK_BYTES_MAX)
        return error_damaged(error, "a block is over the limit of %zu MiB", BLOCK_BYTES_MAX / MIB);

    frame->type = type;
    frame->stored = span_after(span_of(header, covered_bytes), BLOCK_HEADER_BYTES);
    frame->payload_bytes = payload_bytes;
    *in = span_after(*in, block_bytes);
    return true;
}

void block_frame_seal(struct buffer *out, size_t start, enum block_type type, size_t payload_bytes,
                      uint64_t previous_offset)
{
    const size_t covered_bytes = buffer_length(out) - start;
    const size_t trailing_bytes = checksums_bytes(covered_bytes, BYTES_PER_CHECKSUM);
    uint8_t *checksums = buffer_extend(out, trailing_bytes);
    uint8_t *block = checksums - covered_bytes;

    uint8_t *field = span_put(block, span_of(magics[type], MAGIC_BYTES));
    field = put_be32(field, (uint32_t)(covered_bytes + trailing_bytes - BLOCK_HEADER_BYTES));
    field = put_be64(put_be32(field, (uint32_t)payload_bytes), previous_offset);
    *field++ = CHECKSUM_CRC32C;
    put_be32(put_be32(field, BYTES_PER_CHECKSUM), (uint32_t)covered_bytes);

    for (size_t at = 0; at < covered_bytes; at += BYTES_PER_CHECKSUM) {
        const size_t count = MIN(BYTES_PER_CHECKSUM, covered_bytes - at);
        checksums = put_be32(checksums, checksum(CHECKSUM_CRC32C, block + at, count));
    }
}
