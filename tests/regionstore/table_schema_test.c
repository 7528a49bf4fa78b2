#include "regionstore/table_schema.h"

#include "tests/support/descriptor.h"
#include "tests/support/unit.h"

static struct arena arena;
static struct error error;
static struct table_schema *schema;

static bool parse_descriptor(const Pb__TableSchema *descriptor)
{
    free(schema);
    schema = table_schema_parse(descriptor, &error);
    arena_release(&arena);
    return schema != NULL;
}

static bool parse(const char *text)
{
    return parse_descriptor(descriptor_of(text, &arena));
}

static void expect_refusal(const char *text, const char *cause)
{
    assert_false(parse(text));
    assert_error(&error, ERROR_DO_NOT_RETRY, cause);
}

TEST(defaults_mean_the_same_left_out_or_spelled_out)
{
    static const char *const forms[] = {
        "t f",
        "t,IS_META=false,REGION_REPLICATION=1,DURABILITY=USE_DEFAULT,READONLY=false,"
        "hbase.store.file-tracker.impl=DEFAULT "
        "f,VERSIONS=1,MIN_VERSIONS=0,TTL=2147483647,KEEP_DELETED_CELLS=FALSE,BLOOMFILTER=ROW,"
        "INDEX_BLOCK_ENCODING=NONE,DATA_BLOCK_ENCODING=NONE,COMPRESSION=NONE,BLOCKSIZE=65536,"
        "NEW_VERSION_BEHAVIOR=false,IS_MOB=false,IN_MEMORY_COMPACTION=NONE,ENCRYPTION=",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        require(parse(forms[i]));
        assert_int_equal(schema->durability, DURABILITY_USE_DEFAULT);
        assert_false(schema->is_read_only);
        assert_int_equal(schema->families[0].max_versions, 1);
        assert_int_equal(schema->families[0].min_versions, 0);
        assert_true(schema->families[0].ttl_ms == TTL_FOREVER);
        assert_int_equal(schema->families[0].keep_deleted_cells, KEEP_DELETED_FALSE);
    }
}

TEST(options_are_read_and_families_are_sorted_bytewise)
{
    require(parse("t,DURABILITY=FSYNC_WAL,READONLY=True \xc3\xa9 "
                  "b,VERSIONS=5,MIN_VERSIONS=2,TTL=2147483646,KEEP_DELETED_CELLS=ttl a"));
    assert_int_equal(schema->durability, DURABILITY_FSYNC_WAL);
    assert_true(schema->is_read_only);
    assert_int_equal(schema->family_count, 3);
    assert_int_equal(table_schema_find_family(schema, SPAN_LITERAL("b")), 1);
    assert_int_equal(schema->families[1].max_versions, 5);
    assert_int_equal(schema->families[1].min_versions, 2);
    assert_int_equal(schema->families[1].ttl_ms, 2147483646000);
    assert_int_equal(schema->families[1].keep_deleted_cells, KEEP_DELETED_TTL);
}

TEST(hints_and_unknown_options_are_accepted)
{
    assert_true(parse("t,SPLIT_ENABLED=false,MAX_FILESIZE=2097152,owner=me "
                      "f,COMPRESSION=snappy,DATA_BLOCK_ENCODING=FAST_DIFF,REPLICATION_SCOPE=1"));
    expect_refusal("t,MAX_FILESIZE=1024 f", "MAX_FILESIZE=1024");
    assert_true(parse("t,MAX_FILESIZE=1024,hbase.table.sanity.checks=false f"));
}

TEST(option_that_would_change_answers_or_guards_data_is_refused_by_name)
{
    expect_refusal("t,coprocessor$1=|a.B|1| f", "coprocessor$1");
    expect_refusal("t,COPROCESSOR$2=|a.B|1| f", "COPROCESSOR$2");
    expect_refusal("t,REGION_REPLICATION=2 f", "REGION_REPLICATION");
    expect_refusal("t f,NEW_VERSION_BEHAVIOR=true", "NEW_VERSION_BEHAVIOR");
    expect_refusal("t f g,IS_MOB=TRUE", "IS_MOB of column family g");
    expect_refusal("t f,ENCRYPTION=AES", "ENCRYPTION");
    expect_refusal("t f,COMPRESSION=LZO", "COMPRESSION=LZO");
}

TEST(only_the_built_in_coprocessors_may_be_named)
{
#define AGGREGATE "org.apache.hadoop.hbase.coprocessor.AggregateImplementation"
    assert_true(parse_descriptor(descriptor_of("t,coprocessor$1=|" AGGREGATE "|5| f", &arena)));
    expect_refusal("t,coprocessor$1=|" AGGREGATE "2|5| f", "AggregateImplementation2");
    expect_refusal("t,coprocessor$1=" AGGREGATE "|a.B|5| f", "a.B");
}

