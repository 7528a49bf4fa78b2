/* A store on a file system in memory, with one owner and some regions of table "t". */
#ifndef DORSAL_TEST_STORE_H
#define DORSAL_TEST_STORE_H

#include <pthread.h>

#include "regionstore/region_write.h"
#include "regionstore/store.h"
#include "regionstore/wal/wal_split.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/unit.h"

#define TEST_ROOT "/hbase"
#define TEST_REGIONS_MAX 8

struct test_store {
    /* These may be changed before a start. */
    struct file_system *fs;
    struct store_settings settings;
    struct table_schema *schema; /* Families "a" and "b". */
    struct region_info infos[TEST_REGIONS_MAX];
    size_t region_count;
    bool is_member;
    struct wal_listener wal_listener;
    unsigned group_count; /* 1 or 2. They share the one owner. */

    struct store *store;
    struct region *regions[TEST_REGIONS_MAX];
    struct worker *owner;
    struct executor *owners[2];
    const char *server_name;
    struct arena arena;
};

/* One region with every row, on an empty disk. Nothing is due by size or by age. */
void test_store_init(struct test_store *test);
void test_store_release(struct test_store *test);

/* Recovers under a new server name, and opens the regions. A failure leaves it stopped. */
bool test_store_try_start(struct test_store *test, struct error *error);
void test_store_start(struct test_store *test);

/* False if a region could not be closed. It stops in either case. */
bool test_store_stop(struct test_store *test);

/* Stops, throws the disk away, and takes over that one. */
void test_store_move_to(struct test_store *test, struct file_system *fs);

/* As a master does for a dead server: returns the renamed directory of its WALs. */
const char *test_store_fence(struct test_store *test, struct file_system *fs);

/* Splits each WAL in that directory. The options need a file system, and no more. */
bool test_store_split(struct wal_split_options options, const char *directory, struct error *error);

uint64_t test_store_counter(struct test_store *test, const char *name);

struct region_directory test_store_directory(struct test_store *test, const struct region *region);

/* How many names the directory below the root has. */
size_t test_store_count_files(struct test_store *test, const char *directory);

/* Stages a file with that one cell, as a bulk load does. */
bool test_store_stage(struct test_store *test, const struct region *region, const struct cell *cell,
                      struct staged_file *staged, struct error *error);

/* A bulk load into the first region, of the cell in each family, on a thread of its own. */
struct held_load {
    struct test_store *test;
    struct staged_file files[2];
    pthread_t thread;
};

/* Returns once the load has its sequence id, and waits for the disk to commit its files. */
void held_load_begin(struct held_load *load, struct test_store *test, struct cell cell);
void held_load_finish(struct held_load *load);

/* These use the column "a:". */
bool try_put(struct region *region, const char *row, struct span value, enum durability durability,
             struct error *error);
void put(struct region *region, const char *row, const char *value);

/* Puts a KiB into each of that many rows, numbered from first. */
void put_rows(struct region *region, unsigned first, unsigned count);

size_t count_cells(struct region *region);

/* The values of the row's newest cells, end to end, until the next call. */
const char *values_of(struct region *region, const char *row);

#endif
