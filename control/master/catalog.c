#include "control/master/catalog.h"

#include <stdlib.h>

#include "base/clock.h"
#include "control/host/table_name.h"
#include "regionstore/name_messages.h"
#include "regionstore/region_write.h"

/* A stock master commits its splits and merges through this coprocessor. */
#define ENDPOINT_CLASS "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint"
#define ENDPOINT_SPECIFICATION "|" ENDPOINT_CLASS "|536870911|"

static Pb__BytesBytesPair *attribute(const char *key, const char *value, struct arena *arena)
{
    Pb__BytesBytesPair *pair = protobuf_new(&pb__bytes_bytes_pair__descriptor, arena);
    pair->first = binary_of_span(span_of_text(key));
    pair->second = binary_of_span(span_of_text(value));
    return pair;
}

enum family_role {
    FAMILY_OF_META,
    FAMILY_OF_NAMESPACES,
    FAMILY_OF_QUOTAS,
};

static Pb__ColumnFamilySchema *system_family(const char *name, const char *versions,
                                             const char *block_bytes, enum family_role role,
                                             struct arena *arena)
{
    const bool is_meta = role == FAMILY_OF_META;
    const char *const options[][2] = {
        { "VERSIONS", versions },
        { "BLOCKSIZE", block_bytes },
        { "IN_MEMORY", role == FAMILY_OF_QUOTAS ? "false" : "true" },
        { "DATA_BLOCK_ENCODING", is_meta ? "ROW_INDEX_V1" : "NONE" },
        { "BLOOMFILTER", is_meta ? "ROWCOL" : "ROW" },
        { "REPLICATION_SCOPE", "0" },
    };
    Pb__ColumnFamilySchema *family = protobuf_new(&pb__column_family_schema__descriptor, arena);
    family->name = binary_of_span(span_of_text(name));
    family->n_attributes = COUNT_OF(options);
    family->attributes = ARENA_NEW(arena, Pb__BytesBytesPair *, COUNT_OF(options));
    for (size_t i = 0; i < COUNT_OF(options); i++)
        family->attributes[i] = attribute(options[i][0], options[i][1], arena);
    return family;
}

Pb__TableSchema *catalog_namespace_descriptor(struct arena *arena)
{
    Pb__TableSchema *schema = protobuf_new(&pb__table_schema__descriptor, arena);
    schema->table_name = table_name_message(SPAN_LITERAL(NAMESPACE_TABLE_NAME), arena);
    schema->n_column_families = 1;
    schema->column_families = ARENA_NEW(arena, Pb__ColumnFamilySchema *, 1);
    schema->column_families[0] =
        system_family(INFO_FAMILY, "10", "8192", FAMILY_OF_NAMESPACES, arena);
    return schema;
}

Pb__TableSchema *catalog_quota_descriptor(struct arena *arena)
{
    Pb__TableSchema *schema = protobuf_new(&pb__table_schema__descriptor, arena);
    schema->table_name = table_name_message(SPAN_LITERAL(QUOTA_TABLE_NAME), arena);
    schema->n_column_families = 2;
    schema->column_families = ARENA_NEW(arena, Pb__ColumnFamilySchema *, 2);
    schema->column_families[0] = system_family(QUOTA_FAMILY, "1", "65536", FAMILY_OF_QUOTAS, arena);
    schema->column_families[1] = system_family("u", "1", "65536", FAMILY_OF_QUOTAS, arena);
    return schema;
}

Pb__TableSchema *catalog_descriptor(struct arena *arena)
{
    Pb__TableSchema *schema = protobuf_new(&pb__table_schema__descriptor, arena);
    schema->table_name = table_name_message(SPAN_LITERAL(META_TABLE_NAME), arena);
    schema->n_attributes = 2;
    schema->attributes = ARENA_NEW(arena, Pb__BytesBytesPair *, 2);
    schema->attributes[0] = attribute("IS_META", "true", arena);
    schema->attributes[1] = attribute("coprocessor$1", ENDPOINT_SPECIFICATION, arena);
    schema->n_column_families = 3;
    schema->column_families = ARENA_NEW(arena, Pb__ColumnFamilySchema *, 3);
    schema->column_families[0] = system_family(INFO_FAMILY, "3", "8192", FAMILY_OF_META, arena);
    schema->column_families[1] =
        system_family("rep_barrier", "2147483647", "65536", FAMILY_OF_META, arena);
    schema->column_families[2] = system_family(TABLE_FAMILY, "3", "8192", FAMILY_OF_META, arena);
    return schema;
}

