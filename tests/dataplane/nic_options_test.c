#include "dataplane/nic/nic_options.h"
#include "tests/support/unit.h"

TEST(an_address_a_prefix_and_a_gateway_are_read)
{
    struct nic_options options;
    struct error error;
    require(nic_options_parse("192.0.2.1/25", "192.0.2.126", &options, &error));
    assert_int_equal(options.address, 0xc0000201);
    assert_int_equal(options.netmask, 0xffffff80);
    assert_int_equal(options.gateway, 0xc000027e);
    assert_true(nic_options_parse("192.0.2.0/31", "192.0.2.1", &options, &error));
    require(nic_options_parse("192.0.2.255/32", NULL, &options, &error));
    assert_int_equal(options.gateway, 0);
}

TEST(each_mistake_is_named)
{
    const char *const cases[][3] = {
        { "", NULL, "is not IP/PREFIX" },
        { "192.0.2.1", NULL, "is not IP/PREFIX" },
        { "192.0.2/24", NULL, "is not IP/PREFIX" },
        { "192.0.2.256/24", NULL, "is not IP/PREFIX" },
        { "192.0.2.1/", NULL, "from 1 to 32" },
        { "192.0.2.1/0", NULL, "from 1 to 32" },
        { "192.0.2.1/33", NULL, "from 1 to 32" },
        { "192.0.2.1/+8", NULL, "from 1 to 32" },
        { "192.0.2.1/24x", NULL, "from 1 to 32" },
        { "192.0.2.0/24", NULL, "not the address of a host" },
        { "192.0.2.255/24", NULL, "not the address of a host" },
        { "127.0.0.1/8", NULL, "not the address of a host" },
        { "224.0.0.1/8", NULL, "not the address of a host" },
        { "192.0.2.1/24", "router", "is not an IPv4 address" },
        { "192.0.2.1/24", "198.51.100.1", "is not another host of 192.0.2.1/24" },
        { "192.0.2.1/24", "192.0.2.1", "is not another host" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct nic_options options;
        struct error error;
        require(!nic_options_parse(cases[i][0], cases[i][1], &options, &error));
        assert_error(&error, ERROR_IO, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_a_prefix_and_a_gateway_are_read),
        cmocka_unit_test(each_mistake_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
