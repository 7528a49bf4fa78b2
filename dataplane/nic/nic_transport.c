#include "dataplane/nic/nic_transport.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "dataplane/nic/nic_core.h"

struct nic_transport {
    struct transport transport;
    struct nic_options options;
    struct ports ports;
    unsigned core_count;
    struct nic_core *cores;
};

static struct nic_transport *nic_transport_of(const struct transport *transport)
{
    return CONTAINER_OF(transport, struct nic_transport, transport);
}

static bool refuse_to_listen(struct endpoint local, const char *reason, struct error *error)
{
    return error_set(error, ERROR_IO, "cannot listen on %s: %s", endpoint_text(local).text, reason);
}

static bool listen_on(struct transport *base, struct endpoint *local,
                      struct stream_acceptor acceptor, struct error *error)
{
    const struct nic_transport *transport = nic_transport_of(base);
    if (local->address != INADDR_ANY && local->address != transport->options.address)
        return refuse_to_listen(*local, "that is not the address of the DPDK ports", error);
    local->address = transport->options.address;
    if (local->port == 0)
        return refuse_to_listen(*local, "a DPDK port needs a port number", error);
    for (unsigned i = 0; i < transport->core_count; i++)
        if (!tcp_listen(transport->cores[i].stack->tcp, local->port, acceptor))
            return refuse_to_listen(*local, strerror(EADDRINUSE), error);
    return true;
}

static struct stream *connect_to(struct transport *base, struct loop *loop, struct endpoint peer,
                                 const struct stream_handler *handler, void *context,
                                 struct error *error)
{
    struct ip_stack *stack = nic_transport_of(base)->cores[loop_index(loop)].stack;
    return ip_stack_connect(stack, peer, handler, context, error);
}

static void destroy(struct transport *base)
{
    struct nic_transport *transport = nic_transport_of(base);
    for (unsigned i = 0; i < transport->core_count; i++)
        nic_core_destroy(&transport->cores[i]);
    ports_close(&transport->ports);
    free(transport->cores);
    free(transport);
}

struct transport *nic_transport_create(struct loop_group *loops, const struct nic_options *options,
                                       struct error *error)
{
    struct nic_transport *transport = memory_alloc_lines(1, sizeof *transport);
    transport->transport =
        (struct transport){ .listen = listen_on, .connect = connect_to, .destroy = destroy };
    transport->options = *options;
    if (!ports_open(&transport->ports, loop_group_size(loops), sizeof(struct nic_handover),
                    error)) {
        destroy(&transport->transport);
        return NULL;
    }
    transport->core_count = loop_group_size(loops);
    transport->cores = memory_alloc_lines(transport->core_count, sizeof *transport->cores);
    for (unsigned i = 0; i < transport->core_count; i++)
        nic_core_init(transport->cores, loop_group_get(loops, i), &transport->ports, options);
    return &transport->transport;
}

void nic_transport_read_counters(const struct transport *transport,
                                 void (*visit)(void *context, const char *name, uint64_t value),
                                 void *context)
{
    const struct nic_transport *nic = nic_transport_of(transport);
    uint64_t nic_sums[NIC_COUNTERS] = { 0 };
    uint64_t ip_sums[IP_COUNTERS] = { 0 };
    uint64_t tcp_sums[TCP_COUNTERS] = { 0 };
    for (unsigned each = 0; each < nic->core_count; each++) {
        const struct nic_core *core = &nic->cores[each];
        for (unsigned i = 0; i < NIC_COUNTERS; i++)
            nic_sums[i] += counter_read(&core->counters[i]);
        for (unsigned i = 0; i < IP_COUNTERS; i++)
            ip_sums[i] += counter_read(&core->stack->counters[i]);
        for (unsigned i = 0; i < TCP_COUNTERS; i++)
            tcp_sums[i] += tcp_read_counter(core->stack->tcp, i);
    }
    for (unsigned i = 0; i < NIC_COUNTERS; i++)
        visit(context, NIC_COUNTER_NAMES[i], nic_sums[i]);
    for (unsigned i = 0; i < IP_COUNTERS; i++)
        visit(context, IP_COUNTER_NAMES[i], ip_sums[i]);
    for (unsigned i = 0; i < TCP_COUNTERS; i++)
        visit(context, TCP_COUNTER_NAMES[i], tcp_sums[i]);
}

void nic_transport_read_ports(const struct transport *transport,
                              void (*visit)(void *context, const struct port_report *port),
                              void *context)
{
    ports_report(&nic_transport_of(transport)->ports, visit, context);
}
