#include "control/sink/edit_reader.h"

#include "base/cell_codec.h"
#include "base/printable.h"
#include "base/wire.h"

/* Cells of this family are notes about the WAL, and belong to no table. */
#define META_FAMILY SPAN_LITERAL("METAFAMILY")
#define BULK_LOAD_QUALIFIER SPAN_LITERAL("HBASE::BULK_LOAD")
#define MARKER_QUALIFIER SPAN_LITERAL("HBASE::REPLICATION_MARKER")

enum {
    REQUEST_ENTRY = 1,
    ENTRY_KEY = 1,
    ENTRY_KEY_VALUE_BYTES = 2,
    ENTRY_CELL_COUNT = 3,
    KEY_TABLE = 2,
    KEY_WRITE_TIME = 4,
    KEY_CLUSTER_ID = 8,
    UUID_LOW = 1,
    UUID_HIGH = 2,
    BULK_LOAD_REPLICATE = 6,
};

static bool refuse_as_malformed(const char *what, struct error *error)
{
    return error_set(error, ERROR_DO_NOT_RETRY, "The ReplicateWALEntry request is malformed: %s",
                     what);
}

static bool add_cluster_id(struct edit_reader *reader, struct span uuid, struct error *error)
{
    if (reader->cluster_count == EDIT_CLUSTERS_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "A WAL entry's cluster ids are over the limit of %d", EDIT_CLUSTERS_MAX);
    struct wire_field low = { 0 };
    struct wire_field high = { 0 };
    for (struct wire_field field; uuid.len > 0;) {
        if (!wire_take_field(&uuid, &field))
            return refuse_as_malformed("a cluster id cannot be parsed", error);
        if (field.tag == WIRE_VARINT(UUID_LOW))
            low = field;
        else if (field.tag == WIRE_VARINT(UUID_HIGH))
            high = field;
    }
    if (low.tag == 0 || high.tag == 0)
        return refuse_as_malformed("a cluster id lacks a half", error);
    uint8_t *out =
        reader->cluster_ids + sizeof(uint32_t) + (size_t)reader->cluster_count++ * CLUSTER_ID_BYTES;
    put_be64(put_be64(out, high.number), low.number);
    return true;
}

static bool read_key(struct edit_reader *reader, struct span key, struct error *error)
{
    for (struct wire_field field; key.len > 0;) {
        if (!wire_take_field(&key, &field))
            return refuse_as_malformed("a WALKey cannot be parsed", error);
        if (field.tag == WIRE_BYTES(KEY_TABLE))
            reader->table = field.bytes;
        else if (field.tag == WIRE_VARINT(KEY_WRITE_TIME))
            reader->write_time_ms = (int64_t)field.number;
        else if (field.tag == WIRE_BYTES(KEY_CLUSTER_ID) &&
                 !add_cluster_id(reader, field.bytes, error))
            return false;
    }
    return true;
}

static bool read_entry(struct edit_reader *reader, struct span entry, struct error *error)
{
    reader->entry_count++;
    reader->table.len = 0;
    reader->cluster_count = 0;
    uint64_t cell_count = 0;
    for (struct wire_field field; entry.len > 0;) {
        if (!wire_take_field(&entry, &field))
            return refuse_as_malformed("a WALEntry cannot be parsed", error);
        if (field.tag == WIRE_BYTES(ENTRY_KEY) && !read_key(reader, field.bytes, error))
            return false;
        if (field.tag == WIRE_BYTES(ENTRY_KEY_VALUE_BYTES))
            return error_not_implemented(error, "A WALEntry with key_value_bytes");
        if (field.tag == WIRE_VARINT(ENTRY_CELL_COUNT))
            cell_count = field.number;
    }
    if (reader->table.len == 0)
        return refuse_as_malformed("an entry names no table", error);
    if (cell_count > INT32_MAX)
        return refuse_as_malformed("an entry's count of cells is negative", error);
    reader->cells_left = (uint32_t)cell_count;
    put_be32(reader->cluster_ids, reader->cluster_count);
    return true;
}

