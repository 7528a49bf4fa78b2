#include "rpc/scheduling/priority.h"

#include "base/wire.h"
#include "rpc/data/client_service.h"
#include "rpc/replication_call.h"

#define PRIORITY_NORMAL 0
#define PRIORITY_REPLICATION 5
#define PRIORITY_GENERAL_MAX 10
#define PRIORITY_ADMIN 100
#define PRIORITY_SYSTEM_TABLE 200

#define REGION_TAG WIRE_BYTES(1) /* In each data request, and in a RegionAction. */
#define SPECIFIER_VALUE_TAG WIRE_BYTES(2)
#define REGION_ACTION_TAG WIRE_BYTES(1)
#define ACTION_TAG WIRE_BYTES(3)
#define MUTATION_TAG WIRE_BYTES(2)
#define SCANNER_ID_TAG WIRE_VARINT(3)
#define NEXT_CALL_SEQ_TAG WIRE_VARINT(6)

/* Advances to the next field with that tag. If there is none, the field is zeroed. */
static inline bool take_next(struct span *message, uint32_t tag, struct wire_field *field)
{
    while (wire_take_field(message, field))
        if (field->tag == tag)
            return true;
    *field = (struct wire_field){ 0 };
    return false;
}

static inline struct wire_field field_of(struct span message, uint32_t tag)
{
    struct wire_field field;
    take_next(&message, tag, &field);
    return field;
}

struct span call_region_name(const struct call *call)
{
    if (call->type->counter == COUNT_SERVICE_CALLS)
        return SPAN_LITERAL("");
    const struct span holder = call->type == &multi_call_type
                                   ? field_of(call->parameter, REGION_ACTION_TAG).bytes
                                   : call->parameter;
    return field_of(field_of(holder, REGION_TAG).bytes, SPECIFIER_VALUE_TAG).bytes;
}

static bool names_system_table(const struct call *call)
{
    const struct span name = call_region_name(call);
    if (name.len == 0 || name.len > ENCODED_NAME_BYTES || memchr(name.ptr, ',', name.len) != NULL)
        return name_is_of_system_table(name);
    const struct region *region = region_map_find(call_server(call)->regions, name);
    return region != NULL && name_is_of_system_table(region->info.table);
}

static int32_t priority_of(const struct call *call, const struct request_header *header)
{
    if (!call->connection->client.uses_client_service)
        return call->type == &replication_call_type ? PRIORITY_REPLICATION : PRIORITY_ADMIN;
    if (header->has_priority)
        return header->priority;
    if (call->type == &multi_call_type)
        return PRIORITY_NORMAL;
    const struct wire_field scanner_id = call->type == &scan_call_type
                                             ? field_of(call->parameter, SCANNER_ID_TAG)
                                             : (struct wire_field){ 0 };
    const bool is_system = scanner_id.tag != 0 ? scanner_is_of_system_table(scanner_id.number)
                                               : names_system_table(call);
    return is_system ? PRIORITY_SYSTEM_TABLE : PRIORITY_NORMAL;
}

static bool has_mutation(struct span multi)
{
    for (struct wire_field part; take_next(&multi, REGION_ACTION_TAG, &part);)
        for (struct wire_field action; take_next(&part.bytes, ACTION_TAG, &action);)
            if (field_of(action.bytes, MUTATION_TAG).tag != 0)
                return true;
    return false;
}

static bool is_in_use(const struct call *call, enum queue_kind kind)
{
    return call->connection->core->scheduler.queues[kind].policy.handlers > 0;
}

static enum queue_kind general_queue_of(const struct call *call)
{
    if (is_in_use(call, QUEUE_GENERAL))
        return QUEUE_GENERAL;
    if (call->type == &mutate_call_type || call->type == &replication_call_type ||
        (call->type == &multi_call_type && has_mutation(call->parameter)))
        return QUEUE_WRITE;
    return call->type == &scan_call_type && is_in_use(call, QUEUE_SCAN) ? QUEUE_SCAN : QUEUE_READ;
}

struct placement priority_place(const struct call *call, const struct request_header *header)
{
    const int32_t priority = priority_of(call, header);
    if (priority > PRIORITY_GENERAL_MAX && is_in_use(call, QUEUE_PRIORITY))
        return (struct placement){ .queue = QUEUE_PRIORITY };
    if (priority == PRIORITY_REPLICATION && is_in_use(call, QUEUE_REPLICATION))
        return (struct placement){ .queue = QUEUE_REPLICATION };
    return (struct placement){
        .queue = general_queue_of(call),
        .scanner_calls =
            call->type == &scan_call_type ? field_of(call->parameter, NEXT_CALL_SEQ_TAG).number : 0,
    };
}
