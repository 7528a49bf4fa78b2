#include "control/replication/peer_changes.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/replication/ledger.h"
#include "control/replication/peer_record.h"

#define CHANGE_WAIT_NS (20 * NS_PER_SECOND)

struct stored_peer peer_look_up(struct replication *replication, const char *id,
                                struct arena *arena)
{
    replication_lock(replication);
    const struct stored_peer stored =
        peer_describe(peers_find(replication, span_of_text(id)), arena);
    replication_unlock(replication);
    return stored;
}

static bool record_peers_but(struct replication *replication, const char *omitted_id,
                             struct arena *arena, struct error *error)
{
    const struct replication_report report = replication_report(replication, arena);
    struct name_list ids = { .names = ARENA_NEW(arena, char *, report.count) };
    for (size_t i = 0; i < report.count; i++)
        if (strcmp(report.peers[i].id, omitted_id) != 0)
            ids.names[ids.count++] = (char *)report.peers[i].id;
    return peer_record_write(replication->options.root, &ids, error);
}

static bool put(struct replication *replication, const char *id, const struct stored_peer *stored,
                uint64_t wait_ns, struct error *error)
{
    replication_lock(replication);
    peers_put(replication, id, stored);
    const bool is_recorded = ledger_await(replication, wait_ns, error);
    replication_unlock(replication);
    return is_recorded;
}

/* The root directory names a peer only once ZooKeeper has it, wherever a crash cuts this short. */
static bool add(struct replication *replication, const char *id, const struct stored_peer *wanted,
                struct arena *arena, struct error *error)
{
    if (put(replication, id, wanted, CHANGE_WAIT_NS, error) &&
        record_peers_but(replication, "", arena, error))
        return true;
    put(replication, id, &(struct stored_peer){ 0 }, 0, &(struct error){ 0 });
    return false;
}

struct change {
    const char *id;
    const struct stored_peer *wanted;
};

/* ZooKeeper comes first: what a change makes the shippers pass over cannot be had back. */
static bool alter(struct replication *replication, struct replication_znodes *znodes,
                  const void *argument)
{
    const struct change *change = argument;
    const bool is_written = ledger_check_parent(replication, znodes) &&
                            peer_znodes_write(znodes, change->id, change->wanted);
    replication->is_parent_in_doubt |= !is_written;
    replication_lock(replication);
    if (is_written)
        peers_put(replication, change->id, change->wanted);
    ledger_note_change(replication);
    replication_unlock(replication);
    return is_written;
}

static bool remove_peer(struct replication *replication, const struct change *change,
                        struct arena *arena, struct error *error)
{
    if (!record_peers_but(replication, change->id, arena, error))
        return false;
    if (!ledger_send_errand(replication, alter, change, error)) {
        struct error cause;
        if (!record_peers_but(replication, "", arena, &cause))
            log_error("%s", cause.message);
        return false;
    }
    /* If its queues' znodes outlast this, they go when ZooKeeper is back. */
    replication_lock(replication);
    ledger_await(replication, CHANGE_WAIT_NS, &(struct error){ 0 });
    replication_unlock(replication);
    return true;
}

bool peer_change(struct replication *replication, const char *id, const struct stored_peer *wanted,
                 struct error *error)
{
    if (!zookeeper_session_is_connected(replication->options.session))
        return error_set(error, ERROR_IO, "cannot change a peer while ZooKeeper does not answer");
    struct arena arena = { 0 };
    const struct change change = { id, wanted };
    bool is_changed;
    if (!wanted->exists)
        is_changed = remove_peer(replication, &change, &arena, error);
    else if (peer_look_up(replication, id, &arena).exists)
        is_changed = ledger_send_errand(replication, alter, &change, error);
    else
        is_changed = add(replication, id, wanted, &arena, error);
    arena_release(&arena);
    return is_changed;
}
