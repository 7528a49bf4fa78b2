#include "regionstore/wal/wal_format.h"

#include <isa-l/crc.h>

#include "base/proto/wal.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"

/* Offsets in the seal's field. */
enum {
    SEAL_ENTRY_BYTES = 3,
    SEAL_FINAL_ZEROS = 7,
    SEAL_BODY_CHECKSUM = 11,
    SEAL_HEAD_CHECKSUM = 15,
    SEAL_END = 19,
};

static const uint8_t seal_tag[SEAL_ENTRY_BYTES] = {
    (WIRE_BYTES(KEY_SEAL) & 0x7f) | 0x80,
    WIRE_BYTES(KEY_SEAL) >> 7,
    SEAL_END - SEAL_ENTRY_BYTES,
};

/* Continues a CRC32C; a plain one starts from 0. */
static uint32_t crc32c(uint32_t start, const uint8_t *bytes, size_t count)
{
    return ~crc32_iscsi((uint8_t *)bytes, (int)count, ~start);
}

static uint32_t head_checksum(const uint8_t *entry, const uint8_t *seal, uint64_t file_offset)
{
    return crc32c((uint32_t)file_offset, entry, (size_t)(seal - entry) + SEAL_HEAD_CHECKSUM);
}

struct span wal_without_final_zeros(struct span bytes)
{
    while (bytes.len > 0 && bytes.ptr[bytes.len - 1] == 0)
        bytes.len--;
    return bytes;
}

static void encode_header(struct buffer *out, bool is_sealed)
{
    Pb__WALHeader header = PB__WALHEADER__INIT;
    header.writer_cls_name = "ProtobufLogWriter";
    header.cell_codec_cls_name = WAL_CELL_CODEC;
    header.has_dorsal_is_sealed = is_sealed;
    header.dorsal_is_sealed = is_sealed;
    buffer_append(out, WAL_MAGIC);
    protobuf_append_delimited(out, &header.base);
}

void wal_encode_header(struct buffer *out)
{
    encode_header(out, true);
}

void wal_encode_stock_header(struct buffer *out)
{
    encode_header(out, false);
}

static size_t nonce_bytes_of(struct nonce nonce)
{
    return nonce.value == 0 ? 0
                            : wire_varint_field_bytes(KEY_NONCE_GROUP, nonce.group) +
                                  wire_varint_field_bytes(KEY_NONCE, nonce.value);
}

static size_t key_bytes_of(const struct wal_entry *entry)
{
    const uint64_t stamp = (uint64_t)entry->advanced_stamp_ms;
    return SEAL_END + wire_bytes_field_bytes(KEY_REGION, entry->encoded_region_name.len) +
           wire_bytes_field_bytes(KEY_TABLE, entry->table_name.len) +
           wire_varint_field_bytes(KEY_SEQUENCE_ID, entry->sequence_id) +
           wire_varint_field_bytes(KEY_WRITE_TIME, (uint64_t)entry->write_time_ms) +
           wire_varint_field_bytes(KEY_CELL_COUNT, entry->cell_count) + entry->scope_fields.len +
           entry->cluster_id_fields.len + nonce_bytes_of(entry->nonce) +
           (stamp == 0 ? 0 : wire_varint_field_bytes(KEY_ADVANCED_STAMP, stamp));
}

uint8_t *wal_encode_entry(struct buffer *out, const struct wal_entry *entry)
{
    assert(entry->cells.len <= WAL_CELLS_BYTES_MAX);
    const size_t key_bytes = key_bytes_of(entry);
    const size_t entry_bytes = varint_bytes(key_bytes) + key_bytes + entry->cells.len;

    uint8_t *seal = put_varint(buffer_extend(out, entry_bytes), key_bytes);
    memcpy(seal, seal_tag, sizeof seal_tag);
    put_be32(seal + SEAL_ENTRY_BYTES, (uint32_t)entry_bytes);

    uint8_t *next = wire_put_bytes_field(seal + SEAL_END, KEY_REGION, entry->encoded_region_name);
    next = wire_put_bytes_field(next, KEY_TABLE, entry->table_name);
    next = wire_put_varint_field(next, KEY_SEQUENCE_ID, entry->sequence_id);
    next = wire_put_varint_field(next, KEY_WRITE_TIME, (uint64_t)entry->write_time_ms);
    if (entry->scope_fields.len > 0)
        next = span_put(next, entry->scope_fields);
    next = wire_put_varint_field(next, KEY_CELL_COUNT, entry->cell_count);
    if (entry->cluster_id_fields.len > 0)
        next = span_put(next, entry->cluster_id_fields);
    if (entry->nonce.value != 0) {
        next = wire_put_varint_field(next, KEY_NONCE_GROUP, entry->nonce.group);
        next = wire_put_varint_field(next, KEY_NONCE, entry->nonce.value);
    }
    if (entry->advanced_stamp_ms != 0)
        next = wire_put_varint_field(next, KEY_ADVANCED_STAMP, (uint64_t)entry->advanced_stamp_ms);
    return next;
}

