/*
 * A write job takes one region's mutations from a call's core to the region's
 * owner, and brings the outcomes back. A call may have several under way, so
 * each has its own arena, and reads nothing of the call that can change.
 */
#ifndef DORSAL_RPC_WRITE_JOB_H
#define DORSAL_RPC_WRITE_JOB_H

#include "base/proto/hbase.pb-c.h"
#include "regionstore/region_write.h"
#include "rpc/scheduling/step.h"

struct write_job {
    /* The caller sets these, and those of write that say what to do. */
    struct call *call;
    const Pb__RegionSpecifier *region_name;
    struct arena *arena;
    void (*returned)(struct write_job *job); /* On the call's core; perhaps at once. */

    struct region_write write;
    struct task trip;
    struct step step;
};

/* On the call's core. region is the one that region_name gave in this turn, or NULL. */
void write_job_start(struct write_job *job, struct region *region);

#endif
