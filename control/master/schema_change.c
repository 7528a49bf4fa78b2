#include "control/master/schema_change.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/master/table_name.h"
#include "regionstore/files/archive.h"

/* What a region's name adds to its table's name and its start key. */
#define REGION_NAME_EXTRA_BYTES (sizeof ",,9999999999999.." - 1 + ENCODED_NAME_BYTES)

struct table *schema_find_table(const struct master *master, struct span name, struct error *error)
{
    struct table *table = table_set_find(&master->tables, name);
    if (table == NULL)
        error_format(error, ERROR_TABLE_NOT_FOUND, "%s", printable(name).text);
    return table;
}

struct table *schema_find_enabled_table(const struct master *master, struct span name,
                                        struct error *error)
{
    struct table *table = schema_find_table(master, name, error);
    if (table == NULL || table->is_enabled)
        return table;
    error_format(error, ERROR_TABLE_NOT_ENABLED, "tableName=%.*s, state=DISABLED", (int)name.len,
                 name.ptr);
    return NULL;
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

/* The counts start as those that the change would add. */
static bool check_room(const struct master *master, size_t regions, size_t stores, size_t key_bytes,
                       size_t descriptor_bytes, struct error *error)
{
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

bool schema_check_room_for_split(const struct master *master, const struct table *table,
                                 struct span row, struct error *error)
{
    const ProtobufCBinaryData key = binary_of_span(row);
    size_t key_bytes;
    return check_limit(table->region_count + 1, TABLE_REGIONS_MAX, "regions in a table", error) &&
           check_split_keys(table->name, &key, 1, &key_bytes, error) &&
           check_room(master, 1, table->regions[0]->schema->family_count, key_bytes, 0, error);
}

static bool commit_state(struct master *master, struct table *table, bool is_enabled,
                         struct error *error)
{
    if (!catalog_put_table(&master->catalog, table, is_enabled, error))
        return false;
    master_lock_tables(master);
    table->is_enabled = is_enabled;
    master_publish_tables(master);
    master_unlock_tables(master);
    return true;
}

/* Opens the regions first, since a client that meta sends to them should not have to wait. */
static bool open_and_commit(struct master *master, struct table *table, struct error *error)
{
    if (master_open_regions(master, table->regions, table->region_count, error) &&
        commit_state(master, table, true, error))
        return true;
    struct error cause;
    if (!master_close_regions(master, table->regions, table->region_count, &cause))
        log_error("cannot close table %s: %s", printable(table->name).text, cause.message);
    return false;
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

static bool write_and_commit(struct master *master, const Pb__TableSchema *descriptor,
                             const struct table_schema *schema, const struct region_info *regions,
                             size_t region_count, struct error *error)
{
    const struct root_directory *root = master->options.root;
    /* What a directory of that name still holds is not this table's. */
    if (!archive_table(root->fs, root->path, regions[0].table, clock_wall_ms(), error) ||
        !root_directory_write_table(root, descriptor, regions, region_count, error))
        return false;
    struct table *table =
        master_load_table(master, descriptor, schema, regions, region_count, error);
    if (table == NULL)
        return false;
    /* No client can name the regions before the commit. */
    master_lock_tables(master);
    region_map_add(master->regions, table->regions, region_count);
    master_unlock_tables(master);
    if (!open_and_commit(master, table, error)) {
        master_remove_table(master, table);
        return false;
    }
    master_lock_tables(master);
    table_set_add(&master->tables, table);
    master_publish_tables(master);
    master_unlock_tables(master);
    return true;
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
    const size_t descriptor_bytes = protobuf_c_message_get_packed_size(&descriptor->base);
    size_t key_bytes;
    if (!check_split_keys(name, split_keys, split_key_count, &key_bytes, error) ||
        !check_limit(descriptor_bytes, DESCRIPTOR_BYTES_MAX, "bytes in a descriptor", error) ||
        !check_room(master, region_count, region_count * descriptor->n_column_families, key_bytes,
                    descriptor_bytes, error))
        return false;
    struct table_schema *schema = table_schema_parse(descriptor, error);
    if (schema == NULL)
        return false;

    const struct region_info *regions =
        plan_regions(master, name, split_keys, split_key_count, arena);
    const bool is_created =
        master_record_intent(master, &(struct intent){ .table = name }, error) &&
        write_and_commit(master, descriptor, schema, regions, region_count, error);
    if (is_created)
        log_info("created table %.*s, regions: %zu", (int)name.len, name.ptr, region_count);
    free(schema);
    master_tidy_up(master);
    return is_created;
}

bool schema_create_table(struct master *master, const Pb__TableSchema *descriptor,
                         const ProtobufCBinaryData *split_keys, size_t split_key_count,
                         struct error *error)
{
    struct arena arena = { 0 };
    master_begin_change(master);
    const bool is_created =
        create_table(master, descriptor, split_keys, split_key_count, &arena, error);
    master_end_change(master);
    arena_release(&arena);
    return is_created;
}

static bool disable_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = schema_find_enabled_table(master, name, error);
    if (table == NULL)
        return false;
    if (table->regions[0] == master->catalog.meta)
        return error_set(error, ERROR_CONSTRAINT, "Cannot disable " META_TABLE_NAME);
    /* A client that is turned away looks in meta for the reason, so that comes first. */
    if (!commit_state(master, table, false, error))
        return false;
    if (master_close_regions(master, table->regions, table->region_count, error)) {
        log_info("disabled table %.*s", (int)name.len, name.ptr);
        return true;
    }
    struct error cause;
    if (commit_state(master, table, true, &cause))
        master_reopen_regions(master, table->regions, table->region_count);
    else
        log_error("table %.*s stays disabled: %s", (int)name.len, name.ptr, cause.message);
    return false;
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

static bool enable_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = find_disabled_table(master, name, error);
    if (table == NULL || !open_and_commit(master, table, error))
        return false;
    log_info("enabled table %.*s", (int)name.len, name.ptr);
    return true;
}

static bool delete_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = find_disabled_table(master, name, error);
    if (table == NULL || !master_record_intent(master, &(struct intent){ .table = name }, error))
        return false;
    const bool is_deleted = catalog_delete_table(&master->catalog, table, error);
    if (is_deleted) {
        log_info("deleted table %.*s", (int)name.len, name.ptr);
        master_remove_table(master, table);
    }
    master_tidy_up(master);
    return is_deleted;
}

static bool run_locked(table_change *change, struct master *master, struct span name,
                       struct error *error)
{
    master_begin_change(master);
    const bool is_changed = change(master, name, error);
    master_end_change(master);
    return is_changed;
}

bool schema_disable_table(struct master *master, struct span name, struct error *error)
{
    return run_locked(disable_table, master, name, error);
}

bool schema_enable_table(struct master *master, struct span name, struct error *error)
{
    return run_locked(enable_table, master, name, error);
}

bool schema_delete_table(struct master *master, struct span name, struct error *error)
{
    return run_locked(delete_table, master, name, error);
}