TEST(refusal_covers_the_configuration_list_too)
{
    Pb__NameStringPair pair = PB__NAME_STRING_PAIR__INIT;
    pair.name = "hbase.coprocessor.region.classes";
    pair.value = "a.B";
    Pb__TableSchema *descriptor = descriptor_of("t f", &arena);
    descriptor->n_configuration = 1;
    descriptor->configuration = (Pb__NameStringPair *[]){ &pair };
    assert_false(parse_descriptor(descriptor));
    assert_error(&error, ERROR_DO_NOT_RETRY, pair.name);
}

TEST(refusal_does_not_echo_an_encryption_key)
{
    expect_refusal("t f,ENCRYPTION_KEY=secret", "ENCRYPTION_KEY");
    assert_null(strstr(error.message, "secret"));
}

TEST(value_that_hbase_would_refuse_is_refused)
{
    expect_refusal("t f,VERSIONS=0", "VERSIONS=0");
    expect_refusal("t f,VERSIONS=2147483648", "VERSIONS=2147483648");
    expect_refusal("t f,VERSIONS=two", "VERSIONS=two");
    expect_refusal("t f,VERSIONS=2,MIN_VERSIONS=3", "MIN_VERSIONS=3");
    expect_refusal("t f,TTL=0", "TTL=0");
    expect_refusal("t f,BLOCKSIZE=1023", "BLOCKSIZE=1023");
    expect_refusal("t f,KEEP_DELETED_CELLS=maybe", "KEEP_DELETED_CELLS=maybe");
    expect_refusal("t,DURABILITY=SOON f", "DURABILITY=SOON");
}

TEST(families_need_legal_and_distinct_names)
{
    static const char *const illegal[] = { "t ",     "t .f",   "t a:b",  "t a/b",
                                           "t a\\b", "t a\tb", "t \x7f", "t recovered.edits" };
    for (size_t i = 0; i < COUNT_OF(illegal); i++)
        expect_refusal(illegal[i], "Illegal column family name");
    expect_refusal("t", "at least one column family");
    expect_refusal("t f g f", "f is given twice");
    assert_true(parse(arena_format(&arena, "t %0127d", 0)));
    expect_refusal(arena_format(&arena, "t %0128d", 0), "Illegal column family name");
}

TEST(file_format_and_upkeep_options_are_read)
{
    require(parse("t,SPLIT_ENABLED=false,COMPACTION_ENABLED=false,MAX_FILESIZE=3000000,"
                  "hbase.hregion.memstore.flush.size=2000000,"
                  "SPLIT_POLICY=org.apache.hadoop.hbase.regionserver.DisabledRegionSplitPolicy "
                  "a b,COMPRESSION=lz4,DATA_BLOCK_ENCODING=FAST_DIFF,BLOCKSIZE=4096,"
                  "BLOOMFILTER=ROWPREFIX_FIXED_LENGTH,RowPrefixBloomFilter.prefix_length=5"));
    assert_true(schema->forbids_split && schema->forbids_compaction && !schema->forbids_merge);
    assert_int_equal(schema->file_bytes_max, 3000000);
    assert_int_equal(schema->memstore_flush_bytes, 2000000);
    assert_int_equal(schema->split_policy, SPLIT_POLICY_DISABLED);
    const struct hfile_options plain = { .bloom = BLOOM_ROW };
    const struct hfile_options tuned = { 4096, ENCODING_FAST_DIFF, CODEC_LZ4, BLOOM_ROW_PREFIX, 5 };
    assert_memory_equal(&schema->families[0].file_format, &plain, sizeof plain);
    assert_memory_equal(&schema->families[1].file_format, &tuned, sizeof tuned);

    expect_refusal("t f,BLOOMFILTER=ROWPREFIX_FIXED_LENGTH", "needs RowPrefixBloomFilter");
    expect_refusal("t,SPLIT_POLICY=KeyPrefix f", "SPLIT_POLICY=KeyPrefix is not implemented");
    expect_refusal("t f,hbase.io.compress.zstd.dictionary=d", "a ZSTD dictionary");
}

TEST(table_that_exists_need_not_pass_the_sanity_checks)
{
    expect_refusal("t,MEMSTORE_FLUSHSIZE=4096 f", "MEMSTORE_FLUSHSIZE=4096");
    schema =
        table_schema_parse_stored(descriptor_of("t,MEMSTORE_FLUSHSIZE=4096 f", &arena), &error);
    arena_release(&arena);
    require(schema != NULL);
    assert_int_equal(schema->memstore_flush_bytes, 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_mean_the_same_left_out_or_spelled_out),
        cmocka_unit_test(options_are_read_and_families_are_sorted_bytewise),
        cmocka_unit_test(hints_and_unknown_options_are_accepted),
        cmocka_unit_test(option_that_would_change_answers_or_guards_data_is_refused_by_name),
        cmocka_unit_test(only_the_built_in_coprocessors_may_be_named),
        cmocka_unit_test(refusal_covers_the_configuration_list_too),
        cmocka_unit_test(refusal_does_not_echo_an_encryption_key),
        cmocka_unit_test(value_that_hbase_would_refuse_is_refused),
        cmocka_unit_test(families_need_legal_and_distinct_names),
        cmocka_unit_test(file_format_and_upkeep_options_are_read),
        cmocka_unit_test(table_that_exists_need_not_pass_the_sanity_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
