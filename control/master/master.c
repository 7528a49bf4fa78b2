#include "control/master/master.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/master/table_name.h"
#include "regionstore/wal/wal.h"
#include "regionstore/wal/wal_replay.h"

static unsigned least_loaded_core(const struct master *master)
{
    unsigned least = 0;
    for (unsigned i = 1; i < master->options.owner_count; i++)
        if (master->cores[i].region_count < master->cores[least].region_count)
            least = i;
    return least;
}

struct table *master_add_table(struct master *master, const Pb__TableSchema *descriptor,
                               const struct table_schema *schema, const struct region_info *regions,
                               size_t region_count)
{
    struct table *table = table_create(regions[0].table, descriptor, region_count);
    /* Dealing in turn spreads this table's load, whatever the cores hold already. */
    const unsigned first_core = least_loaded_core(master);
    for (size_t i = 0; i < region_count; i++) {
        const size_t core = (first_core + i) % master->options.owner_count;
        master->cores[core].region_count++;
        table->regions[i] = region_create(&(struct region_options){
            .info = &regions[i],
            .schema = schema,
            .budget = &master->budget,
            .owner = master->options.owners[core],
            .wal = master->cores[core].wal,
            .cell_bytes_max = master->options.cell_bytes_max,
        });
    }
    table_set_add(&master->tables, table);
    return table;
}

void master_remove_table(struct master *master, struct table *table)
{
    for (size_t i = 0; i < table->region_count; i++)
        for (unsigned core = 0; core < master->options.owner_count; core++)
            master->cores[core].region_count -= table->regions[i]->wal == master->cores[core].wal;
    region_map_remove(master->regions, table->regions, table->region_count);
    table_set_remove(&master->tables, table);
    master_publish_tables(master);
    /* One grace period for the former map to let go of the regions, and one for their readers. */
    rcu_await_reclaimed();
    table_destroy(table);
    rcu_await_reclaimed();
}

void master_publish_tables(struct master *master)
{
    const struct table_set *set = &master->tables;
    struct table_state *states = memory_alloc(set->count, sizeof *states);
    uint64_t open_regions = 0;
    for (size_t i = 0; i < set->count; i++) {
        const struct table *table = set->tables[i];
        states[i] = (struct table_state){ table->name, table->is_enabled };
        open_regions += table->is_enabled ? table->region_count : 0;
    }
    table_states_publish(&master->table_states, states, set->count);
    counter_add(&master->open_regions, open_regions - counter_read(&master->open_regions));
    free(states);
}

bool master_settle_intent(struct master *master, struct error *error)
{
    const struct root_directory *root = master->options.root;
    struct arena arena = { 0 };
    struct span name;
    struct error illegal;
    bool is_settled = root_directory_read_intent(root, &arena, &name, error);
    if (is_settled && name.len > 0) {
        const bool is_stray =
            table_set_find(&master->tables, name) == NULL && table_name_check(name, &illegal);
        is_settled = (!is_stray || root_directory_delete_table(root, name, error)) &&
                     root_directory_clear_intent(root, error);
    }
    arena_release(&arena);
    return is_settled;
}

static bool open_wals(struct master *master, struct arena *arena, struct error *error)
{
    struct wal_options options = {
        .file_system = master->options.root->fs,
        .root = master->options.root->path,
        .server_name = identity_server_name(master->options.identity, arena),
        .group = WAL_GROUP_META,
        .owner = master->options.owners[0],
        .always_syncs = master->options.wal_always_syncs,
    };
    master->meta_wal = wal_open(&options, error);
    bool is_open = master->meta_wal != NULL;
    for (unsigned i = 0; is_open && i < master->options.owner_count; i++) {
        options.group = (int)i;
        options.owner = master->options.owners[i];
        master->cores[i].wal = wal_open(&options, error);
        is_open = master->cores[i].wal != NULL;
    }
    return is_open;
}

static void close_wals(struct master *master)
{
    for (unsigned i = 0; i < master->options.owner_count; i++) {
        if (master->cores[i].wal != NULL)
            wal_close(master->cores[i].wal);
        master->cores[i].wal = NULL;
    }
    if (master->meta_wal != NULL)
        wal_close(master->meta_wal);
    master->meta_wal = NULL;
}

/* Meta's descriptor is built in. Its directory is written for the sake of HBase's layout. */
static bool create_meta(struct master *master, struct arena *arena, struct error *error)
{
    const struct span none = { 0 };
    const struct region_info info =
        region_info_make(arena, SPAN_LITERAL(META_TABLE_NAME), none, none, META_REGION_ID);
    const Pb__TableSchema *descriptor = catalog_descriptor(arena);
    struct table_schema *schema = table_schema_parse(descriptor, error);
    if (schema == NULL)
        return false;
    struct table *table = table_create(info.table, descriptor, 1);
    table->regions[0] = region_create(&(struct region_options){ .info = &info,
                                                                .schema = schema,
                                                                .budget = &master->meta_budget,
                                                                .owner = master->options.owners[0],
                                                                .wal = master->meta_wal });
    free(schema);
    table_set_add(&master->tables, table);
    master->catalog.meta = table->regions[0];

    const struct root_directory *root = master->options.root;
    struct error absence;
    return root_directory_read_descriptor(root, info.table, arena, &absence) != NULL ||
           root_directory_write_table(root, descriptor, &info, 1, error);
}

