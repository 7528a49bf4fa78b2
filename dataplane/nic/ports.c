#include "dataplane/nic/ports.h"

#include <dlfcn.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_interrupts.h>
#include <rte_mbuf_pool_ops.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/rcu.h"
#include "dataplane/nic/dpdk_log.h"

#define RING_DESCRIPTORS 1024
#define POOL_CACHE_MBUFS 128
/* For both rings, or for AF_XDP's fill ring of 2,048, and for frames on their way between cores. */
#define POOL_BASE_MBUFS 3584
#define RSS_KEY_BYTES_USUAL 40

/*
 * When a memif's peer goes away, DPDK's interrupt thread marks the port as down
 * and unmaps its rings, though an lcore may be in the middle of a burst. The
 * driver offers no hook, but between those two steps it calls this function of
 * the EAL. So the program takes its place, and first lets every loop end its turn.
 */
int rte_intr_callback_unregister(const struct rte_intr_handle *intr_handle, rte_intr_callback_fn cb,
                                 void *cb_arg)
{
    urcu_qsbr_synchronize_rcu();
    __typeof__(rte_intr_callback_unregister) *original = dlsym(RTLD_NEXT, __func__);
    return original(intr_handle, cb, cb_arg);
}

/* RTE_MAX_ETHPORTS after the last. Ports that belong to another, as in a bond, are skipped. */
static uint16_t next_port(int first)
{
    return (uint16_t)rte_eth_find_next_owned_by((uint16_t)first, RTE_ETH_DEV_NO_OWNER);
}

static bool has_driver(const struct rte_eth_dev_info *info, const char *name)
{
    return strcmp(info->driver_name, name) == 0;
}

static bool has_rss(const struct rte_eth_dev_info *info)
{
    return (info->flow_type_rss_offloads & RTE_ETH_RSS_NONFRAG_IPV4_TCP) != 0;
}

static uint16_t queues_to_open(const struct rte_eth_dev_info *info, unsigned core_count)
{
    const uint16_t most = MIN(info->max_rx_queues, info->max_tx_queues);
    /* The kernel spreads frames over all the queues that the vdev names, polled or not. */
    if (has_driver(info, "net_af_packet") || has_driver(info, "net_af_xdp"))
        return most;
    /* A memif breaks unless both ends open equally many, and neither can ask the other. */
    if (has_driver(info, "net_memif"))
        return 1;
    return (uint16_t)MIN(most, core_count);
}

static void free_zone(struct rte_mempool_memhdr *chunk, void *zone)
{
    (void)chunk;
    rte_memzone_free(zone);
}

/*
 * Left to itself a pool keeps each mbuf inside a page. Without hugepages that
 * nearly doubles its size, and AF_XDP, which expects them end to end, loses those
 * at the far end. With virtual addresses a device does not mind page boundaries.
 */
static int populate_end_to_end(struct rte_mempool *pool)
{
    const size_t page_bytes = (size_t)getpagesize();
    const size_t bytes =
        (size_t)pool->size * (pool->header_size + pool->elt_size + pool->trailer_size);
    const struct rte_memzone *zone = rte_memzone_reserve_aligned(
        pool->name, align_up(bytes, page_bytes), pool->socket_id, 0, (unsigned)page_bytes);
    if (zone == NULL)
        return -rte_errno;
    return rte_mempool_populate_iova(pool, zone->addr, (uintptr_t)zone->addr, zone->len, free_zone,
                                     (void *)zone);
}

static int create_pool(struct port_queue *queue, unsigned core_count, size_t private_bytes)
{
    char name[RTE_MEMPOOL_NAMESIZE];
    snprintf(name, sizeof name, "frames_%u_%u", queue->port, queue->index);
    struct rte_pktmbuf_pool_private layout = {
        .mbuf_data_room_size = RTE_MBUF_DEFAULT_BUF_SIZE,
        .mbuf_priv_size = (uint16_t)align_up(private_bytes, CACHE_LINE_BYTES),
    };
    const bool is_virtual = rte_eal_iova_mode() == RTE_IOVA_VA;
    queue->pool = rte_mempool_create_empty(
        name, POOL_BASE_MBUFS + core_count * POOL_CACHE_MBUFS * 3 / 2,
        (unsigned)sizeof(struct rte_mbuf) + layout.mbuf_priv_size + layout.mbuf_data_room_size,
        POOL_CACHE_MBUFS, sizeof layout, rte_eth_dev_socket_id(queue->port),
        is_virtual ? RTE_MEMPOOL_F_NO_IOVA_CONTIG : 0);
    if (queue->pool == NULL)
        return -rte_errno;
    int status = rte_mempool_set_ops_byname(queue->pool, rte_mbuf_best_mempool_ops(), NULL);
    if (status < 0)
        return status;
    rte_pktmbuf_pool_init(queue->pool, &layout);
    status =
        is_virtual ? populate_end_to_end(queue->pool) : rte_mempool_populate_default(queue->pool);
    rte_mempool_obj_iter(queue->pool, rte_pktmbuf_init, NULL);
    return MIN(status, 0);
}

