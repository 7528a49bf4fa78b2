#include "control/member/replication_load.h"

#include "control/replication/replication.h"
#include "control/sink/sink.h"

static Pb__ReplicationLoadSource *load_of_peer(const struct peer_report *peer, struct arena *arena)
{
    Pb__ReplicationLoadSource *load = protobuf_new(&pb__replication_load_source__descriptor, arena);
    load->peerid = load->queueid = (char *)peer->id;
    load->ageoflastshippedop = peer->last_shipped_age_ms;
    load->sizeoflogqueue = (uint32_t)peer->queue_length;
    load->timestampoflastshippedop = (uint64_t)peer->last_shipped_ms;
    load->replicationlag = peer->lag_ms;
    load->has_running = load->has_editssincerestart = true;
    load->has_editsread = load->has_opsshipped = true;
    load->running = peer->state != PEER_UNSUPPORTED;
    load->editssincerestart = peer->read_entries > 0;
    load->editsread = peer->read_entries;
    load->opsshipped = peer->shipped_entries;
    return load;
}

static Pb__ReplicationLoadSink *load_of_sink(const struct node *node, struct arena *arena)
{
    const struct sink_report report = sink_report(node->sink);
    Pb__ReplicationLoadSink *load = protobuf_new(&pb__replication_load_sink__descriptor, arena);
    load->has_timestampstarted = load->has_totalopsprocessed = true;
    load->timestampstarted = (uint64_t)node->identity.start_code;
    load->totalopsprocessed = report.applied_entries;
    load->ageoflastappliedop = report.last_applied_age_ms;
    /* The shell takes the time of the start to mean that nothing has come yet. */
    load->timestampsoflastappliedop = MAX((uint64_t)report.last_applied_ms, load->timestampstarted);
    return load;
}

void replication_load_add(Pb__ServerLoad *load, const struct node *node, struct arena *arena)
{
    const struct replication_report report = replication_report(node->replication, arena);
    load->replloadsink = load_of_sink(node, arena);
    load->n_replloadsource = report.count;
    load->replloadsource = ARENA_NEW(arena, Pb__ReplicationLoadSource *, report.count);
    for (size_t i = 0; i < report.count; i++)
        load->replloadsource[i] = load_of_peer(&report.peers[i], arena);
}