struct table_schema *catalog_schema(const Pb__TableSchema *descriptor, struct error *error)
{
    struct table_schema *schema = table_schema_parse_stored(descriptor, error);
    if (schema != NULL)
        schema->is_masters_alone = true;
    return schema;
}

void catalog_note_timestamp(struct catalog *catalog, int64_t timestamp)
{
    /* No clock gives such a time, and the edits that follow need room above it. */
    if (timestamp > catalog->last_edit_ms && timestamp < TIMESTAMP_LATEST / 2)
        catalog->last_edit_ms = timestamp;
}

int64_t catalog_next_edit_ms(const struct catalog *catalog)
{
    const int64_t now_ms = clock_wall_ms();
    const int64_t last_ms = catalog->last_edit_ms;
    return now_ms > last_ms ? now_ms : last_ms + 1;
}

#define REGION_COLUMNS 6

struct edit {
    struct catalog *catalog;
    struct arena arena;
    struct mutation *rows;
    size_t row_count;
    int64_t timestamp;
};

static void begin_edit(struct edit *edit, struct catalog *catalog, size_t rows_max)
{
    *edit = (struct edit){ .catalog = catalog, .timestamp = catalog_next_edit_ms(catalog) };
    edit->rows = ARENA_NEW(&edit->arena, struct mutation, rows_max);
}

static bool commit(struct edit *edit, struct error *error)
{
    const bool is_written =
        region_write_and_wait(edit->catalog->meta, edit->rows, edit->row_count, error);
    catalog_note_timestamp(edit->catalog, edit->timestamp);
    arena_release(&edit->arena);
    return is_written;
}

static struct mutation *add_row(struct edit *edit, struct span row, size_t cells_max)
{
    struct mutation *mutation = &edit->rows[edit->row_count++];
    *mutation = (struct mutation){ .row = row,
                                   .cells = ARENA_NEW(&edit->arena, struct cell, cells_max),
                                   .durability = DURABILITY_FSYNC_WAL,
                                   .timestamp = edit->timestamp };
    return mutation;
}

static void delete_row(struct edit *edit, struct span row)
{
    add_row(edit, row, 0)->is_delete = true;
}

static void add_cell(struct mutation *mutation, const char *family, struct span qualifier,
                     struct span value)
{
    mutation->cells[mutation->cell_count++] =
        (struct cell){ .row = mutation->row,
                       .family = span_of_text(family),
                       .qualifier = qualifier,
                       .value = value,
                       .timestamp = mutation->timestamp,
                       .type = mutation->is_delete ? CELL_DELETE_COLUMN : CELL_PUT };
}

static void add_info(struct mutation *put, const char *qualifier, struct span value)
{
    add_cell(put, INFO_FAMILY, span_of_text(qualifier), value);
}

static struct span number_value(uint64_t number, struct arena *arena)
{
    uint8_t *bytes = arena_alloc(arena, sizeof number);
    put_be64(bytes, number);
    return span_of(bytes, sizeof number);
}

static struct span region_value(const struct region_info *info, bool is_split, struct arena *arena)
{
    Pb__RegionInfo *message = region_info_message(info, arena);
    message->offline = message->split = is_split;
    return protobuf_pack_with_magic(&message->base, arena);
}

/* The result has room for more_columns. */
static struct mutation *put_region(struct edit *edit, const struct region *region, bool is_open,
                                   size_t more_columns)
{
    struct arena *arena = &edit->arena;
    const struct identity *server = edit->catalog->identity;
    struct mutation *put = add_row(edit, region->info.name, REGION_COLUMNS + more_columns);
    add_info(put, "regioninfo", region_value(&region->info, false, arena));
    add_info(put, "seqnumDuringOpen", number_value(atomic_load(&region->read_point) + 1, arena));
    add_info(put, "server", span_of_text(arena_format(arena, "%s:%u", server->host, server->port)));
    add_info(put, "serverstartcode", number_value((uint64_t)server->start_code, arena));
    add_info(put, "sn", span_of_text(identity_server_name(server, arena)));
    add_info(put, "state", span_of_text(is_open ? "OPEN" : "CLOSED"));
    return put;
}

size_t catalog_own_cells(struct catalog *catalog, struct arena *arena, const struct cell **cells)
{
    struct edit edit = { .catalog = catalog, .arena = *arena, .timestamp = clock_wall_ms() };
    edit.rows = ARENA_NEW(&edit.arena, struct mutation, 1);
    const struct mutation *put = put_region(&edit, catalog->meta, true, 0);
    *arena = edit.arena;
    *cells = put->cells;
    return put->cell_count;
}

