#include "dataplane/nic/nic_core.h"

#include <rte_ethdev.h>
#include <sodium/randombytes.h>

#include "base/clock.h"

/* So that a large reply does not keep the loop from its input for long. */
#define FRAMES_PER_TURN_MAX 256
/* A port that takes nothing for so long is down, and what waits for it has gone stale. */
#define STALL_NS (100 * NS_PER_MS)
#define PREFETCH_DISTANCE 4

const char *const NIC_COUNTER_NAMES[NIC_COUNTERS] = {
    [NIC_COUNT_RECEIVED] = "nic_frames_received",
    [NIC_COUNT_SENT] = "nic_frames_sent",
    [NIC_COUNT_SEND_DROPS] = "nic_send_drops",
    [NIC_COUNT_HANDED_OVER] = "nic_frames_handed_over",
};

static void hand_over(struct nic_core *from, struct nic_core *to, struct rte_mbuf *frame,
                      void (*run)(struct task *task))
{
    struct nic_handover *handover = rte_mbuf_to_priv(frame);
    handover->from = from;
    handover->to = to;
    executor_post(loop_executor(to->loop), &handover->task, run);
}

static struct rte_mbuf *frame_of(struct nic_handover *handover)
{
    return (struct rte_mbuf *)(void *)handover - 1;
}

static struct span bytes_of(const struct rte_mbuf *frame)
{
    return span_of(rte_pktmbuf_mtod(frame, const uint8_t *), frame->data_len);
}

static void set_length(struct rte_mbuf *frame, size_t bytes)
{
    frame->data_len = (uint16_t)bytes;
    frame->pkt_len = (uint32_t)bytes;
}

/* Returns how many frames the port took. */
static unsigned send_staged(struct nic_core *core)
{
    const struct port_queue *queue = core->send_queue;
    const unsigned sent =
        rte_eth_tx_burst(queue->port, queue->index, core->staged, (uint16_t)core->staged_count);
    counter_add(&core->counters[NIC_COUNT_SENT], sent);
    core->staged_count -= sent;
    if (core->staged_count > 0)
        memmove(core->staged, core->staged + sent, core->staged_count * sizeof *core->staged);
    return sent;
}

static void drop_staged(struct nic_core *core)
{
    counter_add(&core->counters[NIC_COUNT_SEND_DROPS], core->staged_count);
    rte_pktmbuf_free_bulk(core->staged, core->staged_count);
    core->staged_count = 0;
}

static void stage(struct nic_core *core, struct rte_mbuf *frame)
{
    if (core->staged_count < NIC_STAGED_FRAMES_MAX || send_staged(core) > 0) {
        core->staged[core->staged_count++] = frame;
    } else {
        counter_add(&core->counters[NIC_COUNT_SEND_DROPS], 1);
        rte_pktmbuf_free(frame);
    }
}

static void stage_handed_over(struct task *task)
{
    struct nic_handover *handover = CONTAINER_OF(task, struct nic_handover, task);
    counter_add(&handover->from->relayed_frames, 1);
    stage(handover->to, frame_of(handover));
}

static uint8_t *reserve(struct ethernet_device *device)
{
    struct nic_core *core = CONTAINER_OF(device, struct nic_core, device);
    if (core->frames_this_turn >= FRAMES_PER_TURN_MAX)
        return NULL;
    if (core->reserved == NULL)
        core->reserved = rte_pktmbuf_alloc(core->send_queue->pool);
    return core->reserved == NULL ? NULL : rte_pktmbuf_mtod(core->reserved, uint8_t *);
}

static void request_tcp_checksum(struct rte_mbuf *frame)
{
    const uint8_t *bytes = bytes_of(frame).ptr;
    if (load_be16(bytes + ETHERNET_TYPE_OFFSET) == ETHERNET_TYPE_IPV4 &&
        bytes[ETHERNET_HEADER_BYTES + IPV4_PROTOCOL_OFFSET] == IPPROTO_TCP) {
        frame->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_TCP_CKSUM;
        /* From this ENA learns that "don't fragment" is set, which its descriptor must repeat. */
        frame->packet_type = RTE_PTYPE_L4_NONFRAG;
        frame->l2_len = ETHERNET_HEADER_BYTES;
        frame->l3_len = IPV4_HEADER_BYTES;
    }
}

static void send_reserved(struct ethernet_device *device, size_t bytes)
{
    struct nic_core *core = CONTAINER_OF(device, struct nic_core, device);
    struct rte_mbuf *frame = core->reserved;
    core->reserved = NULL;
    core->frames_this_turn++;
    set_length(frame, bytes);
    if (device->finishes_tcp_checksums)
        request_tcp_checksum(frame);
    if (core->sender == core) {
        stage(core, frame);
    } else {
        core->frames_given_to_sender++;
        hand_over(core, core->sender, frame, stage_handed_over);
    }
}

