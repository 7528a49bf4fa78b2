#include "base/settings.h"

#include <stdio.h>
#include <unistd.h>

#include "tests/support/unit.h"

#define DEFINE(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PROPERTY(key, value) "<property><name>" key "</name><value>" value "</value></property>"
#define SITE(properties) SPAN_LITERAL("<configuration>" properties "</configuration>")
#define LEASE "hbase.client.scanner.timeout.period"
#define NO_FILE ((struct span){ 0 })

static struct settings settings;
static struct error error;

static bool load(struct span site, const char *const *definitions)
{
    char path[] = "/tmp/dorsal-site-XXXXXX";
    const int fd = mkstemp(path);
    require(fd >= 0 && (site.len == 0 || write(fd, site.ptr, site.len) == (ssize_t)site.len));
    close(fd);
    struct settings_sources sources = { .site_path = site.ptr == NULL ? NULL : path,
                                        .definitions = definitions };
    while (definitions != NULL && definitions[sources.definition_count] != NULL)
        sources.definition_count++;
    settings_release(&settings);
    const bool is_loaded = settings_load(&settings, &sources, &error);
    unlink(path);
    return is_loaded;
}

static void expect_refusal(struct span site, const char *const *definitions, const char *text)
{
    assert_false(load(site, definitions));
    assert_error(&error, ERROR_IO, text);
}

TEST(defaults_are_those_of_hbase)
{
    require(load(NO_FILE, NULL));
    assert_string_equal(settings.root_path, "./data");
    assert_string_equal(settings.znode_parent, "/hbase");
    assert_null(settings.hostname);
    assert_int_equal(settings.port, 16020);
    assert_int_equal(settings.lookup_port, 2181);
    assert_int_equal(settings.request_bytes_max, 268435456);
    assert_int_equal(settings.queued_bytes_max, 1073741824);
    assert_int_equal(settings.result_bytes_max, 104857600);
    assert_int_equal(settings.row_bytes_max, 1073741824);
    assert_int_equal(settings.cell_bytes_max, 10485760);
    assert_int_equal(settings.scanner_lease_ms, 60000);
    assert_false(settings.wal_always_syncs || settings.replay_skips_errors);
    assert_true(settings.memory_budget_bytes == SETTING_AUTOMATIC);
    assert_true(settings.idle_spin_us == SETTING_AUTOMATIC);
}

TEST(sizes_take_units_and_numbers_take_hexadecimal_but_not_octal)
{
    require(load(NO_FILE, DEFINE("dorsal.memory.budget=3G", "hbase.server.keyvalue.maxsize= 64k ",
                                 "hbase.client.scanner.timeout.period=0x100",
                                 "dorsal.scanners.max=010", "dorsal.idle.spin.us=-1")));
    assert_int_equal(settings.memory_budget_bytes, 3 * GIB);
    assert_int_equal(settings.cell_bytes_max, 65536);
    assert_int_equal(settings.scanner_lease_ms, 256);
    assert_int_equal(settings.scanners_max, 10);
    assert_true(settings.idle_spin_us == -1);
}

TEST(bad_value_is_refused_with_its_key)
{
    static const char *const bad[] = {
        "dorsal.memory.budget=1.5g",
        "dorsal.memory.budget=512",
        "dorsal.memory.budget=g",
        "dorsal.memory.budget=16777217t",
        "dorsal.memory.budget=99999999999999999999",
        "dorsal.scanners.max=5k",
        "dorsal.scanners.max=1,000",
        "dorsal.idle.spin.us=-2",
        "hbase.regionserver.port=65536",
        "hbase.wal.hsync=yes",
        "hbase.rootdir=hdfs://namenode/hbase",
        "hbase.rootdir=file://host/hbase",
        "hbase.rootdir=${hbase.tmp.dir}/hbase",
        "hbase.unsafe.regionserver.hostname=a,b",
        "hbase.unsafe.regionserver.hostname=../a",
        "zookeeper.znode.parent=hbase",
        "zookeeper.znode.parent=/hbase/",
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refusal(NO_FILE, DEFINE(bad[i]), bad[i]);
    expect_refusal(NO_FILE, DEFINE("hbase.wal.hsync"), "key=value");
    expect_refusal(NO_FILE, DEFINE("dorsal.memory.bugdet=1g"), "no setting dorsal.memory.bugdet");
}

TEST(root_directory_is_a_path_or_a_file_uri)
{
    static const char *const forms[] = { "hbase.rootdir=/a b:c", "hbase.rootdir=file:/a b:c",
                                         "hbase.rootdir=file:///a b:c" };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        require(load(NO_FILE, DEFINE(forms[i])));
        assert_string_equal(settings.root_path, "/a b:c");
    }
}

