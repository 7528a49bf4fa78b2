/*
 * Early data is written where it belongs in one buffer, which starts at the next
 * byte expected. A set says which parts have been written. The window bounds the
 * buffer, however small or overlapping the segments are.
 */
#include "dataplane/tcp/connection.h"

void tcp_keep_early(struct tcp_connection *connection, uint32_t sequence, struct span payload)
{
    struct tcp *tcp = connection->tcp;
    struct tcp_receiver *receiver = &connection->receiver;
    struct buffer *kept = &receiver->early_bytes;
    tcp_count(tcp, TCP_COUNT_OUT_OF_ORDER);
    if (payload.len == 0)
        return;

    const size_t offset = sequence - receiver->next;
    const size_t growth = MAX(offset + payload.len, buffer_length(kept)) - buffer_length(kept);
    const struct sequence_range range = { sequence, sequence + (uint32_t)payload.len };
    if (tcp->reassembly_bytes + growth > tcp->options.limits.reassembly_bytes ||
        !range_set_add(&connection->early, range)) {
        tcp_count(tcp, TCP_COUNT_REASSEMBLY_DROPS);
        return;
    }
    tcp->reassembly_bytes += growth;
    buffer_extend(kept, growth);
    span_put(kept->block + kept->start + offset, payload);
    receiver->latest_early = sequence;
}

static void drop_passed(struct tcp_connection *connection, size_t bytes)
{
    struct buffer *kept = &connection->receiver.early_bytes;
    bytes = MIN(bytes, buffer_length(kept));
    buffer_consume(kept, bytes);
    connection->tcp->reassembly_bytes -= bytes;
    range_set_drop_before(&connection->early, connection->receiver.next);
}

void tcp_deliver_early(struct tcp_connection *connection, size_t advanced_bytes)
{
    struct tcp_receiver *receiver = &connection->receiver;
    drop_passed(connection, advanced_bytes);
    if (connection->early.count == 0 || connection->early.ranges[0].start != receiver->next)
        return;
    const uint32_t bytes = connection->early.ranges[0].end - receiver->next;
    receiver->next += bytes;
    stream_deliver(&connection->stream, span_of(buffer_span(&receiver->early_bytes).ptr, bytes));
    drop_passed(connection, bytes);
}

void tcp_drop_early(struct tcp_connection *connection)
{
    connection->tcp->reassembly_bytes -= buffer_length(&connection->receiver.early_bytes);
    buffer_release(&connection->receiver.early_bytes);
    connection->early = (struct range_set){ 0 };
}

/* A duplicate comes first, then the latest arrival's range (RFC 2018), then the highest. */
void tcp_describe_early(const struct tcp_connection *connection, struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    const struct range_set *early = &connection->early;
    const unsigned room = TCP_SACK_BLOCKS_MAX - (connection->uses_timestamps ? 1 : 0);
    if (receiver->has_duplicate)
        segment->sacks[segment->sack_count++] = receiver->duplicate;

    uint32_t latest = 0;
    while (latest < early->count &&
           !sequence_before(receiver->latest_early, early->ranges[latest].end))
        latest++;
    if (latest < early->count)
        segment->sacks[segment->sack_count++] = early->ranges[latest];
    for (uint32_t i = early->count; i-- > 0 && segment->sack_count < room;)
        if (i != latest)
            segment->sacks[segment->sack_count++] = early->ranges[i];
}
