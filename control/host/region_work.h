/*
 * The work of the remote procedures about regions. Each takes the procedure's serialized
 * parameter, and blocks. Any number of workers may call them at once.
 */
#ifndef DORSAL_HOST_REGION_WORK_H
#define DORSAL_HOST_REGION_WORK_H

#include "base/proto/files.pb-c.h"
#include "control/host/host.h"

/* FlushRegionCallable. */
bool region_work_flush(struct host *host, struct span parameter, struct error *error);

/* SnapshotRegionCallable. */
bool region_work_snapshot(struct host *host, struct span parameter, struct error *error);

/* SnapshotVerifyCallable. The region may be on any server. */
bool region_work_verify_snapshot(struct host *host, struct span parameter, struct error *error);

/* A region's part of any snapshot, in the arena. */
Pb__SnapshotRegionManifest *region_work_describe(const struct host *host, struct region *region,
                                                 struct arena *arena);

#endif
