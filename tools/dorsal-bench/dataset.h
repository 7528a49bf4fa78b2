/*
 * The table's contents, as a function, so that any reply can be checked without
 * remembering what was written. Row number n has the key hash(n) in 16 hex
 * digits, and one cell, f:q, whose bytes follow from that hash and a salt.
 */
#ifndef DORSAL_BENCH_DATASET_H
#define DORSAL_BENCH_DATASET_H

#include "base/cell.h"
#include "base/error.h"

#define DATASET_KEY_BYTES 16
#define DATASET_FAMILY SPAN_LITERAL("f")
#define DATASET_QUALIFIER SPAN_LITERAL("q")

struct dataset {
    uint32_t row_count;
    uint32_t value_bytes;
    uint32_t salt;
};

/* One to one, and keys sort as their hashes do. */
uint64_t dataset_hash(uint32_t row_number);

/* Those of all rows, in the order of a scan. The caller frees them. */
uint64_t *dataset_sorted_hashes(const struct dataset *dataset);

struct span dataset_key(uint64_t hash, uint8_t key[DATASET_KEY_BYTES]);

/* The room that dataset_cell and dataset_check need. */
size_t dataset_room_bytes(const struct dataset *dataset);

uint8_t dataset_first_value_byte(const struct dataset *dataset, uint64_t hash);

/* The row's cell, for a Put. Its key and value lie in room. */
struct cell dataset_cell(const struct dataset *dataset, uint64_t hash, uint8_t *room);

/* Whether a Get that found cell_count cells, starting with first, found exactly the row. */
bool dataset_check(const struct dataset *dataset, uint64_t hash, const struct cell *first,
                   size_t cell_count, uint8_t *room, struct error *error);

#endif
