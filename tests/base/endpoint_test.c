#include "base/endpoint.h"

#include "tests/support/unit.h"

TEST(an_endpoint_is_parsed_into_host_order_and_printed_back)
{
    struct error error;
    struct endpoint endpoint;
    require(endpoint_parse("127.1.2.254:65535", &endpoint, &error));
    assert_int_equal(endpoint.address, 0x7f0102fe);
    assert_int_equal(endpoint.port, 65535);
    assert_string_equal(endpoint_text(endpoint).text, "127.1.2.254:65535");
    require(endpoint_parse("localhost:0", &endpoint, &error));
    assert_string_equal(endpoint_text(endpoint).text, "127.0.0.1:0");
}

TEST(a_socket_address_is_in_network_order)
{
    const struct sockaddr_in address =
        endpoint_to_socket_address((struct endpoint){ 0x7f000001, 0x0102 });
    assert_memory_equal(&address.sin_addr, "\x7f\0\0\1", 4);
    assert_memory_equal(&address.sin_port, "\1\2", 2);
    assert_string_equal(endpoint_text(endpoint_from_socket_address(&address)).text,
                        "127.0.0.1:258");
}

TEST(bad_text_is_refused_and_quoted)
{
    const char *texts[] = {
        "127.0.0.1",    ":80",           "127.0.0.1:",    "127.0.0.1:65536",
        "127.0.0.1:-1", "127.0.0.1: 80", "127.0.0.1:80x", "127.0.0.1:18446744073709551696",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error error;
        struct endpoint endpoint;
        assert_false(endpoint_parse(texts[i], &endpoint, &error));
        assert_error(&error, ERROR_IO, texts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endpoint_is_parsed_into_host_order_and_printed_back),
        cmocka_unit_test(a_socket_address_is_in_network_order),
        cmocka_unit_test(bad_text_is_refused_and_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
