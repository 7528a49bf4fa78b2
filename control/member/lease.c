#include "control/member/lease.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/zookeeper/znode_access.h"

#define HOLD_POLL_US 2000
#define RENEWALS_PER_TIMEOUT 6

static uint64_t now_ns(void)
{
    return clock_read_ns(CLOCK_BOOTTIME);
}

static void pass(struct loop_gate *gate)
{
    struct znode_lease *lease = CONTAINER_OF(gate, struct znode_lease, gate);
    while (now_ns() >= atomic_load_explicit(&lease->end_ns, memory_order_relaxed) &&
           !lease->is_waived) {
        if (!lease->is_awaited)
            log_fatal("ZooKeeper has not confirmed this server, so it ends without a flush; the "
                      "cluster will recover its regions from their WALs");
        if (!atomic_exchange(&lease->has_lapsed, true))
            log_warning("ZooKeeper has not confirmed this server in time, so its regions may have "
                        "moved; answering nothing until it does");
        usleep(HOLD_POLL_US);
    }
}

__attribute__((noreturn)) static void die_of_loss(const struct znode_lease *lease)
{
    log_fatal("the znode %s has gone, so the master takes this server for dead", lease->path);
}

/* A check within a transaction goes to the leader, whereas a follower would answer a read. */
static bool renew(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                  struct error *error)
{
    (void)is_in_doubt;
    struct znode_lease *lease = CONTAINER_OF(duty, struct znode_lease, renewal);
    const uint64_t asked_ns = now_ns();
    zoo_op_t check;
    zoo_op_result_t result;
    zoo_check_op_init(&check, lease->path, ZNODE_ANY_VERSION);
    const int status = zoo_multi(handle, 1, &check, &result);
    if (status == ZNONODE)
        die_of_loss(lease);
    if (!znode_check(&(struct znode_access){ .error = error }, status, "check", lease->path))
        return false;

    /* The rest of the timeout allows for the leader hearing of the session late, and for drift. */
    const uint64_t timeout_ns = (uint64_t)zoo_recv_timeout(handle) * NS_PER_MS;
    lease->end_ns = asked_ns + timeout_ns * 2 / 3;
    lease->renewal_due_ns = asked_ns + timeout_ns / RENEWALS_PER_TIMEOUT;
    if (atomic_exchange(&lease->has_lapsed, false))
        log_info("ZooKeeper has confirmed this server again");
    return true;
}

static bool keep_vigil(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                       struct error *error)
{
    struct znode_lease *lease = CONTAINER_OF(duty, struct znode_lease, vigil);
    if (!is_in_doubt)
        return true;
    struct znode_access access = { .handle = handle, .error = error };
    struct znode_content found;
    bool is_kept = znode_read(&access, lease->path, ZNODE_WATCHED, &found);
    const bool is_acquired = lease->end_ns != 0;
    if (is_kept && is_acquired && !found.is_ours)
        die_of_loss(lease);
    if (is_kept && !is_acquired) {
        zookeeper_session_make_vital(lease->session);
        is_kept = znode_rewrite(&access, lease->path, &found, lease->data,
                                ZNODE_EPHEMERAL | ZNODE_WATCHED) &&
                  renew(&lease->renewal, handle, true, error);
    }
    arena_release(&access.arena);
    return is_kept;
}

bool lease_acquire(struct znode_lease *lease, struct zookeeper_session *session, const char *path,
                   struct span data, struct error *error)
{
    lease->gate.pass = pass;
    lease->session = session;
    lease->vigil.run = keep_vigil;
    lease->renewal.run = renew;
    lease->path = path;
    lease->data = data;
    lease->is_awaited = true;
    return zookeeper_session_add(session, &lease->vigil, error);
}

bool lease_renew(struct znode_lease *lease, struct error *error)
{
    return zookeeper_session_run(lease->session, &lease->renewal, error);
}

void lease_tend(struct znode_lease *lease)
{
    struct error error; /* The session says when it has lost its connection. */
    if (now_ns() >= lease->renewal_due_ns)
        lease_renew(lease, &error);
}

void lease_stop_waiting(struct znode_lease *lease)
{
    lease->is_awaited = false;
}

void lease_waive(struct znode_lease *lease)
{
    lease->is_waived = true;
}
