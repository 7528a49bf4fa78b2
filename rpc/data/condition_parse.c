#include "rpc/data/condition_parse.h"

#include "base/printable.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "regionstore/delta.h"
#include "regionstore/filter/comparison.h"
#include "rpc/data/query_parse.h"
#include "rpc/data/results.h"

#define FILTER_PACKAGE "org.apache.hadoop.hbase.filter."

static bool parse_operand(const Pb__Comparator *comparator, struct arena *arena,
                          struct span *operand, struct error *error)
{
    if (comparator == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "A condition has no filter and no comparator");
    struct filter_tree tree = { 0 };
    const bool is_valid =
        comparator_find_operand(&tree, span_of_text(comparator->name),
                                span_of_binary(comparator->serialized_comparator), operand);
    if (is_valid)
        *operand = arena_copy(arena, *operand);
    else
        *error = tree.error;
    filter_tree_release(&tree);
    return is_valid;
}

static bool parse_condition(const Pb__Condition *proto, struct arena *arena,
                            struct condition *condition, struct error *error)
{
    *condition = (struct condition){ .row = span_of_binary(proto->row),
                                     .names_column = proto->filter == NULL,
                                     .family = span_of_binary(proto->family),
                                     .qualifier = span_of_binary(proto->qualifier),
                                     .filter = proto->filter,
                                     .op = proto->compare_type };
    if (proto->querymetricsenabled)
        condition->metrics = results_query_metrics(0, arena);
    return time_range_from_proto(proto->time_range, &condition->times, error) &&
           (proto->filter != NULL ||
            parse_operand(proto->comparator, arena, &condition->operand, error));
}

bool atomic_write_from_proto(struct region_write *write, const Pb__Condition *condition,
                             struct arena *arena, struct error *error)
{
    write->is_atomic = true;
    for (size_t i = 0; i < write->mutation_count; i++) {
        const struct mutation *mutation = &write->mutations[i];
        if (mutation->delta != NULL)
            write->nonce = mutation->delta->nonce;
        if (condition != NULL && !span_equal(mutation->row, span_of_binary(condition->row)))
            return error_set(error, ERROR_DO_NOT_RETRY,
                             "The row of the action <%s> doesn't match the original one <%s>",
                             printable(mutation->row).text,
                             printable(span_of_binary(condition->row)).text);
    }
    if (condition == NULL)
        return true;
    write->conditions = arena_alloc(arena, sizeof *write->conditions);
    write->condition_count = 1;
    write->raises_puts = true;
    return parse_condition(condition, arena, write->conditions, error);
}

/* A SingleColumnValueFilter that passes the newest version, if the comparison is true of it. */
static const Pb__Filter *comparing_filter(const Pb__Condition *proto, struct arena *arena)
{
    /* A filter has the value on the left. */
    Pb__CompareType op = proto->compare_type;
    if (op != PB__COMPARE_TYPE__EQUAL && op != PB__COMPARE_TYPE__NOT_EQUAL &&
        (unsigned)op <= PB__COMPARE_TYPE__GREATER)
        op = PB__COMPARE_TYPE__GREATER - op;
    const struct span comparator = protobuf_pack(&proto->comparator->base, arena);
    const size_t field_count = 6;
    uint8_t *const packed =
        arena_alloc(arena, proto->family.len + proto->qualifier.len + comparator.len +
                               field_count * (1 + VARINT_BYTES_MAX));
    uint8_t *out = wire_put_bytes_field(packed, 1, span_of_binary(proto->family));
    out = wire_put_bytes_field(out, 2, span_of_binary(proto->qualifier));
    out = wire_put_varint_field(out, 3, (uint32_t)op);
    out = wire_put_bytes_field(out, 4, comparator);
    out = wire_put_varint_field(out, 5, true); /* filter_if_missing */
    out = wire_put_varint_field(out, 6, true); /* latest_version_only */

    Pb__Filter *filter = protobuf_new(&pb__filter__descriptor, arena);
    filter->name = FILTER_PACKAGE "SingleColumnValueFilter";
    filter->has_serialized_filter = true;
    filter->serialized_filter = binary_of_span(span_of(packed, (size_t)(out - packed)));
    return filter;
}

bool endpoint_condition_from_proto(const Pb__Condition *proto, struct arena *arena,
                                   struct condition *condition, struct error *error)
{
    if (!parse_condition(proto, arena, condition, error))
        return false;
    if (proto->filter == NULL && condition->operand.len == 0)
        condition->op = PB__COMPARE_TYPE__EQUAL;
    else if (proto->filter == NULL &&
             strcmp(proto->comparator->name, FILTER_PACKAGE "BinaryComparator") != 0)
        condition->filter = comparing_filter(proto, arena);
    return true;
}
