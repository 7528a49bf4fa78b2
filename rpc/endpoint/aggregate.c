#include "rpc/endpoint/aggregate.h"

#include "base/proto/endpoints.pb-c.h"
#include "rpc/endpoint/endpoint_scan.h"
#include "rpc/endpoint/number.h"

struct aggregate {
    struct endpoint_scan scan;
    enum aggregate_kind kind;
    bool has_weights;             /* For a median: the first family has a second qualifier. */
    struct number value;          /* Of the cell at hand. */
    struct number row_sum;        /* A deviation and a median add up each row first. */
    struct number result;         /* The greatest, the least or the sum. */
    struct number sum_of_squares; /* Of the rows' sums. */
    uint64_t row_count;           /* Of those with cells. */
    bool row_has_cells;
    bool ends_in_empty_row;
};

static void keep_extreme(struct aggregate *aggregate)
{
    const int sign = aggregate->kind == AGGREGATE_MAX ? 1 : -1;
    if (aggregate->value.is_present &&
        (!aggregate->result.is_present ||
         sign * number_compare(&aggregate->value, &aggregate->result) > 0)) {
        aggregate->result.is_present = false;
        number_add(&aggregate->result, &aggregate->value);
    }
}

static void end_row(struct aggregate *aggregate)
{
    aggregate->row_count += aggregate->row_has_cells;
    aggregate->ends_in_empty_row = !aggregate->row_has_cells;
    aggregate->row_has_cells = false;
    number_add(&aggregate->result, &aggregate->row_sum);
    if (aggregate->kind == AGGREGATE_DEVIATION && aggregate->row_sum.is_present) {
        number_square(&aggregate->row_sum);
        number_add(&aggregate->sum_of_squares, &aggregate->row_sum);
    }
    aggregate->row_sum.is_present = false;
}

static enum scan_verdict take(struct endpoint_scan *scan, const struct cell *cell, int64_t *effort,
                              struct error *error)
{
    struct aggregate *aggregate = CONTAINER_OF(scan, struct aggregate, scan);
    const enum aggregate_kind kind = aggregate->kind;
    if (cell == NULL) {
        end_row(aggregate);
        return VERDICT_GO_ON;
    }
    aggregate->row_has_cells = true;
    if (kind == AGGREGATE_ROW_COUNT)
        return VERDICT_GO_ON;
    if (!number_read(&aggregate->value, cell->value, effort, error))
        return VERDICT_FAIL;
    /* Doubles are added in HBase's order, since rounding makes that matter. */
    if (kind == AGGREGATE_MAX || kind == AGGREGATE_MIN)
        keep_extreme(aggregate);
    else if (kind == AGGREGATE_SUM || kind == AGGREGATE_AVERAGE)
        number_add(&aggregate->result, &aggregate->value);
    else
        number_add(&aggregate->row_sum, &aggregate->value);
    return VERDICT_GO_ON;
}

static struct span pack_response(const struct aggregate *aggregate, struct arena *arena)
{
    const enum aggregate_kind kind = aggregate->kind;
    uint8_t count[sizeof(uint64_t)];
    ProtobufCBinaryData parts[2];
    Pb__AggregateResponse response = PB__AGGREGATE_RESPONSE__INIT;
    response.first_part = parts;
    if (kind == AGGREGATE_ROW_COUNT) {
        put_be64(count, aggregate->row_count);
        parts[response.n_first_part++] = binary_of_span(span_of(count, sizeof count));
    } else if (aggregate->result.is_present) {
        parts[response.n_first_part++] = binary_of_span(number_pack(&aggregate->result, arena));
        /* No interpreter tells a weight's column from a value's, so both sums are of all cells. */
        if (kind == AGGREGATE_MEDIAN)
            parts[response.n_first_part++] =
                aggregate->has_weights
                    ? parts[0]
                    : binary_of_span(number_pack_least(aggregate->result.type, arena));
        if (kind == AGGREGATE_DEVIATION)
            parts[response.n_first_part++] =
                binary_of_span(number_pack(&aggregate->sum_of_squares, arena));
        /* HBase also counts the fetch that finds only rows that are filtered out. */
        put_be64(count, aggregate->row_count + aggregate->ends_in_empty_row);
        response.has_second_part = kind == AGGREGATE_AVERAGE || kind == AGGREGATE_DEVIATION;
        response.second_part = binary_of_span(span_of(count, sizeof count));
    }
    return protobuf_pack(&response.base, arena);
}

