#include "control/master/schema_change.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/printable.h"
#include "control/host/table_name.h"
#include "control/master/table_plan.h"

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
    master_close_uncommitted(master, table);
    return false;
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
    struct table_schema *schema = table_schema_parse(descriptor, error);
    const struct table_plan plan = { descriptor, schema, split_keys, split_key_count,
                                     .is_enabled = true };
    const bool is_created = schema != NULL && table_plan_carry_out(master, &plan, error);
    if (is_created)
        log_info("created table %.*s, regions: %zu", (int)name.len, name.ptr, split_key_count + 1);
    free(schema);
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
    if (table_name_is_masters_own(name))
        return error_set(error, ERROR_CONSTRAINT, "Cannot disable %s", printable(name).text);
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

struct table *schema_find_disabled_table(const struct master *master, struct span name,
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
    struct table *table = schema_find_disabled_table(master, name, error);
    if (table == NULL || !open_and_commit(master, table, error))
        return false;
    log_info("enabled table %.*s", (int)name.len, name.ptr);
    return true;
}

static bool delete_table(struct master *master, struct span name, struct error *error)
{
    struct table *table = schema_find_disabled_table(master, name, error);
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

static bool truncate_table(struct master *master, struct span name, bool keeps_splits,
                           struct error *error)
{
    const struct table *table = schema_find_disabled_table(master, name, error);
    if (table == NULL)
        return false;
    struct arena arena = { 0 };
    const size_t key_count = keeps_splits ? table->region_count - 1 : 0;
    ProtobufCBinaryData *keys = ARENA_NEW(&arena, ProtobufCBinaryData, key_count);
    for (size_t i = 0; i < key_count; i++)
        keys[i] = binary_of_span(table->regions[i]->info.end_key);
    const struct table_plan plan = { table_descriptor(table, &arena), table->regions[0]->schema,
                                     keys, key_count, .is_enabled = true };
    const bool is_truncated = table_plan_carry_out(master, &plan, error);
    if (is_truncated)
        log_info("truncated table %.*s", (int)name.len, name.ptr);
    arena_release(&arena);
    return is_truncated;
}

bool schema_truncate_table(struct master *master, struct span name, bool keeps_splits,
                           struct error *error)
{
    master_begin_change(master);
    const bool is_truncated = truncate_table(master, name, keeps_splits, error);
    master_end_change(master);
    return is_truncated;
}

typedef bool table_change(struct master *master, struct span name, struct error *error);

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
