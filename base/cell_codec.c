#include "base/cell_codec.h"

uint8_t *cell_encode(uint8_t *out, const struct cell *cell)
{
    out = put_be32(out, (uint32_t)(cell_encoded_bytes(cell) - sizeof(uint32_t)));
    out = put_be32(out, (uint32_t)cell_key_bytes(cell));
    out = put_be32(out, (uint32_t)cell->value.len);
    out = put_be16(out, (uint16_t)cell->row.len);
    out = span_put(out, cell->row);
    *out++ = (uint8_t)cell->family.len;
    out = span_put(out, cell->family);
    out = span_put(out, cell->qualifier);
    out = put_be64(out, (uint64_t)cell->timestamp);
    *out++ = cell->type;
    out = span_put(out, cell->value);
    if (cell->tags.len > 0)
        out = span_put(put_be16(out, (uint16_t)cell->tags.len), cell->tags);
    return out;
}

static bool decode_key(struct span key, struct cell *cell)
{
    const size_t tail_bytes = sizeof cell->timestamp + sizeof cell->type;
    uint16_t row_bytes;
    uint8_t family_bytes;
    if (!span_take_be16(&key, &row_bytes) || row_bytes > ROW_BYTES_MAX ||
        !span_take(&key, row_bytes, &cell->row) || !span_take_u8(&key, &family_bytes) ||
        family_bytes > FAMILY_BYTES_MAX || !span_take(&key, family_bytes, &cell->family) ||
        key.len < tail_bytes)
        return false;
    cell->qualifier = span_of(key.ptr, key.len - tail_bytes);
    cell->timestamp = (int64_t)load_be64(key.ptr + cell->qualifier.len);
    cell->type = key.ptr[key.len - 1];
    return true;
}

static bool decode_tags(struct span rest, struct cell *cell)
{
    uint16_t tags_bytes = 0;
    if (rest.len > 0 && !span_take_be16(&rest, &tags_bytes))
        return false;
    cell->tags = rest;
    return rest.len == tags_bytes;
}

bool cell_decode(struct span *in, struct cell *cell)
{
    struct span rest = *in;
    struct span body;
    struct span key;
    uint32_t body_bytes;
    uint32_t key_bytes;
    uint32_t value_bytes;
    if (!span_take_be32(&rest, &body_bytes) || !span_take(&rest, body_bytes, &body) ||
        !span_take_be32(&body, &key_bytes) || !span_take_be32(&body, &value_bytes) ||
        !span_take(&body, key_bytes, &key) || !span_take(&body, value_bytes, &cell->value) ||
        !decode_key(key, cell) || !decode_tags(body, cell))
        return false;
    *in = rest;
    return true;
}
