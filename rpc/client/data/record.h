/*
 * A record is one action, encoded once on the caller's thread. Records lie end to end in buffers,
 * and move by memcpy; a retry sends the same bytes, and so the same nonce.
 *
 *   struct client_record
 *   the message: a Get, a MutationProto, or for a group what follows the region in a RegionAction
 *   its cells, as in a cell block
 *   padding
 */
#ifndef DORSAL_CLIENT_RECORD_H
#define DORSAL_CLIENT_RECORD_H

#include "base/buffer.h"
#include "rpc/client/cluster/cluster.h"

/* A lone mutation's kind is its enum dorsal_mutation_kind. */
enum client_record_kind {
    CLIENT_RECORD_PUT = DORSAL_PUT,
    CLIENT_RECORD_DELETE = DORSAL_DELETE,
    CLIENT_RECORD_INCREMENT = DORSAL_INCREMENT,
    CLIENT_RECORD_APPEND = DORSAL_APPEND,
    CLIENT_RECORD_GET,
    CLIENT_RECORD_GROUP, /* Several mutations, or a condition. */
};

struct client_record {
    uint32_t bytes; /* Of it all. */
    uint32_t message_bytes;
    uint32_t cell_bytes;
    uint32_t attempts; /* That have failed. */
    uint16_t row_bytes;
    uint8_t row_offset; /* In the message. */
    uint8_t kind;
    bool is_conditional;
    bool is_unrepeatable; /* A second run could do more than the first, or answer otherwise. */
    bool has_delete;
    uint8_t origin; /* Only records of one origin share a RegionAction. */
    uint64_t sequence;
    /* 0 if its time starts with its first attempt, and that has not failed. */
    uint64_t deadline_ns;
};

static inline struct span client_record_message(const struct client_record *record)
{
    return span_of(record + 1, record->message_bytes);
}

static inline struct span client_record_cells(const struct client_record *record)
{
    return span_of((const uint8_t *)(record + 1) + record->message_bytes, record->cell_bytes);
}

static inline struct span client_record_row(const struct client_record *record)
{
    return span_of((const uint8_t *)(record + 1) + record->row_offset, record->row_bytes);
}

/* Takes the next of the records, or returns NULL. */
static inline struct client_record *client_record_take(struct span *records)
{
    if (records->len == 0)
        return NULL;
    struct client_record *record = (struct client_record *)records->ptr;
    __builtin_prefetch(records->ptr + KIB); /* Each record says where the next one is. */
    *records = span_after(*records, record->bytes);
    return record;
}

static inline void client_record_append(struct buffer *records, const struct client_record *record)
{
    memcpy(buffer_extend(records, record->bytes), record, record->bytes);
}

struct client_encoder {
    struct buffer records;
    struct client_shared_cluster *cluster; /* It gives the nonces. */
    uint64_t count;                        /* The next record's sequence. */
    uint64_t deadline_ns;
    bool wants_results; /* Of Increments and Appends. */
};

/* Each adds one record, or none if its arguments are wrong. */
bool client_encode_mutation(struct client_encoder *encoder, const struct dorsal_mutation *mutation,
                            struct dorsal_error *error);
bool client_encode_action(struct client_encoder *encoder, const struct dorsal_action *action,
                          struct dorsal_error *error);

/*
 * Cells of one row that another cluster has logged: all values, or all delete markers. They have
 * their timestamps, so a repeat does no harm, and even a Delete is ordered as a Put is.
 */
struct client_edit {
    struct span row;
    struct span cells; /* As in a cell block. */
    uint32_t cell_count;
    bool is_delete;
    /* The value of the attribute _cs.id. HBase logs a whole RegionAction with its first one's. */
    struct span cluster_ids;
    uint8_t origin; /* The same for equal cluster_ids, and for no others. */
};

bool client_encode_edit(struct client_encoder *encoder, const struct client_edit *edit,
                        struct dorsal_error *error);

#endif
