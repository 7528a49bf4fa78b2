#include "control/host/host.h"

#include <stdlib.h>

#include "base/printable.h"
#include "control/host/growth.h"

struct host *host_create(const struct host_options *options)
{
    struct host *host = memory_alloc_lines(1, sizeof *host);
    host->options = *options;
    host->server_name = identity_server_name(options->identity, &host->arena);
    host->regions = region_map_create();
    pthread_mutex_init(&host->lock, NULL);
    pthread_mutex_init(&host->notes_lock, NULL);
    pthread_cond_init(&host->claim_ended, NULL);
    host->store = store_create(&(struct store_options){
        .file_system = options->root->fs,
        .root = options->root->path,
        .server_name = host->server_name,
        .owners = options->owners,
        .owner_count = options->owner_count,
        .settings = options->tuning.store,
        .listener = { host_note_files_changed, host },
        .wal_listener = options->wal_listener,
        .is_member = options->is_member,
    });
    return host;
}

void host_stop(struct host *host)
{
    store_stop(host->store);
}

void host_destroy(struct host *host)
{
    for (struct region *region; (region = host_take_changed_region(host)) != NULL;)
        region_release(region);
    region_map_destroy(host->regions);
    /* Former maps still hold regions, which must all be gone before their store is. */
    rcu_await_reclaimed();
    for (size_t i = 0; i < host->roster_count; i++)
        store_unload_region(host->store, host->roster[i].region);
    free(host->roster);
    store_destroy(host->store);
    pthread_mutex_destroy(&host->lock);
    pthread_mutex_destroy(&host->notes_lock);
    pthread_cond_destroy(&host->claim_ended);
    arena_release(&host->arena);
    free(host);
}

void host_lock(struct host *host)
{
    pthread_mutex_lock(&host->lock);
}

void host_unlock(struct host *host)
{
    pthread_mutex_unlock(&host->lock);
}

struct region *host_retain_region(struct host *host, struct span encoded_name, struct error *error)
{
    /* The lock stands in for RCU: the map is replaced only under it. */
    host_lock(host);
    struct region *region = region_map_find(host->regions, encoded_name);
    if (region == NULL && region_map_check_not_moved(host->regions, encoded_name, error))
        error_format(error, ERROR_NOT_SERVING_REGION, "%s is not online on %s",
                     printable(encoded_name).text, host->server_name);
    else if (region != NULL && region_check_serving(region, error))
        region_retain(region);
    else
        region = NULL;
    host_unlock(host);
    return region;
}

struct region_directory host_directory_of(const struct host *host, const struct region *region)
{
    return (struct region_directory){ .fs = store_file_system(host->store),
                                      .root = host->options.root->path,
                                      .info = &region->info,
                                      .schema = region->schema };
}

static bool is_claimed(const struct host *host, struct span encoded_name)
{
    for (const struct region_claim *claim = host->claims; claim != NULL; claim = claim->next)
        if (span_equal(claim->encoded_name, encoded_name))
            return true;
    return host->is_all_claimed;
}

void host_claim_region(struct host *host, struct region_claim *claim, struct span encoded_name)
{
    pthread_mutex_lock(&host->notes_lock);
    while (is_claimed(host, encoded_name))
        pthread_cond_wait(&host->claim_ended, &host->notes_lock);
    *claim = (struct region_claim){ encoded_name, host->claims };
    host->claims = claim;
    pthread_mutex_unlock(&host->notes_lock);
}

void host_end_claim(struct host *host, struct region_claim *claim)
{
    pthread_mutex_lock(&host->notes_lock);
    struct region_claim **link = &host->claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    pthread_cond_broadcast(&host->claim_ended);
    pthread_mutex_unlock(&host->notes_lock);
}

void host_claim_all(struct host *host)
{
    pthread_mutex_lock(&host->notes_lock);
    while (host->is_all_claimed || host->claims != NULL)
        pthread_cond_wait(&host->claim_ended, &host->notes_lock);
    host->is_all_claimed = true;
    pthread_mutex_unlock(&host->notes_lock);
}

void host_end_claim_on_all(struct host *host)
{
    pthread_mutex_lock(&host->notes_lock);
    host->is_all_claimed = false;
    pthread_cond_broadcast(&host->claim_ended);
    pthread_mutex_unlock(&host->notes_lock);
}

void host_map_regions(struct host *host, struct region *const *regions, size_t count)
{
    host_lock(host);
    region_map_add(host->regions, regions, count);
    host_unlock(host);
}

void host_unmap_regions(struct host *host, struct region *const *regions, size_t count)
{
    host_lock(host);
    region_map_remove(host->regions, regions, count);
    host_unlock(host);
}

size_t host_count_regions(struct host *host, struct span table)
{
    size_t count = 0;
    host_lock(host);
    for (size_t i = 0; i < host->roster_count; i++)
        count += span_equal(host->roster[i].region->info.table, table);
    host_unlock(host);
    return count;
}

void host_replace_roster(struct host *host, struct roster_entry *roster, size_t count)
{
    free(host->roster);
    host->roster = roster;
    host->roster_count = count;
    counter_add(&host->roster_changes, 1);
    uint64_t open_count = 0;
    for (size_t i = 0; i < count; i++)
        open_count += roster[i].is_enabled;
    counter_add(&host->open_regions, open_count - counter_read(&host->open_regions));
}

struct region **host_list_regions(const struct host *host, size_t *count, struct arena *arena)
{
    struct region **regions = ARENA_NEW(arena, struct region *, host->roster_count);
    *count = 0;
    for (size_t i = 0; i < host->roster_count; i++)
        if (host->roster[i].is_enabled)
            regions[(*count)++] = host->roster[i].region;
    return regions;
}

size_t host_table_run(const struct host *host, size_t first)
{
    const struct span table = host->roster[first].region->info.table;
    size_t end = first + 1;
    while (end < host->roster_count && span_equal(host->roster[end].region->info.table, table))
        end++;
    return end - first;
}
