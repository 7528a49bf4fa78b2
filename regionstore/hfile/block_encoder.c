#include "base/wire.h"
#include "regionstore/hfile/block_encoding.h"

/* Flags, four varints, a vlong, and DIFF's leading family length. */
#define DELTA_OVERHEAD_BYTES_MAX (2 + 4 * VARINT_BYTES_MAX + VLONG_BYTES_MAX)

/* A cell with its key's bytes. Before a block's first cell, the key is empty. */
struct keyed_cell {
    struct span key;
    struct cell cell;
};

static struct span without_tail(struct span key)
{
    return span_of(key.ptr, key.len == 0 ? 0 : key.len - KEY_TAIL_BYTES);
}

static uint8_t *put_prefix_cell(uint8_t *out, const struct keyed_cell *now,
                                const struct keyed_cell *before)
{
    const size_t shared = shared_prefix_bytes(now->key, before->key);
    out = put_varint(out, now->key.len - shared);
    out = put_varint(put_varint(out, now->cell.value.len), shared);
    return span_put(span_put(out, span_after(now->key, shared)), now->cell.value);
}

/* What follows the flags in DIFF and FAST_DIFF, up to the timestamp. */
static uint8_t *put_lengths_and_names(uint8_t *out, const struct keyed_cell *now,
                                      const struct keyed_cell *before, bool keeps_family)
{
    const bool is_first = before->key.len == 0;
    if (is_first || now->key.len != before->key.len)
        out = put_varint(out, now->key.len);
    if (is_first || now->cell.value.len != before->cell.value.len)
        out = put_varint(out, now->cell.value.len);

    const struct span names = without_tail(now->key);
    const size_t shared = shared_prefix_bytes(names, without_tail(before->key));
    const size_t row_end = sizeof(uint16_t) + now->cell.row.len;
    out = put_varint(out, shared);
    if (keeps_family || shared >= row_end)
        return span_put(out, span_after(names, shared));
    return span_put(span_put(out, span_of(names.ptr + shared, row_end - shared)),
                    now->cell.qualifier);
}

static uint64_t magnitude(uint64_t value)
{
    return (int64_t)value < 0 ? -value : value;
}

static unsigned width_bytes(uint64_t value)
{
    return 8 - (unsigned)__builtin_clzll(value | 1) / 8;
}

static uint8_t *put_diff_cell(uint8_t *out, const struct keyed_cell *now,
                              const struct keyed_cell *before)
{
    unsigned flags = 0;
    uint64_t time = (uint64_t)now->cell.timestamp;
    if (before->key.len == 0) {
        *out++ = (uint8_t)now->cell.family.len;
        out = span_put(out, now->cell.family);
    } else {
        flags |= now->key.len == before->key.len ? DIFF_SAME_KEY_LENGTH : 0;
        flags |= now->cell.value.len == before->cell.value.len ? DIFF_SAME_VALUE_LENGTH : 0;
        flags |= now->cell.type == before->cell.type ? DIFF_SAME_TYPE : 0;
        const uint64_t difference = (uint64_t)before->cell.timestamp - time;
        if (width_bytes(magnitude(difference)) < width_bytes(magnitude(time))) {
            flags |= DIFF_TIMESTAMP_IS_DIFFERENCE;
            time = difference;
        }
    }
    flags |= (int64_t)time < 0 ? DIFF_TIMESTAMP_IS_NEGATIVE : 0;
    const unsigned width = width_bytes(magnitude(time));
    *out++ = (uint8_t)(flags | (width - 1) << DIFF_TIMESTAMP_WIDTH_SHIFT);

    out = put_lengths_and_names(out, now, before, false);
    const uint64_t little_endian = htole64(magnitude(time));
    out = span_put(out, span_of(&little_endian, width));
    if ((flags & DIFF_SAME_TYPE) == 0)
        *out++ = now->cell.type;
    return span_put(out, now->cell.value);
}

