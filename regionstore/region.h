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

#include "base/counter.h"
#include "base/executor.h"
#include "base/rcu.h"
#include "regionstore/held_rows.h"
#include "regionstore/memory_budget.h"
#include "regionstore/read_points.h"
#include "regionstore/region_info.h"
#include "regionstore/region_view.h"
#include "regionstore/request_counts.h"
#include "regionstore/row_stamps.h"
#include "regionstore/table_schema.h"
#include "regionstore/write_gate.h"

#define NO_WAL_FILE UINT64_MAX

struct region_options {
    const struct region_info *info;    /* Copied. */
    const struct table_schema *schema; /* Copied. */
    struct memory_budget *budget;      /* Outlives the region. */
    struct block_cache *cache;         /* Likewise. */
    struct nonce_table *nonces;        /* Likewise; NULL if no write will have a nonce. */
    struct executor *owner;
    struct wal *wal;              /* A group of that same owner. */
    struct fence *fence;          /* That group's, or NULL. */
    size_t cell_bytes_max;        /* hbase.server.keyvalue.maxsize; 0 for no limit. */
    struct region_keeper *keeper; /* Outlives the region. NULL if nothing will ever flush it. */
    uint64_t flush_bytes;
    unsigned core_count; /* Of those that may read it; 0 stands for 1. */
};

/* What a region has yet to flush or compact. Any thread reads it. */
struct region_backlog {
    /* The owner sets these. A memstore without edits counts as 0 bytes. */
    struct counter active_bytes;
    struct counter frozen_bytes;
    struct counter delayed_writes;
    struct counter parked_writes; /* How often one has had to wait for its own read. */
    _Atomic int64_t active_since_ms;
    _Atomic uint64_t oldest_wal_file; /* No unflushed edit is in a file with a lower number. */

    _Atomic unsigned file_pressure;
    atomic_bool is_taking_files; /* A bulk load is being committed, so the gate is shut. */
};

struct region {
    /* Fixed at creation. */
    struct region_info info;
    struct table_schema *schema;
    struct block_cache *cache;
    struct nonce_table *nonces;
    struct memory_budget *budget;
    struct executor *owner;
    struct wal *wal;          /* The store sets it later, but before the region first serves. */
    struct fence *fence;      /* NULL unless this server is a cluster member. */
    struct span scope_fields; /* For each WAL entry. */
    size_t cell_bytes_max;
    struct region_keeper *keeper;
    uint64_t flush_bytes;
    struct kept_region *kept; /* The store's own state, which is freed with the region. */
    struct arena names;
    struct request_counts requests;

    atomic_bool is_serving;
    _Atomic(struct region_view *) view;
    _Atomic uint64_t quota_memo; /* For those who charge its calls to quotas. Seldom written. */

    /* Cells up to this sequence id are committed, and only they are visible. */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t read_point;

    /* The owner's. */
    alignas(CACHE_LINE_BYTES) uint64_t last_sequence_id;
    size_t pending_slices;    /* Applied, and not yet committed. */
    uint64_t active_wal_file; /* As oldest_wal_file, for the active memstore alone. */
    struct row_stamps stamps;
    struct held_rows held_rows;
    struct write_gate gate;
    struct region_backlog backlog;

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

/* Any thread. Of its memstores together, the one being flushed included. */
static inline uint64_t region_memstore_bytes(const struct region *region)
{
    return counter_read(&region->backlog.active_bytes) +
           counter_read(&region->backlog.frozen_bytes);
}

/* Any thread. The last release frees the region after a grace period. */
void region_retain(struct region *region);
void region_release(struct region *region);

/* The owner's, or recovery's: after cells were added to the active memstore. */
void region_note_edits(struct region *region, int64_t now_ms);

/* Any thread. A region may be opened again after a close, with all that it held. */
void region_open(struct region *region);

/* From a worker. Refuses calls from now on, and then is as region_await_commits for them all. */
bool region_close(struct region *region, struct error *error);

/* From a worker. Waits for the read point to reach that id. Fails if the WAL's disk is full. */
bool region_await_commits(const struct region *region, uint64_t sequence_id, struct error *error);

/* False, with a NotServingRegionException, once the region is closed. A fenced server exits. */
bool region_check_serving(const struct region *region, struct error *error);

/* Whether the row is a valid key within the region; if it is outside, the error has that kind. */
bool region_check_row(const struct region *region, struct span row, enum error_kind outside,
                      struct error *error);

/* The index of the family; or -1, with a NoSuchColumnFamilyException. */
int region_find_family(const struct region *region, struct span family, struct error *error);

#endif