static void flush(struct loop_poller *poller)
{
    struct nic_core *core = CONTAINER_OF(poller, struct nic_core, poller);
    const bool is_backed_up = tcp_flush(core->stack->tcp);
    core->has_more_to_send = false;
    if (core->staged_count > 0) {
        const uint64_t now_ns = loop_now_ns(core->loop);
        if (send_staged(core) > 0) {
            core->stalled_since_ns = 0;
            core->has_more_to_send = is_backed_up || core->staged_count > 0;
        } else if (core->stalled_since_ns == 0) {
            core->stalled_since_ns = now_ns;
        } else if (now_ns - core->stalled_since_ns > STALL_NS) {
            core->stalled_since_ns = 0;
            drop_staged(core);
        }
    }
    if (atomic_load_explicit(&core->backlog_frames, memory_order_relaxed) != core->staged_count)
        atomic_store_explicit(&core->backlog_frames, core->staged_count, memory_order_relaxed);
    /* What has not left yet counts against the next turn, which is how a port holds TCP back. */
    core->frames_this_turn =
        atomic_load_explicit(&core->sender->backlog_frames, memory_order_relaxed) +
        (unsigned)(core->frames_given_to_sender - counter_read(&core->relayed_frames));
}

static unsigned checksum_flag(const struct rte_mbuf *frame)
{
    return (frame->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK) == RTE_MBUF_F_RX_L4_CKSUM_GOOD
               ? FRAME_TCP_CHECKSUM_VERIFIED
               : 0;
}

static void receive_handed_over(struct task *task)
{
    struct nic_handover *handover = CONTAINER_OF(task, struct nic_handover, task);
    struct rte_mbuf *frame = frame_of(handover);
    ip_stack_receive(handover->to->stack, bytes_of(frame),
                     checksum_flag(frame) | FRAME_FROM_OTHER_CORE);
    rte_pktmbuf_free(frame);
}

/* A core that goes without its copy asks for the neighbour itself. */
static void copy_to_other_cores(struct nic_core *core, const struct rte_mbuf *frame)
{
    for (unsigned i = 0; i < core->ports->steering.core_count; i++) {
        struct rte_mbuf *copy =
            i == core->index ? NULL
                             : rte_pktmbuf_copy(frame, frame->pool, 0, ETHERNET_FRAME_BYTES_MIN);
        if (copy != NULL)
            hand_over(core, &core->all[i], copy, receive_handed_over);
    }
}

static void receive(struct nic_core *core, struct rte_mbuf *frame)
{
    const int verdict = ip_stack_receive(core->stack, bytes_of(frame), checksum_flag(frame));
    if (verdict >= 0) {
        counter_add(&core->counters[NIC_COUNT_HANDED_OVER], 1);
        hand_over(core, &core->all[verdict], frame, receive_handed_over);
        return;
    }
    if (verdict == FRAME_FOR_ALL_CORES)
        copy_to_other_cores(core, frame);
    rte_pktmbuf_free(frame);
}

static bool poll_queue(struct nic_core *core, const struct port_queue *queue)
{
    struct rte_mbuf *frames[PORT_BURST_MAX];
    const unsigned count = rte_eth_rx_burst(queue->port, queue->index, frames, queue->burst);
    counter_add(&core->counters[NIC_COUNT_RECEIVED], count);
    for (unsigned i = 0, fetched = 0; i < count; i++) {
        for (; fetched < MIN(count, i + PREFETCH_DISTANCE); fetched++) {
            __builtin_prefetch(bytes_of(frames[fetched]).ptr);
            __builtin_prefetch(bytes_of(frames[fetched]).ptr + CACHE_LINE_BYTES);
        }
        receive(core, frames[i]);
    }
    return count > 0;
}

static bool poll_queues(struct loop_poller *poller)
{
    struct nic_core *core = CONTAINER_OF(poller, struct nic_core, poller);
    const struct ports *ports = core->ports;
    ip_stack_advance(core->stack, loop_now_ns(core->loop));
    bool has_worked = core->has_more_to_send;
    for (unsigned i = core->index; i < ports->queue_count; i += ports->steering.core_count)
        has_worked |= poll_queue(core, &ports->queues[i]);
    return has_worked;
}

void nic_core_init(struct nic_core *all, struct loop *loop, const struct ports *ports,
                   const struct nic_options *options)
{
    const unsigned index = loop_index(loop);
    struct nic_core *core = &all[index];
    core->loop = loop;
    core->poller = (struct loop_poller){ .poll = poll_queues, .flush = flush };
    core->device = (struct ethernet_device){
        .reserve = reserve,
        .send = send_reserved,
        .mac = ports->mac,
        .finishes_tcp_checksums = ports->finishes_tcp_checksums,
    };
    core->ports = ports;
    core->all = all;
    core->index = index;
    core->send_queue = &ports->queues[index % ports->queue_count];
    core->sender = &all[index % ports->queue_count];

    struct ip_stack_options stack_options = {
        .nic = *options,
        .tcp = { .loop = loop, .limits = TCP_DEFAULT_LIMITS },
        .steering = &ports->steering,
        .core = index,
    };
    randombytes_buf(stack_options.tcp.secret, sizeof stack_options.tcp.secret);
    core->stack = ip_stack_create(&core->device, &stack_options, loop_now_ns(loop));
    if (index == 0)
        arp_announce(&core->stack->arp);
    loop_add_poller(loop, &core->poller);
}

void nic_core_destroy(struct nic_core *core)
{
    /* No loop runs any more, so this thread may use any queue. */
    core->sender = core;
    core->frames_this_turn = 0;
    ip_stack_destroy(core->stack);
    if (core->staged_count > 0)
        send_staged(core);
    drop_staged(core);
    rte_pktmbuf_free(core->reserved);
}
