#include "tools/dorsal-bench/dataset.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/printable.h"
#include "base/random.h"

uint64_t dataset_hash(uint32_t row_number)
{
    return random_next(&(struct random){ row_number });
}

/* Each pass of the radix sort orders by this many bits, and its counts fit the first-level cache.
 */
#define DIGIT_BITS 12
#define DIGIT_COUNT (1U << DIGIT_BITS)

static void sort_by_digit(const uint64_t *from, uint64_t *to, uint32_t count, unsigned shift)
{
    uint32_t starts[DIGIT_COUNT + 1] = { 0 };
    for (uint32_t i = 0; i < count; i++)
        starts[(from[i] >> shift) % DIGIT_COUNT + 1]++;
    for (uint32_t digit = 1; digit < DIGIT_COUNT; digit++)
        starts[digit] += starts[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[starts[(from[i] >> shift) % DIGIT_COUNT]++] = from[i];
}

/* Hashes are uniform, so the top two digits leave each one near its place. */
uint64_t *dataset_sorted_hashes(const struct dataset *dataset)
{
    const uint32_t count = dataset->row_count;
    uint64_t *hashes = memory_alloc(count, sizeof *hashes);
    uint64_t *spare = memory_alloc(count, sizeof *spare);
    for (uint32_t i = 0; i < count; i++)
        hashes[i] = dataset_hash(i);
    sort_by_digit(hashes, spare, count, 64 - 2 * DIGIT_BITS);
    sort_by_digit(spare, hashes, count, 64 - DIGIT_BITS);
    free(spare);
    for (uint32_t i = 1; i < count; i++) {
        const uint64_t hash = hashes[i];
        uint32_t place = i;
        for (; place > 0 && hashes[place - 1] > hash; place--)
            hashes[place] = hashes[place - 1];
        hashes[place] = hash;
    }
    return hashes;
}

/* Gives each of the eight nibbles a byte, and turns them all into digits at once. */
static uint8_t *put_hex32(uint8_t *out, uint32_t number)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t nibbles = number;
    nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
    nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
    nibbles = (nibbles | nibbles << 4) & 0x0f * each_byte;
    const uint64_t is_letter = (nibbles + 6 * each_byte) >> 4 & each_byte;
    return put_be64(out, nibbles + '0' * each_byte + is_letter * ('a' - '0' - 10));
}

struct span dataset_key(uint64_t hash, uint8_t key[DATASET_KEY_BYTES])
{
    put_hex32(put_hex32(key, (uint32_t)(hash >> 32)), (uint32_t)hash);
    return span_of(key, DATASET_KEY_BYTES);
}

size_t dataset_room_bytes(const struct dataset *dataset)
{
    return DATASET_KEY_BYTES + align_up(dataset->value_bytes, sizeof(uint64_t));
}

static uint64_t first_word(const struct dataset *dataset, uint64_t hash)
{
    return random_next(&(struct random){ hash + dataset->salt });
}

uint8_t dataset_first_value_byte(const struct dataset *dataset, uint64_t hash)
{
    return (uint8_t)(first_word(dataset, hash) >> 56);
}

struct cell dataset_cell(const struct dataset *dataset, uint64_t hash, uint8_t *room)
{
    uint8_t *value = room + DATASET_KEY_BYTES;
    const uint32_t value_bytes = dataset->value_bytes;
    /* The multiples of one random word cost an addition each, and differ from row to row. */
    const uint64_t step = first_word(dataset, hash);
    uint64_t word = step;
    for (uint32_t i = 0; i < value_bytes; i += sizeof word, word += step)
        put_be64(value + i, word);
    return (struct cell){
        .row = dataset_key(hash, room),
        .family = DATASET_FAMILY,
        .qualifier = DATASET_QUALIFIER,
        .value = span_of(value, value_bytes),
        .timestamp = TIMESTAMP_LATEST,
        .type = CELL_PUT,
    };
}

bool dataset_check(const struct dataset *dataset, uint64_t hash, const struct cell *first,
                   size_t cell_count, uint8_t *room, struct error *error)
{
    const struct cell expected = dataset_cell(dataset, hash, room);
    if (cell_count == 0)
        return error_set(error, ERROR_IO, "row %s is missing", printable(expected.row).text);
    if (cell_count > 1)
        return error_set(error, ERROR_IO, "row %s has %zu cells instead of one",
                         printable(expected.row).text, cell_count);
    if (!span_equal(first->row, expected.row) || !span_equal(first->family, expected.family) ||
        !span_equal(first->qualifier, expected.qualifier) || first->type != expected.type)
        return error_set(error, ERROR_IO, "row %s came back as a foreign cell, %s/%s:%s of type %u",
                         printable(expected.row).text, printable(first->row).text,
                         printable(first->family).text, printable(first->qualifier).text,
                         first->type);
    if (!span_equal(first->value, expected.value))
        return error_set(error, ERROR_IO, "row %s has a wrong value, of %zu bytes",
                         printable(expected.row).text, first->value.len);
    return true;
}