static bool restore_table(struct master *master, const struct catalog_entry *entry,
                          struct arena *arena, struct error *error)
{
    struct error cause;
    const Pb__TableSchema *descriptor =
        table_name_check(entry->name, &cause)
            ? root_directory_read_descriptor(master->options.root, entry->name, arena, &cause)
            : NULL;
    struct table_schema *schema =
        descriptor == NULL ? NULL : table_schema_parse(descriptor, &cause);
    if (schema == NULL)
        return error_set(error, ERROR_IO, "cannot open table %s: %s", printable(entry->name).text,
                         cause.message);
    struct table *table =
        master_add_table(master, descriptor, schema, entry->regions, entry->region_count);
    table->is_enabled = entry->is_enabled;
    free(schema);
    return true;
}

/* All at once, since every change copies the map. Meta follows when it is up to date. */
static void map_user_regions(struct master *master)
{
    size_t count = 0;
    for (unsigned core = 0; core < master->options.owner_count; core++)
        count += master->cores[core].region_count;
    struct region **regions = memory_alloc(count, sizeof *regions);
    count = 0;
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        for (size_t j = 0; j < table->region_count; j++)
            if (table->regions[j] != master->catalog.meta)
                regions[count++] = table->regions[j];
    }
    region_map_add(master->regions, regions, count);
    free(regions);
}

static bool restore_tables(struct master *master, struct arena *arena, struct error *error)
{
    struct catalog_entry *entries;
    if (!catalog_read(&master->catalog, arena, &entries, error))
        return false;
    for (const struct catalog_entry *entry = entries; entry != NULL; entry = entry->next)
        if (!restore_table(master, entry, arena, error))
            return false;
    map_user_regions(master);
    return true;
}

/* No crash leaves such a directory, so meta's WALs have been damaged or removed. */
static bool report_stray_tables(const struct master *master, struct arena *arena,
                                struct error *error)
{
    struct table_names found;
    if (!root_directory_list_tables(master->options.root, arena, &found, error))
        return false;
    for (size_t i = 0; i < found.count; i++)
        if (table_set_find(&master->tables, found.names[i]) == NULL)
            log_warning("table %s has a directory but is not in hbase:meta, so it is not served",
                        printable(found.names[i]).text);
    return true;
}

/* An entry whose region is not in the map belongs to a deleted table. */
static bool replay_entry(void *context, const struct wal_entry *entry, struct error *error)
{
    const struct master *master = context;
    struct region *region = region_map_find(master->regions, entry->encoded_region_name);
    const bool is_replayed = region == NULL || region_replay(region, entry, clock_wall_ms(), error);
    rcu_reader_quiescent();
    return is_replayed;
}

static bool replay(struct master *master, bool is_meta, struct arena *arena, struct error *error)
{
    const struct wal_replay_options options = {
        .file_system = master->options.root->fs,
        .root = master->options.root->path,
        .server_name = identity_server_name(master->options.identity, arena),
        .is_meta = is_meta,
        .skips_errors = master->options.replay_skips_errors,
        .handle = is_meta ? catalog_replay : replay_entry,
        .context = is_meta ? (void *)&master->catalog : master,
    };
    rcu_reader_register();
    const bool is_replayed = wal_replay(&options, error);
    rcu_reader_unregister();
    return is_replayed;
}

struct master *master_recover(const struct master_options *options, struct error *error)
{
    struct master *master = memory_alloc_lines(1, sizeof *master);
    master->options = *options;
    master->regions = region_map_create();
    master->budget.limit_bytes = options->memory_budget_bytes;
    master->meta_budget.limit_bytes = SIZE_MAX;
    master->catalog.identity = options->identity;
    master->cores = memory_alloc(options->owner_count, sizeof *master->cores);

    struct arena arena = { 0 };
    const bool is_recovered =
        open_wals(master, &arena, error) && create_meta(master, &arena, error) &&
        replay(master, true, &arena, error) && restore_tables(master, &arena, error) &&
        replay(master, false, &arena, error) && master_settle_intent(master, error) &&
        report_stray_tables(master, &arena, error);
    arena_release(&arena);
    if (!is_recovered) {
        master_destroy(master);
        return NULL;
    }
    master_publish_tables(master);
    return master;
}

void master_announce(struct master *master)
{
    struct region *meta = master->catalog.meta;
    for (size_t i = 0; i < master->tables.count; i++)
        if (master->tables.tables[i]->is_enabled)
            table_open_regions(master->tables.tables[i]);
    for (size_t i = 0; i < master->tables.count; i++)
        if (master->tables.tables[i]->regions[0] != meta)
            catalog_put_table(&master->catalog, master->tables.tables[i]);
    region_map_add(master->regions, &meta, 1);
}

void master_close(struct master *master)
{
    for (size_t i = 0; i < master->tables.count; i++)
        if (master->tables.tables[i]->is_enabled)
            table_close_regions(master->tables.tables[i]);
    close_wals(master);
}

void master_destroy(struct master *master)
{
    close_wals(master);
    table_set_release(&master->tables);
    region_map_destroy(master->regions);
    table_states_release(&master->table_states);
    /* A region refunds its budget as it is reclaimed. */
    rcu_await_reclaimed();
    free(master->cores);
    free(master);
}
