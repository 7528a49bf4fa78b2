/* For the client's hand-written codecs: the field numbers of reads and writes of rows. */
#ifndef DORSAL_CLIENT_FIELDS_H
#define DORSAL_CLIENT_FIELDS_H

#include "base/proto/hbase.pb-c.h"
#include "base/wire.h"

enum {
    /* GetRequest, MutateRequest, ScanRequest and RegionAction all start with the region. */
    REQUEST_REGION = 1,

    /* RegionSpecifier */
    REGION_TYPE = 1,
    REGION_VALUE = 2,

    /* TimeRange */
    TIME_RANGE_FROM = 1,
    TIME_RANGE_TO = 2,

    /* NameBytesPair */
    PAIR_NAME = 1,
    PAIR_VALUE = 2,

    /* GetRequest and MutateRequest */
    REQUEST_GET_OR_MUTATION = 2,
    MUTATE_NONCE_GROUP = 4,

    /* Get */
    GET_ROW = 1,
    GET_TIME_RANGE = 5,
    GET_MAX_VERSIONS = 6,
    GET_CACHE_BLOCKS = 7,
    GET_QUERY_METRICS_ENABLED = 15,

    /* MutationProto */
    MUTATION_ROW = 1,
    MUTATION_TYPE = 2,
    MUTATION_COLUMN_VALUE = 3,
    MUTATION_TIMESTAMP = 4,
    MUTATION_ATTRIBUTE = 5,
    MUTATION_DURABILITY = 6,
    MUTATION_TIME_RANGE = 7,
    MUTATION_CELL_COUNT = 8,
    MUTATION_NONCE = 9,

    /* ColumnValue */
    COLUMN_FAMILY = 1,
    COLUMN_QUALIFIER_VALUE = 2,

    /* QualifierValue */
    VALUE_QUALIFIER = 1,
    VALUE_VALUE = 2,
    VALUE_TIMESTAMP = 3,

    /* MultiRequest */
    MULTI_REGION_ACTION = 1,
    MULTI_NONCE_GROUP = 2,

    /* RegionAction */
    REGION_ACTION_ATOMIC = 2,
    REGION_ACTION_ACTION = 3,
    REGION_ACTION_CONDITION = 4,

    /* Action */
    ACTION_INDEX = 1,
    ACTION_MUTATION = 2,
    ACTION_GET = 3,

    /* GetResponse and MutateResponse */
    RESPONSE_RESULT = 1,
    MUTATE_PROCESSED = 2,

    /* Result */
    RESULT_CELL = 1,
    RESULT_CELL_COUNT = 2,

    /* MultiResponse */
    MULTI_REGION_RESULT = 1,

    /* RegionActionResult */
    REGION_RESULT_ENTRY = 1,
    REGION_RESULT_EXCEPTION = 2,
    REGION_RESULT_PROCESSED = 3,

    /* ResultOrException */
    ENTRY_INDEX = 1,
    ENTRY_RESULT = 2,
    ENTRY_EXCEPTION = 3,
};

#define REGION_BY_NAME PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME

static inline size_t region_specifier_bytes(struct span name)
{
    return wire_varint_field_bytes(REGION_TYPE, REGION_BY_NAME) +
           wire_bytes_field_bytes(REGION_VALUE, name.len);
}

static inline size_t region_field_bytes(struct span name)
{
    return wire_bytes_field_bytes(REQUEST_REGION, region_specifier_bytes(name));
}

static inline uint8_t *put_region_field(uint8_t *out, struct span name)
{
    out = wire_begin_bytes_field(out, REQUEST_REGION, region_specifier_bytes(name));
    out = wire_put_varint_field(out, REGION_TYPE, REGION_BY_NAME);
    return wire_put_bytes_field(out, REGION_VALUE, name);
}

#endif