static void ended(struct endpoint_scan *scan, const struct error *failure)
{
    struct aggregate *aggregate = CONTAINER_OF(scan, struct aggregate, scan);
    static const struct error no_median = { ERROR_IO, "GetMedian found no number in a region" };
    if (failure == NULL && aggregate->kind == AGGREGATE_MEDIAN && !aggregate->result.is_present)
        failure = &no_median;
    const struct span response = pack_response(aggregate, &scan->endpoint->call->arena);
    number_release(&aggregate->value);
    number_release(&aggregate->row_sum);
    number_release(&aggregate->result);
    number_release(&aggregate->sum_of_squares);
    if (failure != NULL)
        endpoint_call_fail(scan->endpoint, failure);
    else
        endpoint_call_reply(scan->endpoint, response);
}

/* The first that the scan names, or NULL. It is in the call's arena, and may be changed. */
static struct family_selection *first_family(const struct endpoint_scan *scan)
{
    const struct family_selection *families = scan->query.families;
    for (uint16_t i = 0; families != NULL && i < scan->region->schema->family_count; i++)
        if (families[i].is_selected)
            return (struct family_selection *)&families[i];
    return NULL;
}

/* How many times the family's first qualifier is named. */
static uint32_t count_first_qualifier(const struct family_selection *family)
{
    uint32_t count = 0;
    while (count < family->qualifier_count &&
           span_equal(family->qualifiers[count], family->qualifiers[0]))
        count++;
    return count;
}

static void adjust(struct endpoint_scan *scan)
{
    static const Pb__Filter first_key_only = {
        PROTOBUF_C_MESSAGE_INIT(&pb__filter__descriptor),
        .name = "org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter"
    };
    struct aggregate *aggregate = CONTAINER_OF(scan, struct aggregate, scan);
    struct family_selection *family = first_family(scan);
    const uint32_t first_count = family == NULL ? 0 : count_first_qualifier(family);
    if (aggregate->kind != AGGREGATE_ROW_COUNT) {
        aggregate->has_weights = family != NULL && family->qualifier_count > first_count;
    } else if (first_count > 0) {
        /* HBase drops it before it counts. If it was the only one, the whole family is scanned. */
        family->qualifiers += first_count;
        family->qualifier_count -= first_count;
    } else if (scan->query.filter == NULL) {
        scan->query.filter = &first_key_only;
    }
}

static void run(struct endpoint_call *endpoint)
{
    const Pb__AggregateRequest *request = endpoint_call_unpack(
        endpoint, &pb__aggregate_request__descriptor, span_of_binary(endpoint->request->request));
    if (request == NULL)
        return;
    const enum aggregate_kind kind = *(const enum aggregate_kind *)endpoint->method->context;
    enum number_type type = NUMBER_LONG;
    struct error error;
    if (kind != AGGREGATE_ROW_COUNT &&
        !number_type_of_interpreter(request->interpreter_class_name, &type, &error)) {
        endpoint_call_fail(endpoint, &error);
        return;
    }
    struct aggregate *aggregate = ARENA_NEW(&endpoint->call->arena, struct aggregate, 1);
    aggregate->scan.endpoint = endpoint;
    aggregate->scan.adjust = adjust;
    aggregate->scan.take = take;
    aggregate->scan.ended = ended;
    aggregate->kind = kind;
    number_init(&aggregate->value, type);
    number_init(&aggregate->row_sum, type);
    number_init(&aggregate->result, type);
    number_init(&aggregate->sum_of_squares, type);
    endpoint_scan_start(&aggregate->scan, request->scan);
}

#define METHOD(kind, method_name)                                                                  \
    [kind] = { .service = "AggregateService",                                                      \
               .name = (method_name),                                                              \
               .response_type =                                                                    \
                   "org.apache.hadoop.hbase.protobuf.generated.AggregateProtos$AggregateResponse", \
               .run = run,                                                                         \
               .context = &(const enum aggregate_kind){ kind } }

const struct endpoint_method aggregate_methods[AGGREGATE_METHOD_COUNT] = {
    METHOD(AGGREGATE_MAX, "GetMax"),       METHOD(AGGREGATE_MIN, "GetMin"),
    METHOD(AGGREGATE_SUM, "GetSum"),       METHOD(AGGREGATE_ROW_COUNT, "GetRowNum"),
    METHOD(AGGREGATE_AVERAGE, "GetAvg"),   METHOD(AGGREGATE_DEVIATION, "GetStd"),
    METHOD(AGGREGATE_MEDIAN, "GetMedian"),
};
