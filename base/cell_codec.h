/*
 * Cells as they lie, end to end, in an RPC's cell block and in a WAL entry.
 *
 *   bytes  field
 *   4      length of all that follows
 *   4      key length K
 *   4      value length V
 *   2      row length R          -+
 *   R      row                    |
 *   1      family length F        |
 *   F      family                 | the key; the qualifier's
 *          qualifier              | length is what K leaves
 *   8      timestamp              |
 *   1      type                  -+
 *   V      value
 *   2      tags length T         -+ only if the cell has tags
 *   T      tags                  -+
 */
#ifndef DORSAL_CELL_CODEC_H
#define DORSAL_CELL_CODEC_H

#include "base/cell.h"

#define CELL_KEY_FIXED_BYTES 12

static inline size_t cell_key_bytes(const struct cell *cell)
{
    return CELL_KEY_FIXED_BYTES + cell->row.len + cell->family.len + cell->qualifier.len;
}

/* With the leading length. */
static inline size_t cell_encoded_bytes(const struct cell *cell)
{
    const size_t tags_bytes = cell->tags.len == 0 ? 0 : sizeof(uint16_t) + cell->tags.len;
    return 3 * sizeof(uint32_t) + cell_key_bytes(cell) + cell->value.len + tags_bytes;
}

/* out has room for cell_encoded_bytes. Returns the address after the cell. */
uint8_t *cell_encode(uint8_t *out, const struct cell *cell);

/*
 * Takes one cell, which borrows from in. False, with in untouched, if the bytes
 * are cut short or their lengths disagree. The type is not checked.
 */
bool cell_decode(struct span *in, struct cell *cell);

#endif
