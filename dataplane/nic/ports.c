#include "dataplane/nic/ports.h"

#include <dlfcn.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_interrupts.h>
#include <rte_mbuf_pool_ops.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/rcu.h"
#include "dataplane/nic/dpdk_log.h"
#include "dataplane/nic/port_plan.h"

#define LINK_WAIT_NS (10 * NS_PER_SECOND)
#define LINK_POLL_US 20000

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

struct port_name {
    char text[RTE_ETH_NAME_MAX_LEN];
};

static struct port_name name_of(uint16_t port)
{
    struct port_name name = { "" };
    rte_eth_dev_get_name_by_port(port, name.text);
    return name;
}

static bool is_up(uint16_t port)
{
    struct rte_eth_link link = { 0 };
    rte_eth_link_get_nowait(port, &link);
    return link.link_status == RTE_ETH_LINK_UP;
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

static int create_pool(struct port_queue *queue, unsigned mbufs, size_t private_bytes)
{
    char name[RTE_MEMPOOL_NAMESIZE];
    snprintf(name, sizeof name, "frames_%u_%u", queue->port, queue->index);
    struct rte_pktmbuf_pool_private layout = {
        .mbuf_data_room_size = RTE_MBUF_DEFAULT_BUF_SIZE,
        .mbuf_priv_size = (uint16_t)align_up(private_bytes, CACHE_LINE_BYTES),
    };
    const bool is_virtual = rte_eal_iova_mode() == RTE_IOVA_VA;
    queue->pool = rte_mempool_create_empty(
        name, mbufs,
        (unsigned)sizeof(struct rte_mbuf) + layout.mbuf_priv_size + layout.mbuf_data_room_size,
        PORT_POOL_CACHE_MBUFS, sizeof layout, rte_eth_dev_socket_id(queue->port),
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

static int set_up_queue(const struct port_queue *queue, const struct port_plan *plan)
{
    const unsigned socket = (unsigned)rte_eth_dev_socket_id(queue->port);
    const int status = rte_eth_rx_queue_setup(queue->port, queue->index, plan->receive_descriptors,
                                              socket, NULL, queue->pool);
    return status != 0 ? status
                       : rte_eth_tx_queue_setup(queue->port, queue->index, plan->send_descriptors,
                                                socket, NULL);
}

/*
 * After the start, at which i40e and ENA write tables of their own. The size is the one
 * from before it: mlx5 then reports that of its own table, and grows it on request.
 */
static bool steer_to_owners(const struct ports *ports, uint16_t port, const struct port_plan *plan)
{
    const unsigned first_core =
        (ports->queue_count - plan->queue_count) % ports->steering.core_count;
    struct rte_eth_rss_reta_entry64 *table =
        port_plan_rss_table(plan, &ports->steering, first_core);
    const int status = rte_eth_dev_rss_reta_update(port, table, plan->rss_table_size);
    free(table);
    return status == 0;
}

static bool has_link_address(const struct ports *ports, uint16_t port)
{
    struct rte_ether_addr own;
    return rte_eth_macaddr_get(port, &own) == 0 && mac_is_at(own.addr_bytes, ports->mac);
}

static int take_link_address(const struct ports *ports, uint16_t port)
{
    const int status = has_link_address(ports, port) ? 0 : rte_eth_promiscuous_enable(port);
    /* A port without that mode, such as a memif, has no filter either. */
    return status == -ENOTSUP ? 0 : status;
}

static bool fail_port(uint16_t port, const char *cause, struct error *error)
{
    return error_set(error, ERROR_IO, "cannot start DPDK port %s: %s", name_of(port).text, cause);
}

/* What there is to say or do about a port once all have started, and the log is open again. */
struct started_port {
    bool misses_owners;
    bool awaits_link;
};

static bool start_port(struct ports *ports, const struct link_plan *link, uint16_t port,
                       size_t private_bytes, struct started_port *started, struct error *error)
{
    struct rte_eth_dev_info device;
    rte_eth_dev_info_get(port, &device);
    struct port_plan plan;
    const char *fault = port_plan_make(link, &device, has_link_address(ports, port), &plan);
    if (fault != NULL)
        return fail_port(port, fault, error);
    const struct rte_eth_conf configuration = port_plan_configuration(&plan);
    int status = rte_eth_dev_configure(port, plan.queue_count, plan.queue_count, &configuration);
    if (status == 0 && plan.needs_mtu_call)
        status = rte_eth_dev_set_mtu(port, ETHERNET_MTU);
    for (uint16_t index = 0; status == 0 && index < plan.queue_count; index++) {
        ports->queues = memory_resize(ports->queues, ports->queue_count + 1, sizeof *ports->queues);
        struct port_queue *queue = &ports->queues[ports->queue_count++];
        *queue = (struct port_queue){ .port = port, .index = index, .burst = plan.burst };
        if (create_pool(queue, plan.pool_mbufs, private_bytes) != 0)
            return error_set(error, ERROR_IO,
                             "the EAL's memory is too small for the ports' buffers; raise -m, or "
                             "reserve hugepages on the NIC's NUMA node");
        status = set_up_queue(queue, &plan);
    }
    if (status == 0)
        status = rte_eth_dev_start(port);
    if (status == 0)
        status = take_link_address(ports, port);
    if (status != 0)
        return fail_port(port, dpdk_log_cause(-status), error);
    started->misses_owners =
        plan.is_funnelled || (plan.rss_table_size > 0 && !steer_to_owners(ports, port, &plan));
    started->awaits_link = plan.awaits_link;
    return true;
}

/* Finds what all ports have in common. The first gives the link its address. */
static bool survey(struct ports *ports, struct link_plan *link, struct error *error)
{
    if (rte_eth_dev_count_avail() == 0)
        return error_set(error, ERROR_IO,
                         "there is no DPDK port; name one before -- with --vdev or --allow");
    for (uint16_t port = next_port(0); port < RTE_MAX_ETHPORTS; port = next_port(port + 1)) {
        struct rte_eth_dev_info device;
        const int status = rte_eth_dev_info_get(port, &device);
        if (status != 0)
            return fail_port(port, dpdk_log_cause(-status), error);
        link_plan_add(link, &device);
    }
    ports->finishes_tcp_checksums = link->finishes_tcp_checksums;
    steering_init(&ports->steering, link->core_count, link->slot_count);
    struct rte_ether_addr mac;
    rte_eth_macaddr_get(next_port(0), &mac);
    ports->mac = load_mac(mac.addr_bytes);
    return true;
}

/*
 * A NIC's link takes seconds to come up after its start. Until then the ARP announcement
 * would be lost, and no client could reach a server that calls itself ready.
 */
static void await_link(uint16_t port, uint64_t deadline_ns)
{
    while (!is_up(port)) {
        if (clock_monotonic_ns() > deadline_ns) {
            log_warning("the link of DPDK port %s is down", name_of(port).text);
            return;
        }
        usleep(LINK_POLL_US);
    }
}

bool ports_open(struct ports *ports, unsigned core_count, size_t private_bytes, struct error *error)
{
    struct link_plan link = link_plan_of(core_count);
    struct started_port started[RTE_MAX_ETHPORTS] = { 0 };
    dpdk_log_hold();
    bool is_open = survey(ports, &link, error);
    for (uint16_t port = next_port(0); is_open && port < RTE_MAX_ETHPORTS;
         port = next_port(port + 1))
        is_open = start_port(ports, &link, port, private_bytes, &started[port], error);
    dpdk_log_release(is_open);

    const uint64_t deadline_ns = clock_monotonic_ns() + LINK_WAIT_NS;
    for (uint16_t port = 0; is_open && port < RTE_MAX_ETHPORTS; port++) {
        if (started[port].misses_owners)
            log_warning("DPDK port %s cannot steer flows by RSS, so they are handed between cores",
                        name_of(port).text);
        if (started[port].awaits_link)
            await_link(port, deadline_ns);
    }
    return is_open;
}

void ports_report(const struct ports *ports,
                  void (*visit)(void *context, const struct port_report *port), void *context)
{
    for (uint16_t port = next_port(0); port < RTE_MAX_ETHPORTS; port = next_port(port + 1)) {
        const struct port_name name = name_of(port);
        struct rte_eth_stats stats = { 0 };
        rte_eth_stats_get(port, &stats);
        struct port_report report = {
            .name = name.text,
            .is_up = is_up(port),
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
