#include "control/member/replication_load.h"

#include "control/replication/replication.h"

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

void replication_load_add(Pb__ServerLoad *load, const struct node *node, struct arena *arena)
{
    const struct replication_report report = replication_report(node->replication, arena);
    load->n_replloadsource = report.count;
    load->replloadsource = ARENA_NEW(arena, Pb__ReplicationLoadSource *, report.count);
    for (size_t i = 0; i < report.count; i++)
        load->replloadsource[i] = load_of_peer(&report.peers[i], arena);
}
