/* The store that each test of a file gets anew. The test adjusts it, and then starts it. */
#ifndef DORSAL_TEST_STORE_FIXTURE_H
#define DORSAL_TEST_STORE_FIXTURE_H

#include "tests/regionstore/store/test_store.h"
#include "tests/support/eventually.h"

static struct test_store test;

static inline int set_up(void **state)
{
    (void)state;
    test_store_init(&test);
    return 0;
}

static inline int tear_down(void **state)
{
    (void)state;
    memory_file_system_hold(test.fs, 0);
    memory_file_system_hold_thread(test.fs, NULL);
    memory_file_system_observe(test.fs, (struct file_observer){ 0 });
    test_store_release(&test);
    return 0;
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static inline struct region *start(void)
{
    test_store_start(&test);
    return test.regions[0];
}

static inline struct region *restart_on(struct file_system *disk)
{
    test_store_move_to(&test, disk);
    return start();
}

/* The second starts at row "m". */
static inline void use_two_regions(void)
{
    const struct span edge = { 0 };
    test.infos[0] = region_info_make(&test.arena, SPAN_LITERAL("t"), edge, SPAN_LITERAL("m"), 2);
    test.infos[1] = region_info_make(&test.arena, SPAN_LITERAL("t"), SPAN_LITERAL("m"), edge, 2);
    test.region_count = 2;
}

static inline uint64_t counter(const char *name)
{
    return test_store_counter(&test, name);
}

static inline void flush(struct region *region)
{
    struct error error;
    if (!store_flush(test.store, region, &error))
        fail_msg("cannot flush: %s", error.message);
}

/* A path in the first region's directory, from the root on. */
static inline const char *in_region(const char *name)
{
    return arena_format(&test.arena, "data/default/t/%s/%s", test.infos[0].encoded_name.ptr, name);
}

/* Two are always there, meta's and the owner's, while the store runs. */
static inline size_t own_wal_count(void)
{
    return test_store_count_files(&test, arena_format(&test.arena, "WALs/%s", test.server_name));
}

static inline bool fails_below_data(void *fs, enum file_action action)
{
    const char *path = memory_file_system_observed_path(fs);
    return action != FILE_ACTION_READ && strstr(path, "/data") != NULL;
}

/* Or mends them. The WALs go on working. */
static inline void break_store_files(bool is_broken)
{
    memory_file_system_observe(
        test.fs, (struct file_observer){ is_broken ? fails_below_data : NULL, test.fs });
}

#endif
