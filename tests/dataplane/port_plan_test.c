/* The descriptions hold what the drivers of DPDK 22.11.11 report, for a typical card. */
#include "dataplane/nic/port_plan.h"

#include <rte_thash.h>

#include "base/random.h"
#include "tests/support/unit.h"

#define RECEIVE_CHECKSUMS (RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_RSS_HASH)
#define SEND_CHECKSUMS (RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM)
#define INTEL_RINGS                                  \
    {                                                \
        .nb_max = 4096, .nb_min = 64, .nb_align = 32 \
    }

static const struct rte_eth_dev_info mlx5 = {
    .driver_name = "mlx5_pci",
    .min_mtu = 68,
    .max_mtu = 9978,
    .max_rx_queues = UINT16_MAX,
    .max_tx_queues = UINT16_MAX,
    .rx_offload_capa = RECEIVE_CHECKSUMS | RTE_ETH_RX_OFFLOAD_TCP_LRO,
    .tx_offload_capa = SEND_CHECKSUMS | RTE_ETH_TX_OFFLOAD_TCP_TSO,
    .reta_size = 512,
    .hash_key_size = 40,
    .flow_type_rss_offloads = RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP,
    .rx_desc_lim = { .nb_max = 32768, .nb_align = 1 },
    .tx_desc_lim = { .nb_max = 32768, .nb_align = 1 },
};

static const struct rte_eth_dev_info i40e = {
    .driver_name = "net_i40e",
    .min_mtu = 68,
    .max_mtu = 9702,
    .max_rx_queues = 320,
    .max_tx_queues = 320,
    .vmdq_queue_base = 64,
    .vmdq_queue_num = 256,
    .rx_offload_capa = RECEIVE_CHECKSUMS,
    .tx_offload_capa = SEND_CHECKSUMS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE,
    .reta_size = 512,
    .hash_key_size = 52,
    .flow_type_rss_offloads =
        RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_TCP | RTE_ETH_RSS_NONFRAG_IPV4_OTHER,
    .rx_desc_lim = INTEL_RINGS,
    .tx_desc_lim = INTEL_RINGS,
};

static const struct rte_eth_dev_info ice = {
    .driver_name = "net_ice",
    .min_mtu = 68,
    .max_mtu = 9702,
    .max_rx_queues = 256,
    .max_tx_queues = 256,
    .rx_offload_capa = RECEIVE_CHECKSUMS,
    .tx_offload_capa = SEND_CHECKSUMS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE,
    .reta_size = 512,
    .hash_key_size = 52,
    .flow_type_rss_offloads = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_TCP,
    .rx_desc_lim = INTEL_RINGS,
    .tx_desc_lim = INTEL_RINGS,
};

static const struct rte_eth_dev_info ena = {
    .driver_name = "net_ena",
    .min_mtu = 128,
    .max_mtu = 9216,
    .max_rx_queues = 8,
    .max_tx_queues = 8,
    .rx_offload_capa = RECEIVE_CHECKSUMS | RTE_ETH_RX_OFFLOAD_SCATTER,
    .tx_offload_capa = SEND_CHECKSUMS,
    .reta_size = 128,
    .hash_key_size = 40,
    .flow_type_rss_offloads = RTE_ETH_RSS_NONFRAG_IPV4_TCP | RTE_ETH_RSS_NONFRAG_IPV4_UDP,
    .rx_desc_lim = { .nb_max = 16384, .nb_min = 128, .nb_align = 1 },
    .tx_desc_lim = { .nb_max = 512, .nb_min = 128, .nb_align = 1 }, /* With large LLQ headers. */
};

static const struct rte_eth_dev_info *const nics[] = { &mlx5, &i40e, &ice, &ena };

static struct rte_eth_dev_info virtual_port(const char *driver, uint16_t queues)
{
    return (struct rte_eth_dev_info){ .driver_name = driver,
                                      .max_mtu = UINT16_MAX,
                                      .max_rx_queues = queues,
                                      .max_tx_queues = queues };
}

static struct link_plan link_of(const struct rte_eth_dev_info *device, unsigned core_count)
{
    struct link_plan link = link_plan_of(core_count);
    link_plan_add(&link, device);
    return link;
}

static struct port_plan plan_of(const struct rte_eth_dev_info *device, unsigned core_count)
{
    const struct link_plan link = link_of(device, core_count);
    struct port_plan plan;
    require(port_plan_make(&link, device, true, &plan) == NULL);
    return plan;
}

