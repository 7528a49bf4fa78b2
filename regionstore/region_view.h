/*
 * A view: all that holds a region's cells at one moment. It never changes; a
 * flush or a compaction publishes a new one, and RCU readers may go on using the
 * old one until their next quiescent state.
 */
#ifndef DORSAL_REGION_VIEW_H
#define DORSAL_REGION_VIEW_H

#include "base/rcu.h"

struct region_view {
    struct memstore *active; /* Takes the writes. */
    struct memstore *frozen; /* Being flushed, or NULL. */
    struct rcu_retired retired;
    size_t file_count;
    /* Of every family, in order of family, and within one with the highest max_sequence_id first.
     */
    struct store_file *files[];
};

#endif
