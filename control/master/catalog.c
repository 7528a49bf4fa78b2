#include "control/master/catalog.h"

#include "base/cell_codec.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "regionstore/name_messages.h"
#include "regionstore/region_reader.h"
#include "regionstore/region_write.h"

#define INFO_FAMILY "info"
#define TABLE_FAMILY "table"
#define REGION_COLUMNS 6

static Pb__BytesBytesPair *attribute(const char *key, const char *value, struct arena *arena)
{
    Pb__BytesBytesPair *pair = protobuf_new(&pb__bytes_bytes_pair__descriptor, arena);
    pair->first = binary_of_span(span_of_text(key));
    pair->second = binary_of_span(span_of_text(value));
    return pair;
}

static Pb__ColumnFamilySchema *meta_family(const char *name, const char *versions,
                                           const char *block_bytes, struct arena *arena)
{
    const char *const options[][2] = {
        { "VERSIONS", versions },    { "BLOCKSIZE", block_bytes },
        { "IN_MEMORY", "true" },     { "DATA_BLOCK_ENCODING", "ROW_INDEX_V1" },
        { "BLOOMFILTER", "ROWCOL" }, { "REPLICATION_SCOPE", "0" },
    };
    Pb__ColumnFamilySchema *family = protobuf_new(&pb__column_family_schema__descriptor, arena);
    family->name = binary_of_span(span_of_text(name));
    family->n_attributes = COUNT_OF(options);
    family->attributes = ARENA_NEW(arena, Pb__BytesBytesPair *, COUNT_OF(options));
    for (size_t i = 0; i < COUNT_OF(options); i++)
        family->attributes[i] = attribute(options[i][0], options[i][1], arena);
    return family;
}

Pb__TableSchema *catalog_descriptor(struct arena *arena)
{
    Pb__TableSchema *schema = protobuf_new(&pb__table_schema__descriptor, arena);
    schema->table_name = table_name_message(SPAN_LITERAL(META_TABLE_NAME), arena);
    schema->n_attributes = 1;
    schema->attributes = ARENA_NEW(arena, Pb__BytesBytesPair *, 1);
    schema->attributes[0] = attribute("IS_META", "true", arena);
    schema->n_column_families = 3;
    schema->column_families = ARENA_NEW(arena, Pb__ColumnFamilySchema *, 3);
    schema->column_families[0] = meta_family(INFO_FAMILY, "3", "8192", arena);
    schema->column_families[1] = meta_family("rep_barrier", "2147483647", "65536", arena);
    schema->column_families[2] = meta_family(TABLE_FAMILY, "3", "8192", arena);
    return schema;
}

static void note_edit(struct catalog *catalog, int64_t edit_ms)
{
    if (catalog->first_edit_ms == 0 || edit_ms < catalog->first_edit_ms)
        catalog->first_edit_ms = edit_ms;
    if (edit_ms > catalog->last_edit_ms)
        catalog->last_edit_ms = edit_ms;
}

bool catalog_replay(void *context, const struct wal_entry *entry, struct error *error)
{
    struct catalog *catalog = context;
    struct span cells = entry->cells;
    struct cell first;
    if (cell_decode(&cells, &first))
        note_edit(catalog, first.timestamp);
    return region_replay(catalog->meta, entry, clock_wall_ms(), error);
}

/* Reading. In meta's order, a table's row comes just before the rows of its regions. */

struct reader {
    struct arena *arena;
    struct catalog_entry *newest;
    struct buffer regions; /* Of the newest entry. */
};

static bool fail_at(struct span row, const char *fault, struct error *error)
{
    return error_set(error, ERROR_IO, "hbase:meta is inconsistent at row %s: %s",
                     printable(row).text, fault);
}

static bool finish_entry(struct reader *reader, struct error *error)
{
    struct catalog_entry *entry = reader->newest;
    if (entry == NULL)
        return true;
    entry->region_count = buffer_length(&reader->regions) / sizeof *entry->regions;
    entry->regions = ARENA_NEW(reader->arena, struct region_info, entry->region_count);
    span_put((uint8_t *)entry->regions, buffer_span(&reader->regions));
    buffer_release(&reader->regions);

    bool is_covered = entry->region_count > 0;
    struct span boundary = { 0 };
    for (size_t i = 0; i < entry->region_count; i++) {
        is_covered &= span_equal(entry->regions[i].start_key, boundary);
        boundary = entry->regions[i].end_key;
    }
    return (is_covered && boundary.len == 0) ||
           fail_at(entry->name, "the table's regions have a hole or an overlap", error);
}

static bool read_table_state(struct reader *reader, const struct cell *cell, struct error *error)
{
    if (!finish_entry(reader, error))
        return false;
    const Pb__TableState *state =
        protobuf_unpack(&pb__table_state__descriptor, cell->value, reader->arena);
    if (state == NULL || (state->state != PB__TABLE_STATE__STATE__ENABLED &&
                          state->state != PB__TABLE_STATE__STATE__DISABLED))
        return fail_at(cell->row, "the table is neither enabled nor disabled", error);
    struct catalog_entry *entry = ARENA_NEW(reader->arena, struct catalog_entry, 1);
    entry->name = arena_copy(reader->arena, cell->row);
    entry->is_enabled = state->state == PB__TABLE_STATE__STATE__ENABLED;
    entry->next = reader->newest;
    reader->newest = entry;
    return true;
}

