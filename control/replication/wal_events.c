/* What the store tells the replication of its WALs, and asks it. */
#include <stdlib.h>

#include "control/replication/ledger.h"
#include "control/replication/names.h"

static void enqueue(void *context, struct live_wal *live)
{
    struct replication *replication = context;
    struct open_log *open = memory_alloc(1, sizeof *open);
    open->live = live;
    replication_lock(replication);
    TAILQ_INSERT_TAIL(&replication->open_logs, open, link);
    FOR_EACH (peer, peer, &replication->peers) {
        if (!peer->is_removed) {
            peer_enqueue(peer, live);
            open->awaited_change = ledger_note_change(replication);
        }
    }
    if (open->awaited_change == 0)
        live_wal_admit(live);
    replication_unlock(replication);
}

static void ring_lanes(void *context, struct live_wal *live)
{
    struct replication *replication = context;
    const struct span group = log_name_group(live_wal_name(live));
    replication_lock(replication);
    FOR_EACH (peer, peer, &replication->peers)
        FOR_EACH (lane, lane, &peer_own_queue(peer)->lanes)
            if (span_equal(span_of_text(lane->group), group))
                bell_ring(&lane->bell, BELL_GROWTH);
    replication_unlock(replication);
}

static void forget(void *context, struct live_wal *live)
{
    struct replication *replication = context;
    ring_lanes(replication, live);
    replication_lock(replication);
    FOR_EACH (open_log, open, &replication->open_logs) {
        if (open->live == live) {
            TAILQ_REMOVE(&replication->open_logs, open, link);
            free(open);
        }
    }
    replication_unlock(replication);
    live_wal_release(live);
}

/* A log leaves its lane only once its znode has gone. */
static bool list_queued(void *context, struct arena *arena, struct file_names *names)
{
    struct replication *replication = context;
    struct buffer list = { 0 };
    replication_lock(replication);
    FOR_EACH (peer, peer, &replication->peers) {
        FOR_EACH_LANE (lane, peer) {
            FOR_EACH (queued_log, log, &lane->logs) {
                const char *name = arena_format(arena, "%s", log->name);
                buffer_append(&list, span_of((const void *)&name, sizeof name));
            }
        }
    }
    replication_unlock(replication);
    names->count = buffer_length(&list) / sizeof *names->names;
    names->names = (const char **)arena_copy(arena, buffer_span(&list)).ptr;
    buffer_release(&list);
    return true;
}

struct wal_listener replication_wal_listener(struct replication *replication)
{
    if (replication == NULL)
        return (struct wal_listener){ 0 };
    return (struct wal_listener){ .created = enqueue,
                                  .grew = ring_lanes,
                                  .finished = forget,
                                  .list_queued = list_queued,
                                  .context = replication };
}
