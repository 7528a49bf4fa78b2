#include "regionstore/wal/wal_entry.h"

#include "base/byte_order.h"
#include "base/wire.h"
#include "regionstore/wal/wal_format.h"

/* Fields of HBase's FamilyScope and UUID. */
enum {
    SCOPE_FAMILY = 1,
    SCOPE_TYPE = 2,
    UUID_LOW = 1,
    UUID_HIGH = 2,
};

static bool take_message(struct span *fields, uint32_t tag, struct span *message)
{
    for (struct wire_field field; fields->len > 0 && wire_take_field(fields, &field);) {
        if (field.tag == tag) {
            *message = field.bytes;
            return true;
        }
    }
    return false;
}

static bool take_scope(struct span *fields, struct span *family, uint64_t *scope)
{
    struct span message;
    if (!take_message(fields, WIRE_BYTES(KEY_SCOPE), &message))
        return false;
    *family = SPAN_LITERAL("");
    *scope = 0;
    for (struct wire_field field; message.len > 0 && wire_take_field(&message, &field);) {
        if (field.tag == WIRE_BYTES(SCOPE_FAMILY))
            *family = field.bytes;
        else if (field.tag == WIRE_VARINT(SCOPE_TYPE))
            *scope = field.number;
    }
    return true;
}

bool wal_entry_replicates(const struct wal_entry *entry, struct span family)
{
    struct span fields = entry->scope_fields;
    struct span scoped;
    for (uint64_t scope; take_scope(&fields, &scoped, &scope);)
        if (span_equal(scoped, family))
            return scope == REPLICATION_SCOPE_GLOBAL;
    return false;
}

bool wal_take_cluster_id(struct span *fields, uint8_t id[CLUSTER_ID_BYTES])
{
    struct span message;
    if (!take_message(fields, WIRE_BYTES(KEY_CLUSTER_ID), &message))
        return false;
    memset(id, 0, CLUSTER_ID_BYTES);
    for (struct wire_field field; message.len > 0 && wire_take_field(&message, &field);) {
        if (field.tag == WIRE_VARINT(UUID_HIGH))
            put_be64(id, field.number);
        else if (field.tag == WIRE_VARINT(UUID_LOW))
            put_be64(id + sizeof(uint64_t), field.number);
    }
    return true;
}

uint8_t *wal_put_scope(uint8_t *out, struct span family, uint8_t scope)
{
    out = wire_begin_bytes_field(out, KEY_SCOPE,
                                 wire_bytes_field_bytes(SCOPE_FAMILY, family.len) +
                                     wire_varint_field_bytes(SCOPE_TYPE, scope));
    return wire_put_varint_field(wire_put_bytes_field(out, SCOPE_FAMILY, family), SCOPE_TYPE,
                                 scope);
}

uint8_t *wal_put_cluster_id(uint8_t *out, const uint8_t id[CLUSTER_ID_BYTES])
{
    const uint64_t high = load_be64(id);
    const uint64_t low = load_be64(id + sizeof high);
    out = wire_begin_bytes_field(out, KEY_CLUSTER_ID,
                                 wire_varint_field_bytes(UUID_LOW, low) +
                                     wire_varint_field_bytes(UUID_HIGH, high));
    return wire_put_varint_field(wire_put_varint_field(out, UUID_LOW, low), UUID_HIGH, high);
}
