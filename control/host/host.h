/*
 * The host is what any RegionServer has, whoever its master is: the store, the region map
 * that the lcores read, and the roster of the regions that are here. The built-in master fills
 * the map and the roster a table at a time; a member, a region at a time (assignment.h).
 * Unless they say otherwise, its functions are for any worker.
 *
 *   host_create       before the owner cores run; so is store_begin_writing
 *   ...               assignment.h, growth.h, loads.h, region_work.h, services.h
 *   host_stop         while they still run, if they ever did
 *   host_destroy      after they have stopped
 *
 * A claim keeps others from opening or closing regions, and may be held across I/O. The lock
 * is taken last, and never held across I/O.
 */
#ifndef DORSAL_HOST_H
#define DORSAL_HOST_H

#include <pthread.h>

#include "base/buffer.h"
#include "control/identity.h"
#include "control/tuning.h"
#include "regionstore/files/region_directory.h"
#include "regionstore/region_map.h"
#include "regionstore/root_directory.h"
#include "regionstore/store.h"

/* What the options point to outlives the host. */
struct host_options {
    const struct root_directory *root;
    const struct identity *identity;
    struct executor *const *owners; /* The cores that write to regions. The first has meta. */
    unsigned owner_count;
    struct tuning tuning;
    struct wal_listener wal_listener; /* Zeroed if nothing is replicated. */
    bool is_member;                   /* Of a cluster with HBase's own master. */
};

struct roster_entry {
    struct region *region;
    bool is_enabled; /* The built-in master keeps the regions of disabled tables here too. */
};

struct region_claim {
    struct span encoded_name;
    struct region_claim *next;
};

struct host {
    /* Any thread may read these. */
    struct host_options options;
    const char *server_name;
    struct store *store;
    struct region_map *regions;
    struct counter open_regions;
    struct counter roster_changes;
    _Atomic uint64_t requests_per_second;
    atomic_bool is_stopping;       /* Set it to end waits, and to start no more upkeep. */
    _Atomic(const char *) trouble; /* A literal that the health check reports, or NULL. */

    pthread_mutex_t lock;
    struct roster_entry *roster; /* By table, and then by start key. All of them are loaded. */
    size_t roster_count;
    uint64_t requests_sampled_ns;
    uint64_t requests_sampled;

    /* This lock guards only what follows it, and the store's threads take it. */
    pthread_mutex_t notes_lock;
    struct buffer changed_regions;
    struct region_claim *claims;
    bool is_all_claimed;
    pthread_cond_t claim_ended;

    struct arena arena;
};

/* Writes nothing. The store's threads take the caller's CPU affinity. */
struct host *host_create(const struct host_options *options);

/* Every open region has been closed, or has failed to. */
void host_stop(struct host *host);

/* Any thread but an RCU reader. Unloads the regions that are still on the roster. */
void host_destroy(struct host *host);

/* NULL, with a NotServingRegionException, unless the region serves. */
struct region *host_retain_region(struct host *host, struct span encoded_name, struct error *error);

/* For what looks at a region's files, or stages some. It borrows from the region. */
struct region_directory host_directory_of(const struct host *host, const struct region *region);

/* These wait their turn. A claim, and its name, are the caller's to keep until it ends. */
void host_claim_region(struct host *host, struct region_claim *claim, struct span encoded_name);
void host_end_claim(struct host *host, struct region_claim *claim);
void host_claim_all(struct host *host);
void host_end_claim_on_all(struct host *host);

/* These take the lock, under which alone the map changes. */
void host_map_regions(struct host *host, struct region *const *regions, size_t count);
void host_unmap_regions(struct host *host, struct region *const *regions, size_t count);

/* Takes the lock. How many of the table's regions are here. */
size_t host_count_regions(struct host *host, struct span table);

void host_lock(struct host *host);
void host_unlock(struct host *host);

/* The rest need the lock. */

/* The host takes over the array, which came from memory_alloc. */
void host_replace_roster(struct host *host, struct roster_entry *roster, size_t count);

/* The regions of enabled tables, in the arena. They are borrowed while the lock is held. */
struct region **host_list_regions(const struct host *host, size_t *count, struct arena *arena);

/* How many entries in a row, from that one on, are of one table. */
size_t host_table_run(const struct host *host, size_t first);

#endif