static void assert_ring_fits(uint16_t descriptors, const struct rte_eth_desc_lim *limits)
{
    assert_in_range(descriptors, limits->nb_min, limits->nb_max);
    assert_int_equal(descriptors % limits->nb_align, 0);
    assert_true(rte_is_power_of_2(descriptors));
}

TEST(each_nic_is_asked_only_for_what_its_driver_accepts)
{
    for (size_t i = 0; i < COUNT_OF(nics); i++) {
        const struct port_plan plan = plan_of(nics[i], 4);
        const struct rte_eth_conf asked = port_plan_configuration(&plan);
        assert_int_equal(plan.queue_count, 4);
        assert_int_equal(asked.rxmode.mtu, 1500);
        assert_int_equal(plan.needs_mtu_call, nics[i] == &ena);
        assert_int_equal(asked.rxmode.offloads, RTE_ETH_RX_OFFLOAD_TCP_CKSUM);
        assert_int_equal(asked.txmode.offloads, RTE_ETH_TX_OFFLOAD_TCP_CKSUM);
        assert_int_equal(asked.rxmode.mq_mode, RTE_ETH_MQ_RX_RSS);
        assert_int_equal(asked.rx_adv_conf.rss_conf.rss_hf, RTE_ETH_RSS_NONFRAG_IPV4_TCP);
        assert_int_equal(asked.rx_adv_conf.rss_conf.rss_key_len, nics[i]->hash_key_size);
        assert_int_equal(plan.rss_table_size, nics[i]->reta_size);
        assert_ring_fits(plan.receive_descriptors, &nics[i]->rx_desc_lim);
        assert_ring_fits(plan.send_descriptors, &nics[i]->tx_desc_lim);
        assert_true(plan.awaits_link);
        assert_false(plan.is_funnelled);
    }
}

static void assert_flows_reach_their_owners(const struct rte_eth_dev_info *device,
                                            unsigned core_count, unsigned first_core)
{
    const struct port_plan plan = plan_of(device, core_count);
    const uint8_t *key = port_plan_configuration(&plan).rx_adv_conf.rss_conf.rss_key;
    struct steering steering;
    steering_init(&steering, core_count, link_of(device, core_count).slot_count);
    struct rte_eth_rss_reta_entry64 *table = port_plan_rss_table(&plan, &steering, first_core);
    struct random random = { core_count };
    for (unsigned i = 0; i < 1000; i++) {
        const uint32_t ports = (uint32_t)random_next(&random);
        const struct tcp_flow flow = { (uint32_t)random_next(&random), (uint16_t)(ports >> 16),
                                       (uint16_t)ports };
        uint32_t tuple[] = { flow.peer_address, 0xc0000201, ports };
        const uint32_t slot = rte_softrss(tuple, COUNT_OF(tuple), key) % device->reta_size;
        const struct rte_eth_rss_reta_entry64 *group = &table[slot / RTE_ETH_RETA_GROUP_SIZE];
        const unsigned queue = group->reta[slot % RTE_ETH_RETA_GROUP_SIZE];
        const unsigned owner = steering_core(&steering, tuple[1], flow);
        assert_int_equal(group->mask, UINT64_MAX);
        assert_in_range(queue, 0, plan.queue_count - 1U);
        const bool owner_has_queue =
            (owner + core_count - first_core) % core_count < plan.queue_count;
        if (owner_has_queue)
            assert_int_equal((first_core + queue) % core_count, owner);
    }
    free(table);
}

TEST(each_nics_key_and_table_deliver_a_flow_to_its_owner)
{
    const unsigned core_counts[] = { 2, 3, 8, 12, 128 };
    for (size_t i = 0; i < COUNT_OF(nics); i++)
        for (size_t j = 0; j < COUNT_OF(core_counts); j++)
            for (unsigned first_core = 0; first_core < 2; first_core++)
                assert_flows_reach_their_owners(nics[i], core_counts[j], first_core);
}

TEST(a_nic_opens_no_more_queues_than_it_can_set_up)
{
    assert_int_equal(plan_of(&mlx5, 128).queue_count, 128);
    assert_int_equal(plan_of(&i40e, 128).queue_count, 64);
    assert_int_equal(plan_of(&ice, 128).queue_count, 128);
    assert_int_equal(plan_of(&ena, 128).queue_count, 8);
}

