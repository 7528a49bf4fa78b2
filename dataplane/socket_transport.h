/* Streams over kernel sockets. The first loop accepts, and deals connections to all in turn. */
#ifndef DORSAL_SOCKET_TRANSPORT_H
#define DORSAL_SOCKET_TRANSPORT_H

#include "dataplane/loop.h"
#include "dataplane/transport.h"

/* Before the loops run. */
struct transport *socket_transport_create(struct loop_group *loops);

#endif
