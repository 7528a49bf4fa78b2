/*
 * What the parts of the store share. Nothing outside store*.c and upkeep/ includes it.
 *
 * Locks are taken in this order: a region's flush_lock, its view_lock, the store's lock.
 * The store's lock is never held across I/O or a wait for an owner.
 */
#ifndef DORSAL_UPKEEP_H
#define DORSAL_UPKEEP_H

#include <pthread.h>
#include <semaphore.h>

#include "base/buffer.h"
#include "regionstore/files/compaction_policy.h"
#include "regionstore/files/rewrite.h"
#include "regionstore/store.h"
#include "regionstore/wal/former_wals.h"

enum store_counter {
    COUNT_FLUSHES,
    COUNT_FLUSHED_BYTES,
    COUNT_FLUSH_FAILURES,
    COUNT_COMPACTIONS,
    COUNT_MAJOR_COMPACTIONS,
    COUNT_COMPACTED_BYTES,
    COUNT_COMPACTION_FAILURES,
    COUNT_REPLAYED_CELLS,
    STORE_COUNTERS,
};

struct wal_group {
    _Atomic(struct wal *) wal; /* NULL until store_open_group. */
    struct executor *owner;
    size_t region_count;
    uint64_t abandoned_wal_file; /* The oldest that a region still needed when it was unloaded. */
};

#define DEPARTURES_MAX 4096

/* A region that was unloaded. If it comes back, it gets the same WAL group. */
struct departure {
    uint64_t name_hash;
    struct wal_group *group;
};

struct thread_pool {
    pthread_t *threads;
    size_t count;
};

struct store {
    struct store_options options; /* A member's file system is its fence's. */
    struct fence *fence;          /* NULL on a single node. */
    struct compaction_settings compaction_settings;
    uint32_t tick_ms;
    struct memory_budget budget;
    struct memory_budget meta_budget;
    size_t empty_memstore_bytes;
    struct block_cache *cache;
    struct nonce_table *nonces;
    struct region_keeper keeper;
    _Atomic uint64_t counters[STORE_COUNTERS];

    struct worker *sleeper;
    struct worker *housekeeper;
    struct thread_pool flushers;
    struct thread_pool compactors;
    sem_t flush_may_be_due;

    pthread_mutex_t lock;
    pthread_cond_t compactions_changed;
    LIST_HEAD(, kept_region) regions;
    struct wal_group *groups; /* One for each owner, and then meta's. */
    unsigned next_owner;
    struct departure departures[DEPARTURES_MAX]; /* A ring. */
    size_t departure_count;
    uint64_t last_compaction_ticket;
    bool are_compactions_off;
    uint64_t unloaded_request_count;
    uint64_t last_opening_ns; /* 0 until a region has been opened. */
    bool is_stopping;
    /* By is_meta: every edit of those former logs is in a loaded region or in a store file. */
    bool has_replayed[2];

    /* The starting thread's until has_replayed says so, and then the housekeeper's. */
    struct former_wals former;
    bool has_found_former;

    pthread_mutex_t cleaning_lock; /* One cleaner at a time. */

    /* The housekeeper's. */
    uint64_t next_cleaning_ns;
    uint64_t next_shedding_ns;
    uint64_t next_compaction_check_ns;
    uint64_t next_complaint_ns;
};

enum compaction_request {
    REQUEST_NONE,
    REQUEST_MINOR,
    REQUEST_MAJOR,
};

/* A file that HBase's log splitter left in the region's recovered.edits/. */
struct edits_file {
    const char *path;
    uint64_t last_sequence_id;
};

/* The store's side of a region. It lasts as long as the region, even after an unload. */
struct kept_region {
    struct store *store;
    struct region *region;
    struct region_directory directory;
    struct wal_group *group;

    /* Held across a flush, a bulk load, an opening or a closing. */
    pthread_mutex_t flush_lock;
    bool is_tidy;
    bool is_half_recovered; /* A replay failed, so a flush would claim edits that it lacks. */
    bool has_frozen;
    uint64_t frozen_sequence_id;
    uint64_t floor_sequence_id; /* Ids up to this one are flushed, and never given out again. */
    uint64_t open_sequence_id;
    _Atomic uint64_t flushed_sequence_id; /* Any thread reads it. */
    struct buffer unsaved_stamps;
    struct edits_file *edits_files; /* In order of sequence id, in the region's arena. */
    size_t edits_file_count;
    size_t replayed_edits_file_count;

    /* Held while the view is replaced, or used by a thread that is not an RCU reader. */
    pthread_mutex_t view_lock;
    bool has_served; /* From then on, only the owner publishes views. */
    struct counter file_count;
    struct counter file_bytes;

    /* The compactor's while is_compacting, and otherwise under flush_lock. */
    struct store_files replaced; /* Out of the view, and yet to be archived. */
    uint16_t next_family;

    /* Under the store's lock. */
    LIST_ENTRY(kept_region) link;
    bool is_loaded;
    atomic_bool is_open; /* A running compaction also reads it, without the lock. */
    bool needs_former_logs;
    bool is_flushing;
    uint64_t flush_retry_ns;
    uint64_t compaction_ticket; /* Its place in the queue; 0 if it is not there. */
    bool is_compacting;
    bool is_compacting_major;
    unsigned compaction_failures;
    uint64_t compaction_retry_ns;
    uint8_t requests[]; /* An enum compaction_request for each family. */
};

/* Creates the group's WAL, unless it has one. One thread at a time for each group. */
bool store_open_group(struct store *store, struct wal_group *group, struct error *error);

static inline void store_count(struct store *store, enum store_counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&store->counters[counter], amount, memory_order_relaxed);
}

static inline struct file_run run_of(const struct store_files *files)
{
    return (struct file_run){ files->files, files->count };
}

static inline uint64_t run_bytes(struct file_run run)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < run.count; i++)
        bytes += hfile_info(run.files[i]->hfile)->bytes;
    return bytes;
}

/* Under flush_lock, once that id and all edits up to it are durable in the region's directory. */
static inline void note_flushed(struct kept_region *kept, uint64_t sequence_id)
{
    if (sequence_id > kept->flushed_sequence_id)
        atomic_store(&kept->flushed_sequence_id, sequence_id);
}

/* Exact under flush_lock, and otherwise a hint. */
static inline bool region_has_edits(const struct region *region)
{
    return counter_read(&region->backlog.active_bytes) > 0 ||
           counter_read(&region->backlog.frozen_bytes) > 0;
}

#endif
