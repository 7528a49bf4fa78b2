#include "control/replication/claims.h"

#include "base/log.h"
#include "control/replication/names.h"
#include "regionstore/wal/wal_tail.h"

/* Only the ledger frees a peer, on this same thread. */
static struct peer *peer_of(struct replication *replication, const char *queue_id)
{
    replication_lock(replication);
    struct peer *peer = peers_find(replication, queue_id_peer(queue_id));
    replication_unlock(replication);
    return peer;
}

/* False if it is nowhere. Why one cannot be read is for its shipper to report. */
static bool measure_log(const struct root_directory *root, const char *name, uint64_t *bytes)
{
    struct error error;
    bool is_missing = false;
    struct wal_tail *tail = wal_tail_open(
        &(struct wal_tail_options){ .file_system = root->fs, .root = root->path, .name = name },
        &is_missing, &error);
    *bytes = 0;
    if (tail == NULL)
        return !is_missing;
    *bytes = wal_tail_file_bytes(tail);
    wal_tail_close(tail);
    return true;
}

static bool adopt(struct replication *replication, struct replication_znodes *znodes,
                  const char *queue_id)
{
    struct peer *peer = peer_of(replication, queue_id);
    struct stored_log *logs;
    size_t count;
    if (peer == NULL)
        return true;
    if (!queue_znodes_read(znodes, (struct queue_path){ replication->server_name, queue_id }, &logs,
                           &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes;
        measure_log(replication->options.root, logs[i].name, &bytes);
        replication_lock(replication);
        peer_adopt(peer, queue_id, logs[i], bytes);
        replication_unlock(replication);
    }
    if (count > 0)
        log_info("claimed the queue %s; WALs: %zu", queue_id, count);
    return true;
}

bool claims_take(struct replication *replication, struct replication_znodes *znodes,
                 struct queue_path dead)
{
    if (peer_of(replication, dead.queue) == NULL)
        return true;
    const char *id = queue_id_claimed(dead.queue, dead.server, &znodes->access.arena);
    const bool is_taken =
        queue_znodes_move(znodes, dead, (struct queue_path){ replication->server_name, id }) &&
        adopt(replication, znodes, id);
    replication->is_claim_in_doubt |= !is_taken;
    zookeeper_session_wake(replication->options.session);
    return is_taken;
}

bool claims_settle(struct replication *replication, struct replication_znodes *znodes)
{
    if (!replication->is_claim_in_doubt)
        return true;
    struct name_list queues;
    bool is_well = queue_znodes_list(
        znodes, (struct queue_path){ .server = replication->server_name }, &queues);
    for (size_t i = 0; is_well && i < queues.count; i++)
        is_well =
            !queue_id_is_claimed(queues.names[i]) || adopt(replication, znodes, queues.names[i]);
    replication->is_claim_in_doubt = !is_well;
    return is_well;
}

/* A start with the wrong --data must not use up the queues of the right one. */
static bool inherit(struct replication *replication, struct replication_znodes *znodes,
                    struct queue_path dead)
{
    if (peer_of(replication, dead.queue) == NULL)
        return queue_znodes_remove(znodes, dead);
    struct name_list logs;
    if (!queue_znodes_list(znodes, dead, &logs))
        return false;
    bool is_ours = logs.count == 0;
    for (size_t i = 0; !is_ours && i < logs.count; i++)
        is_ours = measure_log(replication->options.root, logs.names[i], &(uint64_t){ 0 });
    if (!is_ours)
        log_warning("leaving the queue %s of %s alone, since none of its WALs is in %s", dead.queue,
                    dead.server, replication->options.root->path);
    return !is_ours || claims_take(replication, znodes, dead);
}

static bool inherit_from(struct replication *replication, struct replication_znodes *znodes,
                         const char *server)
{
    struct name_list queues;
    bool is_well = queue_znodes_list(znodes, (struct queue_path){ .server = server }, &queues);
    for (size_t i = 0; is_well && i < queues.count; i++)
        is_well = inherit(replication, znodes, (struct queue_path){ server, queues.names[i] });
    return is_well && queue_znodes_remove_server_if_empty(znodes, server);
}

bool claims_take_all(struct replication *replication, struct replication_znodes *znodes)
{
    struct name_list servers;
    bool is_well = queue_znodes_list(znodes, (struct queue_path){ 0 }, &servers);
    for (size_t i = 0; is_well && i < servers.count; i++)
        is_well = inherit_from(replication, znodes, servers.names[i]);
    return is_well;
}
