/*
 * The bytes of a WAL file, which are HBase's: "PWAL", a delimited WALHeader,
 * entries and, after a clean close, the trailer. An entry is a delimited WALKey
 * and then its cells.
 *
 * HBase has no checksum, so Dorsal seals each entry with a field that HBase
 * skips. Protobuf allows fields in any order, and the seal comes first, where
 * it can be found without trusting any length. Integers are big-endian.
 *
 *   bytes  field
 *   1-5    length of the WALKey, a varint              -+
 *   3      tag and length of WALKey.dorsal_seal         |
 *   4      length of the whole entry                    | the head
 *   4      how many zero bytes the entry ends with      |
 *   4      CRC32C of the body                           |
 *   4      CRC32C of the head up to here               -+
 *          the WALKey's other fields                   -+ the body
 *          cells                                       -+
 *
 * The head has a checksum of its own so that a damaged length cannot pass for a
 * cut file. That checksum starts from the entry's offset in the file, so a copy
 * of a WAL inside a cell's value is never taken for entries. The count of zeros
 * tells an entry that ends in zeros from one whose end was zeroed.
 */
#ifndef DORSAL_WAL_FORMAT_H
#define DORSAL_WAL_FORMAT_H

#include "base/buffer.h"
#include "regionstore/wal/wal_entry.h"

#define WAL_MAGIC SPAN_LITERAL("PWAL")
#define WAL_TRAILER SPAN_LITERAL("\0\0\0\0LAWP")
#define WAL_CELL_CODEC "org.apache.hadoop.hbase.regionserver.wal.WALCellCodec"
#define WAL_HEAD_BYTES_MAX 24
/* The qualifier of the marker with which HBase logs a compaction. */
#define WAL_COMPACTION_MARKER SPAN_LITERAL("HBASE::COMPACTION")

enum wal_key_field {
    KEY_REGION = 1,
    KEY_TABLE = 2,
    KEY_SEQUENCE_ID = 3,
    KEY_WRITE_TIME = 4,
    KEY_SCOPE = 6,
    KEY_CELL_COUNT = 7,
    KEY_CLUSTER_ID = 8,
    KEY_NONCE_GROUP = 9,
    KEY_NONCE = 10,
    KEY_ADVANCED_STAMP = 1000,
    KEY_SEAL = 1001,
};

/* The magic and the header, which are the same in all of Dorsal's files. */
void wal_encode_header(struct buffer *out);

/* The same for a file of HBase's entries, which have no seals. */
void wal_encode_stock_header(struct buffer *out);

/* Appends an entry with a blank seal, and returns the room left for its cells. */
uint8_t *wal_encode_entry(struct buffer *out, const struct wal_entry *entry);

/* Fills in the seals of whole entries that will be written at that offset. */
void wal_seal_entries(uint8_t *entries, size_t bytes, uint64_t file_offset);

struct wal_head {
    size_t head_bytes;
    size_t key_bytes; /* With its length, so up to the cells. */
    size_t entry_bytes;
    size_t final_zero_bytes;
    uint32_t body_checksum;
};

enum wal_head_status {
    WAL_HEAD_OK,
    WAL_HEAD_INCOMPLETE, /* The bytes end first, and could be the start of a head. */
    WAL_HEAD_BAD,
};

enum wal_head_status wal_decode_head(struct span in, uint64_t file_offset, struct wal_head *head);

/* entry is head->entry_bytes long. */
bool wal_body_is_intact(const struct wal_head *head, struct span entry);

/*
 * Decodes a WALKey's fields into all of the entry but its cells. False if they
 * are malformed, lack a required one, or include a seal, which belongs to the head.
 */
bool wal_decode_key(struct span fields, struct wal_entry *entry);

/* The bytes without the zeros at their end. */
struct span wal_without_final_zeros(struct span bytes);

#endif
