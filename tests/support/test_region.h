/* A region of table "t" with a real WAL on a file system in memory. */
#ifndef DORSAL_TEST_REGION_H
#define DORSAL_TEST_REGION_H

#include "regionstore/region_write.h"

struct test_region {
    struct file_system *fs;
    struct memory_budget budget;
    struct region *region;
    uint64_t frozen_sequence_id;
};

/* Families "a", "b" and so on, with one version for ever. Release with free(). */
struct table_schema *test_schema(uint16_t family_count);

/* Serving, with every row. The owner must run from the first write until the close. */
void test_region_open(struct test_region *test, const struct table_schema *schema,
                      struct executor *owner);
void test_region_close(struct test_region *test);

/* The two halves of a flush that drops no cell, while nothing reads or writes. */
void test_region_freeze(struct test_region *test);
void test_region_flush(struct test_region *test);

#endif