static int configure(const struct ports *ports, uint16_t port, const struct rte_eth_dev_info *info,
                     uint16_t queue_count)
{
    static uint8_t key[UINT8_MAX]; /* The port keeps the pointer. */
    steering_write_key(key, sizeof key);
    struct rte_eth_conf settings = {
        .rxmode.offloads = info->rx_offload_capa & RTE_ETH_RX_OFFLOAD_TCP_CKSUM,
        .txmode.offloads = ports->finishes_tcp_checksums ? RTE_ETH_TX_OFFLOAD_TCP_CKSUM : 0,
    };
    if (has_rss(info) && queue_count > 1) {
        settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
        settings.rx_adv_conf.rss_conf = (struct rte_eth_rss_conf){
            .rss_key = key,
            .rss_key_len = info->hash_key_size != 0 ? info->hash_key_size : RSS_KEY_BYTES_USUAL,
            .rss_hf = RTE_ETH_RSS_NONFRAG_IPV4_TCP,
        };
    }
    return rte_eth_dev_configure(port, queue_count, queue_count, &settings);
}

static int set_up_queue(const struct port_queue *queue)
{
    const unsigned socket = (unsigned)rte_eth_dev_socket_id(queue->port);
    uint16_t receive_slots = RING_DESCRIPTORS;
    uint16_t send_slots = RING_DESCRIPTORS;
    int status = rte_eth_dev_adjust_nb_rx_tx_desc(queue->port, &receive_slots, &send_slots);
    if (status == 0)
        status = rte_eth_rx_queue_setup(queue->port, queue->index, receive_slots, socket, NULL,
                                        queue->pool);
    if (status == 0)
        status = rte_eth_tx_queue_setup(queue->port, queue->index, send_slots, socket, NULL);
    return status;
}

/* A port that refuses the table still works: its packets are handed from core to core. */
static void steer_to_owners(const struct ports *ports, uint16_t port,
                            const struct rte_eth_dev_info *info, uint16_t queue_count)
{
    const struct steering *steering = &ports->steering;
    const unsigned first_core = (ports->queue_count - queue_count) % steering->core_count;
    struct rte_eth_rss_reta_entry64 *table =
        memory_alloc(info->reta_size / RTE_ETH_RETA_GROUP_SIZE + 1U, sizeof *table);
    for (unsigned slot = 0; slot < info->reta_size; slot++) {
        const unsigned owner = steering->core_of_slot[slot % steering->slot_count];
        const unsigned queue = (owner + steering->core_count - first_core) % steering->core_count;
        struct rte_eth_rss_reta_entry64 *group = &table[slot / RTE_ETH_RETA_GROUP_SIZE];
        group->mask |= UINT64_C(1) << slot % RTE_ETH_RETA_GROUP_SIZE;
        group->reta[slot % RTE_ETH_RETA_GROUP_SIZE] = (uint16_t)(queue % queue_count);
    }
    rte_eth_dev_rss_reta_update(port, table, info->reta_size);
    free(table);
}

static int take_link_address(const struct ports *ports, uint16_t port)
{
    struct rte_ether_addr own;
    int status = rte_eth_macaddr_get(port, &own);
    if (status == 0 && !mac_is_at(own.addr_bytes, ports->mac))
        status = rte_eth_promiscuous_enable(port);
    /* A port without that mode, such as a memif, has no filter either. */
    return status == -ENOTSUP ? 0 : status;
}

static bool fail_port(uint16_t port, int status, struct error *error)
{
    char name[RTE_ETH_NAME_MAX_LEN] = "";
    rte_eth_dev_get_name_by_port(port, name);
    return error_set(error, ERROR_IO, "cannot start DPDK port %s: %s", name,
                     dpdk_log_cause(-status));
}

