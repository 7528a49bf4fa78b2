#include "control/master/table_alteration.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/table_name.h"
#include "control/master/schema_change.h"
#include "control/master/table_limits.h"
#include "regionstore/files/new_family.h"

/* The descriptor that results. */

static const char *family_fault(enum alteration_kind kind, bool exists, size_t family_count)
{
    if (kind == ALTER_ADD_FAMILY)
        return exists ? "already exists so cannot be added" : NULL;
    if (!exists)
        return kind == ALTER_MODIFY_FAMILY ? "does not exist, so it cannot be modified"
                                           : "does not exist, so it cannot be deleted";
    return kind == ALTER_DELETE_FAMILY && family_count == 1
               ? "is the only column family in the table, so it cannot be deleted"
               : NULL;
}

static const Pb__TableSchema *alter_family(const struct table *table,
                                           const struct alteration *alteration, struct arena *arena,
                                           struct error *error)
{
    Pb__TableSchema *descriptor = table_descriptor(table, arena);
    const struct span name = span_of_binary(alteration->family->name);
    const size_t former_count = descriptor->n_column_families;
    Pb__ColumnFamilySchema **families =
        ARENA_NEW(arena, Pb__ColumnFamilySchema *, former_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < former_count; i++)
        if (!span_equal(span_of_binary(descriptor->column_families[i]->name), name))
            families[count++] = descriptor->column_families[i];
    const char *fault = family_fault(alteration->kind, count < former_count, former_count);
    if (fault != NULL) {
        error_format(error, ERROR_INVALID_FAMILY_OPERATION, "Column family '%s' in table '%s' %s",
                     printable(name).text, printable(table->name).text, fault);
        return NULL;
    }
    if (alteration->kind != ALTER_DELETE_FAMILY)
        families[count++] = alteration->family;
    descriptor->column_families = families;
    descriptor->n_column_families = count;
    return descriptor;
}

static bool check_replacement(const struct table *table, const struct alteration *alteration,
                              struct arena *arena, struct error *error)
{
    struct span name;
    if (!table_name_read(alteration->descriptor->table_name, arena, &name, error))
        return false;
    if (!span_equal(name, table->name))
        return error_set(error, ERROR_DO_NOT_RETRY, "The descriptor is of table %s, not of %s",
                         printable(name).text, printable(table->name).text);
    return alteration->kind != ALTER_TABLE_LAZILY ||
           alteration->descriptor->n_column_families == table->regions[0]->schema->family_count ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Cannot add or remove column families when this modification won't reopen "
                     "regions.");
}

static const Pb__TableSchema *next_descriptor(const struct table *table,
                                              const struct alteration *alteration,
                                              struct arena *arena, struct error *error)
{
    if (alteration->kind != ALTER_TABLE && alteration->kind != ALTER_TABLE_LAZILY)
        return alter_family(table, alteration, arena, error);
    return check_replacement(table, alteration, arena, error) ? alteration->descriptor : NULL;
}

/* The change itself. */

static bool begin_new_families(const struct master *master, const struct region *region,
                               const struct table_schema *schema, struct error *error)
{
    struct region_directory directory = host_directory_of(master->host, region);
    directory.schema = schema;
    for (uint16_t i = 0; i < schema->family_count; i++)
        if (table_schema_find_family(region->schema, family_name(&schema->families[i])) < 0 &&
            !new_family_begin(&directory, i, region->read_point, clock_wall_ms(), error))
            return false;
    return true;
}

static bool prepare_regions(struct master *master, const struct table *table,
                            const struct table_schema *schema, struct error *error)
{
    for (size_t i = 0; i < table->region_count; i++)
        if (!begin_new_families(master, table->regions[i], schema, error))
            return false;
    return master_flush_table(master, table, error);
}

static struct table *reload(struct master *master, const struct table *former,
                            const Pb__TableSchema *descriptor, const struct table_schema *schema,
                            struct error *error)
{
    struct table *table = table_create(former->name, descriptor, former->region_count);
    table->is_enabled = former->is_enabled;
    for (size_t i = 0; i < former->region_count; i++) {
        struct region *region =
            store_reload_region(master->host->store, former->regions[i], schema, error);
        if (region == NULL) {
            table_destroy(table, master->host->store);
            return NULL;
        }
        table->regions[table->region_count++] = region;
    }
    return table;
}

/* Returns the table that takes the former's place, or NULL. Either is then closed. */
static struct table *close_and_commit(struct master *master, struct table *former,
                                      const Pb__TableSchema *descriptor,
                                      const struct table_schema *schema, struct error *error)
{
    if (!master_close_regions(master, former->regions, former->region_count, error))
        return NULL;
    struct table *table = reload(master, former, descriptor, schema, error);
    if (table == NULL)
        return NULL;
    if (!root_directory_write_descriptor(master->host->options.root, descriptor, error)) {
        table_destroy(table, master->host->store);
        return NULL;
    }
    table->parents = former->parents;
    former->parents = NULL;
    master_replace_table(master, former, table);
    return table;
}

static bool carry_out(struct master *master, struct table *former,
                      const Pb__TableSchema *descriptor, const struct table_schema *schema,
                      struct arena *arena, struct error *error)
{
    const struct intent intent = { .table = former->name,
                                   .descriptor = protobuf_pack(&descriptor->base, arena) };
    const struct table *table = master_record_intent(master, &intent, error) &&
                                        prepare_regions(master, former, schema, error)
                                    ? close_and_commit(master, former, descriptor, schema, error)
                                    : NULL;
    const struct table *current = table != NULL ? table : former;
    if (current->is_enabled)
        master_reopen_regions(master, current->regions, current->region_count);
    /* Unloading sweeps the block cache, which clients need not wait for. */
    if (table != NULL)
        table_destroy(former, master->host->store);
    master_tidy_up(master);
    return table != NULL;
}

static bool alter(struct master *master, struct span name, const struct alteration *alteration,
                  struct arena *arena, struct error *error)
{
    struct table *table = schema_find_table(master, name, error);
    if (table == NULL)
        return false;
    if (table_name_is_masters_own(name))
        return error_not_implemented(error, "Altering hbase:meta or hbase:namespace");
    const Pb__TableSchema *descriptor = next_descriptor(table, alteration, arena, error);
    if (descriptor == NULL || !limits_check_descriptor(master, table, descriptor, error))
        return false;
    struct table_schema *schema = table_schema_parse(descriptor, error);
    const bool is_altered =
        schema != NULL && carry_out(master, table, descriptor, schema, arena, error);
    if (is_altered)
        log_info("altered table %.*s", (int)name.len, name.ptr);
    free(schema);
    return is_altered;
}

bool table_alter(struct master *master, struct span name, const struct alteration *alteration,
                 struct error *error)
{
    struct arena arena = { 0 };
    master_begin_change(master);
    const bool is_altered = alter(master, name, alteration, &arena, error);
    master_end_change(master);
    arena_release(&arena);
    return is_altered;
}
