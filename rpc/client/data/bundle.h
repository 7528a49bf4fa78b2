/*
 * A bundle is records with their sums. These are kept as records are added, so that a bundle can be
 * sized, sent and acknowledged with one pass over memory that has gone cold. A zeroed one is empty.
 */
#ifndef DORSAL_CLIENT_BUNDLE_H
#define DORSAL_CLIENT_BUNDLE_H

#include "base/wire.h"
#include "rpc/client/data/record.h"

/* HBase warns of a Multi with over 5,000 rows. */
#define CLIENT_CALL_RECORDS_MAX 4096

/* An Action's index is always padded to two bytes, so its size does not depend on its place. */
#define CLIENT_INDEX_FIELD_BYTES 3

struct client_bundle {
    struct buffer records;
    size_t count;
    size_t action_field_bytes; /* In a RegionAction. */
    size_t cell_bytes;
    unsigned kinds; /* A bit for each enum client_record_kind. */
    bool has_unrepeatable;
    uint8_t origin; /* Of the last record. */
    bool has_mixed_origins;
};

/* Of the Action that holds the record's message. Its fields have one-byte tags. */
static inline size_t client_action_bytes(const struct client_record *record)
{
    return CLIENT_INDEX_FIELD_BYTES + wire_bytes_field_bytes(1, record->message_bytes);
}

/* A group's message holds its Actions already. */
static inline size_t client_action_field_bytes(const struct client_record *record)
{
    return record->kind == CLIENT_RECORD_GROUP
               ? record->message_bytes
               : wire_bytes_field_bytes(1, client_action_bytes(record));
}

static inline void client_bundle_add(struct client_bundle *bundle,
                                     const struct client_record *record)
{
    bundle->has_mixed_origins |= bundle->count > 0 && record->origin != bundle->origin;
    bundle->origin = record->origin;
    bundle->count++;
    bundle->action_field_bytes += client_action_field_bytes(record);
    bundle->cell_bytes += record->cell_bytes;
    bundle->kinds |= 1U << record->kind;
    bundle->has_unrepeatable |= record->is_unrepeatable;
    client_record_append(&bundle->records, record);
}

static inline bool client_bundle_has(const struct client_bundle *bundle,
                                     enum client_record_kind kind)
{
    return (bundle->kinds & 1U << kind) != 0;
}

/* Of a bundle that is not empty. */
static inline const struct client_record *client_bundle_first(const struct client_bundle *bundle)
{
    return (const struct client_record *)buffer_span(&bundle->records).ptr;
}

#endif
