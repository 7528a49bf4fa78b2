#include "tests/support/test_region.h"

#include "base/log.h"
#include "regionstore/files/rewrite.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/wal/wal.h"
#include "tests/support/memory_file_system.h"

struct table_schema *test_schema(uint16_t family_count)
{
    struct table_schema *schema = memory_alloc(1, table_schema_bytes(family_count));
    schema->family_count = family_count;
    for (uint16_t i = 0; i < family_count; i++)
        schema->families[i] = (struct family_schema){ .max_versions = 1,
                                                      .ttl_ms = TTL_FOREVER,
                                                      .name_bytes = 1,
                                                      .name = { (uint8_t)('a' + i) } };
    return schema;
}

void test_region_open(struct test_region *test, const struct table_schema *schema,
                      struct executor *owner)
{
    *test = (struct test_region){ .fs = memory_file_system_create(), .budget.limit_bytes = GIB };
    struct error error;
    struct wal *wal = wal_open(
        &(struct wal_options){
            .file_system = test->fs, .root = "/", .server_name = "host,1,1", .owner = owner },
        &error);
    if (wal == NULL)
        log_fatal("%s", error.message);

    const struct region_info info = { .table = SPAN_LITERAL("t"), .id = 1 };
    test->region = region_create(&(struct region_options){ .info = &info,
                                                           .schema = schema,
                                                           .budget = &test->budget,
                                                           .owner = owner,
                                                           .wal = wal,
                                                           .cell_bytes_max = MIB });
    region_open(test->region);
}

void test_region_close(struct test_region *test)
{
    struct error error;
    if (!region_close(test->region, &error))
        log_fatal("%s", error.message);
    wal_close(test->region->wal);
    region_release(test->region);
    rcu_await_reclaimed();
    memory_file_system_destroy(test->fs);
}

void test_region_freeze(struct test_region *test)
{
    struct region_view *view = test->region->view;
    view->frozen = view->active;
    view->active = memstore_create(&test->budget, false);
    test->frozen_sequence_id = test->region->read_point;
}

void test_region_flush(struct test_region *test)
{
    struct region *region = test->region;
    struct region_view *old = region->view;
    struct region_directory directory = { test->fs, "/", &region->info, region->schema, false };
    struct store_files written;
    struct error error;
    if (!flush_memstore(&(struct rewrite){ .directory = &directory }, old->frozen,
                        test->frozen_sequence_id, &written, &error))
        log_fatal("%s", error.message);
    memstore_destroy(old->frozen);
    old->frozen = NULL;
    region->view =
        region_view_derive(old, (struct file_run){ written.files, written.count }, NO_FILES);
    region_view_destroy(old);
    store_files_release(&written);
}
