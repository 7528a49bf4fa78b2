#include "rpc/data/mutation_parse.h"

#include "base/cell_codec.h"
#include "base/protobuf.h"
#include "regionstore/delta.h"
#include "regionstore/wal/wal_entry.h"
#include "rpc/data/attributes.h"
#include "rpc/data/query_parse.h"

/* Each is logged again with every entry. */
#define CLUSTER_IDS_MAX 1024

typedef Pb__MutationProto__ColumnValue__QualifierValue QualifierValue;

static bool take_block_cells(uint32_t count, struct span *cell_block, struct arena *arena,
                             struct mutation *mutation, struct error *error)
{
    bool is_complete = count <= cell_block->len / cell_encoded_bytes(&(struct cell){ 0 });
    if (is_complete) {
        mutation->cells = arena_alloc(arena, count * sizeof *mutation->cells);
        mutation->cell_count = count;
    }
    for (uint32_t i = 0; is_complete && i < count; i++)
        is_complete = cell_decode(cell_block, &mutation->cells[i]);
    if (is_complete)
        return true;
    *cell_block = SPAN_LITERAL("");
    return error_set(error, ERROR_DO_NOT_RETRY,
                     "Cell count of %u, but the cell block is malformed or has too few", count);
}

/* 0, which is no cell type, for a value that the protocol does not have. */
static uint8_t marker_type(Pb__MutationProto__DeleteType type)
{
    static const uint8_t types[] = {
        [PB__MUTATION_PROTO__DELETE_TYPE__DELETE_ONE_VERSION] = CELL_DELETE_VERSION,
        [PB__MUTATION_PROTO__DELETE_TYPE__DELETE_MULTIPLE_VERSIONS] = CELL_DELETE_COLUMN,
        [PB__MUTATION_PROTO__DELETE_TYPE__DELETE_FAMILY] = CELL_DELETE_FAMILY,
        [PB__MUTATION_PROTO__DELETE_TYPE__DELETE_FAMILY_VERSION] = CELL_DELETE_FAMILY_VERSION,
    };
    return (unsigned)type < COUNT_OF(types) ? types[type] : 0;
}

static struct cell cell_of(const QualifierValue *proto, struct span family,
                           const struct mutation *mutation)
{
    struct cell cell = { .row = mutation->row,
                         .family = family,
                         .qualifier = span_of_binary(proto->qualifier),
                         .timestamp = mutation->is_delete ? TIMESTAMP_LATEST : mutation->timestamp,
                         .type = CELL_PUT };
    if (proto->has_timestamp)
        cell.timestamp = (int64_t)proto->timestamp;
    if (mutation->is_delete || (proto->has_delete_type && mutation->delta == NULL))
        cell.type = marker_type(proto->delete_type);
    else
        cell.value = span_of_binary(proto->value);
    if (!mutation->is_delete)
        cell.tags = span_of_binary(proto->tags);
    if (cell.type == CELL_DELETE_FAMILY || cell.type == CELL_DELETE_FAMILY_VERSION)
        cell.qualifier = SPAN_LITERAL("");
    return cell;
}

static size_t count_proto_cells(const Pb__MutationProto *proto)
{
    size_t count = 0;
    for (size_t i = 0; i < proto->n_column_value; i++)
        count += proto->column_value[i]->n_qualifier_value;
    return count;
}

static bool take_proto_cells(const Pb__MutationProto *proto, struct arena *arena,
                             struct mutation *mutation, struct error *error)
{
    mutation->cells = arena_alloc(arena, count_proto_cells(proto) * sizeof *mutation->cells);
    for (size_t i = 0; i < proto->n_column_value; i++) {
        const Pb__MutationProto__ColumnValue *column = proto->column_value[i];
        for (size_t j = 0; j < column->n_qualifier_value; j++) {
            if (!mutation->is_delete && !column->qualifier_value[j]->has_value)
                return error_set(error, ERROR_DO_NOT_RETRY,
                                 "Missing required field: qualifier value");
            mutation->cells[mutation->cell_count++] =
                cell_of(column->qualifier_value[j], span_of_binary(column->family), mutation);
        }
    }
    return true;
}

static bool parse_type(const Pb__MutationProto *proto, uint64_t nonce_group, struct arena *arena,
                       struct mutation *mutation, struct error *error)
{
    switch (proto->mutate_type) {
    case PB__MUTATION_PROTO__MUTATION_TYPE__PUT:
    case PB__MUTATION_PROTO__MUTATION_TYPE__DELETE:
        return true;
    case PB__MUTATION_PROTO__MUTATION_TYPE__APPEND:
    case PB__MUTATION_PROTO__MUTATION_TYPE__INCREMENT:
        break;
    default:
        return error_set(error, ERROR_DO_NOT_RETRY, "Unsupported mutate type %d",
                         (int)proto->mutate_type);
    }
    struct delta *delta = mutation->delta = arena_alloc(arena, sizeof *delta);
    *delta = (struct delta){
        .is_append = proto->mutate_type == PB__MUTATION_PROTO__MUTATION_TYPE__APPEND,
        .returns_cells = true,
        .nonce = { nonce_group, proto->nonce },
    };
    mutation->timestamp = TIMESTAMP_LATEST;
    return time_range_from_proto(proto->time_range, &delta->times, error);
}

