#include "control/master/schema_change.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/printable.h"
#include "control/master/table_name.h"

/* What a region's name adds to its table's name and its start key. */
#define REGION_NAME_EXTRA_BYTES (sizeof ",,9999999999999.." - 1 + ENCODED_NAME_BYTES)

struct table *schema_find_table(const struct master *master, struct span name, struct error *error)
{
    struct table *table = table_set_find(&master->tables, name);
    if (table == NULL)
        error_format(error, ERROR_TABLE_NOT_FOUND, "%s", printable(name).text);
    return table;
}

static bool check_limit(size_t amount, size_t limit, const char *what, struct error *error)
{
    return amount <= limit ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Dorsal allows %zu %s, and this table would make it %zu", limit, what, amount);
}

static bool check_split_keys(struct span table, const ProtobufCBinaryData *keys, size_t count,
                             size_t *total_bytes, struct error *error)
{
    if (!check_limit(count + 1, TABLE_REGIONS_MAX, "regions in a table", error))
        return false;
    /* A region's name is a row of meta. */
    const size_t key_bytes_max = ROW_BYTES_MAX - REGION_NAME_EXTRA_BYTES - table.len;
    *total_bytes = 0;
    struct span previous = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct span key = span_of_binary(keys[i]);
        if (span_compare(previous, key) >= 0)
            return error_set(error, ERROR_DO_NOT_RETRY,
                             "Split key '%s' is empty, repeated or out of order",
                             printable(key).text);
        if (!check_limit(key.len, key_bytes_max, "bytes in a split key", error))
            return false;
        *total_bytes += key.len;
        previous = key;
    }
    return true;
}

/* The counts start as those of the new table. */
static bool check_room(const struct master *master, const Pb__TableSchema *descriptor,
                       size_t regions, size_t key_bytes, struct error *error)
{
    size_t descriptor_bytes = protobuf_c_message_get_packed_size(&descriptor->base);
    if (!check_limit(descriptor_bytes, DESCRIPTOR_BYTES_MAX, "bytes in a descriptor", error))
        return false;
    size_t stores = regions * descriptor->n_column_families;
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        regions += table->region_count;
        stores += table->region_count * table->regions[0]->schema->family_count;
        descriptor_bytes += table->descriptor.len;
        for (size_t j = 0; j < table->region_count; j++)
            key_bytes += table->regions[j]->info.start_key.len;
    }
    return check_limit(regions, SERVER_REGIONS_MAX, "regions on a server", error) &&
           check_limit(stores, SERVER_STORES_MAX, "stores (regions times families) on a server",
                       error) &&
           check_limit(key_bytes, SERVER_SPLIT_KEY_BYTES_MAX, "bytes of split keys on a server",
                       error) &&
           check_limit(descriptor_bytes, SERVER_DESCRIPTOR_BYTES_MAX,
                       "bytes of descriptors on a server", error);
}

/* There is one record, so any that an earlier failure left is settled first. */
static bool record_intent(struct master *master, struct span table, struct error *error)
{
    return master_settle_intent(master, error) &&
           root_directory_write_intent(master->options.root, table, error);
}

/* The outcome stands even if this fails: the next change, or the next start, tries again. */
static void settle_intent(struct master *master)
{
    struct error error;
    if (!master_settle_intent(master, &error))
        log_warning("cannot tidy up after a schema change: %s", error.message);
}

static void commit_state(struct master *master, struct table *table, bool is_enabled)
{
    table->is_enabled = is_enabled;
    catalog_put_table(&master->catalog, table);
    master_publish_tables(master);
}

