/*
 * Reads the catalog, which a stock HBase may have written. In meta's order a table's
 * row comes just before those of its regions, and within a row info:regioninfo comes
 * after the merge columns and before info:state.
 */
#include "base/clock.h"
#include "base/printable.h"
#include "control/master/catalog.h"
#include "regionstore/name_messages.h"
#include "regionstore/region_reader.h"

#define TRANSITION_ADVICE "; let HBase finish that first"

struct reader {
    struct catalog *catalog;
    struct arena *arena;
    struct catalog_entry *newest;
    struct buffer regions;       /* Of the newest entry. */
    struct span awaits_state_of; /* The newest region's row, until its state has been seen. */
};

static bool fail_at(struct span row, const char *fault, struct error *error)
{
    return error_set(error, ERROR_IO, "hbase:meta is inconsistent at row %s: %s",
                     printable(row).text, fault);
}

static bool finish_region(const struct reader *reader, struct error *error)
{
    return reader->awaits_state_of.len == 0 ||
           error_set(error, ERROR_IO, "region %s is in transition (it has no state)%s",
                     printable(reader->awaits_state_of).text, TRANSITION_ADVICE);
}

static bool finish_entry(struct reader *reader, struct error *error)
{
    struct catalog_entry *entry = reader->newest;
    if (entry == NULL)
        return true;
    if (!finish_region(reader, error))
        return false;
    entry->region_count = buffer_length(&reader->regions) / sizeof *entry->regions;
    entry->regions = ARENA_NEW(reader->arena, struct region_info, entry->region_count);
    span_put((uint8_t *)entry->regions, buffer_span(&reader->regions));
    buffer_release(&reader->regions);

    bool is_covered = entry->region_count > 0;
    struct span boundary = { 0 };
    for (size_t i = 0; i < entry->region_count; i++) {
        is_covered &=
            span_equal(entry->regions[i].start_key, boundary) && (i == 0 || boundary.len > 0);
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
    const ProtobufCEnumValue *known =
        state == NULL ? NULL
                      : protobuf_c_enum_descriptor_get_value(&pb__table_state__state__descriptor,
                                                             (int)state->state);
    if (known == NULL)
        return fail_at(cell->row, "the table's state cannot be parsed", error);
    if (state->state != PB__TABLE_STATE__STATE__ENABLED &&
        state->state != PB__TABLE_STATE__STATE__DISABLED)
        return error_set(error, ERROR_IO, "table %s is in transition (%s)%s",
                         printable(cell->row).text, known->name, TRANSITION_ADVICE);
    struct catalog_entry *entry = ARENA_NEW(reader->arena, struct catalog_entry, 1);
    entry->name = arena_copy(reader->arena, cell->row);
    entry->is_enabled = state->state == PB__TABLE_STATE__STATE__ENABLED;
    entry->next = reader->newest;
    reader->newest = entry;
    return true;
}

static const Pb__RegionInfo *parse_region(const struct reader *reader, const struct cell *cell,
                                          struct region_info *info, struct error *error)
{
    const Pb__RegionInfo *message =
        protobuf_unpack_with_magic(&pb__region_info__descriptor, cell->value, reader->arena);
    if (message == NULL) {
        fail_at(cell->row, "a region cannot be parsed", error);
        return NULL;
    }
    *info = region_info_of_message(message, reader->arena);
    if (reader->newest != NULL && span_equal(info->table, reader->newest->name))
        return message;
    error_format(error, ERROR_IO, "table %s is in transition (it has regions but no state)%s",
                 printable(info->table).text, TRANSITION_ADVICE);
    return NULL;
}

static struct parent *add_parent(const struct reader *reader, const struct region_info *info)
{
    struct parent *parent = ARENA_NEW(reader->arena, struct parent, 1);
    parent->info = *info;
    parent->next = reader->newest->parents;
    reader->newest->parents = parent;
    return parent;
}

static bool read_merge_parent(struct reader *reader, const struct cell *cell, struct error *error)
{
    struct region_info info;
    if (parse_region(reader, cell, &info, error) == NULL)
        return false;
    struct parent *parent = add_parent(reader, &info);
    parent->merged_row = arena_copy(reader->arena, cell->row);
    parent->merge_column = arena_copy(reader->arena, cell->qualifier);
    return true;
}

static bool read_region(struct reader *reader, const struct cell *cell, struct error *error)
{
    struct region_info info;
    const Pb__RegionInfo *message = parse_region(reader, cell, &info, error);
    if (message == NULL || !finish_region(reader, error))
        return false;
    if (!span_equal(info.name, cell->row))
        return fail_at(cell->row, "the row is not the name of its region", error);
    if (message->split) {
        add_parent(reader, &info);
    } else {
        buffer_append(&reader->regions, span_of(&info, sizeof info));
        reader->awaits_state_of = info.name;
    }
    return true;
}

/* A split parent's state says nothing: HBase leaves it CLOSED or SPLIT. */
static bool read_region_state(struct reader *reader, const struct cell *cell, struct error *error)
{
    if (!span_equal(cell->row, reader->awaits_state_of))
        return true;
    reader->awaits_state_of = SPAN_LITERAL("");
    const bool is_settled = reader->newest->is_enabled
                                ? span_equal(cell->value, SPAN_LITERAL("OPEN"))
                                : span_equal(cell->value, SPAN_LITERAL("CLOSED")) ||
                                      span_equal(cell->value, SPAN_LITERAL("OFFLINE"));
    return is_settled ||
           error_set(error, ERROR_IO, "region %s is in transition (%s, in a table that is %s)%s",
                     printable(cell->row).text, printable(cell->value).text,
                     reader->newest->is_enabled ? "enabled" : "disabled", TRANSITION_ADVICE);
}

static bool read_cell(void *context, const struct cell *cell, struct error *error)
{
    struct reader *reader = context;
    catalog_note_timestamp(reader->catalog, cell->timestamp);
    const bool is_state = span_equal(cell->qualifier, SPAN_LITERAL("state"));
    if (is_state && span_equal(cell->family, SPAN_LITERAL(TABLE_FAMILY)))
        return span_equal(cell->row, SPAN_LITERAL(META_TABLE_NAME)) ||
               read_table_state(reader, cell, error);
    if (!span_equal(cell->family, SPAN_LITERAL(INFO_FAMILY)))
        return true;
    if (is_state)
        return read_region_state(reader, cell, error);
    if (span_equal(cell->qualifier, SPAN_LITERAL("regioninfo")))
        return read_region(reader, cell, error);
    if (span_starts_with(cell->qualifier, SPAN_LITERAL(MERGE_COLUMN_PREFIX)) && cell->value.len > 0)
        return read_merge_parent(reader, cell, error);
    return true;
}

bool catalog_read(struct catalog *catalog, struct arena *arena, struct catalog_entry **first,
                  struct error *error)
{
    struct reader reader = { .catalog = catalog, .arena = arena };
    const bool is_read =
        region_read(catalog->meta, &QUERY_EVERYTHING, clock_wall_ms(), read_cell, &reader, error) &&
        finish_entry(&reader, error);
    buffer_release(&reader.regions);
    *first = reader.newest;
    return is_read;
}
