/*
 * A WAL group: the log of one owner core's regions, or of meta.
 *
 * The owner appends entries to a batch in memory. The batch goes to the group's
 * writer thread by way of a task on the owner, so it holds a whole turn's edits,
 * and while one batch is being written the next one fills. The owner never
 * blocks. A failed write or sync ends the process before anything that depends
 * on it is acknowledged.
 */
#ifndef DORSAL_WAL_H
#define DORSAL_WAL_H

#include "base/executor.h"
#include "base/file_system.h"
#include "regionstore/durability.h"
#include "regionstore/wal/wal_entry.h"

#define WAL_GROUP_META (-1)

struct wal;

struct wal_options {
    struct file_system *file_system;
    const char *root;        /* HBase's root directory, which exists. */
    const char *server_name; /* host,port,startcode */
    int group;               /* From 0, or WAL_GROUP_META. */
    struct executor *owner;
    bool always_syncs; /* hbase.wal.hsync: every wait is as for DURABILITY_FSYNC_WAL. */
};

/*
 * Creates the group's file under ROOT/WALs/<server name>/, and waits for no
 * sync. It posts nothing to the owner, which need not run yet. The group's
 * threads take the caller's CPU affinity, so call this from a worker, or before
 * the EAL pins the main thread.
 */
struct wal *wal_open(const struct wal_options *options, struct error *error);

/*
 * From a worker, while the owner still runs but appends no more. Writes what is
 * left and the trailer, syncs, lets the waiting tasks run, and frees the group.
 * A file that got no entry is deleted. If nothing was ever appended or awaited,
 * any thread may call this, and the owner need not run.
 */
void wal_close(struct wal *wal);

/*
 * Owner only. entry->cells gives only a length: the caller writes the cells to
 * the address returned, before it calls any other function of this group.
 */
uint8_t *wal_append(struct wal *wal, const struct wal_entry *entry);

/*
 * Owner only. Runs the task on the owner, never from inside this call, once all
 * that has been appended is written (DURABILITY_SYNC_WAL or weaker) or synced
 * (DURABILITY_FSYNC_WAL). Tasks run in the order of these calls.
 */
void wal_await(struct wal *wal, enum durability durability, struct task *task,
               void (*run)(struct task *task));

/* Owner only. So much is unwritten that even ASYNC_WAL writes must wait, to bound memory. */
bool wal_is_backlogged(const struct wal *wal);

#endif