TEST(guard_that_dorsal_lacks_is_refused_unless_it_is_off)
{
    expect_refusal(SITE(PROPERTY("hbase.security.authentication", "kerberos")), NULL, "Kerberos");
    expect_refusal(SITE(PROPERTY("hbase.security.authorization", "TRUE")), NULL, "access control");
    expect_refusal(SITE(PROPERTY("hbase.coprocessor.master.classes", "A")), NULL, "coprocessors");
    expect_refusal(SITE(PROPERTY("hbase.snapshot.before.destructive.action.enabled", "true")), NULL,
                   "a snapshot before data is dropped");
#define ENDPOINT "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint"
    expect_refusal(SITE(PROPERTY("hbase.coprocessor.region.classes", ENDPOINT ",a.B")), NULL,
                   "a.B");
    require(load(SITE(PROPERTY("hbase.coprocessor.user.region.classes", ENDPOINT " , " ENDPOINT)),
                 NULL));
    require(load(SITE(PROPERTY("hbase.security.authentication", "SIMPLE") PROPERTY(
                     "hbase.quota.enabled", "False") PROPERTY("hbase.coprocessor.wal.classes", "")),
                 NULL));
    assert_int_equal(settings.ignored_key_count, 0);
}

TEST(what_only_a_member_refuses_is_harmless_to_a_single_node)
{
    require(load(NO_FILE, DEFINE("hbase.wal.split.to.hfile=true", "hbase.meta.replica.count=3")));
    assert_int_equal(settings.ignored_key_count, 2);
}

TEST(details_of_quotas_count_only_where_those_are_enabled)
{
#define QUOTAS_ON PROPERTY("hbase.quota.enabled", "true")
    require(load(SITE(PROPERTY("hbase.quota.user.override.key", "who")), NULL));
    assert_int_equal(settings.ignored_key_count, 1);
    expect_refusal(SITE(QUOTAS_ON PROPERTY("hbase.quota.user.override.key", "who")), NULL,
                   "not implemented");
    expect_refusal(SITE(QUOTAS_ON PROPERTY("hbase.quota.rate.limiter", "a.B")), NULL,
                   "FixedIntervalRateLimiter");
    expect_refusal(SITE(QUOTAS_ON PROPERTY("hbase.quota.default.user.machine.read.num", "0")), NULL,
                   "from 1");
    require(load(
        SITE(QUOTAS_ON PROPERTY("hbase.quota.default.user.machine.read.num", "7")),
        DEFINE(
            "hbase.quota.rate.limiter=org.apache.hadoop.hbase.quotas.FixedIntervalRateLimiter")));
    assert_int_equal(settings.quotas.default_reads, 7);
    assert_int_equal(settings.quotas.default_writes, -1);
    assert_true(settings.quotas.refills_in_steps);
}

TEST(harmless_setting_is_listed_once_whatever_its_value)
{
    require(load(SITE(PROPERTY("hbase.tmp.dir", "${java.io.tmpdir}")), DEFINE("hbase.tmp.dir=x")));
    assert_int_equal(settings.ignored_key_count, 1);
    assert_string_equal(settings.ignored_keys[0], "hbase.tmp.dir");
}

