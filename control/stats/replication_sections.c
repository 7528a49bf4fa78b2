#include "control/stats/replication_sections.h"

#include "control/replication/replication.h"
#include "control/sink/sink.h"

static void describe_peer(json_t *entry, const struct peer_report *peer)
{
    static const char *const states[] = {
        [PEER_ENABLED] = "enabled",
        [PEER_DISABLED] = "disabled",
        [PEER_UNSUPPORTED] = "unsupported",
    };
    field_set_text(entry, "peer", peer->id);
    field_set_text(entry, "cluster_key", peer->cluster_key);
    field_set_text(entry, "state", states[peer->state]);
    field_set_number(entry, "is_enabled", peer->state == PEER_ENABLED);
    field_set_number(entry, "is_failing", peer->last_error[0] != '\0');
    field_set_number(entry, "lag_ms", peer->lag_ms);
    field_set_number(entry, "queue_length", peer->queue_length);
    field_set_number(entry, "backlog_bytes", peer->backlog_bytes);
    field_set_number(entry, "claimed_queues", peer->claimed_queues);
    field_set_number(entry, "read_entries", peer->read_entries);
    field_set_number(entry, "shipped_entries", peer->shipped_entries);
    field_set_number(entry, "shipped_bytes", peer->shipped_bytes);
    field_set_number(entry, "shipped_batches", peer->shipped_batches);
    field_set_number(entry, "failures", peer->failures);
    field_set_number(entry, "last_shipped_at_ms", (uint64_t)MAX(peer->last_shipped_ms, 0));
    field_set_number(entry, "last_shipped_age_ms", peer->last_shipped_age_ms);
    field_set_text(entry, "last_error", peer->last_error);
}

static void describe_sink(json_t *object, struct sink_report sink)
{
    field_set_number(object, "applied_batches", sink.applied_batches);
    field_set_number(object, "applied_entries", sink.applied_entries);
    field_set_number(object, "applied_cells", sink.applied_cells);
    field_set_number(object, "applied_bytes", sink.applied_bytes);
    field_set_number(object, "failed_batches", sink.failed_batches);
    field_set_number(object, "open_batches", sink.open_batches);
    field_set_number(object, "last_applied_at_ms", (uint64_t)sink.last_applied_ms);
    field_set_number(object, "last_applied_age_ms", sink.last_applied_age_ms);
}

void replication_sections_fill(struct snapshot *snapshot, struct replication *replication,
                               const struct sink *sink)
{
    const struct replication_report report = replication_report(replication, &snapshot->arena);
    for (size_t i = 0; i < report.count; i++)
        describe_peer(list_add_entry(snapshot->sections[SECTION_PEERS]), &report.peers[i]);
    describe_sink(snapshot->sections[SECTION_SINK],
                  sink != NULL ? sink_report(sink) : (struct sink_report){ 0 });
}
