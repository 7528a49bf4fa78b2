#include "control/master/master.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/table_name.h"
#include "regionstore/files/archive.h"

void master_begin_change(struct master *master)
{
    host_claim_all(master->host);
}

void master_end_change(struct master *master)
{
    host_end_claim_on_all(master->host);
    table_states_await_mirror(&master->table_states);
}

void master_lock_tables(struct master *master)
{
    pthread_mutex_lock(&master->tables_lock);
}

void master_unlock_tables(struct master *master)
{
    pthread_mutex_unlock(&master->tables_lock);
}

void master_tell_of_deletion(const struct master *master, struct span name, bool is_namespace)
{
    if (master->deletions.deleted != NULL)
        master->deletions.deleted(master->deletions.context, name, is_namespace);
}

static void publish_roster(const struct master *master)
{
    const struct table_set *set = &master->tables;
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->tables[i]->region_count;
    struct roster_entry *roster = memory_alloc(count, sizeof *roster);
    count = 0;
    for (size_t i = 0; i < set->count; i++) {
        const struct table *table = set->tables[i];
        for (size_t j = 0; j < table->region_count; j++)
            roster[count++] = (struct roster_entry){ table->regions[j], table->is_enabled };
    }
    host_lock(master->host);
    host_replace_roster(master->host, roster, count);
    host_unlock(master->host);
}

void master_publish_tables(struct master *master)
{
    const struct table_set *set = &master->tables;
    struct table_state *states = memory_alloc(set->count, sizeof *states);
    for (size_t i = 0; i < set->count; i++)
        states[i] = (struct table_state){ set->tables[i]->name, set->tables[i]->is_enabled };
    table_states_publish(&master->table_states, states, set->count);
    free(states);
    publish_roster(master);
}

struct table *master_load_table(struct master *master, const Pb__TableSchema *descriptor,
                                const struct table_schema *schema,
                                const struct region_info *regions, size_t region_count,
                                struct error *error)
{
    struct table *table = table_create(regions[0].table, descriptor, region_count);
    for (size_t i = 0; i < region_count; i++) {
        struct region *region = store_load_region(master->host->store, &regions[i], schema, error);
        if (region == NULL) {
            table_destroy(table, master->host->store);
            return NULL;
        }
        table->regions[table->region_count++] = region;
    }
    return table;
}

void master_remove_table(struct master *master, struct table *table)
{
    master_lock_tables(master);
    host_unmap_regions(master->host, table->regions, table->region_count);
    if (table_set_find(&master->tables, table->name) == table)
        table_set_remove(&master->tables, table);
    master_publish_tables(master);
    master_unlock_tables(master);
    table_destroy(table, master->host->store);
}

void master_replace_table(struct master *master, struct table *former, struct table *table)
{
    master_lock_tables(master);
    if (former != NULL) {
        host_unmap_regions(master->host, former->regions, former->region_count);
        table_set_remove(&master->tables, former);
    }
    if (region_map_find(master->host->regions, table->regions[0]->info.encoded_name) == NULL)
        host_map_regions(master->host, table->regions, table->region_count);
    table_set_add(&master->tables, table);
    master_publish_tables(master);
    master_unlock_tables(master);
}

bool master_flush_table(struct master *master, const struct table *table, struct error *error)
{
    for (size_t i = 0; i < table->region_count; i++)
        if (!store_flush(master->host->store, table->regions[i], error))
            return false;
    return true;
}

bool master_open_regions(struct master *master, struct region *const *regions, size_t count,
                         struct error *error)
{
    bool is_open = true;
    struct error later;
    for (size_t i = 0; i < count; i++)
        if (!regions[i]->is_serving)
            is_open &= store_open_region(master->host->store, regions[i], is_open ? error : &later);
    return is_open;
}

bool master_close_regions(struct master *master, struct region *const *regions, size_t count,
                          struct error *error)
{
    bool is_closed = true;
    struct error later;
    for (size_t i = 0; i < count; i++)
        is_closed &=
            store_close_region(master->host->store, regions[i], is_closed ? error : &later);
    return is_closed;
}

void master_close_uncommitted(struct master *master, const struct table *table)
{
    struct error error;
    if (!master_close_regions(master, table->regions, table->region_count, &error))
        log_error("cannot close table %s: %s", printable(table->name).text, error.message);
}

bool master_reopen_regions(struct master *master, struct region *const *regions, size_t count)
{
    struct error error;
    if (master_open_regions(master, regions, count, &error))
        return true;
    log_error("cannot open a region of table %s, and will try again: %s",
              printable(regions[0]->info.table).text, error.message);
    master->host->trouble = UNOPENED_REGIONS;
    return false;
}

/* A stock HBase may have split the region since the record was written, so parents count. */
static bool is_in_meta(const struct table *table, struct span encoded_name)
{
    for (const struct parent *parent = table->parents; parent != NULL; parent = parent->next)
        if (span_equal(parent->info.encoded_name, encoded_name))
            return true;
    return table_find_region(table, encoded_name) < table->region_count;
}

/* Always written: a failed change may have left its own descriptor, or this one unsynced. */
static bool settle_descriptor(const struct master *master, const struct table *table,
                              struct arena *arena, struct error *error)
{
    bool is_settled = root_directory_write_descriptor(master->host->options.root,
                                                      table_descriptor(table, arena), error);
    for (size_t i = 0; is_settled && i < table->region_count; i++) {
        const struct region_directory directory =
            host_directory_of(master->host, table->regions[i]);
        is_settled = archive_dropped_families(&directory, clock_wall_ms(), error);
    }
    return is_settled;
}

static bool settle_table(const struct master *master, const struct intent *intent,
                         struct arena *arena, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    const struct table *table = table_set_find(&master->tables, intent->table);
    struct error illegal;
    if (table == NULL)
        return !table_name_check(intent->table, &illegal) ||
               archive_table(root->fs, root->path, intent->table, clock_wall_ms(), error);
    if (intent->descriptor.len > 0 && !settle_descriptor(master, table, arena, error))
        return false;
    for (size_t i = 0; i < intent->region_count; i++) {
        const struct region_info stray = { .table = intent->table,
                                           .encoded_name = intent->regions[i] };
        if (!is_in_meta(table, stray.encoded_name) &&
            !archive_region(root->fs, root->path, &stray, clock_wall_ms(), error))
            return false;
    }
    return true;
}

bool master_settle_intent(struct master *master, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    struct arena arena = { 0 };
    struct intent intent;
    const bool is_settled =
        root_directory_read_intent(root, &arena, &intent, error) &&
        (intent.table.len == 0 || (settle_table(master, &intent, &arena, error) &&
                                   root_directory_clear_intent(root, error)));
    arena_release(&arena);
    return is_settled;
}

bool master_record_intent(struct master *master, const struct intent *intent, struct error *error)
{
    const struct root_directory *root = master->host->options.root;
    struct intent record = *intent;
    return master_settle_intent(master, error) &&
           root_directory_descriptor_sequence(root, record.table, &record.former_sequence, error) &&
           root_directory_write_intent(root, &record, error);
}

void master_tidy_up(struct master *master)
{
    struct error error;
    if (!master_settle_intent(master, &error))
        log_warning("cannot tidy up after a change: %s", error.message);
}

void master_close(struct master *master)
{
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        struct error error;
        if (table->is_enabled &&
            !master_close_regions(master, table->regions, table->region_count, &error))
            log_error("cannot flush table %s, so the next start replays its logs: %s",
                      printable(table->name).text, error.message);
    }
    host_stop(master->host);
}
