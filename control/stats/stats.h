/*
 * What the server shows of itself, on DPDK's telemetry socket and over HTTP. A
 * process has one set of statistics, and calls these in order. Until snapshots begin
 * the answer to all but /dorsal/stats is that the server is starting, and after the
 * withdrawal that it is stopping.
 */
#ifndef DORSAL_STATS_H
#define DORSAL_STATS_H

#include "base/endpoint.h"
#include "control/stats/sources.h"

/* Before eal_start, which pins this thread and makes those that look commands up. */
void stats_start(void);

/* Optional. It answers at once, so /health can be asked during a long recovery. */
bool stats_serve_http(struct endpoint local, struct error *error);

/* /dorsal/stats answers from now on. The struct is copied; its targets last until stats_stop. */
void stats_offer(const struct stats_sources *sources);

/* Any thread, once the regions are open. */
void stats_begin_snapshots(void);

/* Any thread but a loop, while the loops still run. Then no snapshots begin. */
void stats_withdraw(void);

void stats_stop(void);

#endif
