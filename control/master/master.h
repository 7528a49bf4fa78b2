/*
 * The built-in master of a single node. It owns the tables, their regions, the
 * WAL groups and the region map. Its functions block, and are for one worker,
 * "the master's thread", unless they say otherwise.
 *
 *   master_recover    before the owner cores run
 *   master_announce   once they run
 *   ...               schema_change.h, and the services
 *   master_close      while they still run
 *   master_destroy    after they have stopped
 */
#ifndef DORSAL_MASTER_H
#define DORSAL_MASTER_H

#include "base/counter.h"
#include "control/master/catalog.h"
#include "control/table_states.h"
#include "regionstore/region_map.h"
#include "regionstore/root_directory.h"

#define NONCES_REMEMBERED 4096

/* What the options point to outlives the master. */
struct master_options {
    const struct root_directory *root;
    const struct identity *identity;
    struct executor *const *owners; /* The cores that write to regions. The first has meta. */
    unsigned owner_count;
    size_t memory_budget_bytes;
    size_t cell_bytes_max;
    bool wal_always_syncs;
    bool replay_skips_errors;
};

struct owner_core {
    struct wal *wal;
    size_t region_count;
};

/* A client sends one of these with a schema change, and the same one when it retries. */
struct nonce {
    uint64_t group;
    uint64_t value; /* 0 for none. */
};

struct finished_procedure {
    struct nonce nonce;
    uint64_t id;
};

struct master {
    /* Any thread may read these. */
    struct region_map *regions;
    struct table_states table_states;
    struct memory_budget budget;
    struct counter open_regions;

    struct master_options options;
    struct table_set tables; /* With hbase:meta. */
    struct catalog catalog;
    /* Not limited, so that a table can be deleted when the budget is spent. */
    struct memory_budget meta_budget;
    struct wal *meta_wal;
    struct owner_core *cores;
    struct finished_procedure recent_procedures[NONCES_REMEMBERED]; /* A ring. */
    size_t procedure_count;
};

/* Brings back the tables and their data. Nothing is served yet. */
struct master *master_recover(const struct master_options *options, struct error *error);

/* Opens the enabled tables, names this server in meta, and only then serves meta. */
void master_announce(struct master *master);

/* Closes the regions and the WALs. */
void master_close(struct master *master);

/* Any thread but an RCU reader. Either the master was closed, or it was never announced. */
void master_destroy(struct master *master);

/* The rest is for the master's own parts. */

/* Makes a table's regions, which are not yet in the map and do not serve. */
struct table *master_add_table(struct master *master, const Pb__TableSchema *descriptor,
                               const struct table_schema *schema, const struct region_info *regions,
                               size_t region_count);

/* The table's regions are closed. Returns once their memory is free, unless a scanner has them. */
void master_remove_table(struct master *master, struct table *table);

/* Tells other threads of the tables as they are now. */
void master_publish_tables(struct master *master);

/* Makes the directory that the record of intent names agree with meta, and clears the record. */
bool master_settle_intent(struct master *master, struct error *error);

#endif
