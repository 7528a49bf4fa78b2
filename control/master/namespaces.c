#include "control/master/namespaces.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/region_size.h"
#include "control/host/table_name.h"
#include "control/master/table_plan.h"
#include "regionstore/region_reader.h"
#include "regionstore/region_write.h"

#define DESCRIPTOR_COLUMN "d"
#define TABLES_QUOTA "hbase.namespace.quota.maxtables"
#define REGIONS_QUOTA "hbase.namespace.quota.maxregions"

/* The set in memory. */

static void destroy(struct namespace_entry *entry)
{
    arena_release(&entry->arena);
    free(entry);
}

static bool read_quota(const Pb__NamespaceDescriptor *descriptor, const char *key, int64_t *limit,
                       struct error *error)
{
    *limit = INT64_MAX;
    for (size_t i = 0; i < descriptor->n_configuration; i++) {
        const char *value = descriptor->configuration[i]->value;
        if (strcmp(descriptor->configuration[i]->name, key) != 0 || value[0] == '\0')
            continue;
        char *end;
        errno = 0;
        *limit = strtoll(value, &end, 10);
        if (value[0] <= ' ' || *end != '\0' || errno != 0)
            return error_set(error, ERROR_DO_NOT_RETRY, "%s=%s is not a whole number", key,
                             printable(span_of_text(value)).text);
    }
    return *limit > 0 ||
           error_set(error, ERROR_CONSTRAINT, "%s of %s is less than or equal to zero.", key,
                     printable(span_of_binary(descriptor->name)).text);
}

static struct namespace_entry *parse(const Pb__NamespaceDescriptor *descriptor, struct error *error)
{
    const struct span name = span_of_binary(descriptor->name);
    struct namespace_entry *entry = memory_alloc(1, sizeof *entry);
    if (!namespace_name_check(name, error) ||
        !read_quota(descriptor, REGIONS_QUOTA, &entry->regions_max, error) ||
        !read_quota(descriptor, TABLES_QUOTA, &entry->tables_max, error)) {
        destroy(entry);
        return NULL;
    }
    entry->name = span_of_text(arena_format(&entry->arena, "%.*s", (int)name.len, name.ptr));
    entry->descriptor = protobuf_pack(&descriptor->base, &entry->arena);
    return entry;
}

/* The index of the first namespace that does not sort before the name. */
static size_t position_of(const struct namespace_set *set, struct span name)
{
    size_t at = 0;
    while (at < set->count && span_compare(set->namespaces[at]->name, name) < 0)
        at++;
    return at;
}

static struct namespace_entry *find(const struct namespace_set *set, struct span name)
{
    const size_t at = position_of(set, name);
    return at < set->count && span_equal(set->namespaces[at]->name, name) ? set->namespaces[at]
                                                                          : NULL;
}

const struct namespace_entry *namespaces_find(const struct master *master, struct span name,
                                              struct error *error)
{
    const struct namespace_entry *entry = find(&master->namespaces, name);
    if (entry == NULL)
        error_format(error, ERROR_NAMESPACE_NOT_FOUND, "%s", printable(name).text);
    return entry;
}

/* Drops any namespace of that name, and adds the next, if there is one. */
static void replace(struct master *master, struct span name, struct namespace_entry *next)
{
    struct namespace_set *set = &master->namespaces;
    master_lock_tables(master);
    struct namespace_entry *former = find(set, name);
    const size_t at = position_of(set, name);
    const size_t from = at + (former != NULL);
    const size_t to = at + (next != NULL);
    set->namespaces = memory_resize(set->namespaces, set->count + 1, sizeof *set->namespaces);
    memmove(&set->namespaces[to], &set->namespaces[from],
            (set->count - from) * sizeof *set->namespaces);
    set->count = set->count - from + to;
    if (next != NULL)
        set->namespaces[at] = next;
    master_unlock_tables(master);
    if (former != NULL)
        destroy(former);
}

