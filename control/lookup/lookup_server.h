/* Answers clients' ZooKeeper lookups on any stream. Each loop keeps its own connections. */
#ifndef DORSAL_LOOKUP_SERVER_H
#define DORSAL_LOOKUP_SERVER_H

#include "control/lookup/znodes.h"
#include "dataplane/loop.h"
#include "dataplane/transport.h"

struct lookup_server;

/* Before the loops run. The znodes outlive the server. */
struct lookup_server *lookup_server_create(struct loop_group *loops, const struct znodes *znodes);

struct stream_acceptor lookup_server_acceptor(struct lookup_server *server);

/* After the transports that fed it have been destroyed. */
void lookup_server_destroy(struct lookup_server *server);

#endif
