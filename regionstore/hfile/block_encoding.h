/*
 * Encoded data blocks, to and from plain cells. The payload starts with a 2-byte id.
 *
 * ROW_INDEX_V1 is the plain cells, then 4-byte integers: the number of rows,
 * each row's offset, and the length of the cells.
 *
 * The delta encodings start with the 4-byte length of the plain cells. Their
 * lengths are varints. "Shared" counts the leading bytes that a key has in
 * common with the one before, and [ ] marks what a flag may leave out.
 *
 *   PREFIX     length of the key's rest, value length, shared, the rest, value
 *   DIFF       flags, [key length], [value length], shared, the rest of the row
 *              and qualifier, a little-endian timestamp or difference, [type],
 *              value. The family comes once, before the first cell.
 *   FAST_DIFF  flags, [key length], [value length], shared, the rest of the row
 *              and qualifier, the timestamp's unshared bytes, [type], [value].
 *              Only the first cell has a family.
 *
 * Each cell ends with its tags and sequence id, if the file has them.
 */
#ifndef DORSAL_BLOCK_ENCODING_H
#define DORSAL_BLOCK_ENCODING_H

#include "regionstore/hfile/block_frame.h"
#include "regionstore/hfile/hfile_options.h"
#include "regionstore/hfile/plain_cell.h"

enum diff_flag {
    DIFF_SAME_KEY_LENGTH = 1,
    DIFF_SAME_VALUE_LENGTH = 2,
    DIFF_SAME_TYPE = 4,
    DIFF_TIMESTAMP_IS_DIFFERENCE = 8,
    DIFF_TIMESTAMP_WIDTH_SHIFT = 4, /* Three bits: the number of bytes, less one. */
    DIFF_TIMESTAMP_IS_NEGATIVE = 128,
};

enum fast_diff_flag {
    FAST_DIFF_SHARED_TIMESTAMP_MASK = 7,
    FAST_DIFF_SAME_KEY_LENGTH = 8,
    FAST_DIFF_SAME_VALUE_LENGTH = 16,
    FAST_DIFF_SAME_TYPE = 32,
    FAST_DIFF_SAME_VALUE = 64,
};

static inline uint16_t block_encoding_id(enum block_encoding encoding)
{
    static const uint16_t ids[] = {
        [ENCODING_PREFIX] = 2,
        [ENCODING_DIFF] = 3,
        [ENCODING_FAST_DIFF] = 4,
        [ENCODING_ROW_INDEX_V1] = 7,
    };
    return ids[encoding];
}

static inline bool block_encoding_is_delta(enum block_encoding encoding)
{
    return encoding != ENCODING_NONE && encoding != ENCODING_ROW_INDEX_V1;
}

/* Appends the payload for one or more well-formed plain cells. Not for ENCODING_NONE. */
void block_encode(enum block_encoding encoding, const struct cell_layout *layout, struct span cells,
                  struct buffer *out);

/*
 * Strips what surrounds the cells of a payload, and tells how long they are
 * when plain. Unless the encoding is a delta, they are plain already.
 */
bool block_unwrap(enum block_encoding encoding, struct span *payload, size_t *plain_bytes,
                  struct error *error);

/* Fills exactly plain_bytes from unwrapped deltas. The cells have yet to be checked. */
bool block_decode_deltas(enum block_encoding encoding, const struct cell_layout *layout,
                         struct span deltas, uint8_t *out, size_t plain_bytes, struct error *error);

#endif
