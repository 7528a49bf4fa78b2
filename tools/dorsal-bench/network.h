/* Gives the RPC client the streams of a dataplane transport, on one loop. */
#ifndef DORSAL_BENCH_NETWORK_H
#define DORSAL_BENCH_NETWORK_H

#include "dataplane/loop.h"
#include "dataplane/transport.h"
#include "rpc/client/connection.h"
#include "tools/dorsal-bench/options.h"

#define NETWORK_KNOWN_PEERS 4

struct known_peer {
    char *address;
    struct endpoint endpoint;
};

/* What has passed over RPC connections, so that an echo can be given the same sizes. */
struct traffic {
    uint64_t requests;
    uint64_t request_bytes;
    uint64_t reply_bytes;
};

struct network {
    struct client_transport client;
    struct transport *transport;
    struct loop *loop;
    uint64_t received_ns; /* When the bytes that are being handled had arrived. */

    struct traffic traffic;
    const struct buffer *latest_output; /* The queue of the latest request, */
    size_t bytes_before_latest;         /* and its length without that. */

    /* Otherwise a socket for each call would measure the resolver. The latest come first. */
    struct known_peer known_peers[NETWORK_KNOWN_PEERS];

    /* A run waits for one thing at a time, so there is room for one scheduled task. */
    struct task *scheduled;
    uint64_t scheduled_for_ns;
    struct loop_timer timer;
};

/* Before the loop runs. The network must last as long as the loop. */
void network_init(struct network *network, struct transport *transport, struct loop *loop,
                  uint64_t timer_period_ns);
void network_release(struct network *network);

/* A stream to HOST:PORT, as the transport's connect gives it. */
struct stream *network_connect(struct network *network, const char *address,
                               const struct stream_handler *handler, void *context,
                               struct error *error);

/* A connection for data calls, with the options' user and timeout. NULL on failure. */
struct client_connection *network_open_connection(struct network *network, const char *address,
                                                  const struct options *options,
                                                  struct error *error);

/* Straight after a call has been started on such a connection. */
void network_count_request(struct network *network);

/* For what a stream's closed handler was given. */
const char *network_loss_reason(int error_number);

#endif
