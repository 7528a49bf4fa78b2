#include "rpc/client/data/shipment.h"

#include "base/wire.h"
#include "rpc/client/fields.h"
#include "rpc/client/services.h"

/* One RegionAction: a group, or the records of a run that lie between groups. */
struct part {
    const struct client_run *run;
    struct span records;
    struct span rest_of_run;
    size_t first_index; /* In the shipment. */
    size_t count;
    bool is_group;
    size_t request_bytes;
    size_t cell_bytes;
};

/* Extends the part from the start of what is left of its run. */
static void measure_part(struct part *part)
{
    const struct client_bundle *bundle = &part->run->bundle;
    if (!client_bundle_has(bundle, CLIENT_RECORD_GROUP)) {
        part->request_bytes += bundle->action_field_bytes;
        part->cell_bytes = bundle->cell_bytes;
        part->count = bundle->count;
        part->rest_of_run.len = 0;
        return;
    }
    struct span rest = part->rest_of_run;
    for (const struct client_record *record;
         !part->is_group && (record = client_record_take(&rest)) != NULL;) {
        if (record->kind == CLIENT_RECORD_GROUP && part->count > 0)
            break;
        part->is_group = record->kind == CLIENT_RECORD_GROUP;
        part->request_bytes += client_action_field_bytes(record);
        part->cell_bytes += record->cell_bytes;
        part->count++;
        part->rest_of_run = rest;
    }
}

/* Moves on from a zeroed part, or from the last one. False at the end. */
static bool next_part(const struct client_shipment *shipment, struct part *part)
{
    struct part next = { .run = part->run,
                         .rest_of_run = part->rest_of_run,
                         .first_index = part->first_index + part->count };
    if (next.first_index == shipment->record_count)
        return false;
    if (next.rest_of_run.len == 0) {
        next.run = next.run == NULL ? shipment->runs : next.run + 1;
        next.rest_of_run = buffer_span(&next.run->bundle.records);
    }
    next.records = next.rest_of_run;
    next.request_bytes = region_field_bytes(next.run->location->name);
    measure_part(&next);
    next.records.len -= next.rest_of_run.len;
    *part = next;
    return true;
}

static uint8_t *put_part(uint8_t *out, uint8_t **cells, const struct part *part)
{
    out = wire_begin_bytes_field(out, MULTI_REGION_ACTION, part->request_bytes);
    out = put_region_field(out, part->run->location->name);
    size_t index = part->first_index;
    struct span rest = part->records;
    for (const struct client_record *record; (record = client_record_take(&rest)) != NULL;
         index++) {
        if (!part->is_group) {
            out = wire_begin_bytes_field(out, REGION_ACTION_ACTION, client_action_bytes(record));
            *out++ = WIRE_VARINT(ACTION_INDEX);
            *out++ = (uint8_t)(index | 0x80);
            *out++ = (uint8_t)(index >> 7);
            out = wire_begin_bytes_field(
                out, record->kind == CLIENT_RECORD_GET ? ACTION_GET : ACTION_MUTATION,
                record->message_bytes);
        }
        out = span_put(out, client_record_message(record));
        *cells = span_put(*cells, client_record_cells(record));
    }
    return out;
}

/* NULL if the shipment goes as a Multi. */
static const struct client_record *lone_record(const struct client_shipment *shipment)
{
    const struct client_record *record = client_bundle_first(&shipment->runs[0].bundle);
    return shipment->record_count == 1 && record->kind != CLIENT_RECORD_GROUP ? record : NULL;
}

static void send_alone(struct client_shipment *shipment, const struct client_record *record,
                       struct client_shared_cluster *cluster, struct client_target target)
{
    const bool is_get = record->kind == CLIENT_RECORD_GET;
    const struct span name = shipment->runs[0].location->name;
    const size_t request_bytes =
        region_field_bytes(name) +
        wire_bytes_field_bytes(REQUEST_GET_OR_MUTATION, record->message_bytes) +
        (is_get ? 0 : wire_varint_field_bytes(MUTATE_NONCE_GROUP, cluster->nonce_group));
    target.method = is_get ? "Get" : "Mutate";
    uint8_t *out = client_exchange_begin(&cluster->links, &shipment->exchange, target,
                                         request_bytes, record->cell_bytes);
    out = wire_put_bytes_field(put_region_field(out, name), REQUEST_GET_OR_MUTATION,
                               client_record_message(record));
    if (!is_get)
        span_put(wire_put_varint_field(out, MUTATE_NONCE_GROUP, cluster->nonce_group),
                 client_record_cells(record));
}

void client_shipment_send(struct client_shipment *shipment, struct client_shared_cluster *cluster,
                          uint32_t timeout_ms)
{
    const struct client_target target =
        client_target_at(shipment->runs[0].location, CLIENT_DATA_SERVICE, "Multi", timeout_ms);
    const struct client_record *lone = lone_record(shipment);
    if (lone != NULL) {
        send_alone(shipment, lone, cluster, target);
        return;
    }
    size_t request_bytes = wire_varint_field_bytes(MULTI_NONCE_GROUP, cluster->nonce_group);
    size_t cell_bytes = 0;
    for (struct part part = { 0 }; next_part(shipment, &part);) {
        request_bytes += wire_bytes_field_bytes(MULTI_REGION_ACTION, part.request_bytes);
        cell_bytes += part.cell_bytes;
    }
    uint8_t *out = client_exchange_begin(&cluster->links, &shipment->exchange, target,
                                         request_bytes, cell_bytes);
    uint8_t *cells = out + request_bytes;
    for (struct part part = { 0 }; next_part(shipment, &part);)
        out = put_part(out, &cells, &part);
    wire_put_varint_field(out, MULTI_NONCE_GROUP, cluster->nonce_group);
}

