/* A region that each test gets anew. Its family "a" keeps one version, and "b" five. */
#ifndef DORSAL_TEST_WRITE_FIXTURE_H
#define DORSAL_TEST_WRITE_FIXTURE_H

#include "tests/support/unit.h"

#include "base/clock.h"
#include "base/latch.h"
#include "base/worker.h"
#include "regionstore/region_reader.h"
#include "regionstore/region_scanner.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/test_region.h"

static struct worker *owner;
static struct test_region test;
static struct block_cache *cache;
static struct nonce_table *nonces;
static struct arena arena;

struct pending_write {
    struct region_write write;
    struct arena arena;
    atomic_bool is_finished;
    struct latch finished;
};

static inline int set_up(void **state)
{
    (void)state;
    owner = worker_start(&(struct worker_options){ .name = "owner" });
    struct table_schema *schema = test_schema(2);
    schema->families[1].max_versions = 5;
    test_region_open(&test, schema, worker_executor(owner));
    free(schema);
    test.region->cache = cache = block_cache_create(0, 1);
    test.region->nonces = nonces = nonce_table_create(64 * KIB);
    return 0;
}

static inline int tear_down(void **state)
{
    (void)state;
    test_region_close(&test);
    block_cache_destroy(cache);
    nonce_table_destroy(nonces);
    worker_stop(owner);
    arena_release(&arena);
    return memory_budget_used(&test.budget) == 0 ? 0 : -1;
}

static inline struct mutation mutation_of(const char *row, const char *family, uint8_t type,
                                          int64_t timestamp, const char *value)
{
    struct cell *cell = ARENA_NEW(&arena, struct cell, 1);
    *cell = (struct cell){ .row = span_of_text(row),
                           .family = span_of_text(family),
                           .value = span_of_text(value),
                           .timestamp = timestamp,
                           .type = type };
    return (struct mutation){
        .row = cell->row, .cells = cell, .cell_count = 1, .is_delete = type != CELL_PUT
    };
}

static inline struct mutation put(const char *row, const char *value)
{
    return mutation_of(row, "a", CELL_PUT, TIMESTAMP_LATEST, value);
}

static inline void apply(struct mutation mutation)
{
    struct error error;
    assert_true(region_write_and_wait(test.region, &mutation, 1, &error));
}

static inline void assert_refused(struct mutation mutation, enum error_kind kind, const char *text)
{
    struct error error;
    assert_false(region_write_and_wait(test.region, &mutation, 1, &error));
    assert_error(&error, kind, text);
}

static inline bool append_value(void *values, const struct cell *cell, struct error *error)
{
    (void)error;
    const char **text = values;
    *text = arena_format(&arena, "%s%.*s", *text, (int)cell->value.len, cell->value.ptr);
    return true;
}

/* The row's values, in order and end to end. */
static inline const char *values_at(const char *row, int64_t now_ms)
{
    struct query query = QUERY_EVERYTHING;
    query.start_row = query.stop_row = span_of_text(row);
    query.includes_stop_row = true;
    query.max_versions = UINT32_MAX;
    const char *values = "";
    struct error error;
    assert_true(region_read(test.region, &query, now_ms, append_value, &values, &error));
    return values;
}

#define assert_values(row, expected) assert_string_equal(values_at(row, 0), expected)

static inline void note_finished(struct region_write *write)
{
    struct pending_write *pending = CONTAINER_OF(write, struct pending_write, write);
    atomic_store(&pending->is_finished, true);
    latch_open(&pending->finished);
}

static inline void write_on_owner(void *pending)
{
    region_write(test.region, &((struct pending_write *)pending)->write, clock_wall_ms());
}

static inline void begin_write(struct pending_write *pending, struct region_write write)
{
    *pending = (struct pending_write){ .write = write };
    pending->write.arena = &pending->arena;
    pending->write.finished = note_finished;
    latch_init(&pending->finished);
    executor_call(worker_executor(owner), write_on_owner, pending);
}

static inline void begin(struct pending_write *pending, struct mutation *mutations, size_t count)
{
    begin_write(pending, (struct region_write){ .mutations = mutations, .mutation_count = count });
}

static inline void await(struct pending_write *pending)
{
    latch_await(&pending->finished);
    arena_release(&pending->arena);
}

#define REGION_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#endif
