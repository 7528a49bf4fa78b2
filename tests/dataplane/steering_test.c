#include <rte_thash.h>

#include "base/random.h"
#include "dataplane/nic/steering.h"
#include "tests/support/unit.h"

TEST(a_flows_core_is_where_rss_with_our_key_and_table_delivers_it)
{
    uint32_t key[10];
    steering_write_key((uint8_t *)key, sizeof key);
    struct steering steering;
    steering_init(&steering, 7, 128);
    struct random random = { 1 };
    for (unsigned i = 0; i < 10000; i++) {
        const uint32_t local = (uint32_t)random_next(&random);
        const uint32_t ports = (uint32_t)random_next(&random);
        const struct tcp_flow flow = { (uint32_t)random_next(&random), (uint16_t)(ports >> 16),
                                       (uint16_t)ports };
        uint32_t tuple[] = { flow.peer_address, local, ports };
        const uint32_t hash = rte_softrss(tuple, COUNT_OF(tuple), (const uint8_t *)key);
        assert_int_equal(steering_core(&steering, local, flow), steering.core_of_slot[hash % 128]);
    }
}

/* Linux connects from even ports, a few apart. */
TEST(one_clients_connections_spread_over_all_cores)
{
    for (unsigned core_count = 1; core_count <= 64; core_count++) {
        struct steering steering;
        steering_init(&steering, core_count, STEERING_SLOTS_MAX);
        unsigned flows[64] = { 0 };
        for (uint16_t port = 40000; port < 48000; port += 2)
            flows[steering_core(&steering, 0xc0000201,
                                (struct tcp_flow){ 0xc0000202, port, 16020 })]++;
        for (unsigned core = 0; core < core_count; core++)
            assert_in_range(flows[core] * core_count, 2000, 6000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flows_core_is_where_rss_with_our_key_and_table_delivers_it),
        cmocka_unit_test(one_clients_connections_spread_over_all_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
