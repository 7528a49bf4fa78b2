/*
 * The master's start and end. A start only reads until it has judged the whole
 * directory, which may be a stock HBase's; docs/hand-over.md says what is refused.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "base/proto/quota.pb-c.h"
#include "control/host/region_size.h"
#include "control/host/table_name.h"
#include "control/master/master_data.h"
#include "control/master/namespaces.h"
#include "control/master/stock_procedures.h"
#include "control/master/switches.h"
#include "regionstore/files/snapshot.h"
#include "regionstore/region_reader.h"

struct recovery {
    struct master *master;
    const struct root_directory *root;
    const Pb__TableSchema *missing_descriptor; /* Meta's, if the directory lacks it. */
    struct intent intent;
    struct arena arena;
    struct error *error;
};

/* The default stands in only for an absent one: writing it would undo any alteration of meta. */
static const Pb__TableSchema *find_meta_descriptor(struct recovery *recovery, struct error *error)
{
    const struct span name = SPAN_LITERAL(META_TABLE_NAME);
    bool exists;
    if (!root_directory_has_descriptor(recovery->root, name, &exists, error))
        return NULL;
    if (exists)
        return root_directory_read_descriptor(recovery->root, name, &recovery->arena, error);
    recovery->missing_descriptor = catalog_descriptor(&recovery->arena);
    return recovery->missing_descriptor;
}

static bool load_meta(struct recovery *recovery)
{
    struct master *master = recovery->master;
    const struct span none = { 0 };
    const struct region_info info = region_info_make(
        &recovery->arena, SPAN_LITERAL(META_TABLE_NAME), none, none, META_REGION_ID);
    struct error cause;
    const Pb__TableSchema *descriptor = find_meta_descriptor(recovery, &cause);
    struct table_schema *schema = descriptor == NULL ? NULL : catalog_schema(descriptor, &cause);
    struct table *table =
        schema == NULL ? NULL : master_load_table(master, descriptor, schema, &info, 1, &cause);
    free(schema);
    if (table == NULL)
        return error_set(recovery->error, ERROR_IO, "cannot open table " META_TABLE_NAME ": %s",
                         cause.message);
    table_set_add(&master->tables, table);
    master->catalog.meta = table->regions[0];
    return store_recover(master->host->store, true, table->regions, 1, recovery->error);
}

static bool check_quota_cell(void *arena, const struct cell *cell, struct error *error)
{
    const Pb__Quotas *quotas =
        span_equal(cell->family, SPAN_LITERAL(QUOTA_FAMILY))
            ? protobuf_unpack_with_magic(&pb__quotas__descriptor, cell->value, arena)
            : NULL;
    return quotas == NULL || quotas->space == NULL ||
           error_set(error, ERROR_IO,
                     "row %s has a space quota, which is not implemented in Dorsal",
                     printable(cell->row).text);
}

static bool check_quotas(struct recovery *recovery, const struct table *table, struct error *error)
{
    if (!span_equal(table->name, SPAN_LITERAL(QUOTA_TABLE_NAME)))
        return true;
    for (size_t i = 0; i < table->region_count; i++)
        if (!region_read(table->regions[i], &QUERY_EVERYTHING, clock_wall_ms(), check_quota_cell,
                         &recovery->arena, error))
            return false;
    return true;
}

/* A restore commits before it replaces the descriptor. A stock HBase may have done so since. */
static const Pb__TableSchema *
find_descriptor(struct recovery *recovery, const struct catalog_entry *entry, struct error *error)
{
    const struct intent *intent = &recovery->intent;
    if (intent->descriptor.len > 0 && intent->region_count > 0 &&
        span_equal(intent->regions[0], entry->regions[0].encoded_name)) {
        uint64_t sequence;
        if (!root_directory_descriptor_sequence(recovery->root, entry->name, &sequence, error))
            return NULL;
        if (sequence == intent->former_sequence) {
            const Pb__TableSchema *descriptor = protobuf_unpack(
                &pb__table_schema__descriptor, intent->descriptor, &recovery->arena);
            if (descriptor != NULL && descriptor->table_name != NULL)
                return descriptor;
            error_format(error, ERROR_IO, "its descriptor in the record of intent is damaged");
            return NULL;
        }
    }
    return root_directory_read_descriptor(recovery->root, entry->name, &recovery->arena, error);
}

static bool load_table(struct recovery *recovery, const struct catalog_entry *entry,
                       struct error *error)
{
    if (!table_name_check(entry->name, error) || !table_name_check_not_guard(entry->name, error))
        return false;
    const Pb__TableSchema *descriptor = find_descriptor(recovery, entry, error);
    struct table_schema *schema =
        descriptor == NULL ? NULL : table_schema_parse_stored(descriptor, error);
    if (schema == NULL)
        return false;
    struct table *table = master_load_table(recovery->master, descriptor, schema, entry->regions,
                                            entry->region_count, error);
    free(schema);
    if (table == NULL)
        return false;
    table->is_enabled = entry->is_enabled;
    for (const struct parent *parent = entry->parents; parent != NULL; parent = parent->next)
        table_add_parent(table, parent);
    table_set_add(&recovery->master->tables, table);
    return check_quotas(recovery, table, error);
}

