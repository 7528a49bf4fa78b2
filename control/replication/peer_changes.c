#include "control/replication/peer_changes.h"

#include "base/clock.h"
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

/* The root directory never names a peer that ZooKeeper lacks, wherever a crash cuts this short. */
bool peer_change(struct replication *replication, const char *id, const struct stored_peer *wanted,
                 struct error *error)
{
    if (!zookeeper_session_is_connected(replication->options.session))
        return error_set(error, ERROR_IO, "cannot change a peer while ZooKeeper does not answer");
    struct arena arena = { 0 };
    const struct stored_peer former = peer_look_up(replication, id, &arena);
    const bool is_changed =
        wanted->exists ? put(replication, id, wanted, CHANGE_WAIT_NS, error) &&
                             (former.exists || record_peers_but(replication, "", &arena, error))
                       : record_peers_but(replication, id, &arena, error) &&
                             put(replication, id, wanted, CHANGE_WAIT_NS, error);
    if (!is_changed && wanted->exists)
        put(replication, id, &former, 0, &(struct error){ 0 });
    arena_release(&arena);
    return is_changed;
}
