#include "rpc/quota/quotas.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/rcu.h"

struct quotas *quotas_create(const struct quota_options *options)
{
    const uint64_t now_ns = clock_monotonic_ns();
    struct quotas *quotas = memory_alloc_lines(1, sizeof *quotas);
    quotas->options = *options;
    quotas->map = quota_map_create((struct quota_rules){ 0 }, NULL, options, now_ns);
    quotas->shortcuts = memory_alloc_lines(options->core_count, sizeof *quotas->shortcuts);
    quotas->default_users = default_users_create(options, now_ns);
    pthread_mutex_init(&quotas->report_lock, NULL);
    return quotas;
}

void quotas_destroy(struct quotas *quotas)
{
    if (quotas == NULL)
        return;
    quota_map_destroy(quotas->map, NULL);
    default_users_destroy(quotas->default_users);
    pthread_mutex_destroy(&quotas->report_lock);
    free(quotas->shortcuts);
    free(quotas);
}

void quotas_switch(struct quotas *quotas, bool is_on)
{
    const struct quota_map *map = quotas->map;
    quotas->is_throttling = is_on && (map->has_throttles || quotas->default_users != NULL);
}

void quotas_publish(struct quotas *quotas, struct quota_rules rules, bool is_switched_on)
{
    const uint64_t now_ns = clock_monotonic_ns();
    struct quota_map *former = quotas->map;
    struct quota_map *map = quota_map_create(rules, former, &quotas->options, now_ns);
    default_users_tend(quotas->default_users, now_ns);
    pthread_mutex_lock(&quotas->report_lock);
    quotas->map = map;
    quotas_switch(quotas, is_switched_on);
    pthread_mutex_unlock(&quotas->report_lock);
    rcu_await_grace_period();
    quota_map_destroy(former, map);
}

static struct quota_report owner_of(const struct quota_entry *entry)
{
    struct quota_report owner = { .user = entry->user };
    if (quota_scope_is_namespace(entry->scope))
        owner.namespace_name = span_of(entry->scope.ptr, entry->scope.len - 1);
    else
        owner.table = entry->scope;
    return owner;
}

void quotas_report(struct quotas *quotas, void (*visit)(void *context, const struct quota_report *),
                   void *context)
{
    if (quotas == NULL || !quotas->is_throttling)
        return;
    const uint64_t now_ns = clock_monotonic_ns();
    pthread_mutex_lock(&quotas->report_lock);
    const struct quota_map *map = quotas->map;
    for (uint32_t i = 0; i < map->entry_count; i++)
        limiter_report(&map->entries[i].limiter, owner_of(&map->entries[i]), now_ns, visit,
                       context);
    pthread_mutex_unlock(&quotas->report_lock);
    default_users_report(quotas->default_users, now_ns, visit, context);
}