void namespaces_release(struct master *master)
{
    for (size_t i = 0; i < master->namespaces.count; i++)
        destroy(master->namespaces.namespaces[i]);
    free(master->namespaces.namespaces);
}

/* The table. */

/* NULL until there is one. */
static struct region *region_of(const struct master *master)
{
    const struct table *table = table_set_find(&master->tables, SPAN_LITERAL(NAMESPACE_TABLE_NAME));
    return table == NULL ? NULL : table->regions[0];
}

static void note_timestamp(struct namespace_set *set, int64_t timestamp)
{
    if (timestamp < TIMESTAMP_LATEST / 2)
        set->last_edit_ms = MAX(set->last_edit_ms, timestamp);
}

/* As in HBase, clients can write to the table, so a bad row must not stop the start. */
static bool read_cell(void *context, const struct cell *cell, struct error *unused)
{
    (void)unused;
    struct master *master = context;
    if (!span_equal(cell->qualifier, SPAN_LITERAL(DESCRIPTOR_COLUMN)))
        return true;
    struct arena arena = { 0 };
    struct error fault = { .message = "it is not the descriptor of that namespace" };
    const Pb__NamespaceDescriptor *descriptor =
        protobuf_unpack(&pb__namespace_descriptor__descriptor, cell->value, &arena);
    struct namespace_entry *entry =
        descriptor != NULL && span_equal(span_of_binary(descriptor->name), cell->row)
            ? parse(descriptor, &fault)
            : NULL;
    if (entry == NULL) {
        log_warning("passing over row %s of " NAMESPACE_TABLE_NAME ": %s",
                    printable(cell->row).text, fault.message);
    } else {
        entry->has_row = true;
        replace(master, entry->name, entry);
    }
    arena_release(&arena);
    return true;
}

static bool add_if_missing(struct master *master, struct span name, struct error *error)
{
    if (find(&master->namespaces, name) != NULL)
        return true;
    Pb__NamespaceDescriptor descriptor = PB__NAMESPACE_DESCRIPTOR__INIT;
    descriptor.name = binary_of_span(name);
    struct namespace_entry *entry = parse(&descriptor, error);
    if (entry != NULL)
        replace(master, name, entry);
    return entry != NULL;
}

bool namespaces_load(struct master *master, struct error *error)
{
    struct region *region = region_of(master);
    bool is_loaded = (region == NULL || region_read(region, &QUERY_EVERYTHING, clock_wall_ms(),
                                                    read_cell, master, error)) &&
                     add_if_missing(master, SPAN_LITERAL(DEFAULT_NAMESPACE), error);
    for (size_t i = 0; is_loaded && i < master->tables.count; i++)
        is_loaded = add_if_missing(master, table_namespace(master->tables.tables[i]->name), error);
    return is_loaded;
}

/* An empty descriptor deletes the row. An edit supersedes all earlier ones, whatever the clock. */
static bool write_row(struct master *master, struct span name, struct span descriptor,
                      enum durability durability, struct error *error)
{
    const int64_t timestamp = MAX(clock_wall_ms(), master->namespaces.last_edit_ms + 1);
    note_timestamp(&master->namespaces, timestamp);
    struct cell cell = { .row = name,
                         .family = SPAN_LITERAL(INFO_FAMILY),
                         .qualifier = SPAN_LITERAL(DESCRIPTOR_COLUMN),
                         .value = descriptor,
                         .timestamp = timestamp,
                         .type = descriptor.len == 0 ? CELL_DELETE_COLUMN : CELL_PUT };
    struct mutation edit = { .row = name,
                             .cells = &cell,
                             .cell_count = 1,
                             .is_delete = descriptor.len == 0,
                             .durability = durability };
    return region_write_and_wait(region_of(master), &edit, 1, error);
}

static bool store(struct master *master, const struct namespace_entry *entry,
                  enum durability durability, struct error *error)
{
    return root_directory_add_namespace(master->host->options.root, entry->name, error) &&
           write_row(master, entry->name, entry->descriptor, durability, error);
}

