#include "control/replication/sink_set.h"

#include <stdlib.h>

enum preference {
    PROVEN,
    UNTRIED,
    FAILING,
    PREFERENCE_COUNT
};

static struct sink *find(const struct sink_set *set, const char *address)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->sinks[i].address, address) == 0)
            return &set->sinks[i];
    return NULL;
}

static size_t share_of(size_t server_count, double ratio)
{
    const double exact = (double)server_count * ratio;
    const size_t whole = (size_t)exact;
    return MIN(server_count, MAX(1, whole + ((double)whole < exact)));
}

static const char **shuffle(const struct peer_cluster *cluster, struct random *random)
{
    const char **order = memory_alloc(cluster->address_count + 1, sizeof *order);
    for (size_t i = 0; i < cluster->address_count; i++) {
        const size_t place = random_below(random, (uint32_t)i + 1);
        order[i] = order[place];
        order[place] = cluster->addresses[i];
    }
    return order;
}

void sink_set_choose(struct sink_set *set, const struct peer_cluster *cluster,
                     const struct replication_settings *settings)
{
    const size_t wanted = share_of(cluster->address_count, settings->sink_ratio);
    const char **order = shuffle(cluster, &set->random);
    struct sink_set next = { memory_alloc(wanted + 1, sizeof *next.sinks), 0, set->random };
    for (enum preference round = PROVEN; round < PREFERENCE_COUNT; round++) {
        for (size_t i = 0; i < cluster->address_count && next.count < wanted; i++) {
            const struct sink *former = find(set, order[i]);
            const enum preference preference = former == NULL ? UNTRIED
                                               : former->failures > settings->sink_failures_max
                                                   ? FAILING
                                                   : PROVEN;
            if (preference == round && find(&next, order[i]) == NULL)
                next.sinks[next.count++] = (struct sink){ memory_copy(span_of_text(order[i])),
                                                          round == PROVEN ? former->failures : 0 };
        }
    }
    free((void *)order);
    sink_set_release(set);
    *set = next;
}

void sink_set_note(struct sink_set *set, const char *address, bool has_succeeded)
{
    struct sink *sink = find(set, address);
    if (sink != NULL)
        sink->failures = has_succeeded ? 0 : sink->failures + 1;
}

void sink_set_release(struct sink_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->sinks[i].address);
    free(set->sinks);
    *set = (struct sink_set){ .random = set->random };
}
