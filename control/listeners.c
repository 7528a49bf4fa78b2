#include "control/listeners.h"

#include "control/machine.h"
#include "dataplane/nic/nic_transport.h"
#include "dataplane/socket_transport.h"

static void forward(void *context, struct stream *stream)
{
    const struct stream_acceptor *acceptor = context;
    acceptor->accepted(acceptor->context, stream);
}

/* Port 0 is replaced by the port picked, which the next transport then uses too. */
static bool listen_on(struct listeners *listeners, struct transport *transport,
                      uint16_t lookup_port, struct error *error)
{
    struct endpoint *rpc = &listeners->reachable_at;
    struct endpoint lookups = { rpc->address, lookup_port };
    struct error cause;
    /* First the fixed port, so that a picked one cannot take it. */
    if (lookup_port != 0 &&
        !transport->listen(transport, &lookups,
                           (struct stream_acceptor){ forward, &listeners->lookups }, &cause))
        return error_set(error, ERROR_IO, "%s (--lookup-port)", cause.message);
    return transport->listen(transport, rpc, (struct stream_acceptor){ forward, &listeners->rpc },
                             &cause) ||
           error_set(error, ERROR_IO, "%s (--listen)", cause.message);
}

bool listeners_open(struct listeners *listeners, const struct command_line *line,
                    struct loop_group *loops, struct error *error)
{
    listeners->reachable_at = line->listen;
    if (line->uses_sockets) {
        listeners->sockets = socket_transport_create(loops);
        if (!listen_on(listeners, listeners->sockets, line->lookup_port, error))
            return false;
    }
    if (line->uses_nic) {
        listeners->nic = nic_transport_create(loops, &line->nic, error);
        listeners->reachable_at.address = line->nic.address;
        return listeners->nic != NULL &&
               listen_on(listeners, listeners->nic, line->lookup_port, error);
    }
    if (listeners->reachable_at.address == INADDR_ANY)
        listeners->reachable_at.address = machine_address();
    return true;
}

void listeners_close(struct listeners *listeners)
{
    if (listeners->nic != NULL)
        listeners->nic->destroy(listeners->nic);
    if (listeners->sockets != NULL)
        listeners->sockets->destroy(listeners->sockets);
}