void wal_seal_entries(uint8_t *entries, size_t bytes, uint64_t file_offset)
{
    for (size_t done = 0; done < bytes;) {
        uint8_t *entry = entries + done;
        uint8_t *seal = entry;
        while (*seal++ >= 0x80)
            continue; /* Past the key's length. */
        const size_t entry_bytes = load_be32(seal + SEAL_ENTRY_BYTES);
        const struct span body =
            span_after(span_of(entry, entry_bytes), (size_t)(seal - entry) + SEAL_END);

        put_be32(seal + SEAL_FINAL_ZEROS, (uint32_t)(body.len - wal_without_final_zeros(body).len));
        put_be32(seal + SEAL_BODY_CHECKSUM, crc32c(0, body.ptr, body.len));
        put_be32(seal + SEAL_HEAD_CHECKSUM, head_checksum(entry, seal, file_offset + done));
        done += entry_bytes;
    }
}

enum wal_head_status wal_decode_head(struct span in, uint64_t file_offset, struct wal_head *head)
{
    const size_t length_bytes_max = WAL_HEAD_BYTES_MAX - SEAL_END;
    struct span seal = in;
    uint64_t key_bytes;
    if (!span_take_varint(&seal, &key_bytes))
        return in.len < length_bytes_max ? WAL_HEAD_INCOMPLETE : WAL_HEAD_BAD;
    const size_t length_bytes = in.len - seal.len;
    if (length_bytes > length_bytes_max || key_bytes < SEAL_END ||
        memcmp(seal.ptr, seal_tag, MIN(seal.len, sizeof seal_tag)) != 0)
        return WAL_HEAD_BAD;
    if (seal.len < SEAL_END)
        return WAL_HEAD_INCOMPLETE;

    *head = (struct wal_head){
        .head_bytes = length_bytes + SEAL_END,
        .key_bytes = length_bytes + key_bytes,
        .entry_bytes = load_be32(seal.ptr + SEAL_ENTRY_BYTES),
        .final_zero_bytes = load_be32(seal.ptr + SEAL_FINAL_ZEROS),
        .body_checksum = load_be32(seal.ptr + SEAL_BODY_CHECKSUM),
    };
    const bool is_sound =
        load_be32(seal.ptr + SEAL_HEAD_CHECKSUM) == head_checksum(in.ptr, seal.ptr, file_offset) &&
        head->key_bytes <= head->entry_bytes && head->final_zero_bytes < head->entry_bytes &&
        head->entry_bytes <= INT32_MAX;
    return is_sound ? WAL_HEAD_OK : WAL_HEAD_BAD;
}

bool wal_body_is_intact(const struct wal_head *head, struct span entry)
{
    const struct span body = span_after(entry, head->head_bytes);
    return crc32c(0, body.ptr, body.len) == head->body_checksum;
}

/* Makes the run of fields reach to the end of one more. */
static void extend_run(struct span *run, const uint8_t *field_start, const uint8_t *field_end)
{
    const uint8_t *start = run->len > 0 ? run->ptr : field_start;
    *run = span_of(start, (size_t)(field_end - start));
}

bool wal_decode_key(struct span fields, struct wal_entry *entry)
{
    const unsigned required =
        1 << KEY_REGION | 1 << KEY_TABLE | 1 << KEY_SEQUENCE_ID | 1 << KEY_WRITE_TIME;
    unsigned found = 0;
    *entry = (struct wal_entry){ 0 };
    for (struct wire_field field; fields.len > 0;) {
        const uint8_t *field_start = fields.ptr;
        if (!wire_take_field(&fields, &field))
            return false;
        switch (field.tag) {
        case WIRE_BYTES(KEY_REGION):
            entry->encoded_region_name = field.bytes;
            found |= 1 << KEY_REGION;
            break;
        case WIRE_BYTES(KEY_TABLE):
            entry->table_name = field.bytes;
            found |= 1 << KEY_TABLE;
            break;
        case WIRE_VARINT(KEY_SEQUENCE_ID):
            entry->sequence_id = field.number;
            found |= 1 << KEY_SEQUENCE_ID;
            break;
        case WIRE_VARINT(KEY_WRITE_TIME):
            entry->write_time_ms = (int64_t)field.number;
            found |= 1 << KEY_WRITE_TIME;
            break;
        case WIRE_VARINT(KEY_CELL_COUNT):
            entry->cell_count = (uint32_t)field.number;
            break;
        case WIRE_BYTES(KEY_SCOPE):
            extend_run(&entry->scope_fields, field_start, fields.ptr);
            break;
        case WIRE_BYTES(KEY_CLUSTER_ID):
            extend_run(&entry->cluster_id_fields, field_start, fields.ptr);
            break;
        case WIRE_VARINT(KEY_NONCE_GROUP):
            entry->nonce.group = field.number;
            break;
        case WIRE_VARINT(KEY_NONCE):
            entry->nonce.value = field.number;
            break;
        case WIRE_VARINT(KEY_ADVANCED_STAMP):
            entry->advanced_stamp_ms = (int64_t)field.number;
            break;
        case WIRE_BYTES(KEY_SEAL):
            return false;
        default:
            break;
        }
    }
    return found == required;
}