static size_t rows_max_of(const struct table *table)
{
    return table == NULL ? 0 : 1 + table->region_count + table_count_parents(table);
}

static void put_state(struct edit *edit, const struct table *table, bool is_enabled)
{
    Pb__TableState state = PB__TABLE_STATE__INIT;
    state.state = is_enabled ? PB__TABLE_STATE__STATE__ENABLED : PB__TABLE_STATE__STATE__DISABLED;
    add_cell(add_row(edit, table->name, 1), TABLE_FAMILY, SPAN_LITERAL("state"),
             protobuf_pack(&state.base, &edit->arena));
}

static void delete_regions(struct edit *edit, const struct table *table)
{
    for (size_t i = 0; i < table->region_count; i++)
        delete_row(edit, table->regions[i]->info.name);
    for (const struct parent *parent = table->parents; parent != NULL; parent = parent->next)
        if (parent->merged_row.len == 0)
            delete_row(edit, parent->info.name);
}

bool catalog_put_table(struct catalog *catalog, const struct table *table, bool is_enabled,
                       struct error *error)
{
    struct edit edit;
    begin_edit(&edit, catalog, rows_max_of(table));
    put_state(&edit, table, is_enabled);
    for (size_t i = 0; i < table->region_count; i++)
        put_region(&edit, table->regions[i], is_enabled, 0);
    return commit(&edit, error);
}

bool catalog_put_new_table(struct catalog *catalog, const struct table *table,
                           const struct table *former, struct error *error)
{
    struct edit edit;
    begin_edit(&edit, catalog, rows_max_of(table) + rows_max_of(former));
    if (former != NULL)
        delete_regions(&edit, former);
    put_state(&edit, table, table->is_enabled);
    const struct parent *parent = table->parents;
    for (size_t i = table->region_count; i-- > 0;) {
        struct mutation *put = put_region(&edit, table->regions[i], table->is_enabled, 1);
        if (parent != NULL && span_equal(parent->merged_row, put->row)) {
            add_cell(put, INFO_FAMILY, parent->merge_column,
                     region_value(&parent->info, false, &edit.arena));
            parent = parent->next;
        }
    }
    assert(parent == NULL);
    return commit(&edit, error);
}

bool catalog_delete_table(struct catalog *catalog, const struct table *table, struct error *error)
{
    struct edit edit;
    begin_edit(&edit, catalog, rows_max_of(table));
    delete_row(&edit, table->name);
    delete_regions(&edit, table);
    return commit(&edit, error);
}

bool catalog_put_split(struct catalog *catalog, const struct region_info *parent,
                       struct region *const daughters[2], struct error *error)
{
    struct edit edit;
    begin_edit(&edit, catalog, 3);
    struct mutation *put = add_row(&edit, parent->name, 4);
    add_info(put, "regioninfo", region_value(parent, true, &edit.arena));
    add_info(put, "splitA", region_value(&daughters[0]->info, false, &edit.arena));
    add_info(put, "splitB", region_value(&daughters[1]->info, false, &edit.arena));
    add_info(put, "state", SPAN_LITERAL("CLOSED"));
    put_region(&edit, daughters[0], true, 0);
    put_region(&edit, daughters[1], true, 0);
    return commit(&edit, error);
}

bool catalog_put_merge(struct catalog *catalog, const struct parent *parents, size_t parent_count,
                       const struct region *merged, struct error *error)
{
    struct edit edit;
    begin_edit(&edit, catalog, 1 + parent_count);
    struct mutation *put = put_region(&edit, merged, true, parent_count);
    for (size_t i = 0; i < parent_count; i++) {
        add_cell(put, INFO_FAMILY, parents[i].merge_column,
                 region_value(&parents[i].info, false, &edit.arena));
        delete_row(&edit, parents[i].info.name);
    }
    return commit(&edit, error);
}

bool catalog_delete_parent(struct catalog *catalog, const struct parent *parent,
                           struct error *error)
{
    struct edit edit;
    begin_edit(&edit, catalog, 1);
    if (parent->merged_row.len == 0) {
        delete_row(&edit, parent->info.name);
    } else {
        struct mutation *removal = add_row(&edit, parent->merged_row, 1);
        removal->is_delete = true;
        add_cell(removal, INFO_FAMILY, parent->merge_column, SPAN_LITERAL(""));
    }
    return commit(&edit, error);
}
