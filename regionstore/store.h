/*
 * The store: a node's regions on disk, with their WAL groups, the block cache,
 * and the threads that flush, compact and clean up. It knows nothing of tables
 * or of the catalog. Unless they say otherwise, its functions block, and are for
 * workers; several may call at once, but not about the same region's life cycle:
 *
 *   store_load_region -> store_recover -> store_open_region <-> store_close_region
 *                                                               -> store_unload_region
 *
 * A cluster member shares its root directory, and has a simpler cycle, all while the owners run:
 *
 *   store_load_region -> store_open_region -> store_close_region -> store_unload_region
 *
 * It replays nobody's WALs and cleans no archive. It is fenced (fence.h): once the master has
 * renamed its WAL directory it changes no file and acknowledges nothing, and the process exits.
 */
#ifndef DORSAL_STORE_H
#define DORSAL_STORE_H

#include "base/file_system.h"
#include "regionstore/files/bulk_load.h"
#include "regionstore/region.h"
#include "regionstore/store_settings.h"
#include "regionstore/wal/live_wal.h"

/* Called on one of the store's threads, so it must only take note. */
struct store_listener {
    /* Optional. After a flush or a compaction, the region may have outgrown its limit. */
    void (*files_changed)(void *context, struct region *region);
    void *context;
};

/* What the options point to outlives the store. */
struct store_options {
    struct file_system *file_system;
    const char *root;
    const char *server_name;
    struct executor *const *owners; /* The cores that write to regions. The first has meta. */
    unsigned owner_count;
    struct store_settings settings;
    struct store_listener listener;
    struct wal_listener wal_listener; /* Zeroed if nothing is replicated. */
    bool is_member;
};

struct store;

/* Writes nothing until store_begin_writing. Its threads take the caller's CPU affinity. */
struct store *store_create(const struct store_options *options);

/*
 * Opens the region's store files, and changes nothing on disk, so a refusal (a
 * file that Dorsal cannot read) leaves the directory untouched. The region goes to
 * the owner with the fewest, does not serve yet, and has one reference for the caller.
 */
struct region *store_load_region(struct store *store, const struct region_info *info,
                                 const struct table_schema *schema, struct error *error);

/*
 * Loads a closed region once more, with another schema. The new one has the same owner,
 * and its timestamps carry on from the former's. Only one of the two may open again.
 */
struct region *store_reload_region(struct store *store, struct region *former,
                                   const struct table_schema *schema, struct error *error);

/*
 * Before the owners run. Replays recovered.edits and what former servers left
 * under WALs/, meta's logs or else the others, into these regions. Edits of other
 * regions are passed over. Meta's replay changes nothing on disk, so the catalog can
 * be judged first. The others' needs store_begin_writing, and flushes if memory runs
 * short. Former logs stay where they are until all that they hold has been flushed.
 */
bool store_recover(struct store *store, bool is_meta, struct region *const *regions, size_t count,
                   struct error *error);

/* Changes nothing. Refuses by name if a former log has a form that Dorsal cannot read. */
bool store_check_logs(struct store *store, struct error *error);

/*
 * Creates WALs/<server name>/ and the WAL groups, before any region is opened. The owners
 * may run or not. A member's group for meta is created when meta is first opened. A member
 * calls this before it creates its znode: the master cannot fence a directory that comes later.
 */
bool store_begin_writing(struct store *store, struct error *error);

/*
 * While the owners run. Tidies the region's directory, and lets it serve, flush and compact.
 * A member first replays, flushes and deletes its recovered edits, and writes a .seqid file.
 * After a failure, unload the region.
 */
bool store_open_region(struct store *store, struct region *region, struct error *error);

/* A member's open_seq_num, after store_open_region. It is higher at each opening, on any server. */
uint64_t store_open_sequence_id(const struct region *region);

/*
 * Any thread. For RegionLoad, of the region and of each family alike: every edit up to this
 * id is durably in store files, and no server will give out such an id again.
 */
uint64_t store_flushed_sequence_id(const struct region *region);

/* Any thread. A member makes every change in the root directory through this, which is fenced. */
struct file_system *store_file_system(struct store *store);

/* Starts a new file in each WAL group that has entries. Fails if one is not admitted soon. */
bool store_roll_wals(struct store *store, struct error *error);

/*
 * Refuses calls, drains, ends any compaction, flushes, and writes the .seqid file.
 * Also for a region that was recovered and never opened. If it fails, the region
 * keeps its cells and may be opened again.
 */
bool store_close_region(struct store *store, struct region *region, struct error *error);

/* Drops the caller's reference to a region that is closed, or has no edits. */
void store_unload_region(struct store *store, struct region *region);

/* The same for many, with one sweep of the block cache. */
void store_unload_regions(struct store *store, struct region *const *regions, size_t count);

/* Returns once all that was written before the call is in store files. */
bool store_flush(struct store *store, struct region *region, struct error *error);

#define EVERY_FAMILY (-1)

enum compaction_state {
    COMPACTION_NONE,
    COMPACTION_MINOR,
    COMPACTION_MAJOR,
    COMPACTION_MAJOR_AND_MINOR,
};

/* Any thread; neither blocks. A queued compaction counts as a running one. */
void store_request_compaction(struct store *store, struct region *region, int family,
                              bool is_major);
enum compaction_state store_compaction_state(struct store *store, struct region *region);

/* Any thread but an RCU reader. The region's files, for the caller to release. */
struct store_files store_list_files(struct store *store, struct region *region);

/*
 * Bulk load: flushes, and then adds the files, for readers and across a crash, all or
 * none. The region's writes wait meanwhile, so flush beforehand to keep that short.
 */
bool store_add_files(struct store *store, struct region *region, const struct staged_file *files,
                     size_t count, struct error *error);

/* Cleans oldWALs/ and archive/ now, as it does periodically. A member leaves that to its master. */
bool store_clean_archives(struct store *store, struct error *error);

/* Any thread. The rows that clients have read and written since the start. */
uint64_t store_request_count(struct store *store);

/* Any thread. Reports each of the store's counters, and the cache's. */
void store_report(struct store *store,
                  void (*report)(void *context, const char *name, uint64_t value), void *context);

/*
 * While the owners still run, if they ever did. Every open region has been closed, or failed to.
 * The WALs are finished, and archived if nothing needs them; their directory stays. A member
 * calls this before it gives up its znode, or the master's clean-up would fence it.
 */
void store_stop(struct store *store);

/* After the owners have stopped, and every region has been unloaded. */
void store_destroy(struct store *store);

#endif