/* Only files tell the timestamps of delete markers, so the table is flushed first. */
bool namespaces_establish(struct master *master, struct error *error)
{
    if (region_of(master) == NULL &&
        !table_plan_create_system_table(master, catalog_namespace_descriptor, error))
        return false;
    struct region *region = region_of(master);
    struct namespace_set *set = &master->namespaces;
    if (!store_flush(master->host->store, region, error))
        return false;
    note_timestamp(set, region_size_of(master->host->store, region).max_timestamp);
    for (size_t i = 0; i < set->count; i++) {
        if (!set->namespaces[i]->has_row &&
            !store(master, set->namespaces[i], DURABILITY_SKIP_WAL, error))
            return false;
        set->namespaces[i]->has_row = true;
    }
    return store_flush(master->host->store, region, error);
}

/* Changes. */

static bool check_change(const struct master *master, const struct namespace_entry *next,
                         bool is_new, struct error *error)
{
    if (next->descriptor.len > NAMESPACE_DESCRIPTOR_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "Dorsal allows %zu bytes in a namespace's descriptor",
                         NAMESPACE_DESCRIPTOR_BYTES_MAX);
    if (!is_new)
        return namespaces_find(master, next->name, error) != NULL;
    if (find(&master->namespaces, next->name) != NULL)
        return error_set(error, ERROR_NAMESPACE_EXISTS, "Namespace %s already exists",
                         next->name.ptr);
    return master->namespaces.count < NAMESPACES_MAX ||
           error_set(error, ERROR_DO_NOT_RETRY, "Dorsal allows %d namespaces", NAMESPACES_MAX);
}

static bool put(struct master *master, const Pb__NamespaceDescriptor *descriptor, bool is_new,
                struct error *error)
{
    struct namespace_entry *next = parse(descriptor, error);
    if (next == NULL)
        return false;
    master_begin_change(master);
    const bool is_stored = check_change(master, next, is_new, error) &&
                           namespaces_establish(master, error) &&
                           store(master, next, DURABILITY_FSYNC_WAL, error);
    if (is_stored) {
        log_info("%s namespace %s", is_new ? "created" : "modified", next->name.ptr);
        next->has_row = true;
        replace(master, next->name, next);
    } else {
        destroy(next);
    }
    master_end_change(master);
    return is_stored;
}

bool namespace_create(struct master *master, const Pb__NamespaceDescriptor *descriptor,
                      struct error *error)
{
    return put(master, descriptor, true, error);
}

bool namespace_modify(struct master *master, const Pb__NamespaceDescriptor *descriptor,
                      struct error *error)
{
    return put(master, descriptor, false, error);
}

static bool check_removable(const struct master *master, struct span name, struct error *error)
{
    if (namespaces_find(master, name, error) == NULL)
        return false;
    if (span_equal(name, SPAN_LITERAL(DEFAULT_NAMESPACE)) ||
        span_equal(name, SPAN_LITERAL(SYSTEM_NAMESPACE)))
        return error_set(error, ERROR_CONSTRAINT, "Reserved namespace %s cannot be removed.",
                         printable(name).text);
    size_t table_count = 0;
    for (size_t i = 0; i < master->tables.count; i++)
        table_count += span_equal(table_namespace(master->tables.tables[i]->name), name);
    return table_count == 0 ||
           error_set(error, ERROR_CONSTRAINT,
                     "Only empty namespaces can be removed. Namespace %s has %zu tables",
                     printable(name).text, table_count);
}

bool namespace_delete(struct master *master, struct span name, struct error *error)
{
    master_begin_change(master);
    const bool is_deleted = check_removable(master, name, error) &&
                            namespaces_establish(master, error) &&
                            write_row(master, name, SPAN_LITERAL(""), DURABILITY_FSYNC_WAL, error);
    if (is_deleted) {
        log_info("deleted namespace %s", printable(name).text);
        replace(master, name, NULL);
        struct error cause;
        if (!root_directory_remove_namespace(master->host->options.root, name, &cause))
            log_warning("%s", cause.message);
    }
    master_end_change(master);
    return is_deleted;
}
