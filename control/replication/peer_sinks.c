#include "control/replication/peer_sinks.h"

#include <pthread.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "base/clock.h"
#include "control/replication/peer_config.h"
#include "control/replication/sink_set.h"

#define SURVEY_LIFE_NS (60 * NS_PER_SECOND)

struct peer_sinks {
    const struct replication_options *options;
    struct arena arena;
    struct cluster_key key;
    struct error key_fault; /* Its message is empty if the key is good. */

    pthread_mutex_t lock;
    uint64_t survey_due_ns;
    bool is_proven; /* There are sinks, and none has failed since they were chosen. */
    uint8_t cluster_id[CLUSTER_ID_BYTES];
    struct sink_set set;
};

struct peer_sinks *peer_sinks_create(const Pb__ReplicationPeer *config,
                                     const struct replication_options *options)
{
    struct peer_sinks *sinks = memory_alloc(1, sizeof *sinks);
    sinks->options = options;
    sinks->set.random.state = clock_monotonic_ns();
    pthread_mutex_init(&sinks->lock, NULL);
    peer_config_parse_key(config, &sinks->arena, &sinks->key, &sinks->key_fault);
    return sinks;
}

void peer_sinks_destroy(struct peer_sinks *sinks)
{
    sink_set_release(&sinks->set);
    pthread_mutex_destroy(&sinks->lock);
    arena_release(&sinks->arena);
    free(sinks);
}

static bool accept_survey(struct peer_sinks *sinks, const struct peer_cluster *cluster,
                          struct error *error)
{
    if (cluster->id == NULL || uuid_parse(cluster->id, sinks->cluster_id) != 0)
        return error_set(error, ERROR_IO, "there is no cluster under %s in the peer's ZooKeeper",
                         sinks->key.parent);
    if (strcmp(cluster->id, sinks->options->identity->cluster_id) == 0)
        return error_set(error, ERROR_IO, "the peer has this cluster's own id, %s", cluster->id);
    sink_set_choose(&sinks->set, cluster, &sinks->options->settings);
    return sinks->set.count > 0 || error_set(error, ERROR_IO, "the peer has no live RegionServer");
}

/* Gives up the lock meanwhile. Sinks that work outlast an outage of their ZooKeeper. */
static bool survey(struct peer_sinks *sinks, const atomic_bool *gives_up, struct arena *arena,
                   struct error *error)
{
    struct peer_cluster cluster;
    sinks->survey_due_ns = clock_monotonic_ns() + SURVEY_LIFE_NS;
    pthread_mutex_unlock(&sinks->lock);
    const bool is_answered = peer_cluster_survey(&sinks->key, gives_up, arena, &cluster, error);
    pthread_mutex_lock(&sinks->lock);
    if (is_answered)
        sinks->is_proven = accept_survey(sinks, &cluster, error);
    return sinks->is_proven;
}

bool peer_sinks_route(struct peer_sinks *sinks, const atomic_bool *gives_up, struct arena *arena,
                      struct route *route, struct error *error)
{
    if (sinks->key_fault.message[0] != '\0') {
        *error = sinks->key_fault;
        return false;
    }
    pthread_mutex_lock(&sinks->lock);
    const bool is_ready = (sinks->is_proven && clock_monotonic_ns() < sinks->survey_due_ns) ||
                          survey(sinks, gives_up, arena, error);
    if (is_ready) {
        struct sink_set *set = &sinks->set;
        const size_t start = random_below(&set->random, (uint32_t)set->count);
        memcpy(route->cluster_id, sinks->cluster_id, CLUSTER_ID_BYTES);
        route->count = MIN(set->count, (size_t)sinks->options->settings.parallel_calls_max);
        route->addresses = ARENA_NEW(arena, const char *, route->count);
        for (size_t i = 0; i < route->count; i++) {
            const char *address = set->sinks[(start + i) % set->count].address;
            route->addresses[i] =
                (const char *)arena_copy(arena, span_of(address, strlen(address) + 1)).ptr;
        }
    }
    pthread_mutex_unlock(&sinks->lock);
    return is_ready;
}

void peer_sinks_note(struct peer_sinks *sinks, const char *address, bool has_succeeded)
{
    pthread_mutex_lock(&sinks->lock);
    sink_set_note(&sinks->set, address, has_succeeded);
    sinks->is_proven &= has_succeeded;
    pthread_mutex_unlock(&sinks->lock);
}