/* An id that no committed region has had keeps a deleted table's WAL entries out of this one. */
static struct region_info *plan_regions(const struct master *master, struct span table,
                                        const ProtobufCBinaryData *split_keys, size_t count,
                                        struct arena *arena)
{
    const uint64_t id = (uint64_t)catalog_next_edit_ms(&master->catalog);
    struct region_info *regions = ARENA_NEW(arena, struct region_info, count + 1);
    struct span start_key = { 0 };
    for (size_t i = 0; i <= count; i++) {
        const struct span end_key = i < count ? span_of_binary(split_keys[i]) : SPAN_LITERAL("");
        regions[i] = region_info_make(arena, table, start_key, end_key, id);
        start_key = end_key;
    }
    return regions;
}

static bool create_table(struct master *master, const Pb__TableSchema *descriptor,
                         const ProtobufCBinaryData *split_keys, size_t split_key_count,
                         struct arena *arena, struct error *error)
{
    struct span name;
    if (!table_name_read(descriptor->table_name, arena, &name, error) ||
        !table_name_check(name, error))
        return false;
    if (table_set_find(&master->tables, name) != NULL)
        return error_set(error, ERROR_TABLE_EXISTS, "%.*s", (int)name.len, name.ptr);
    const size_t region_count = split_key_count + 1;
    size_t key_bytes;
    if (!check_split_keys(name, split_keys, split_key_count, &key_bytes, error) ||
        !check_room(master, descriptor, region_count, key_bytes, error))
        return false;
    struct table_schema *schema = table_schema_parse(descriptor, error);
    if (schema == NULL)
        return false;

    const struct region_info *regions =
        plan_regions(master, name, split_keys, split_key_count, arena);
    const bool is_written =
        record_intent(master, name, error) &&
        root_directory_write_table(master->options.root, descriptor, regions, region_count, error);
    if (is_written) {
        /* No client can name the regions before the commit, and none waits for them after it. */
        struct table *table = master_add_table(master, descriptor, schema, regions, region_count);
        table_open_regions(table);
        region_map_add(master->regions, table->regions, region_count);
        commit_state(master, table, true);
        log_info("created table %.*s, regions: %zu", (int)name.len, name.ptr, region_count);
    }
    free(schema);
    settle_intent(master);
    return is_written;
}

bool schema_create_table(struct master *master, const Pb__TableSchema *descriptor,
                         const ProtobufCBinaryData *split_keys, size_t split_key_count,
                         struct error *error)
{
    struct arena arena = { 0 };
    const bool is_created =
        create_table(master, descriptor, split_keys, split_key_count, &arena, error);
    arena_release(&arena);
    return is_created;
}

bool schema_disable_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = schema_find_table(master, name, error);
    if (table == NULL)
        return false;
    if (table->regions[0] == master->catalog.meta)
        return error_set(error, ERROR_CONSTRAINT, "Cannot disable " META_TABLE_NAME);
    if (!table->is_enabled)
        return error_set(error, ERROR_TABLE_NOT_ENABLED, "tableName=%.*s, state=DISABLED",
                         (int)name.len, name.ptr);
    /* A client that is turned away looks in meta for the reason, so that comes first. */
    commit_state(master, table, false);
    table_close_regions(table);
    log_info("disabled table %.*s", (int)name.len, name.ptr);
    return true;
}

static struct table *find_disabled_table(const struct master *master, struct span name,
                                         struct error *error)
{
    struct table *table = schema_find_table(master, name, error);
    if (table == NULL || !table->is_enabled)
        return table;
    error_format(error, ERROR_TABLE_NOT_DISABLED, "Not DISABLED; tableName=%.*s, state=ENABLED",
                 (int)name.len, name.ptr);
    return NULL;
}

bool schema_enable_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = find_disabled_table(master, name, error);
    if (table == NULL)
        return false;
    table_open_regions(table);
    commit_state(master, table, true);
    log_info("enabled table %.*s", (int)name.len, name.ptr);
    return true;
}

bool schema_delete_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = find_disabled_table(master, name, error);
    if (table == NULL || !record_intent(master, name, error))
        return false;
    catalog_delete_table(&master->catalog, table);
    log_info("deleted table %.*s", (int)name.len, name.ptr);
    master_remove_table(master, table);
    settle_intent(master);
    return true;
}
