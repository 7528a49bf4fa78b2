/* Gives the RPC client the streams of a dataplane transport, on one loop. */
#ifndef DORSAL_BENCH_NETWORK_H
#define DORSAL_BENCH_NETWORK_H

#include "dataplane/loop.h"
#include "dataplane/transport.h"
#include "rpc/client/transport.h"

struct network {
    struct client_transport client;
    struct transport *transport;
    struct loop *loop;
    uint64_t received_ns; /* When the bytes that are being handled had arrived. */

    /* A run waits for one thing at a time, so there is room for one scheduled task. */
    struct task *scheduled;
    uint64_t scheduled_for_ns;
    struct loop_timer timer;
};

/* Before the loop runs. The network must last as long as the loop. */
void network_init(struct network *network, struct transport *transport, struct loop *loop);

#endif
