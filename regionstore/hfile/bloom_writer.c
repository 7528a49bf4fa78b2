#include "regionstore/hfile/bloom_writer.h"

#include "regionstore/hfile/plain_cell.h"

#define PROBE_COUNT 7
#define FOLDED_BYTES_MIN 16
#define HEAD_FIXED_BYTES 40

/* 9.6 bits for each key. */
static uint64_t room_in_keys(uint64_t bytes)
{
    return bytes * 5 / 6;
}

static void set_queued_bits(struct bloom_writer *writer)
{
    uint8_t *bits = writer->bits.block;
    const uint32_t bit_count = writer->chunk_bytes * 8;
    const size_t key_count = writer->queue_length;
    assert((bit_count & (bit_count - 1)) == 0);
    for (size_t key = 0; key < key_count; key++) {
        struct bloom_probes probes = writer->queue[key];
#pragma GCC unroll 8
        for (size_t i = 0; i < PROBE_COUNT; i++) {
            const uint32_t bit = bloom_next_bit(&probes, bit_count);
            bits[bit / 8] |= (uint8_t)(1U << bit % 8);
        }
    }
    writer->queue_length = 0;
}

static bool write_chunk(struct bloom_writer *writer, struct error *error)
{
    const struct span bits = buffer_span(&writer->bits);
    if (!block_writer_add(writer->blocks, TYPE_BLOOM_CHUNK, bits, error))
        return false;
    const struct span key = buffer_span(&writer->first_key);
    const struct block_handle handle = writer->blocks->last_of_type[TYPE_BLOOM_CHUNK];
    span_put(index_entries_add(&writer->chunks, handle, key.len), key);
    writer->total_bytes += bits.len;
    buffer_truncate(&writer->bits, 0);
    buffer_truncate(&writer->first_key, 0);
    return true;
}

bool bloom_writer_add(struct bloom_writer *writer, struct span key, struct error *error)
{
    if (writer->free_keys == 0) {
        memset(buffer_extend(&writer->bits, writer->chunk_bytes), 0, writer->chunk_bytes);
        buffer_append(&writer->first_key, key);
        writer->free_keys = (uint32_t)room_in_keys(writer->chunk_bytes);
    }
    writer->queue[writer->queue_length++] = bloom_probes_of(key);
    writer->key_count++;
    writer->free_keys--;
    if (writer->queue_length == BLOOM_QUEUE_KEYS || writer->free_keys == 0)
        set_queued_bits(writer);
    return writer->free_keys > 0 || write_chunk(writer, error);
}

bool bloom_writer_write_last_chunk(struct bloom_writer *writer, struct error *error)
{
    if (writer->free_keys == 0)
        return true;
    set_queued_bits(writer);
    /* A bit's number is a remainder, so folding a chunk in half keeps every key's bits set. */
    const uint64_t key_count = room_in_keys(writer->chunk_bytes) - writer->free_keys;
    uint8_t *bits = writer->bits.block;
    for (size_t half = writer->chunk_bytes / 2;
         half >= FOLDED_BYTES_MIN && room_in_keys(half) >= key_count; half /= 2) {
        for (size_t i = 0; i < half; i++)
            bits[i] |= bits[half + i];
        buffer_truncate(&writer->bits, half);
    }
    writer->free_keys = 0;
    return write_chunk(writer, error);
}

bool bloom_writer_write_head(const struct bloom_writer *writer, enum block_type type,
                             struct error *error)
{
    if (writer->key_count == 0)
        return true;
    const struct span comparator = span_of_text(writer->comparator);
    struct buffer head = { 0 };
    uint8_t *out = buffer_reserve(&head, HEAD_FIXED_BYTES + VLONG_BYTES_MAX + comparator.len);
    out = put_be64(put_be32(out, BLOOM_VERSION), writer->total_bytes);
    out = put_be32(put_be32(out, PROBE_COUNT), BLOOM_HASH_MURMUR);
    out = put_be64(put_be64(out, writer->key_count), room_in_keys(writer->total_bytes));
    out = put_be32(out, writer->chunks.count);
    buffer_commit(&head, span_put(put_vlong(out, comparator.len), comparator));
    index_entries_append_root(&writer->chunks, &head);
    const bool is_written = block_writer_add(writer->blocks, type, buffer_span(&head), error);
    buffer_release(&head);
    return is_written;
}

void bloom_writer_release(struct bloom_writer *writer)
{
    buffer_release(&writer->bits);
    buffer_release(&writer->first_key);
    index_entries_release(&writer->chunks);
}