static bool is_success_of(struct span entry, uint64_t index)
{
    struct wire_field field;
    return wire_take_field(&entry, &field) && field.tag == WIRE_VARINT(ENTRY_INDEX) &&
           field.number == index && wire_take_field(&entry, &field) &&
           field.tag == WIRE_BYTES(ENTRY_RESULT) && entry.len == 0;
}

bool client_shipment_is_acknowledged(const struct client_shipment *shipment,
                                     const struct client_reply *reply)
{
    if (lone_record(shipment) != NULL || reply->cells.len > 0)
        return false;
    struct span message = reply->message;
    struct wire_field field;
    for (struct part part = { 0 }; next_part(shipment, &part);) {
        if (part.is_group || !wire_take_field(&message, &field) ||
            field.tag != WIRE_BYTES(MULTI_REGION_RESULT))
            return false;
        struct span entries = field.bytes;
        for (size_t index = part.first_index; index < part.first_index + part.count; index++)
            if (!wire_take_field(&entries, &field) ||
                field.tag != WIRE_BYTES(REGION_RESULT_ENTRY) || !is_success_of(field.bytes, index))
                return false;
        if (entries.len > 0)
            return false;
    }
    return message.len == 0;
}

struct reading {
    struct span block;
    struct arena *results;
    struct client_answer *answers;
};

/* A group has an entry for each of its mutations, or fewer, and one answer. */
static bool read_entry(struct span entry, const struct part *part, struct reading *reading)
{
    uint64_t index = 0;
    struct client_answer found = { 0 };
    for (struct wire_field field; entry.len > 0;) {
        if (!wire_take_field(&entry, &field))
            return false;
        if (field.tag == WIRE_VARINT(ENTRY_INDEX)) {
            index = field.number;
        } else if (field.tag == WIRE_BYTES(ENTRY_EXCEPTION)) {
            found.verdict = CLIENT_THREW;
            found.exception = field.bytes;
        } else if (field.tag == WIRE_BYTES(ENTRY_RESULT)) {
            found.verdict = MAX(found.verdict, CLIENT_SUCCEEDED);
            if (!client_read_result(field.bytes, &reading->block, reading->results,
                                    reading->results != NULL ? &found.row : NULL))
                return false;
        }
    }
    if (part->is_group) {
        struct client_answer *answer = &reading->answers[part->first_index];
        if (answer->verdict != CLIENT_THREW &&
            (found.verdict == CLIENT_THREW || found.row.cell_count > 0))
            *answer = found;
        return true;
    }
    if (index - part->first_index >= part->count ||
        reading->answers[index].verdict != CLIENT_UNANSWERED)
        return false;
    reading->answers[index] = found;
    return true;
}

static bool read_part(struct span message, const struct part *part, struct reading *reading)
{
    struct client_answer rest = { .verdict = CLIENT_UNANSWERED };
    enum client_verdict of_condition = CLIENT_UNANSWERED;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field) || (field.tag == WIRE_BYTES(REGION_RESULT_ENTRY) &&
                                                   !read_entry(field.bytes, part, reading)))
            return false;
        if (field.tag == WIRE_BYTES(REGION_RESULT_EXCEPTION))
            rest = (struct client_answer){ .verdict = CLIENT_THREW, .exception = field.bytes };
        else if (field.tag == WIRE_VARINT(REGION_RESULT_PROCESSED))
            of_condition = field.number != 0 ? CLIENT_SUCCEEDED : CLIENT_CONDITION_FAILED;
    }
    struct client_answer *answers = &reading->answers[part->first_index];
    if (part->is_group && answers->verdict != CLIENT_THREW) {
        const bool is_conditional =
            ((const struct client_record *)part->records.ptr)->is_conditional;
        const bool is_answered =
            rest.verdict != CLIENT_THREW && (is_conditional || of_condition == CLIENT_SUCCEEDED);
        answers->verdict = is_answered ? of_condition : CLIENT_UNANSWERED;
    }
    for (size_t i = 0; i < part->count; i++) {
        if (answers[i].verdict != CLIENT_UNANSWERED)
            continue;
        if (rest.verdict == CLIENT_UNANSWERED)
            return false;
        answers[i] = rest;
    }
    return true;
}

bool client_shipment_read(const struct client_shipment *shipment, const struct client_reply *reply,
                          struct arena *results, struct client_answer *answers)
{
    if (lone_record(shipment) != NULL) {
        answers->verdict = CLIENT_SUCCEEDED;
        return client_read_row_reply(reply, results, results != NULL ? &answers->row : NULL);
    }
    struct reading reading = { reply->cells, results, answers };
    struct part part = { 0 };
    struct span message = reply->message;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return false;
        if (field.tag == WIRE_BYTES(MULTI_REGION_RESULT) &&
            (!next_part(shipment, &part) || !read_part(field.bytes, &part, &reading)))
            return false;
    }
    return !next_part(shipment, &part) && reading.block.len == 0;
}
