#include "dataplane/nic/port_plan.h"

#include "base/memory.h"
#include "dataplane/nic/ports.h"

#define RING_DESCRIPTORS 1024
/* For frames on their way between cores, and for the rest of AF_XDP's fill ring of 2,048. */
#define POOL_SPARE_MBUFS 1536
#define RSS_KEY_BYTES_USUAL 40
/* A memif costs next to nothing per burst, and short ones keep both of its ends busy. */
#define MEMIF_BURST 8

static bool has_driver(const struct rte_eth_dev_info *device, const char *name)
{
    return strcmp(device->driver_name, name) == 0;
}

static bool has_rss(const struct rte_eth_dev_info *device)
{
    return (device->flow_type_rss_offloads & RTE_ETH_RSS_NONFRAG_IPV4_TCP) != 0;
}

static bool is_spread_by_kernel(const struct rte_eth_dev_info *device)
{
    return has_driver(device, "net_af_packet") || has_driver(device, "net_af_xdp");
}

struct link_plan link_plan_of(unsigned core_count)
{
    return (struct link_plan){ .core_count = core_count,
                               .slot_count = STEERING_SLOTS_MAX,
                               .finishes_tcp_checksums = true };
}

void link_plan_add(struct link_plan *link, const struct rte_eth_dev_info *device)
{
    if (!(device->tx_offload_capa & RTE_ETH_TX_OFFLOAD_TCP_CKSUM))
        link->finishes_tcp_checksums = false;
    if (has_rss(device) && device->reta_size >= link->core_count)
        link->slot_count = MIN(link->slot_count, rte_align32prevpow2(device->reta_size));
}

static uint16_t queues_to_open(const struct rte_eth_dev_info *device, unsigned core_count)
{
    uint16_t most = MIN(device->max_rx_queues, device->max_tx_queues);
    /* The kernel spreads frames over all the queues that the vdev names, polled or not. */
    if (is_spread_by_kernel(device))
        return most;
    /* A memif breaks unless both ends open equally many, and neither can ask the other. */
    if (has_driver(device, "net_memif"))
        return 1;
    /* i40e counts in the queues of its VMDq pools, which cannot be set up without those pools. */
    if (device->vmdq_queue_base > 0)
        most = MIN(most, device->vmdq_queue_base);
    return (uint16_t)MIN(most, core_count);
}

/* ENA takes only a power of two, and its limits do not say so. */
static uint16_t descriptors_within(const struct rte_eth_desc_lim *limits)
{
    uint32_t count = MAX(RING_DESCRIPTORS, rte_align32pow2(limits->nb_min));
    if (limits->nb_max != 0)
        count = MIN(count, rte_align32prevpow2(limits->nb_max));
    if (limits->nb_align > 1)
        count -= count % limits->nb_align;
    return (uint16_t)MAX(count, limits->nb_min);
}

const char *port_plan_make(const struct link_plan *link, const struct rte_eth_dev_info *device,
                           bool has_link_address, struct port_plan *plan)
{
    /* Left to itself DPDK would settle for less, and full segments would vanish. */
    if (device->max_mtu != 0 && device->max_mtu < ETHERNET_MTU)
        return "its MTU cannot be 1500";
    /* A port without promiscuous mode is usually a virtual one, which has no filter either. */
    if (!has_link_address && has_driver(device, "net_ena"))
        return "an ENA receives only for its own Ethernet address, so it must be the only port";

    const bool is_memif = has_driver(device, "net_memif");
    *plan = (struct port_plan){
        .queue_count = queues_to_open(device, link->core_count),
        .receive_descriptors = descriptors_within(&device->rx_desc_lim),
        .send_descriptors = descriptors_within(&device->tx_desc_lim),
        .burst = is_memif ? MEMIF_BURST : PORT_BURST_MAX,
        .receive_offloads = device->rx_offload_capa & RTE_ETH_RX_OFFLOAD_TCP_CKSUM,
        .send_offloads = link->finishes_tcp_checksums ? RTE_ETH_TX_OFFLOAD_TCP_CKSUM : 0,
        .needs_mtu_call = has_driver(device, "net_ena"),
        /* A memif is down until its other end starts, and that may be waiting for this one. */
        .awaits_link = !is_memif,
    };
    if (plan->queue_count == 0)
        return "it has no queues";
    plan->pool_mbufs = (unsigned)plan->receive_descriptors + plan->send_descriptors +
                       POOL_SPARE_MBUFS + link->core_count * PORT_POOL_CACHE_MBUFS * 3 / 2;
    if (plan->queue_count > 1 && has_rss(device)) {
        plan->rss_key_bytes =
            device->hash_key_size != 0 ? device->hash_key_size : RSS_KEY_BYTES_USUAL;
        plan->rss_table_size = device->reta_size;
    }
    plan->is_funnelled = plan->queue_count > 1 && !has_rss(device) && !is_spread_by_kernel(device);
    return NULL;
}

struct rte_eth_conf port_plan_configuration(const struct port_plan *plan)
{
    static uint32_t key[(UINT8_MAX + 1) / sizeof(uint32_t)]; /* i40e reads it by words. */
    steering_write_key((uint8_t *)key, sizeof key);
    struct rte_eth_conf configuration = {
        .rxmode = { .mtu = ETHERNET_MTU, .offloads = plan->receive_offloads },
        .txmode.offloads = plan->send_offloads,
    };
    if (plan->rss_key_bytes != 0) {
        configuration.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
        configuration.rx_adv_conf.rss_conf = (struct rte_eth_rss_conf){
            .rss_key = (uint8_t *)key,
            .rss_key_len = plan->rss_key_bytes,
            .rss_hf = RTE_ETH_RSS_NONFRAG_IPV4_TCP,
        };
    }
    return configuration;
}

struct rte_eth_rss_reta_entry64 *port_plan_rss_table(const struct port_plan *plan,
                                                     const struct steering *steering,
                                                     unsigned first_core)
{
    struct rte_eth_rss_reta_entry64 *table =
        memory_alloc(plan->rss_table_size / RTE_ETH_RETA_GROUP_SIZE + 1U, sizeof *table);
    for (unsigned slot = 0; slot < plan->rss_table_size; slot++) {
        const unsigned owner = steering->core_of_slot[slot % steering->slot_count];
        const unsigned queue = (owner + steering->core_count - first_core) % steering->core_count;
        struct rte_eth_rss_reta_entry64 *group = &table[slot / RTE_ETH_RETA_GROUP_SIZE];
        group->mask |= UINT64_C(1) << slot % RTE_ETH_RETA_GROUP_SIZE;
        group->reta[slot % RTE_ETH_RETA_GROUP_SIZE] = (uint16_t)(queue % plan->queue_count);
    }
    return table;
}
