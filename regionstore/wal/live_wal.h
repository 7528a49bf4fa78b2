/*
 * What replication sees of the files that this server writes, meta's excepted.
 *
 * A file is announced once it exists with its header, and gets no entry until it has been
 * admitted. Meanwhile its group goes on in the former file, so a ZooKeeper outage only puts
 * off rolling. A group that has no usable file (at the start, or after a full disk) holds its
 * writes. An announced file is never deleted: even one without entries goes to oldWALs/.
 *
 * Bytes are shippable once they have been written, and synced if hbase.wal.hsync is set,
 * and the fence has been checked. They always end where an entry ends. A power loss can
 * therefore leave a peer with writes that this server has lost.
 */
#ifndef DORSAL_LIVE_WAL_H
#define DORSAL_LIVE_WAL_H

#include "base/file_system.h"

struct live_wal;

/* The first three are called on the WAL's threads and must only take note. All or none are set. */
struct wal_listener {
    /*
     * A group's files come in order, and up to two are unfinished at a time: a new peer
     * needs both. You get one reference. Call live_wal_admit, here or later.
     */
    void (*created)(void *context, struct live_wal *wal);
    /* Once for each live_wal_watch that returned true, unless the file is finished first. */
    void (*grew)(void *context, struct live_wal *wal);
    /* Its length is final. At a stop this also comes for a file that was never admitted. */
    void (*finished)(void *context, struct live_wal *wal);
    /*
     * For a single node's cleaner, once it has found old files in oldWALs/. Gives the names of
     * all WALs that any queue holds, in the arena; or false, and then nothing is deleted. It
     * may block briefly, but must not wait for an outage to end. NULL if there are no queues.
     */
    bool (*list_queued)(void *context, struct arena *arena, struct file_names *names);
    void *context;
};

/* All of these are for any thread, and none blocks. */

/* Without a directory. */
const char *live_wal_name(const struct live_wal *wal);

/* Every queue has the file, so entries may be written to it. */
void live_wal_admit(struct live_wal *wal);

/* Ask this before the length: if it is true, the length that follows is final. */
bool live_wal_is_finished(const struct live_wal *wal);
uint64_t live_wal_shippable_bytes(const struct live_wal *wal);

/*
 * Asks for one call of grew when the file gets longer than seen_bytes. False if it is
 * longer already, or finished; a call may come all the same. Several watches share one call.
 */
bool live_wal_watch(struct live_wal *wal, uint64_t seen_bytes);

void live_wal_retain(struct live_wal *wal);
void live_wal_release(struct live_wal *wal);

/* The rest is for the WAL's own use. */

/* Tells the listener, which outlives the group. One more reference is the caller's. */
struct live_wal *live_wal_announce(const struct wal_listener *listener, const char *name,
                                   uint64_t bytes);

/* Blocks for up to that long. */
bool live_wal_await_admission(struct live_wal *wal, uint64_t wait_ns);

void live_wal_grow(struct live_wal *wal, uint64_t bytes);

/* Also drops the caller's reference. */
void live_wal_finish(struct live_wal *wal, uint64_t bytes);

#endif
