/*
 * A region: one range of a table's rows. One thread, its owner, writes to it
 * (region_write.h). Any RCU reader may read it (region_scanner.h).
 *
 * A region is counted. The region map's readers borrow it until their next
 * quiescent state; whoever needs it for longer retains it.
 */
#ifndef DORSAL_REGION_H
#define DORSAL_REGION_H

#include <stdalign.h>

#include "base/executor.h"
#include "base/rcu.h"
#include "regionstore/memory_budget.h"
#include "regionstore/read_points.h"
#include "regionstore/region_info.h"
#include "regionstore/region_view.h"
#include "regionstore/row_stamps.h"
#include "regionstore/table_schema.h"
#include "regionstore/wal/wal_entry.h"

struct region_options {
    const struct region_info *info;    /* Copied. */
    const struct table_schema *schema; /* Copied. */
    struct memory_budget *budget;      /* Outlives the region. */
    struct block_cache *cache;         /* Likewise. */
    struct executor *owner;
    struct wal *wal;       /* A group of that same owner. */
    size_t cell_bytes_max; /* hbase.server.keyvalue.maxsize; 0 for no limit. */
};

struct region {
    /* Fixed at creation. */
    struct region_info info;
    struct table_schema *schema;
    struct block_cache *cache;
    struct memory_budget *budget;
    struct executor *owner;
    struct wal *wal;
    size_t cell_bytes_max;
    struct arena names;

    atomic_bool is_serving;
    _Atomic(struct region_view *) view;

    /* Cells up to this sequence id are committed, and only they are visible. */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t read_point;

    /* The owner's. */
    alignas(CACHE_LINE_BYTES) uint64_t last_sequence_id;
    struct row_stamps stamps;

    alignas(CACHE_LINE_BYTES) _Atomic unsigned references;
    struct read_points read_points;
    struct rcu_retired retired;
};

/* Empty and not yet serving, with one reference for the caller. */
struct region *region_create(const struct region_options *options);

/* For an RCU reader, until its next quiescent state. */
static inline const struct region_view *region_current_view(const struct region *region)
{
    return atomic_load_explicit(&region->view, memory_order_acquire);
}

/* Any thread. The last release frees the region after a grace period. */
void region_retain(struct region *region);
void region_release(struct region *region);

/*
 * Recovery, on one thread, before the region first serves. Entries may come in
 * any order, and the budget does not stop them. now_ms is the wall clock.
 */
bool region_replay(struct region *region, const struct wal_entry *entry, int64_t now_ms,
                   struct error *error);

/* Any thread. A region may be opened again after a close, with all that it held. */
void region_open(struct region *region);

/* From a worker. Refuses calls from now on, and waits until the pending writes have committed. */
void region_close(struct region *region);

/* False, with a NotServingRegionException, once the region is closed. */
bool region_check_serving(const struct region *region, struct error *error);

/* Whether the row is a valid key within the region; if it is outside, the error has that kind. */
bool region_check_row(const struct region *region, struct span row, enum error_kind outside,
                      struct error *error);

/* The index of the family; or -1, with a NoSuchColumnFamilyException. */
int region_find_family(const struct region *region, struct span family, struct error *error);

#endif