static bool load_tables(struct recovery *recovery)
{
    struct catalog_entry *entries;
    if (!catalog_read(&recovery->master->catalog, &recovery->arena, &entries, recovery->error))
        return false;
    struct error cause;
    for (const struct catalog_entry *entry = entries; entry != NULL; entry = entry->next)
        if (!load_table(recovery, entry, &cause))
            return error_set(recovery->error, ERROR_IO, "cannot open table %s: %s",
                             printable(entry->name).text, cause.message);
    return true;
}

static bool judge(struct recovery *recovery)
{
    return root_directory_read_intent(recovery->root, &recovery->arena, &recovery->intent,
                                      recovery->error) &&
           stock_check_master_is_idle(recovery->root, recovery->error) &&
           store_check_logs(recovery->master->host->store, recovery->error) &&
           load_meta(recovery) && load_tables(recovery) &&
           switches_load(recovery->master, recovery->error);
}

/* The map takes them all at once, since every change copies it. Meta follows when it is current. */
static bool recover_user_regions(struct recovery *recovery)
{
    struct master *master = recovery->master;
    size_t count = 0;
    for (size_t i = 0; i < master->tables.count; i++)
        count += master->tables.tables[i]->region_count;
    struct region **regions = ARENA_NEW(&recovery->arena, struct region *, count);
    count = 0;
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        for (size_t j = 0; j < table->region_count; j++)
            if (table->regions[j] != master->catalog.meta)
                regions[count++] = table->regions[j];
    }
    host_map_regions(master->host, regions, count);
    return store_recover(master->host->store, false, regions, count, recovery->error);
}

/* No crash leaves such a directory, so meta has been damaged or removed. */
static bool report_stray_tables(struct recovery *recovery)
{
    struct table_names found;
    if (!root_directory_list_tables(recovery->root, &recovery->arena, &found, recovery->error))
        return false;
    for (size_t i = 0; i < found.count; i++)
        if (table_set_find(&recovery->master->tables, found.names[i]) == NULL)
            log_warning("table %s has a directory but is not in hbase:meta, so it is not served",
                        printable(found.names[i]).text);
    return true;
}

static bool take_over(struct recovery *recovery)
{
    struct master *master = recovery->master;
    struct error *error = recovery->error;
    return root_directory_establish(recovery->root, error) &&
           (recovery->missing_descriptor == NULL ||
            root_directory_write_table(recovery->root, recovery->missing_descriptor,
                                       &master->catalog.meta->info, 1, error)) &&
           store_begin_writing(master->host->store, error) && recover_user_regions(recovery) &&
           master_settle_intent(master, error) && report_stray_tables(recovery) &&
           namespaces_load(master, error) &&
           snapshot_discard_drafts(recovery->root->fs, recovery->root->path, error);
}

struct master *master_recover(struct host *host, struct error *error)
{
    struct master *master = memory_alloc_lines(1, sizeof *master);
    master->host = host;
    master->catalog.identity = host->options.identity;
    pthread_mutex_init(&master->tables_lock, NULL);

    struct recovery recovery = { .master = master, .root = host->options.root, .error = error };
    const bool is_recovered = judge(&recovery) && take_over(&recovery);
    arena_release(&recovery.arena);
    if (!is_recovered) {
        host_stop(host);
        master_destroy(master);
        return NULL;
    }
    master_publish_tables(master);
    return master;
}

/*
 * Stock reads meta's logs only from the server that MasterData names. So what former
 * servers logged is flushed before it names this one, and this one edits only after that.
 */
static bool claim_meta(struct master *master, struct error *error)
{
    struct catalog *catalog = &master->catalog;
    if (!store_open_region(master->host->store, catalog->meta, error) ||
        !store_flush(master->host->store, catalog->meta, error))
        return false;
    /* Reading the catalog did not show its delete markers. */
    catalog_note_timestamp(catalog,
                           region_size_of(master->host->store, catalog->meta).max_timestamp);
    catalog_note_timestamp(catalog, clock_wall_ms() - 1);
    return master_data_write(master->host->options.root, catalog, error);
}

static bool announce_table(struct master *master, const struct table *table, struct error *error)
{
    /* Closing flushes what was replayed, which would otherwise keep its logs for ever. */
    if (!table->is_enabled)
        return master_close_regions(master, table->regions, table->region_count, error);
    return master_open_regions(master, table->regions, table->region_count, error) &&
           catalog_put_table(&master->catalog, table, true, error);
}

bool master_announce(struct master *master, struct error *error)
{
    master_begin_change(master);
    bool is_announced = claim_meta(master, error);
    for (size_t i = 0; is_announced && i < master->tables.count; i++)
        if (master->tables.tables[i]->regions[0] != master->catalog.meta)
            is_announced = announce_table(master, master->tables.tables[i], error);
    if (is_announced) {
        master_lock_tables(master);
        host_map_regions(master->host, &master->catalog.meta, 1);
        master_unlock_tables(master);
        /* A server with a full disk must still start, so that tables can be deleted. */
        struct error cause;
        if (!namespaces_establish(master, &cause))
            log_warning("cannot write " NAMESPACE_TABLE_NAME " for now: %s", cause.message);
    }
    master_end_change(master);
    return is_announced;
}

void master_destroy(struct master *master)
{
    host_lock(master->host);
    host_replace_roster(master->host, NULL, 0);
    host_unlock(master->host);
    table_set_release(&master->tables, master->host->store);
    namespaces_release(master);
    table_states_release(&master->table_states);
    pthread_mutex_destroy(&master->tables_lock);
    free(master);
}