TEST(one_queue_needs_no_rss)
{
    const struct port_plan plan = plan_of(&mlx5, 1);
    const struct rte_eth_conf asked = port_plan_configuration(&plan);
    assert_int_equal(asked.rxmode.mq_mode, RTE_ETH_MQ_RX_NONE);
    assert_null(asked.rx_adv_conf.rss_conf.rss_key);
    assert_int_equal(plan.rss_table_size, 0);
    assert_false(plan.is_funnelled);
}

TEST(ice_in_safe_mode_has_neither_rss_nor_checksums)
{
    struct rte_eth_dev_info device = ice;
    device.flow_type_rss_offloads = 0;
    device.rx_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER;
    device.tx_offload_capa = RTE_ETH_TX_OFFLOAD_TCP_TSO;
    const struct port_plan plan = plan_of(&device, 4);
    const struct rte_eth_conf asked = port_plan_configuration(&plan);
    assert_int_equal(asked.rxmode.mq_mode, RTE_ETH_MQ_RX_NONE);
    assert_int_equal(asked.rxmode.offloads | asked.txmode.offloads, 0);
    assert_true(plan.is_funnelled);
}

TEST(rings_and_pools_follow_the_limits)
{
    struct rte_eth_dev_info device = ena;
    device.rx_desc_lim.nb_min = 1500;
    device.tx_desc_lim.nb_max = 1000;
    const struct port_plan plan = plan_of(&device, 1);
    assert_int_equal(plan.receive_descriptors, 2048);
    assert_int_equal(plan.send_descriptors, 512);
    assert_int_equal(plan.pool_mbufs - plan_of(&ena, 1).pool_mbufs, 1024);
}

TEST(a_link_has_what_all_its_ports_have)
{
    struct link_plan link = link_of(&mlx5, 4);
    link_plan_add(&link, &ena);
    assert_int_equal(link.slot_count, 128);
    assert_true(link.finishes_tcp_checksums);
    const struct rte_eth_dev_info xdp = virtual_port("net_af_xdp", 1);
    link_plan_add(&link, &xdp);
    struct port_plan plan;
    require(port_plan_make(&link, &mlx5, true, &plan) == NULL);
    assert_int_equal(plan.send_offloads, 0);
    assert_int_equal(link.slot_count, 128);
}

TEST(a_port_that_would_lose_frames_in_silence_is_refused)
{
    const struct link_plan link = link_of(&ena, 4);
    struct port_plan plan;
    assert_non_null(strstr(port_plan_make(&link, &ena, false, &plan), "only port"));
    assert_null(port_plan_make(&link, &i40e, false, &plan));
    struct rte_eth_dev_info device = mlx5;
    device.max_mtu = 1499;
    assert_non_null(strstr(port_plan_make(&link, &device, true, &plan), "MTU"));
    device = virtual_port("net_ring", 0);
    assert_non_null(strstr(port_plan_make(&link, &device, true, &plan), "no queues"));
}

TEST(virtual_ports_open_the_queues_that_their_other_end_uses)
{
    const struct rte_eth_dev_info xdp = virtual_port("net_af_xdp", 8);
    assert_int_equal(plan_of(&xdp, 2).queue_count, 8);
    assert_false(plan_of(&xdp, 2).is_funnelled);
    const struct rte_eth_dev_info memif = virtual_port("net_memif", 255);
    assert_int_equal(plan_of(&memif, 2).queue_count, 1);
    assert_false(plan_of(&memif, 2).awaits_link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_nic_is_asked_only_for_what_its_driver_accepts),
        cmocka_unit_test(each_nics_key_and_table_deliver_a_flow_to_its_owner),
        cmocka_unit_test(a_nic_opens_no_more_queues_than_it_can_set_up),
        cmocka_unit_test(one_queue_needs_no_rss),
        cmocka_unit_test(ice_in_safe_mode_has_neither_rss_nor_checksums),
        cmocka_unit_test(rings_and_pools_follow_the_limits),
        cmocka_unit_test(a_link_has_what_all_its_ports_have),
        cmocka_unit_test(a_port_that_would_lose_frames_in_silence_is_refused),
        cmocka_unit_test(virtual_ports_open_the_queues_that_their_other_end_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
