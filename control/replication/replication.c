#include "control/replication/replication.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/proto/replication.pb-c.h"
#include "control/replication/claims.h"
#include "control/replication/ledger.h"
#include "control/replication/peer_record.h"
#include "control/replication/shipper.h"

#define REFRESH_WAIT_NS (30 * NS_PER_SECOND)
#define LAST_SAVE_WAIT_NS (2 * NS_PER_SECOND)

bool replication_check_unneeded(const struct root_directory *root, struct error *error)
{
    return peer_record_check(root, NULL, error);
}

static bool load_peer(struct replication *replication, struct replication_znodes *znodes,
                      const void *id)
{
    struct stored_peer stored;
    if (!peer_znodes_read(znodes, id, &stored))
        return false;
    replication_lock(replication);
    peers_put(replication, id, &stored);
    replication_unlock(replication);
    return true;
}

static bool load(struct replication *replication, struct replication_znodes *znodes,
                 const void *unused)
{
    (void)unused;
    const struct replication_options *options = &replication->options;
    struct error *error = znodes->access.error;
    struct name_list ids;
    bool is_well = peer_znodes_list(znodes, &ids);
    for (size_t i = 0; is_well && i < ids.count; i++)
        is_well = load_peer(replication, znodes, ids.names[i]);
    return is_well && (options->is_member || (peer_record_check(options->root, &ids, error) &&
                                              peer_record_write(options->root, &ids, error) &&
                                              claims_take_all(replication, znodes)));
}

static void end_shippers(struct replication *replication)
{
    replication->is_stopping = true;
    FOR_EACH (peer, peer, &replication->peers)
        FOR_EACH_LANE (lane, peer)
            if (lane->shipper != NULL)
                shipper_interrupt(lane->shipper);
    for (;;) {
        bool is_any_left = false;
        FOR_EACH (peer, peer, &replication->peers)
            is_any_left |= ledger_reap_shippers(peer);
        if (!is_any_left)
            return;
        pthread_cond_wait(&replication->has_progressed, &replication->lock);
    }
}

struct replication *replication_open(const struct replication_options *options, struct error *error)
{
    struct arena arena = { 0 };
    struct replication *replication = memory_alloc(1, sizeof *replication);
    replication->options = *options;
    replication->server_name = memory_format("%s", identity_server_name(options->identity, &arena));
    replication->duty.run = ledger_run;
    pthread_mutex_init(&replication->lock, NULL);
    pthread_cond_init(&replication->has_progressed, NULL);
    TAILQ_INIT(&replication->peers);
    TAILQ_INIT(&replication->open_logs);
    arena_release(&arena);
    if (ledger_send_errand(replication, load, NULL, error) &&
        zookeeper_session_add(options->session, &replication->duty, error))
        return replication;
    replication_lock(replication);
    end_shippers(replication);
    replication_unlock(replication);
    replication_destroy(replication);
    return NULL;
}

void replication_stop(struct replication *replication)
{
    if (replication == NULL)
        return;
    replication_lock(replication);
    end_shippers(replication);
    /* A position that is not saved only has some entries shipped again. */
    if (!TAILQ_EMPTY(&replication->peers) &&
        zookeeper_session_is_connected(replication->options.session))
        ledger_await(replication, LAST_SAVE_WAIT_NS, &(struct error){ 0 });
    replication_unlock(replication);
}

void replication_destroy(struct replication *replication)
{
    if (replication == NULL)
        return;
    FOR_EACH (peer, peer, &replication->peers)
        peer_discard(replication, peer);
    FOR_EACH (open_log, open, &replication->open_logs) {
        live_wal_release(open->live);
        free(open);
    }
    pthread_cond_destroy(&replication->has_progressed);
    pthread_mutex_destroy(&replication->lock);
    free(replication->server_name);
    free(replication);
}

static bool refresh(struct replication *replication, const char *id, struct error *error)
{
    if (!ledger_send_errand(replication, load_peer, id, error))
        return false;
    replication_lock(replication);
    const bool is_recorded = ledger_await(replication, REFRESH_WAIT_NS, error);
    replication_unlock(replication);
    return is_recorded;
}

/* Whatever the change was, ZooKeeper has its result. */
bool replication_refresh_peer(struct replication *replication, struct span parameter,
                              struct error *error)
{
    struct arena arena = { 0 };
    const Pb__RefreshPeerParameter *message =
        protobuf_unpack(&pb__refresh_peer_parameter__descriptor, parameter, &arena);
    const bool is_done = message != NULL
                             ? refresh(replication, message->peer_id, error)
                             : error_set(error, ERROR_IO, "malformed RefreshPeerParameter");
    arena_release(&arena);
    return is_done;
}

static bool claim(struct replication *replication, struct replication_znodes *znodes,
                  const void *argument)
{
    const Pb__ClaimReplicationQueueRemoteParameter *message = argument;
    const char *server = server_name_text(message->crashed_server, &znodes->access.arena);
    return claims_take(replication, znodes, (struct queue_path){ server, message->queue });
}

bool replication_claim_queue(struct replication *replication, struct span parameter,
                             struct error *error)
{
    struct arena arena = { 0 };
    const void *message = protobuf_unpack(&pb__claim_replication_queue_remote_parameter__descriptor,
                                          parameter, &arena);
    const bool is_done =
        message != NULL
            ? ledger_send_errand(replication, claim, message, error)
            : error_set(error, ERROR_IO, "malformed ClaimReplicationQueueRemoteParameter");
    arena_release(&arena);
    return is_done;
}
