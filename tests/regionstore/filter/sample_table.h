/* A small region with a file of tiny blocks for each family, and ways to read it whole. */
#ifndef DORSAL_TEST_SAMPLE_TABLE_H
#define DORSAL_TEST_SAMPLE_TABLE_H

#include "base/random.h"
#include "regionstore/region_scanner.h"
#include "tests/support/test_region.h"

enum {
    SAMPLE_NAMES = 40,
    SAMPLE_FAMILIES = 2,
    SAMPLE_QUALIFIERS = 5,
    SAMPLE_TIMESTAMPS = 5,
};

struct sample_table {
    struct test_region test;
    struct worker *owner;
    struct block_cache *cache;
};

/* Every string of up to three of the bytes 00, 'a' and FF, the shortest first. */
struct span sample_name(unsigned number);

void sample_table_open(struct sample_table *table, size_t cache_bytes);
void sample_table_close(struct sample_table *table);

/* Rows, qualifiers and values are names. One in marker_odds is a marker, unless that is 0. */
void sample_table_fill(struct sample_table *table, struct random *random, unsigned cell_count,
                       unsigned marker_odds);
void sample_table_write(struct sample_table *table, struct cell cell);
void sample_table_flush(struct sample_table *table);

struct sample_read {
    int64_t effort; /* For each slice. */
    bool tries_short_path;

    /* The caller releases cells. */
    struct buffer cells;
    struct row_counts rows;
    uint64_t short_path_rows;
    uint64_t block_bytes;
    uint64_t pause_count;
    size_t held_bytes_max;
    bool has_failed;
    struct error error;
};

void sample_table_read(struct sample_table *table, const struct query *query,
                       struct sample_read *read);

#endif
