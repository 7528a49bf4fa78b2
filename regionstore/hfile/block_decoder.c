#include "base/wire.h"
#include "regionstore/hfile/block_encoding.h"

struct decoder {
    struct span in;
    uint8_t *out;
    uint8_t *out_end;
    struct span family; /* With its length byte. Empty until it is known. */
    /* Of the cell before, in the output. The key is empty before the first cell. */
    struct span key;
    struct span value;
};

/* The cell that is being written. The output has room for its key and value. */
struct next_cell {
    uint64_t key_bytes;
    uint64_t value_bytes;
    uint64_t shared_bytes;
    uint8_t *key;
};

static bool copy_input(struct decoder *decoder, uint8_t *out, size_t bytes)
{
    struct span taken;
    if (!span_take(&decoder->in, bytes, &taken))
        return false;
    span_put(out, taken);
    return true;
}

/* Writes the lengths and the shared part of the key. */
static bool begin_cell(struct decoder *decoder, struct next_cell *cell)
{
    const size_t room = (size_t)(decoder->out_end - decoder->out);
    if (cell->key_bytes < CELL_KEY_FIXED_BYTES || cell->key_bytes > room ||
        cell->value_bytes > room ||
        CELL_LENGTHS_BYTES + cell->key_bytes + cell->value_bytes > room ||
        cell->shared_bytes > MIN(cell->key_bytes, decoder->key.len))
        return false;
    cell->key =
        put_be32(put_be32(decoder->out, (uint32_t)cell->key_bytes), (uint32_t)cell->value_bytes);
    span_put(cell->key, span_of(decoder->key.ptr, cell->shared_bytes));
    return true;
}

static bool take_prefix_cell(struct decoder *decoder, struct next_cell *cell)
{
    uint64_t rest_bytes;
    if (!span_take_varint(&decoder->in, &rest_bytes) ||
        !span_take_varint(&decoder->in, &cell->value_bytes) ||
        !span_take_varint(&decoder->in, &cell->shared_bytes))
        return false;
    /* Should the sum wrap, it is below shared_bytes, which begin_cell refuses. */
    cell->key_bytes = cell->shared_bytes + rest_bytes;
    return begin_cell(decoder, cell) &&
           copy_input(decoder, cell->key + cell->shared_bytes, rest_bytes + cell->value_bytes);
}

static bool take_lengths(struct decoder *decoder, bool has_same_key_length,
                         bool has_same_value_length, struct next_cell *cell)
{
    cell->key_bytes = decoder->key.len;
    cell->value_bytes = decoder->value.len;
    return (has_same_key_length || span_take_varint(&decoder->in, &cell->key_bytes)) &&
           (has_same_value_length || span_take_varint(&decoder->in, &cell->value_bytes)) &&
           span_take_varint(&decoder->in, &cell->shared_bytes) && begin_cell(decoder, cell);
}

/* Completes the key up to its timestamp. When the row changes, the input leaves the family out. */
static bool take_names(struct decoder *decoder, const struct next_cell *cell)
{
    const size_t names_bytes = cell->key_bytes - KEY_TAIL_BYTES;
    size_t filled = cell->shared_bytes;
    if (decoder->key.len == 0 || filled < sizeof(uint16_t) + load_be16(decoder->key.ptr)) {
        if (filled < sizeof(uint16_t)) {
            if (!copy_input(decoder, cell->key + filled, sizeof(uint16_t) - filled))
                return false;
            filled = sizeof(uint16_t);
        }
        const size_t row_end = sizeof(uint16_t) + load_be16(cell->key);
        if (row_end + decoder->family.len > names_bytes ||
            !copy_input(decoder, cell->key + filled, row_end - filled))
            return false;
        span_put(cell->key + row_end, decoder->family);
        filled = row_end + decoder->family.len;
    }
    return filled <= names_bytes && copy_input(decoder, cell->key + filled, names_bytes - filled);
}

static const uint8_t *previous_tail(const struct decoder *decoder)
{
    static const uint8_t none[KEY_TAIL_BYTES];
    return decoder->key.len == 0 ? none : decoder->key.ptr + decoder->key.len - KEY_TAIL_BYTES;
}

static bool take_type(struct decoder *decoder, bool is_same, uint8_t *tail)
{
    tail[8] = previous_tail(decoder)[8];
    return is_same || span_take_u8(&decoder->in, &tail[8]);
}

static bool take_diff_cell(struct decoder *decoder, struct next_cell *cell)
{
    if (decoder->key.len == 0 &&
        !span_take(&decoder->in, 1 + (size_t)decoder->in.ptr[0], &decoder->family))
        return false;
    uint8_t flags;
    uint64_t time = 0;
    if (!span_take_u8(&decoder->in, &flags) ||
        !take_lengths(decoder, flags & DIFF_SAME_KEY_LENGTH, flags & DIFF_SAME_VALUE_LENGTH,
                      cell) ||
        !take_names(decoder, cell) ||
        !copy_input(decoder, (uint8_t *)&time, (flags >> DIFF_TIMESTAMP_WIDTH_SHIFT & 7U) + 1))
        return false;
    time = le64toh(time);
    if ((flags & DIFF_TIMESTAMP_IS_NEGATIVE) != 0)
        time = -time;
    if ((flags & DIFF_TIMESTAMP_IS_DIFFERENCE) != 0)
        time = load_be64(previous_tail(decoder)) - time;
    uint8_t *tail = cell->key + cell->key_bytes - KEY_TAIL_BYTES;
    put_be64(tail, time);
    return take_type(decoder, flags & DIFF_SAME_TYPE, tail) &&
           copy_input(decoder, tail + KEY_TAIL_BYTES, cell->value_bytes);
}

