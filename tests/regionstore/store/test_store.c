#include "tests/regionstore/store/test_store.h"

#include <stdio.h>

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/worker.h"
#include "regionstore/hfile/hfile_writer.h"
#include "regionstore/region_reader.h"
#include "tests/support/eventually.h"

#define TICK_MS 5

void test_store_init(struct test_store *test)
{
    struct error error;
    *test = (struct test_store){ .fs = memory_file_system_create(),
                                 .settings = store_settings_default(),
                                 .schema = memory_alloc(1, table_schema_bytes(2)),
                                 .region_count = 1,
                                 .group_count = 1 };
    require(file_system_make_path(test->fs, TEST_ROOT, &error));
    test->settings.memory_budget_bytes = 32 * MIB;
    test->settings.cache_threads = 1;
    test->settings.cleaner_period_ms = TICK_MS;
    test->settings.disk_reserve_bytes = 0;
    test->schema->family_count = 2;
    for (uint8_t i = 0; i < 2; i++)
        test->schema->families[i] = (struct family_schema){
            .max_versions = 1,
            .ttl_ms = TTL_FOREVER,
            .file_format = { .block_bytes = 4 * KIB, .bloom = BLOOM_ROW },
            .name_bytes = 1,
            .name = { (uint8_t)('a' + i) },
        };
    const struct span none = { 0 };
    test->infos[0] = region_info_make(&test->arena, SPAN_LITERAL("t"), none, none, 1);
    test->owner = worker_start(&(struct worker_options){ .name = "owner" });
    test->owners[0] = test->owners[1] = worker_executor(test->owner);
}

void test_store_release(struct test_store *test)
{
    test_store_move_to(test, NULL);
    worker_stop(test->owner);
    free(test->schema);
    arena_release(&test->arena);
}

static void unload_and_destroy(struct test_store *test)
{
    store_stop(test->store);
    for (size_t i = 0; i < test->region_count && test->regions[i] != NULL; i++)
        store_unload_region(test->store, test->regions[i]);
    memset(test->regions, 0, sizeof test->regions);
    store_destroy(test->store);
    test->store = NULL;
}

static bool recover(struct test_store *test, struct error *error)
{
    for (size_t i = 0; i < test->region_count; i++) {
        test->regions[i] = store_load_region(test->store, &test->infos[i], test->schema, error);
        if (test->regions[i] == NULL)
            return false;
    }
    if (test->is_member)
        return file_system_replace(test->fs, TEST_ROOT "/hbase.version", SPAN_LITERAL(""), error) &&
               store_begin_writing(test->store, error);
    const size_t meta_count = test->infos[0].is_meta;
    return store_recover(test->store, true, test->regions, meta_count, error) &&
           store_check_logs(test->store, error) && store_begin_writing(test->store, error) &&
           store_recover(test->store, false, test->regions + meta_count,
                         test->region_count - meta_count, error);
}

bool test_store_try_start(struct test_store *test, struct error *error)
{
    static _Atomic unsigned start_code;
    test->server_name = arena_format(&test->arena, "host,1,%u", ++start_code);
    test->store = store_create(&(struct store_options){ .file_system = test->fs,
                                                        .root = TEST_ROOT,
                                                        .server_name = test->server_name,
                                                        .owners = test->owners,
                                                        .owner_count = test->group_count,
                                                        .wal_listener = test->wal_listener,
                                                        .is_member = test->is_member,
                                                        .settings = test->settings });
    bool is_started = recover(test, error);
    for (size_t i = 0; is_started && i < test->region_count; i++)
        is_started = store_open_region(test->store, test->regions[i], error);
    if (!is_started)
        unload_and_destroy(test);
    return is_started;
}

void test_store_start(struct test_store *test)
{
    struct error error;
    if (!test_store_try_start(test, &error))
        fail_msg("cannot start: %s", error.message);
}

bool test_store_stop(struct test_store *test)
{
    struct error error;
    bool is_closed = true;
    for (size_t i = 0; i < test->region_count; i++)
        is_closed &= store_close_region(test->store, test->regions[i], &error);
    unload_and_destroy(test);
    return is_closed;
}

void test_store_move_to(struct test_store *test, struct file_system *fs)
{
    if (test->store != NULL)
        test_store_stop(test);
    memory_file_system_destroy(test->fs);
    test->fs = fs;
}

const char *test_store_fence(struct test_store *test, struct file_system *fs)
{
    static char renamed[128];
    char directory[96];
    struct error error;
    snprintf(directory, sizeof directory, TEST_ROOT "/WALs/%s", test->server_name);
    snprintf(renamed, sizeof renamed, "%s-splitting", directory);
    require(fs->rename(fs, directory, renamed, &error));
    return renamed;
}

static int64_t know_no_flushed_id(void *context, struct span encoded_region_name)
{
    (void)context, (void)encoded_region_name;
    return -1;
}

bool test_store_split(struct wal_split_options options, const char *directory, struct error *error)
{
    struct arena arena = { 0 };
    struct file_names wals = { 0 };
    options.root = TEST_ROOT;
    if (options.last_flushed_id == NULL)
        options.last_flushed_id = know_no_flushed_id;
    bool is_split = options.file_system->list(options.file_system, directory, &arena, &wals, error);
    for (size_t i = 0; is_split && i < wals.count; i++)
        is_split =
            wal_split(&options, arena_format(&arena, "%s/%s", directory, wals.names[i]), error);
    arena_release(&arena);
    return is_split;
}

struct wanted_counter {
    const char *name;
    bool is_found;
    uint64_t value;
};

