/*
 * Keys and cells as an unencoded data block holds them.
 *
 *   bytes  field
 *   4      key length K
 *   4      value length V
 *   K      key, as in base/cell_codec.h
 *   V      value
 *   2      tags length T   -+ in every cell of a file, or in none
 *   T      tags            -+
 *   1-9    sequence id, a vlong; likewise
 *
 * A vlong is Hadoop's, and not a varint. One signed byte from -112 up is the
 * value itself. Bytes below that announce 1 to 8 big-endian bytes: -113 to -120
 * those of the value, and -121 to -128 those of its complement.
 */
#ifndef DORSAL_PLAIN_CELL_H
#define DORSAL_PLAIN_CELL_H

#include "base/cell_codec.h"
#include "regionstore/cell_position.h"

#define CELL_LENGTHS_BYTES 8
#define KEY_TAIL_BYTES 9 /* The timestamp and the type. */
#define VLONG_BYTES_MAX 9

/* What all the cells of a file have in common. */
struct cell_layout {
    bool has_tags;
    bool has_sequence_ids;
    bool is_meta;
    struct span family;
};

static inline size_t vlong_bytes(uint8_t first)
{
    return (first & 0xf0) == 0x80 ? 9 - (first & 7U) : 1;
}

/* in has vlong_bytes. */
static inline uint64_t load_vlong(const uint8_t *in)
{
    const size_t bytes = vlong_bytes(in[0]);
    if (bytes == 1)
        return (uint64_t)(int8_t)in[0];
    uint64_t value = 0;
    for (size_t i = 1; i < bytes; i++)
        value = value << 8 | in[i];
    return (in[0] & 8) != 0 ? value : ~value;
}

static inline bool span_take_vlong(struct span *in, uint64_t *out)
{
    if (in->len == 0 || in->len < vlong_bytes(in->ptr[0]))
        return false;
    *out = load_vlong(in->ptr);
    *in = span_after(*in, vlong_bytes(in->ptr[0]));
    return true;
}

/* For lengths and sequence ids, which are not negative. It may touch all VLONG_BYTES_MAX. */
static inline uint8_t *put_vlong(uint8_t *out, uint64_t value)
{
    if (value < 0x80) {
        *out = (uint8_t)value;
        return out + 1;
    }
    const unsigned unused_bytes = (unsigned)__builtin_clzll(value) / 8;
    *out = (uint8_t)(0x88 + unused_bytes);
    return put_be64(out + 1, value << 8 * unused_bytes) - unused_bytes;
}

static inline bool key_is_well_formed(struct span key)
{
    if (key.len < CELL_KEY_FIXED_BYTES)
        return false;
    const size_t room = key.len - CELL_KEY_FIXED_BYTES;
    const size_t row_bytes = load_be16(key.ptr);
    return row_bytes <= room && row_bytes <= ROW_BYTES_MAX &&
           key.ptr[2 + row_bytes] <= room - row_bytes;
}

/* These three take a well-formed key. */
static inline struct span key_row(const uint8_t *key)
{
    return span_of(key + 2, load_be16(key));
}

static inline struct span key_family(const uint8_t *key)
{
    const uint8_t *length = key + 2 + load_be16(key);
    return span_of(length + 1, *length);
}

static inline void key_decode(struct span key, struct cell *cell)
{
    const struct span row = key_row(key.ptr);
    const struct span family = key_family(key.ptr);
    const uint8_t *qualifier = family.ptr + family.len;
    const uint8_t *tail = key.ptr + key.len - KEY_TAIL_BYTES;
    cell->row = row;
    cell->family = family;
    cell->qualifier = span_of(qualifier, (size_t)(tail - qualifier));
    cell->timestamp = (int64_t)load_be64(tail);
    cell->type = tail[8];
}

/* out has room for cell_key_bytes. */
static inline uint8_t *put_key(uint8_t *out, const struct cell *cell)
{
    out = span_put(put_be16(out, (uint16_t)cell->row.len), cell->row);
    *out++ = (uint8_t)cell->family.len;
    out = span_put(span_put(out, cell->family), cell->qualifier);
    out = put_be64(out, (uint64_t)cell->timestamp);
    *out++ = cell->type;
    return out;
}

/* Not a real cell: it sorts before every cell of the column. Indexes and blooms use these. */
static inline struct cell first_on_column(struct span row, struct span qualifier)
{
    return (struct cell){
        .row = row,
        .qualifier = qualifier,
        .timestamp = TIMESTAMP_LATEST,
        .type = UINT8_MAX,
    };
}

/* The order within a row, in which sequence ids play no part. */
static inline int cell_compare_to_position(const struct cell *cell,
                                           const struct cell_position *position)
{
    const struct cell_position own = { cell->qualifier, cell->timestamp, cell->type,
                                       position->sequence_id };
    return cell_position_compare(&own, position);
}

static inline struct span plain_cell_key(const uint8_t *in)
{
    return span_of(in + CELL_LENGTHS_BYTES, load_be32(in));
}

/* Takes a cell that is known to be well formed. Returns the address after it. */
static inline const uint8_t *plain_cell_decode(const uint8_t *in, const struct cell_layout *layout,
                                               struct cell *cell, uint64_t *sequence_id)
{
    const struct span key = plain_cell_key(in);
    const struct span value = span_of(key.ptr + key.len, load_be32(in + 4));
    struct span tags = span_of(value.ptr + value.len, 0);
    if (layout->has_tags)
        tags = span_of(tags.ptr + 2, load_be16(tags.ptr));
    key_decode(key, cell);
    cell->value = value;
    cell->tags = tags;
    in = tags.ptr + tags.len;
    if (!layout->has_sequence_ids) {
        *sequence_id = 0;
        return in;
    }
    *sequence_id = load_vlong(in);
    return in + vlong_bytes(*in);
}

static inline size_t shared_prefix_bytes(struct span a, struct span b)
{
    size_t count = 0;
    while (count < a.len && count < b.len && a.ptr[count] == b.ptr[count])
        count++;
    return count;
}

#endif
