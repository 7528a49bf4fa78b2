/* A snapshot in Prometheus's text format. */
#ifndef DORSAL_STATS_PROMETHEUS_H
#define DORSAL_STATS_PROMETHEUS_H

#include <stdio.h>

#include "control/stats/snapshot.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void prometheus_write(FILE *out, const struct snapshot *snapshot);

#endif
