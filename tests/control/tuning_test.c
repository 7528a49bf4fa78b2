#include "control/tuning.h"

#include "control/host/region_size.h"
#include "tests/support/unit.h"

static struct tuning tuning;
static struct error error;

static bool load(const char *definition)
{
    struct settings settings;
    const struct settings_sources sources = { .definitions = &definition, .definition_count = 1 };
    const bool is_loaded = tuning_load(&settings, &tuning, sources, &error);
    assert_int_equal(settings.ignored_key_count, 0);
    settings_release(&settings);
    return is_loaded;
}

TEST(store_settings_are_read_under_their_keys)
{
    require(load("hbase.hregion.memstore.flush.size=2m"));
    assert_int_equal(tuning.store.flush_bytes, 2 * MIB);
    assert_int_equal(tuning.store.wal_files_max, store_settings_default().wal_files_max);
    assert_false(tuning.store.frames_zstd_in_blocks);
    require(load("hbase.hstore.compaction.ratio=1.5F"));
    assert_true(tuning.store.compaction_ratio == 1.5);
    require(
        load("hbase.io.compress.zstd.codec=org.apache.hadoop.hbase.io.compress.zstd.ZstdCodec"));
    assert_true(tuning.store.frames_zstd_in_blocks);
}

TEST(value_out_of_range_is_refused_with_its_key)
{
    static const char *const definitions[] = {
        "dorsal.memstore.fraction=0",   "dorsal.memstore.fraction=1",
        "dorsal.memstore.fraction=nan", "hbase.hstore.compaction.ratio=1.2x",
        "dorsal.cache.threads=0",       "dorsal.accounting=3",
        "dorsal.scheduler.fair=yes",    "hbase.store.file-tracker.impl=FILE",
    };
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        assert_false(load(definitions[i]));
        char *key = strndup(definitions[i], strcspn(definitions[i], "="));
        assert_error(&error, ERROR_IO, key);
        free(key);
    }
}

TEST(split_limits_are_those_of_hbase)
{
    require(load("hbase.hregion.max.filesize=10g"));
    struct table_schema schema = { 0 };
    assert_int_equal(split_limit_bytes(&tuning, &schema, 1), 256 * MIB);
    assert_int_equal(split_limit_bytes(&tuning, &schema, 2), 10 * GIB);
    schema.memstore_flush_bytes = MIB;
    schema.file_bytes_max = 100 * MIB;
    assert_int_equal(split_limit_bytes(&tuning, &schema, 1), 2 * MIB);
    assert_int_equal(split_limit_bytes(&tuning, &schema, 2), 100 * MIB);
    schema.split_policy = SPLIT_POLICY_INCREASING;
    assert_int_equal(split_limit_bytes(&tuning, &schema, 3), 54 * MIB);
    assert_int_equal(split_limit_bytes(&tuning, &schema, 4), 100 * MIB);
    schema.split_policy = SPLIT_POLICY_CONSTANT_SIZE;
    assert_int_equal(split_limit_bytes(&tuning, &schema, 1), 100 * MIB);
    schema.split_policy = SPLIT_POLICY_DISABLED;
    assert_true(split_limit_bytes(&tuning, &schema, 1) == UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(store_settings_are_read_under_their_keys),
        cmocka_unit_test(value_out_of_range_is_refused_with_its_key),
        cmocka_unit_test(split_limits_are_those_of_hbase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
