/*
 * The built-in master of a single node. It owns the tables, and puts all their
 * regions on its host. Its functions block, and are for workers.
 *
 *   master_recover    before the owner cores run
 *   master_announce   once they run
 *   ...               the changes of tables, namespaces and snapshots; upkeep.h; the services
 *   master_close      while they still run
 *   master_destroy    after they have stopped, and before host_destroy
 *
 * It has two locks, taken in this order:
 *
 *   the change lock   is held through one change: an edit of meta, and the opening and
 *                     closing of regions that go with it. It alone guards tables' parents.
 *                     It is a claim on all of the host's regions.
 *   the tables lock   is held briefly, and never across I/O.
 *
 * Either is enough to read the tables, the namespaces and the region map. Changing them takes both.
 */
#ifndef DORSAL_MASTER_H
#define DORSAL_MASTER_H

#include <pthread.h>

#include "control/host/host.h"
#include "control/master/catalog.h"
#include "control/table_states.h"
#include "regionstore/nonce_table.h"

#define NONCES_REMEMBERED 4096
/* The only trouble that the master gives its host. */
#define UNOPENED_REGIONS "some regions could not be opened"

struct finished_procedure {
    struct nonce nonce;
    uint64_t id;
};

/* namespaces.h's. */
struct namespace_set {
    struct namespace_entry **namespaces; /* In order of name. */
    size_t count;
    int64_t last_edit_ms;
};

/* Told, on the master's thread and under no lock, that a client has deleted something. */
struct deletion_listener {
    void (*deleted)(void *context, struct span name, bool is_namespace); /* May be NULL. */
    void *context;
};

struct master {
    /* Any thread may read these. */
    struct host *host;
    struct table_states table_states;
    struct deletion_listener deletions; /* Set before any service runs. */
    _Atomic unsigned switches_off;      /* See switches.h. */

    struct catalog catalog;

    pthread_mutex_t tables_lock;
    struct table_set tables; /* With hbase:meta. */
    struct namespace_set namespaces;
    struct finished_procedure recent_procedures[NONCES_REMEMBERED]; /* A ring. */
    size_t procedure_count;

    /* upkeep.c's. */
    uint64_t files_changed_ns;
    uint64_t swept_ns;
    uint64_t snapshots_checked_ns;
};

/*
 * Brings back the tables and their data, and serves nothing yet. A directory that
 * Dorsal cannot take over is refused before the first write. After a failure the host is stopped.
 */
struct master *master_recover(struct host *host, struct error *error);

/* Opens the enabled tables, names this server in MasterData and meta, and only then serves meta. */
bool master_announce(struct master *master, struct error *error);

/* Flushes and closes the regions, and stops the host. No other call is running. */
void master_close(struct master *master);

/* Any thread but an RCU reader, once the master has been closed. */
void master_destroy(struct master *master);

/* The rest is for the master's own parts. */

void master_begin_change(struct master *master);
void master_end_change(struct master *master);
void master_lock_tables(struct master *master);
void master_unlock_tables(struct master *master);

void master_tell_of_deletion(const struct master *master, struct span name, bool is_namespace);

/* Under both locks. Tells other threads of the tables as they are now. */
void master_publish_tables(struct master *master);

/* The rest need the change lock. */

/* A table that is in neither the set nor the map, and whose regions do not serve. */
struct table *master_load_table(struct master *master, const Pb__TableSchema *descriptor,
                                const struct table_schema *schema,
                                const struct region_info *regions, size_t region_count,
                                struct error *error);

/* Destroys a table whose regions are closed, once it is out of the map and the set. */
void master_remove_table(struct master *master, struct table *table);

/* Puts the table in the set, and its regions in the map. The caller destroys any former one. */
void master_replace_table(struct master *master, struct table *former, struct table *table);

bool master_flush_table(struct master *master, const struct table *table, struct error *error);

/* These two go on after a failure, and report the first. Opening passes over those that serve. */
bool master_open_regions(struct master *master, struct region *const *regions, size_t count,
                         struct error *error);
bool master_close_regions(struct master *master, struct region *const *regions, size_t count,
                          struct error *error);

/* For a table that was opened ahead of a commit that then failed. A failure is logged. */
void master_close_uncommitted(struct master *master, const struct table *table);

/* For regions that meta says are open. A failure is logged, and upkeep tries again. */
bool master_reopen_regions(struct master *master, struct region *const *regions, size_t count);

/* There is one record, so any that an earlier failure left is settled first. Sets the sequence. */
bool master_record_intent(struct master *master, const struct intent *intent, struct error *error);

/*
 * Makes the directory of the table that the record of intent names agree with the table as
 * it is now, in its regions, its descriptor and its families. Then clears the record.
 */
bool master_settle_intent(struct master *master, struct error *error);

/* The same after a change, whose outcome stands: the next change or start tries again. */
void master_tidy_up(struct master *master);

#endif
