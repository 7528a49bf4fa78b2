/* The HTTP port. Each connection has a thread of libmicrohttpd's, and none changes anything. */
#ifndef DORSAL_STATS_HTTP_H
#define DORSAL_STATS_HTTP_H

#include "base/endpoint.h"
#include "control/stats/sampler.h"

struct MHD_Daemon;

struct MHD_Daemon *http_start(struct endpoint local, struct sampler *sampler, struct error *error);

/* Closes the connections, and waits for their threads. */
void http_stop(struct MHD_Daemon *daemon);

#endif
