#include "control/zookeeper/cluster_key.h"
#include "tests/support/unit.h"

TEST(servers_and_parent_are_taken_apart)
{
    const char *const cases[][3] = {
        { "a:1", "a:1", "/default" },
        { "zk-1.example:2181,127.0.0.1:65535:/x/y", "zk-1.example:2181,127.0.0.1:65535", "/x/y" },
        { "a,b:7,c:2181:/hbase", "a:2181,b:7,c:2181", "/hbase" },
    };
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cluster_key key;
        struct error error;
        require(cluster_key_parse(cases[i][0], "/default", &arena, &key, &error));
        assert_string_equal(key.servers, cases[i][1]);
        assert_string_equal(key.parent, cases[i][2]);
    }
    arena_release(&arena);
}

TEST(malformed_key_is_refused)
{
    char long_key[5000] = { 0 };
    memset(long_key, 'a', sizeof long_key - 1);
    const char *const cases[][2] = {
        { "a", "is not HOST:PORT" },         { ":1", "is not HOST:PORT" },
        { "a:", "is not HOST:PORT" },        { "a:0", "is not HOST:PORT" },
        { "a:65536", "is not HOST:PORT" },   { "a:1,", "is not HOST:PORT" },
        { "a:x,b:1", "is not HOST:PORT" },   { "a:1,,b:1", "is not HOST:PORT" },
        { "a:1/hbase", "is not HOST:PORT" }, { "a b:1", "is not HOST:PORT" },
        { "a:1:2", "is not HOST:PORT" },     { ":/hbase", "is not HOST:PORT" },
        { "a:1:/", "parent znode is '/'" },  { "a:1:/x//y", "parent znode" },
        { long_key, "at most 4096 bytes" },
    };
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cluster_key key;
        struct error error;
        assert_false(cluster_key_parse(cases[i][0], "/default", &arena, &key, &error));
        assert_error(&error, ERROR_IO, cases[i][1]);
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(servers_and_parent_are_taken_apart),
        cmocka_unit_test(malformed_key_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
