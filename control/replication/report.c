#include <stdlib.h>

#include "base/clock.h"
#include "control/replication/queues.h"

static void add_lane(struct peer_report *report, const struct lane *lane, int64_t now_ms,
                     struct arena *arena)
{
    FOR_EACH (queued_log, log, &lane->logs) {
        if (log->is_shipped)
            continue;
        const uint64_t bytes =
            log->live != NULL ? live_wal_shippable_bytes(log->live) : log->claimed_bytes;
        report->queue_length++;
        report->backlog_bytes += bytes - MIN(bytes, log->position);
    }
    /* An entry that cannot be read has waited at least since that was found. */
    const bool is_unread = lane->waiting_since_ms == 0 && lane->trouble.message[0] != '\0';
    const int64_t since_ms = is_unread ? lane->troubled_since_ms : lane->waiting_since_ms;
    if (since_ms != 0)
        report->lag_ms = MAX(report->lag_ms, (uint64_t)MAX(now_ms - since_ms, 1));
    if (report->last_error[0] == '\0')
        report->last_error = arena_format(arena, "%s", lane->trouble.message);
}

static struct peer_report report_of(const struct peer *peer, struct arena *arena)
{
    const int64_t now_ms = clock_wall_ms();
    struct peer_report report = peer->totals;
    report.id = arena_format(arena, "%s", peer->id);
    report.cluster_key = arena_format(arena, "%s", peer->cluster_key);
    report.last_error = arena_format(arena, "%s", peer->refusal.message);
    report.state = peer->is_enabled ? PEER_ENABLED : PEER_DISABLED;
    if (report.last_error[0] != '\0')
        report.state = PEER_UNSUPPORTED;
    FOR_EACH (queue, queue, &peer->queues) {
        report.claimed_queues += queue->is_claimed;
        FOR_EACH (lane, lane, &queue->lanes)
            add_lane(&report, lane, now_ms, arena);
    }
    return report;
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp(((const struct peer_report *)left)->id, ((const struct peer_report *)right)->id);
}

struct replication_report replication_report(struct replication *replication, struct arena *arena)
{
    struct replication_report report = { 0 };
    if (replication == NULL)
        return report;
    size_t count_max = 0;
    replication_lock(replication);
    FOR_EACH (peer, peer, &replication->peers)
        count_max++;
    report.peers = ARENA_NEW(arena, struct peer_report, count_max);
    FOR_EACH (peer, peer, &replication->peers)
        if (!peer->is_removed)
            report.peers[report.count++] = report_of(peer, arena);
    replication_unlock(replication);
    qsort(report.peers, report.count, sizeof *report.peers, compare_ids);
    return report;
}