static void note_counter(void *context, const char *name, uint64_t value)
{
    struct wanted_counter *wanted = context;
    if (strcmp(name, wanted->name) == 0)
        *wanted = (struct wanted_counter){ name, true, value };
}

uint64_t test_store_counter(struct test_store *test, const char *name)
{
    struct wanted_counter wanted = { .name = name };
    store_report(test->store, note_counter, &wanted);
    require(wanted.is_found);
    return wanted.value;
}

struct region_directory test_store_directory(struct test_store *test, const struct region *region)
{
    return (struct region_directory){
        .fs = test->fs, .root = TEST_ROOT, .info = &region->info, .schema = region->schema
    };
}

size_t test_store_count_files(struct test_store *test, const char *directory)
{
    struct arena arena = { 0 };
    struct error absence;
    struct file_names files;
    const char *path = arena_format(&arena, TEST_ROOT "/%s", directory);
    const size_t count = test->fs->list(test->fs, path, &arena, &files, &absence) ? files.count : 0;
    arena_release(&arena);
    return count;
}

bool test_store_stage(struct test_store *test, const struct region *region, const struct cell *cell,
                      struct staged_file *staged, struct error *error)
{
    static _Atomic unsigned last_number;
    const char *path = arena_format(&test->arena, "/load-%u", ++last_number);
    struct hfile_writer *writer =
        hfile_writer_create(test->fs, path, &(struct hfile_writer_options){ 0 }, error);
    if (writer == NULL)
        return false;
    if (!hfile_writer_add(writer, cell, 0, error)) {
        hfile_writer_abandon(writer);
        return false;
    }
    const struct region_directory directory = test_store_directory(test, region);
    const int family = table_schema_find_family(region->schema, cell->family);
    return hfile_writer_finish(writer, &(struct hfile_origin){ 0 }, error) &&
           bulk_load_stage(&directory, (uint16_t)family, path, &test->arena, staged, error);
}

/* Returns its argument if the load has succeeded. */
static void *add_held_files(void *argument)
{
    const struct held_load *load = argument;
    struct error error;
    const bool is_added = store_add_files(load->test->store, load->test->regions[0], load->files,
                                          COUNT_OF(load->files), &error);
    block_pool_drain();
    return is_added ? argument : NULL;
}

void held_load_begin(struct held_load *load, struct test_store *test, struct cell cell)
{
    struct error error;
    load->test = test;
    require(store_flush(test->store, test->regions[0], &error));
    for (size_t i = 0; i < COUNT_OF(load->files); i++) {
        cell.family = family_name(&test->schema->families[i]);
        require(test_store_stage(test, test->regions[0], &cell, &load->files[i], &error));
    }
    const unsigned renames = memory_file_system_count(test->fs, FILE_ACTION_RENAME);
    memory_file_system_hold(test->fs, FILE_ACTION_RENAME);
    pthread_create(&load->thread, NULL, add_held_files, load);
    assert_eventually(memory_file_system_count(test->fs, FILE_ACTION_RENAME) > renames);
}

void held_load_finish(struct held_load *load)
{
    void *result;
    memory_file_system_hold(load->test->fs, 0);
    pthread_join(load->thread, &result);
    assert_non_null(result);
}

bool try_put(struct region *region, const char *row, struct span value, enum durability durability,
             struct error *error)
{
    struct cell cell = { .row = span_of_text(row),
                         .family = SPAN_LITERAL("a"),
                         .value = value,
                         .timestamp = TIMESTAMP_LATEST,
                         .type = CELL_PUT };
    struct mutation mutation = {
        .row = cell.row, .cells = &cell, .cell_count = 1, .durability = durability
    };
    return region_write_and_wait(region, &mutation, 1, error);
}

static void put_bytes(struct region *region, const char *row, struct span value)
{
    struct error error;
    if (!try_put(region, row, value, DURABILITY_SYNC_WAL, &error))
        fail_msg("cannot put %s: %s", row, error.message);
}

void put(struct region *region, const char *row, const char *value)
{
    put_bytes(region, row, span_of_text(value));
}

void put_rows(struct region *region, unsigned first, unsigned count)
{
    static const uint8_t value[KIB] = { 'v' };
    const struct span start = region->info.start_key;
    for (unsigned i = first; i < first + count; i++) {
        char row[32];
        snprintf(row, sizeof row, "%.*s%06u", (int)start.len, start.ptr, i);
        put_bytes(region, row, span_of(value, sizeof value));
    }
}

static void read_all(struct region *region, const struct query *query, cell_visitor *visit,
                     void *context)
{
    struct error error;
    if (!region_read(region, query, clock_wall_ms(), visit, context, &error))
        fail_msg("cannot read: %s", error.message);
}

static bool count_cell(void *count, const struct cell *cell, struct error *error)
{
    (void)cell, (void)error;
    ++*(size_t *)count;
    return true;
}

size_t count_cells(struct region *region)
{
    size_t count = 0;
    read_all(region, &QUERY_EVERYTHING, count_cell, &count);
    return count;
}

#define VALUES_BYTES_MAX 256

static bool add_value(void *values, const struct cell *cell, struct error *error)
{
    (void)error;
    const size_t length = strlen(values);
    snprintf((char *)values + length, VALUES_BYTES_MAX - length, "%.*s", (int)cell->value.len,
             cell->value.ptr);
    return true;
}

const char *values_of(struct region *region, const char *row)
{
    static char values[VALUES_BYTES_MAX];
    struct query query = QUERY_EVERYTHING;
    query.start_row = query.stop_row = span_of_text(row);
    query.includes_stop_row = true;
    values[0] = '\0';
    read_all(region, &query, add_value, values);
    return values;
}
