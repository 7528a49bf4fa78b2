/*
 * A WAL group: the log of one owner core's regions, or of meta.
 *
 * The owner appends entries to a batch in memory. The batch goes to the group's
 * writer thread by way of a task on the owner, so it holds a whole turn's edits,
 * and while one batch is being written the next one fills. The owner never
 * blocks. If the disk is full, the batch waits for room. Any other failed write or
 * sync ends the process before anything that depends on it is acknowledged.
 */
#ifndef DORSAL_WAL_H
#define DORSAL_WAL_H

#include "base/executor.h"
#include "base/file_system.h"
#include "regionstore/durability.h"
#include "regionstore/wal/fence.h"
#include "regionstore/wal/live_wal.h"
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
    /* A new file is started at this size, or this long after the first entry; 0 for never. */
    uint64_t roll_bytes;
    uint64_t roll_period_ms;
    /* Replay goes by the times in files' names, so ours follow this one whatever the clock says. */
    int64_t newest_former_ms;
    /* Each may be NULL, and otherwise outlives the group. */
    const struct wal_listener *listener;
    struct fence *fence;
};

/*
 * Creates the group's first file under ROOT/WALs/<server name>/, and waits for no
 * sync unless it has a listener. It posts nothing to the owner, which need not run yet. The group's
 * threads take the caller's CPU affinity, so call this from a worker, or before
 * the EAL pins the main thread.
 */
struct wal *wal_open(const struct wal_options *options, struct error *error);

/*
 * From a worker, while the owner still runs but appends no more. Writes what is
 * left and the trailer, syncs, and lets the waiting tasks run.
 * A file that got no entry is deleted, unless it was announced. If nothing was ever appended or
 * awaited, any thread may call this, and the owner need not run.
 */
void wal_finish(struct wal *wal);

/* Finishes the group if that has not been done, and frees it. */
void wal_close(struct wal *wal);

/*
 * Owner only. entry->cells gives only a length: the caller writes the cells to
 * the address returned, before it calls any other function of this group.
 */
uint8_t *wal_append(struct wal *wal, const struct wal_entry *entry);

/*
 * Owner only. Runs the task on the owner, never from inside this call, once all
 * that has been appended is written (DURABILITY_SYNC_WAL or weaker) or synced
 * (DURABILITY_FSYNC_WAL). Tasks run in the order of these calls. A fence is checked
 * after the call and before the task, even if there is nothing to write.
 */
void wal_await(struct wal *wal, enum durability durability, struct task *task,
               void (*run)(struct task *task));

/* Owner only. So much is unwritten that even ASYNC_WAL writes must wait, to bound memory. */
bool wal_is_backlogged(const struct wal *wal);

/* Any thread. A batch is waiting for room on the disk. */
bool wal_is_stalled(const struct wal *wal);

/* Any thread. Files are numbered from 0. What is appended from now on goes to this one or later. */
uint64_t wal_file_number(const struct wal *wal);

/* From a worker, before wal_finish. Afterwards all that has been written survives a power loss. */
void wal_sync(struct wal *wal);

/* From a worker, before wal_finish. Starts a new file, unless the present one has no entries. */
bool wal_roll(struct wal *wal, struct error *error);

/* From one worker at a time. Moves the finished files with lower numbers to oldWALs/. */
bool wal_archive(struct wal *wal, uint64_t needed_number, struct error *error);

#endif