static bool is_note(const struct cell *cell)
{
    return span_equal(cell->family, META_FAMILY) &&
           (span_equal(cell->qualifier, BULK_LOAD_QUALIFIER) ||
            span_equal(cell->qualifier, MARKER_QUALIFIER));
}

/* HBase too passes over a marker, unless it is set to track them, and a load that is to stay. */
static bool pass_over_note(const struct edit_reader *reader, const struct cell *note,
                           struct error *error)
{
    bool is_to_be_copied = span_equal(note->qualifier, BULK_LOAD_QUALIFIER);
    struct span descriptor = note->value;
    for (struct wire_field field; is_to_be_copied && wire_take_field(&descriptor, &field);)
        is_to_be_copied = field.tag != WIRE_VARINT(BULK_LOAD_REPLICATE) || field.number != 0;
    return !is_to_be_copied ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Replicating a bulk load, here into %s, is not implemented in Dorsal: set "
                     "hbase.replication.bulkload.enabled to false at the source",
                     printable(reader->table).text);
}

static bool check_cell(const struct cell *cell, struct error *error)
{
    if (cell->row.len == 0 || cell->family.len == 0)
        return refuse_as_malformed("a cell has no row key or no family", error);
    if (cell->timestamp < 0)
        return refuse_as_malformed("a cell's timestamp is negative", error);
    return cell_type_is_known(cell->type) ||
           refuse_as_malformed("a cell is neither a value nor a delete marker", error);
}

/* Takes the entry's next edit or note. For a note, the edit has no cells. */
static bool take_cells(struct edit_reader *reader, struct edit *edit, struct error *error)
{
    *edit = (struct edit){ .cells.ptr = reader->cells.ptr };
    for (bool has_ended = false; reader->cells_left > 0 && !has_ended; reader->cells_left--) {
        struct span rest = reader->cells;
        struct cell cell;
        if (!cell_decode(&rest, &cell))
            return refuse_as_malformed("the cell block is damaged, or has too few cells", error);
        has_ended = is_note(&cell);
        const bool is_delete = cell.type != CELL_PUT;
        if (edit->cell_count > 0 &&
            (has_ended || is_delete != edit->is_delete || !span_equal(cell.row, edit->row)))
            break;
        if (!(has_ended ? pass_over_note(reader, &cell, error) : check_cell(&cell, error)))
            return false;
        edit->row = cell.row;
        edit->is_delete = is_delete;
        edit->cell_count += !has_ended;
        edit->cells.len += reader->cells.len - rest.len;
        reader->cells = rest;
    }
    return true;
}

static bool take_field(struct edit_reader *reader, struct error *error)
{
    struct wire_field field;
    if (!wire_take_field(&reader->request, &field))
        return refuse_as_malformed("it cannot be parsed", error);
    return field.tag != WIRE_BYTES(REQUEST_ENTRY) || read_entry(reader, field.bytes, error);
}

enum edit_status edit_reader_next(struct edit_reader *reader, struct edit *edit,
                                  struct error *error)
{
    edit->cell_count = 0;
    while (edit->cell_count == 0 && (reader->cells_left > 0 || reader->request.len > 0))
        if (!(reader->cells_left > 0 ? take_cells(reader, edit, error) : take_field(reader, error)))
            return EDIT_REFUSED;
    if (edit->cell_count > 0) {
        edit->table = reader->table;
        edit->cluster_ids =
            span_of(reader->cluster_ids,
                    sizeof(uint32_t) + (size_t)reader->cluster_count * CLUSTER_ID_BYTES);
        return EDIT_FOUND;
    }
    if (reader->cells.len == 0)
        return EDIT_END;
    refuse_as_malformed("the cell block has more cells than the entries count", error);
    return EDIT_REFUSED;
}