static bool read_region(struct reader *reader, const struct cell *cell, struct error *error)
{
    const Pb__RegionInfo *message =
        protobuf_unpack_with_magic(&pb__region_info__descriptor, cell->value, reader->arena);
    if (message == NULL || reader->newest == NULL)
        return fail_at(cell->row, "the region cannot be parsed, or has no table", error);
    const struct region_info info =
        region_info_make(reader->arena, reader->newest->name, span_of_binary(message->start_key),
                         span_of_binary(message->end_key), message->region_id);
    buffer_append(&reader->regions, span_of(&info, sizeof info));
    return span_equal(info.name, cell->row) ||
           fail_at(cell->row, "the row is not the name of its table's region", error);
}

static bool is_column(const struct cell *cell, const char *family, const char *qualifier)
{
    return span_equal(cell->family, span_of_text(family)) &&
           span_equal(cell->qualifier, span_of_text(qualifier));
}

static bool read_cell(void *reader, const struct cell *cell, struct error *error)
{
    if (is_column(cell, TABLE_FAMILY, "state"))
        return read_table_state(reader, cell, error);
    return !is_column(cell, INFO_FAMILY, "regioninfo") || read_region(reader, cell, error);
}

bool catalog_read(const struct catalog *catalog, struct arena *arena, struct catalog_entry **first,
                  struct error *error)
{
    struct reader reader = { .arena = arena };
    const bool is_read =
        region_read(catalog->meta, &QUERY_EVERYTHING, clock_wall_ms(), read_cell, &reader, error) &&
        finish_entry(&reader, error);
    buffer_release(&reader.regions);
    *first = reader.newest;
    return is_read;
}

/* Writing. An edit has a mutation for the table's row, and then one for each region's. */

struct edit {
    struct arena arena;
    struct mutation *rows;
    size_t row_count;
    int64_t timestamp;
};

int64_t catalog_next_edit_ms(const struct catalog *catalog)
{
    const int64_t now_ms = clock_wall_ms();
    return now_ms > catalog->last_edit_ms ? now_ms : catalog->last_edit_ms + 1;
}

static void begin_edit(struct edit *edit, const struct catalog *catalog, const struct table *table,
                       bool is_delete)
{
    /* A region's id is the time of its creation. The clock may have gone back since. */
    const int64_t created_ms = (int64_t)table->regions[0]->info.id;
    const int64_t next_ms = catalog_next_edit_ms(catalog);
    *edit = (struct edit){ .row_count = 1 + table->region_count,
                           .timestamp = next_ms > created_ms ? next_ms : created_ms };
    edit->rows = ARENA_NEW(&edit->arena, struct mutation, edit->row_count);
    for (size_t i = 0; i < edit->row_count; i++)
        edit->rows[i] = (struct mutation){
            .row = i == 0 ? table->name : table->regions[i - 1]->info.name,
            .cells = is_delete ? NULL : ARENA_NEW(&edit->arena, struct cell, REGION_COLUMNS),
            .is_delete = is_delete,
            .durability = DURABILITY_FSYNC_WAL,
            .timestamp = edit->timestamp,
        };
}

/* Meta has no limits that an edit could pass, and a failure of its WAL ends the process. */
static void commit(struct edit *edit, struct catalog *catalog)
{
    struct error error;
    if (!region_write_and_wait(catalog->meta, edit->rows, edit->row_count, &error))
        log_fatal("hbase:meta refused an edit: %s", error.message);
    note_edit(catalog, edit->timestamp);
    arena_release(&edit->arena);
}

static void add_cell(struct mutation *put, const char *family, const char *qualifier,
                     struct span value)
{
    put->cells[put->cell_count++] = (struct cell){ .row = put->row,
                                                   .family = span_of_text(family),
                                                   .qualifier = span_of_text(qualifier),
                                                   .value = value,
                                                   .timestamp = put->timestamp,
                                                   .type = CELL_PUT };
}

static struct span number_value(uint64_t number, struct arena *arena)
{
    uint8_t *bytes = arena_alloc(arena, sizeof number);
    put_be64(bytes, number);
    return span_of(bytes, sizeof number);
}

void catalog_put_table(struct catalog *catalog, const struct table *table)
{
    struct edit edit;
    begin_edit(&edit, catalog, table, false);
    struct arena *arena = &edit.arena;

    Pb__TableState state = PB__TABLE_STATE__INIT;
    state.state =
        table->is_enabled ? PB__TABLE_STATE__STATE__ENABLED : PB__TABLE_STATE__STATE__DISABLED;
    add_cell(&edit.rows[0], TABLE_FAMILY, "state", protobuf_pack(&state.base, arena));

    const struct identity *server = catalog->identity;
    const struct span address =
        span_of_text(arena_format(arena, "%s:%u", server->host, server->port));
    const struct span server_name = span_of_text(identity_server_name(server, arena));
    for (size_t i = 0; i < table->region_count; i++) {
        const struct region *region = table->regions[i];
        struct mutation *put = &edit.rows[1 + i];
        add_cell(put, INFO_FAMILY, "regioninfo",
                 protobuf_pack_with_magic(&region_info_message(&region->info, arena)->base, arena));
        add_cell(put, INFO_FAMILY, "seqnumDuringOpen",
                 number_value(region_read_point(region) + 1, arena));
        add_cell(put, INFO_FAMILY, "server", address);
        add_cell(put, INFO_FAMILY, "serverstartcode",
                 number_value((uint64_t)server->start_code, arena));
        add_cell(put, INFO_FAMILY, "sn", server_name);
        add_cell(put, INFO_FAMILY, "state", span_of_text(table->is_enabled ? "OPEN" : "CLOSED"));
    }
    commit(&edit, catalog);
}

void catalog_delete_table(struct catalog *catalog, const struct table *table)
{
    struct edit edit;
    begin_edit(&edit, catalog, table, true);
    commit(&edit, catalog);
}