static bool start_port(struct ports *ports, uint16_t port, size_t private_bytes,
                       struct error *error)
{
    struct rte_eth_dev_info info;
    rte_eth_dev_info_get(port, &info);
    const unsigned core_count = ports->steering.core_count;
    const uint16_t queue_count = queues_to_open(&info, core_count);
    int status = configure(ports, port, &info, queue_count);
    for (uint16_t index = 0; status == 0 && index < queue_count; index++) {
        ports->queues = memory_resize(ports->queues, ports->queue_count + 1, sizeof *ports->queues);
        struct port_queue *queue = &ports->queues[ports->queue_count++];
        /* A memif costs next to nothing per burst, and short ones keep both of its ends busy. */
        *queue = (struct port_queue){
            .port = port,
            .index = index,
            .burst = has_driver(&info, "net_memif") ? 8 : PORT_BURST_MAX,
        };
        if (create_pool(queue, core_count, private_bytes) != 0)
            return error_set(error, ERROR_IO,
                             "the EAL's memory is too small for the ports' buffers; raise -m");
        status = set_up_queue(queue);
    }
    if (status == 0)
        status = rte_eth_dev_start(port);
    if (status == 0)
        status = take_link_address(ports, port);
    if (status != 0)
        return fail_port(port, status, error);
    if (has_rss(&info) && queue_count > 1 && info.reta_size > 0)
        steer_to_owners(ports, port, &info, queue_count);
    return true;
}

/* Finds what all ports have in common. The first gives the link its address. */
static bool survey(struct ports *ports, unsigned core_count, struct error *error)
{
    if (rte_eth_dev_count_avail() == 0)
        return error_set(error, ERROR_IO,
                         "there is no DPDK port; name one before -- with --vdev or --allow");
    unsigned slot_count = STEERING_SLOTS_MAX;
    ports->finishes_tcp_checksums = true;
    for (uint16_t port = next_port(0); port < RTE_MAX_ETHPORTS; port = next_port(port + 1)) {
        struct rte_eth_dev_info info;
        const int status = rte_eth_dev_info_get(port, &info);
        if (status != 0)
            return fail_port(port, status, error);
        if (!(info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_TCP_CKSUM))
            ports->finishes_tcp_checksums = false;
        if (has_rss(&info) && info.reta_size >= core_count)
            slot_count = MIN(slot_count, rte_align32prevpow2(info.reta_size));
    }
    steering_init(&ports->steering, core_count, slot_count);
    struct rte_ether_addr mac;
    rte_eth_macaddr_get(next_port(0), &mac);
    ports->mac = load_mac(mac.addr_bytes);
    return true;
}

bool ports_open(struct ports *ports, unsigned core_count, size_t private_bytes, struct error *error)
{
    dpdk_log_hold();
    bool is_open = survey(ports, core_count, error);
    for (uint16_t port = next_port(0); is_open && port < RTE_MAX_ETHPORTS;
         port = next_port(port + 1))
        is_open = start_port(ports, port, private_bytes, error);
    dpdk_log_release(is_open);
    return is_open;
}

void ports_report(const struct ports *ports,
                  void (*visit)(void *context, const struct port_report *port), void *context)
{
    for (uint16_t port = next_port(0); port < RTE_MAX_ETHPORTS; port = next_port(port + 1)) {
        char name[RTE_ETH_NAME_MAX_LEN] = "";
        struct rte_eth_link link = { 0 };
        struct rte_eth_stats stats = { 0 };
        rte_eth_dev_get_name_by_port(port, name);
        rte_eth_link_get_nowait(port, &link);
        rte_eth_stats_get(port, &stats);
        struct port_report report = {
            .name = name,
            .is_up = link.link_status == RTE_ETH_LINK_UP,
            .received_frames = stats.ipackets,
            .sent_frames = stats.opackets,
            .received_bytes = stats.ibytes,
            .sent_bytes = stats.obytes,
            .missed_frames = stats.imissed,
            .receive_errors = stats.ierrors,
            .send_errors = stats.oerrors,
            .buffer_shortages = stats.rx_nombuf,
        };
        for (unsigned i = 0; i < ports->queue_count; i++)
            report.queue_count += ports->queues[i].port == port;
        visit(context, &report);
    }
}

void ports_close(struct ports *ports)
{
    /* Drivers complain about stopping what has not started, or whose peer has gone. */
    dpdk_log_hold();
    for (uint16_t port = next_port(0); port < RTE_MAX_ETHPORTS; port = next_port(port + 1)) {
        rte_eth_dev_stop(port);
        rte_eth_dev_close(port);
    }
    dpdk_log_release(false);
    for (unsigned i = 0; i < ports->queue_count; i++)
        rte_mempool_free(ports->queues[i].pool);
    free(ports->queues);
}
