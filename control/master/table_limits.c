#include "control/master/table_limits.h"

#include <inttypes.h>

#include "base/printable.h"
#include "control/host/table_name.h"
#include "control/master/namespaces.h"

/* What a region's name adds to its table's name and its start key. */
#define REGION_NAME_EXTRA_BYTES (sizeof ",,9999999999999.." - 1 + ENCODED_NAME_BYTES)

struct footprint {
    size_t regions;
    size_t families;
    size_t key_bytes;
    size_t descriptor_bytes;
};

static bool check_limit(size_t amount, size_t limit, const char *what, struct error *error)
{
    return amount <= limit ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Dorsal allows %zu %s, and this table would make it %zu", limit, what, amount);
}

/* Adds their length to the total. */
static bool check_split_keys(struct span table, const ProtobufCBinaryData *keys, size_t count,
                             size_t *total_bytes, struct error *error)
{
    /* A region's name is a row of meta. */
    const size_t key_bytes_max = ROW_BYTES_MAX - REGION_NAME_EXTRA_BYTES - table.len;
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

static struct footprint footprint_of(const struct table *table)
{
    struct footprint footprint = { .regions = table->region_count,
                                   .families = table->regions[0]->schema->family_count,
                                   .descriptor_bytes = table->descriptor.len };
    for (size_t i = 0; i < table->region_count; i++)
        footprint.key_bytes += table->regions[i]->info.start_key.len;
    return footprint;
}

static bool check_server(const struct master *master, struct span name, struct footprint total,
                         struct error *error)
{
    size_t stores = total.regions * total.families;
    for (size_t i = 0; i < master->tables.count; i++) {
        if (span_equal(master->tables.tables[i]->name, name))
            continue;
        const struct footprint other = footprint_of(master->tables.tables[i]);
        total.regions += other.regions;
        total.key_bytes += other.key_bytes;
        total.descriptor_bytes += other.descriptor_bytes;
        stores += other.regions * other.families;
    }
    return check_limit(total.regions, SERVER_REGIONS_MAX, "regions on a server", error) &&
           check_limit(stores, SERVER_STORES_MAX, "stores (regions times families) on a server",
                       error) &&
           check_limit(total.key_bytes, SERVER_SPLIT_KEY_BYTES_MAX,
                       "bytes of split keys on a server", error) &&
           check_limit(total.descriptor_bytes, SERVER_DESCRIPTOR_BYTES_MAX,
                       "bytes of descriptors on a server", error);
}

static bool check_quota(size_t amount, int64_t limit, const char *what, struct span table,
                        struct error *error)
{
    return (int64_t)amount <= limit ||
           error_set(error, ERROR_QUOTA_EXCEEDED,
                     "The table %s would give its namespace %zu %s. The total number of %s "
                     "permitted is %" PRId64,
                     printable(table).text, amount, what, what, limit);
}

/* A namespace that is past its quota already may keep what it has. */
static bool check_namespace(const struct master *master, struct span name, size_t regions,
                            struct error *error)
{
    const struct namespace_entry *entry = namespaces_find(master, table_namespace(name), error);
    if (entry == NULL)
        return false;
    const struct table *former = table_set_find(&master->tables, name);
    if (span_equal(entry->name, SPAN_LITERAL(SYSTEM_NAMESPACE)) ||
        (former != NULL && regions <= former->region_count))
        return true;
    size_t tables = 1;
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *other = master->tables.tables[i];
        if (other != former && span_equal(table_namespace(other->name), entry->name)) {
            tables++;
            regions += other->region_count;
        }
    }
    return (former != NULL || check_quota(tables, entry->tables_max, "tables", name, error)) &&
           check_quota(regions, entry->regions_max, "regions", name, error);
}

static bool check_footprint(const struct master *master, struct span name,
                            struct footprint footprint, struct error *error)
{
    return check_limit(footprint.regions, TABLE_REGIONS_MAX, "regions in a table", error) &&
           check_limit(footprint.descriptor_bytes, DESCRIPTOR_BYTES_MAX, "bytes in a descriptor",
                       error) &&
           check_namespace(master, name, footprint.regions, error) &&
           check_server(master, name, footprint, error);
}

static struct footprint with_descriptor(struct footprint footprint,
                                        const Pb__TableSchema *descriptor)
{
    footprint.families = descriptor->n_column_families;
    footprint.descriptor_bytes = protobuf_c_message_get_packed_size(&descriptor->base);
    return footprint;
}

bool limits_check_table(const struct master *master, struct span name,
                        const Pb__TableSchema *descriptor, const ProtobufCBinaryData *split_keys,
                        size_t split_key_count, struct error *error)
{
    struct footprint footprint = { .regions = split_key_count + 1 };
    return check_split_keys(name, split_keys, split_key_count, &footprint.key_bytes, error) &&
           check_footprint(master, name, with_descriptor(footprint, descriptor), error);
}

bool limits_check_descriptor(const struct master *master, const struct table *table,
                             const Pb__TableSchema *descriptor, struct error *error)
{
    return check_footprint(master, table->name, with_descriptor(footprint_of(table), descriptor),
                           error);
}

bool limits_check_split(const struct master *master, const struct table *table, struct span row,
                        struct error *error)
{
    const ProtobufCBinaryData key = binary_of_span(row);
    struct footprint footprint = footprint_of(table);
    footprint.regions++;
    return check_split_keys(table->name, &key, 1, &footprint.key_bytes, error) &&
           check_footprint(master, table->name, footprint, error);
}