static uint8_t *put_fast_diff_cell(uint8_t *out, const struct keyed_cell *now,
                                   const struct keyed_cell *before)
{
    const bool is_first = before->key.len == 0;
    unsigned flags = 0;
    if (!is_first) {
        flags = 8 - width_bytes((uint64_t)now->cell.timestamp ^ (uint64_t)before->cell.timestamp);
        flags |= now->key.len == before->key.len ? FAST_DIFF_SAME_KEY_LENGTH : 0;
        flags |= now->cell.value.len == before->cell.value.len ? FAST_DIFF_SAME_VALUE_LENGTH : 0;
        flags |= now->cell.type == before->cell.type ? FAST_DIFF_SAME_TYPE : 0;
        flags |= span_equal(now->cell.value, before->cell.value) ? FAST_DIFF_SAME_VALUE : 0;
    }
    *out++ = (uint8_t)flags;

    out = put_lengths_and_names(out, now, before, is_first);
    const struct span time = span_of(now->key.ptr + now->key.len - KEY_TAIL_BYTES, 8);
    out = span_put(out, span_after(time, flags & FAST_DIFF_SHARED_TIMESTAMP_MASK));
    if ((flags & FAST_DIFF_SAME_TYPE) == 0)
        *out++ = now->cell.type;
    return (flags & FAST_DIFF_SAME_VALUE) != 0 ? out : span_put(out, now->cell.value);
}

static void append_deltas(enum block_encoding encoding, const struct cell_layout *layout,
                          struct span cells, struct buffer *out)
{
    put_be32(buffer_extend(out, sizeof(uint32_t)), (uint32_t)cells.len);
    struct keyed_cell before = { 0 };
    for (const uint8_t *in = cells.ptr; in < cells.ptr + cells.len;) {
        struct keyed_cell now = { .key = plain_cell_key(in) };
        uint64_t sequence_id;
        const uint8_t *next = plain_cell_decode(in, layout, &now.cell, &sequence_id);
        uint8_t *end = buffer_reserve(out, (size_t)(next - in) + DELTA_OVERHEAD_BYTES_MAX);
        if (encoding == ENCODING_PREFIX)
            end = put_prefix_cell(end, &now, &before);
        else if (encoding == ENCODING_DIFF)
            end = put_diff_cell(end, &now, &before);
        else
            end = put_fast_diff_cell(end, &now, &before);
        if (layout->has_tags)
            end = span_put(put_varint(end, now.cell.tags.len), now.cell.tags);
        if (layout->has_sequence_ids)
            end = put_vlong(end, sequence_id);
        buffer_commit(out, end);
        before = now;
        in = next;
    }
}

static void append_with_row_index(const struct cell_layout *layout, struct span cells,
                                  struct buffer *out)
{
    buffer_append(out, cells);
    /* Every cell is longer than an offset, and than the two counts. */
    uint8_t *row_count = buffer_reserve(out, cells.len);
    uint8_t *end = row_count + sizeof(uint32_t);
    struct span row = { 0 };
    for (const uint8_t *in = cells.ptr; in < cells.ptr + cells.len;) {
        struct cell cell;
        uint64_t sequence_id;
        const uint8_t *next = plain_cell_decode(in, layout, &cell, &sequence_id);
        if (!span_equal(cell.row, row))
            end = put_be32(end, (uint32_t)(in - cells.ptr));
        row = cell.row;
        in = next;
    }
    put_be32(row_count, (uint32_t)((size_t)(end - row_count) / sizeof(uint32_t) - 1));
    buffer_commit(out, put_be32(end, (uint32_t)cells.len));
}

void block_encode(enum block_encoding encoding, const struct cell_layout *layout, struct span cells,
                  struct buffer *out)
{
    put_be16(buffer_extend(out, sizeof(uint16_t)), block_encoding_id(encoding));
    if (block_encoding_is_delta(encoding))
        append_deltas(encoding, layout, cells, out);
    else
        append_with_row_index(layout, cells, out);
}