TEST(last_value_wins_unless_one_is_final_and_a_definition_beats_both)
{
    require(load(SITE(PROPERTY(LEASE, "bad") PROPERTY(LEASE, "2") PROPERTY(LEASE, "")), NULL));
    assert_int_equal(settings.scanner_lease_ms, 2);
    const struct span with_final =
        SITE("<property name='" LEASE "' value='1' final='true'/>" PROPERTY(LEASE, "2"));
    require(load(with_final, NULL));
    assert_int_equal(settings.scanner_lease_ms, 1);
    require(load(with_final, DEFINE(LEASE "=3")));
    assert_int_equal(settings.scanner_lease_ms, 3);
    require(load(with_final, DEFINE(LEASE "=")));
    assert_int_equal(settings.scanner_lease_ms, 60000);
}

#define UNTIDY_SITE                                                                          \
    "<?xml version=\"1.0\"?>\r\n<?xml-stylesheet type=\"text/xsl\" href=\"c.xsl\"?>\r\n"     \
    "<!-- a licence -->\r\n<configuration xmlns:xi=\"http://www.w3.org/2001/XInclude\">\r\n" \
    "<property>\r\n\t<description>Syncs <b>every</b> <value>write</value></description>\r\n" \
    "\t<value>\r\n\t\tTrue\r\n\t</value><name> hbase.wal.hsync\r\n</name></property>\r\n"    \
    "<property><name>hbase.rootdir</name><value><![CDATA[/a&]]><!-- x -->&amp;b</value>"     \
    "<final>false</final></property><property/>\r\n</configuration>\r\n"

TEST(file_reads_the_same_however_it_was_saved)
{
    static const uint16_t utf16[] = u"\uFEFF" UNTIDY_SITE;
    const struct span files[] = { SPAN_LITERAL(UNTIDY_SITE),
                                  SPAN_LITERAL("\xEF\xBB\xBF" UNTIDY_SITE),
                                  span_of(utf16, sizeof utf16 - sizeof utf16[0]) };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        require(load(files[i], NULL));
        assert_true(settings.wal_always_syncs);
        assert_string_equal(settings.root_path, "/a&&b");
    }
}

TEST(file_that_cannot_be_honoured_is_refused_with_the_line_and_the_cause)
{
    expect_refusal(SITE("\n<xi:include href='more.xml'/>"), NULL, "line 2: <xi:include>");
    expect_refusal(SPAN_LITERAL("<!DOCTYPE c [<!ENTITY e SYSTEM 'e.xml'>]><configuration/>"), NULL,
                   "entities");
    expect_refusal(SITE("<property><name>a</name><vlaue>b</vlaue></property>"), NULL, "<vlaue>");
    expect_refusal(SITE("<property><name>a</name><name>b</name></property>"), NULL,
                   "second <name>");
    expect_refusal(SITE("<property><value>b</value></property>"), NULL, "no name");
    expect_refusal(SPAN_LITERAL("<beans/>"), NULL, "<beans>");
    expect_refusal(SITE("\n\n<property>"), NULL, "line 3: bad XML");
    expect_refusal(SPAN_LITERAL(""), NULL, "bad XML");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_those_of_hbase),
        cmocka_unit_test(sizes_take_units_and_numbers_take_hexadecimal_but_not_octal),
        cmocka_unit_test(bad_value_is_refused_with_its_key),
        cmocka_unit_test(root_directory_is_a_path_or_a_file_uri),
        cmocka_unit_test(guard_that_dorsal_lacks_is_refused_unless_it_is_off),
        cmocka_unit_test(what_only_a_member_refuses_is_harmless_to_a_single_node),
        cmocka_unit_test(details_of_quotas_count_only_where_those_are_enabled),
        cmocka_unit_test(harmless_setting_is_listed_once_whatever_its_value),
        cmocka_unit_test(last_value_wins_unless_one_is_final_and_a_definition_beats_both),
        cmocka_unit_test(file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(file_that_cannot_be_honoured_is_refused_with_the_line_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