static bool take_first_fast_diff_cell(struct decoder *decoder, const struct next_cell *cell)
{
    if (!copy_input(decoder, cell->key, cell->key_bytes + cell->value_bytes) ||
        !key_is_well_formed(span_of(cell->key, cell->key_bytes)))
        return false;
    const struct span family = key_family(cell->key);
    decoder->family = span_of(family.ptr - 1, family.len + 1);
    return true;
}

static bool take_fast_diff_cell(struct decoder *decoder, struct next_cell *cell)
{
    uint8_t flags;
    if (!span_take_u8(&decoder->in, &flags) ||
        !take_lengths(decoder, flags & FAST_DIFF_SAME_KEY_LENGTH,
                      flags & FAST_DIFF_SAME_VALUE_LENGTH, cell))
        return false;
    if (decoder->key.len == 0)
        return take_first_fast_diff_cell(decoder, cell);

    uint8_t *tail = cell->key + cell->key_bytes - KEY_TAIL_BYTES;
    const size_t shared_time_bytes = flags & FAST_DIFF_SHARED_TIMESTAMP_MASK;
    memcpy(tail, previous_tail(decoder), sizeof(uint64_t));
    if (!take_names(decoder, cell) ||
        !copy_input(decoder, tail + shared_time_bytes, sizeof(uint64_t) - shared_time_bytes) ||
        !take_type(decoder, flags & FAST_DIFF_SAME_TYPE, tail))
        return false;
    if ((flags & FAST_DIFF_SAME_VALUE) == 0)
        return copy_input(decoder, tail + KEY_TAIL_BYTES, cell->value_bytes);
    if (cell->value_bytes != decoder->value.len)
        return false;
    span_put(tail + KEY_TAIL_BYTES, decoder->value);
    return true;
}

static bool append_input(struct decoder *decoder, size_t bytes)
{
    if (bytes > (size_t)(decoder->out_end - decoder->out) ||
        !copy_input(decoder, decoder->out, bytes))
        return false;
    decoder->out += bytes;
    return true;
}

static bool end_cell(struct decoder *decoder, const struct cell_layout *layout,
                     const struct next_cell *cell)
{
    decoder->key = span_of(cell->key, cell->key_bytes);
    decoder->value = span_of(cell->key + cell->key_bytes, cell->value_bytes);
    decoder->out = cell->key + cell->key_bytes + cell->value_bytes;
    if (layout->has_tags) {
        uint64_t tags_bytes;
        if (!span_take_varint(&decoder->in, &tags_bytes) || tags_bytes > UINT16_MAX ||
            (size_t)(decoder->out_end - decoder->out) < sizeof(uint16_t))
            return false;
        decoder->out = put_be16(decoder->out, (uint16_t)tags_bytes);
        if (!append_input(decoder, tags_bytes))
            return false;
    }
    return !layout->has_sequence_ids ||
           (decoder->in.len > 0 && append_input(decoder, vlong_bytes(decoder->in.ptr[0])));
}

bool block_decode_deltas(enum block_encoding encoding, const struct cell_layout *layout,
                         struct span deltas, uint8_t *out, size_t plain_bytes, struct error *error)
{
    struct decoder decoder = { .in = deltas, .out = out, .out_end = out + plain_bytes };
    bool is_sound = true;
    while (is_sound && decoder.in.len > 0) {
        struct next_cell cell;
        if (encoding == ENCODING_PREFIX)
            is_sound = take_prefix_cell(&decoder, &cell);
        else if (encoding == ENCODING_DIFF)
            is_sound = take_diff_cell(&decoder, &cell);
        else
            is_sound = take_fast_diff_cell(&decoder, &cell);
        is_sound = is_sound && end_cell(&decoder, layout, &cell);
    }
    if (!is_sound || decoder.out != decoder.out_end)
        return error_damaged(error, "a block's encoded cells are malformed");
    return true;
}

bool block_unwrap(enum block_encoding encoding, struct span *payload, size_t *plain_bytes,
                  struct error *error)
{
    if (encoding == ENCODING_NONE) {
        *plain_bytes = payload->len;
        return true;
    }
    uint16_t id;
    if (!span_take_be16(payload, &id) || id != block_encoding_id(encoding) ||
        payload->len < sizeof(uint32_t))
        return error_damaged(error, "a block is not in the file's encoding");

    if (block_encoding_is_delta(encoding)) {
        *plain_bytes = load_be32(payload->ptr);
        *payload = span_after(*payload, sizeof(uint32_t));
        if (*plain_bytes > BLOCK_BYTES_MAX)
            return error_damaged(error, "a block decodes to over the limit of %zu MiB",
                                 BLOCK_BYTES_MAX / MIB);
        return true;
    }
    *plain_bytes = load_be32(payload->ptr + payload->len - sizeof(uint32_t));
    if (*plain_bytes > payload->len)
        return error_damaged(error, "a block's cells are longer than the block");
    payload->len = *plain_bytes;
    return true;
}