static bool check_width(const Pb__NameBytesPair *attribute, size_t bytes, struct error *error)
{
    return attribute->value.len == bytes ||
           error_set(error, ERROR_DO_NOT_RETRY, "The attribute %s has %zu bytes, not %zu",
                     attribute->name, attribute->value.len, bytes);
}

static bool parse_cluster_ids(struct span ids, struct arena *arena, struct mutation *mutation,
                              struct error *error)
{
    uint32_t count;
    if (!span_take_be32(&ids, &count) || ids.len != (size_t)count * CLUSTER_ID_BYTES ||
        count > CLUSTER_IDS_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "The attribute _cs.id is not a list of up to %d cluster ids",
                         CLUSTER_IDS_MAX);
    struct span *fields =
        arena_alloc(arena, sizeof *fields + (size_t)count * WAL_REPLICATION_FIELD_BYTES_MAX);
    uint8_t *start = (uint8_t *)(fields + 1);
    uint8_t *end = start;
    for (struct span id; span_take(&ids, CLUSTER_ID_BYTES, &id);)
        end = wal_put_cluster_id(end, id.ptr);
    *fields = span_of(start, (size_t)(end - start));
    mutation->cluster_id_fields = count > 0 ? fields : NULL;
    return true;
}

static bool parse_attribute(const Pb__NameBytesPair *attribute, struct arena *arena,
                            struct mutation *mutation, struct error *error)
{
    if (strcmp(attribute->name, "_cs.id") == 0)
        return parse_cluster_ids(span_of_binary(attribute->value), arena, mutation, error);
    if (strcmp(attribute->name, "_ttl") == 0) {
        if (!check_width(attribute, sizeof(int64_t), error))
            return false;
        int64_t *ttl_ms = arena_alloc(arena, sizeof *ttl_ms);
        *ttl_ms = (int64_t)load_be64(attribute->value.data);
        mutation->ttl_ms = *ttl_ms == TTL_FOREVER ? NULL : ttl_ms;
    } else if (strcmp(attribute->name, "_rr_") == 0 && mutation->delta != NULL) {
        if (!check_width(attribute, 1, error))
            return false;
        mutation->delta->returns_cells = attribute->value.data[0] != 0;
    }
    return true;
}

static bool parse_options(const Pb__MutationProto *proto, uint64_t nonce_group, struct arena *arena,
                          struct mutation *mutation, struct error *error)
{
    if (!parse_type(proto, nonce_group, arena, mutation, error))
        return false;
    if ((unsigned)proto->durability > DURABILITY_FSYNC_WAL)
        return error_set(error, ERROR_DO_NOT_RETRY, "Unknown durability %d",
                         (int)proto->durability);
    for (size_t i = 0; i < proto->n_attribute; i++)
        if (!parse_attribute(proto->attribute[i], arena, mutation, error))
            return false;
    return proto->n_attribute == 0 || attributes_check(proto->attribute, proto->n_attribute, error);
}

bool mutation_from_proto(const Pb__MutationProto *proto, uint64_t nonce_group,
                         struct span *cell_block, struct arena *arena, struct mutation *mutation,
                         struct error *error)
{
    *mutation = (struct mutation){
        .row = span_of_binary(proto->row),
        .is_delete = proto->mutate_type == PB__MUTATION_PROTO__MUTATION_TYPE__DELETE,
        .durability = (enum durability)proto->durability,
        .timestamp = proto->has_timestamp ? (int64_t)proto->timestamp : TIMESTAMP_LATEST,
    };
    if (proto->associated_cell_count <= 0)
        return parse_options(proto, nonce_group, arena, mutation, error) &&
               take_proto_cells(proto, arena, mutation, error);
    if (!take_block_cells((uint32_t)proto->associated_cell_count, cell_block, arena, mutation,
                          error))
        return false;
    if (!proto->has_row)
        mutation->row = mutation->cells[0].row;
    return parse_options(proto, nonce_group, arena, mutation, error);
}

size_t mutation_growth_bytes(const Pb__MutationProto *proto, size_t family_count)
{
    /* A cell block is already in the WAL's form. A protobuf names its row only once. */
    if (proto->associated_cell_count > 0)
        return 0;
    const size_t count = count_proto_cells(proto);
    const bool deletes_row =
        count == 0 && proto->mutate_type == PB__MUTATION_PROTO__MUTATION_TYPE__DELETE;
    return (deletes_row ? family_count : count) *
           (proto->row.len + sizeof(QualifierValue) + sizeof(struct cell));
}
