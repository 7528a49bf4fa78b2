#include "dataplane/tcp/tcp.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "dataplane/tcp/connection.h"

const char *const TCP_COUNTER_NAMES[TCP_COUNTERS] = {
    [TCP_COUNT_CONNECTIONS] = "tcp_connections",
    [TCP_COUNT_ACCEPTED] = "tcp_accepted",
    [TCP_COUNT_SYNS_DROPPED] = "tcp_syns_dropped",
    [TCP_COUNT_COOKIES_SENT] = "tcp_cookies_sent",
    [TCP_COUNT_COOKIES_ACCEPTED] = "tcp_cookies_accepted",
    [TCP_COUNT_MALFORMED] = "tcp_malformed",
    [TCP_COUNT_OUT_OF_ORDER] = "tcp_out_of_order",
    [TCP_COUNT_REASSEMBLY_DROPS] = "tcp_reassembly_drops",
    [TCP_COUNT_RETRANSMITS] = "tcp_retransmits",
    [TCP_COUNT_FAST_RECOVERIES] = "tcp_fast_recoveries",
    [TCP_COUNT_TAIL_PROBES] = "tcp_tail_probes",
    [TCP_COUNT_TIMEOUTS] = "tcp_timeouts",
    [TCP_COUNT_CHALLENGE_ACKS] = "tcp_challenge_acks",
    [TCP_COUNT_RESETS_SENT] = "tcp_resets_sent",
    [TCP_COUNT_RESETS_RECEIVED] = "tcp_resets_received",
};

static uint64_t flow_key(struct tcp_flow flow)
{
    return (uint64_t)flow.local_port << 48 | (uint64_t)flow.peer_port << 32 | flow.peer_address;
}

/* Where the flow's connection is linked, or would be. The secret multiplier foils collisions. */
static struct tcp_connection **find_link(struct tcp *tcp, struct tcp_flow flow)
{
    const uint64_t key = flow_key(flow);
    struct tcp_connection **link =
        &tcp->buckets[key * tcp->bucket_multiplier >> (64 - tcp->bucket_bits)];
    while (*link != NULL && flow_key((*link)->flow) != key)
        link = &(*link)->next_in_bucket;
    return link;
}

struct tcp_connection *tcp_find(struct tcp *tcp, struct tcp_flow flow)
{
    return *find_link(tcp, flow);
}

const struct tcp_listener *tcp_find_listener(const struct tcp *tcp, uint16_t port)
{
    const struct tcp_listener *listener = SLIST_FIRST(&tcp->listeners);
    while (listener != NULL && listener->port != port)
        listener = SLIST_NEXT(listener, link);
    return listener;
}

bool tcp_listen(struct tcp *tcp, uint16_t port, struct stream_acceptor acceptor)
{
    if (tcp_find_listener(tcp, port) != NULL)
        return false;
    struct tcp_listener *listener = memory_alloc(1, sizeof *listener);
    *listener = (struct tcp_listener){ .port = port, .acceptor = acceptor };
    SLIST_INSERT_HEAD(&tcp->listeners, listener, link);
    return true;
}

bool tcp_is_full(const struct tcp *tcp)
{
    return tcp_read_counter(tcp, TCP_COUNT_CONNECTIONS) >= tcp->options.limits.connections;
}

static void service(struct task *task)
{
    struct tcp_connection *connection = CONTAINER_OF(task, struct tcp_connection, service_task);
    struct stream *stream = &connection->stream;
    if (connection->state == TCP_STATE_CLOSED) {
        stream_release_buffers(stream);
        free(connection);
        return;
    }
    stream_begin_service(stream);
    if (stream->ending == STREAM_ABORTING) {
        tcp_reset(connection, 0);
        return;
    }
    /* The peer's close comes after its data, so it waits out a pause. */
    if (connection->state == TCP_STATE_CLOSE_WAIT && !stream->is_paused) {
        stream_report_closed(stream, 0);
        stream->ending = STREAM_CLOSING;
    }
    if (stream->ending == STREAM_CLOSING && connection->linger_due_ns == TIMER_NEVER)
        tcp_restart_linger(connection);
    if (!tcp_output(connection) && !stream->needs_service) {
        stream->needs_service = true;
        task_queue_push(&connection->tcp->blocked, task);
    }
}

static void schedule(struct stream *stream)
{
    struct tcp_connection *connection = CONTAINER_OF(stream, struct tcp_connection, stream);
    task_queue_push(&connection->tcp->ready, &connection->service_task);
}

bool tcp_flush(struct tcp *tcp)
{
    while (task_queue_run(&tcp->ready))
        continue;
    /* The first to be blocked has had its share of the link, and goes last. */
    struct task *first = task_queue_pop(&tcp->blocked);
    if (first == NULL)
        return false;
    task_queue_push(&tcp->blocked, first);
    tcp->ready = tcp->blocked;
    tcp->blocked = (struct task_queue){ 0 };
    return true;
}

struct tcp_connection *tcp_add_connection(struct tcp *tcp, struct tcp_flow flow,
                                          enum tcp_state state, uint32_t initial_sequence)
{
    static const struct stream_operations operations = { .schedule = schedule };
    struct tcp_connection *connection = memory_alloc_lines(1, sizeof *connection);
    *connection = (struct tcp_connection){
        .flow = flow,
        .tcp = tcp,
        .state = state,
        .timestamp_offset = tcp_timestamp_offset(tcp, flow),
        .service_task.run = service,
        .stream = { .loop = tcp->options.loop,
                    .peer = { flow.peer_address, flow.peer_port },
                    .operations = &operations },
        .timer.due_ns = TIMER_NEVER,
        .linger_due_ns = TIMER_NEVER,
        .receiver = { .ack_due_ns = TIMER_NEVER, .last_heard_ns = tcp->now_ns },
        .sender = { .unacked = initial_sequence,
                    .next = initial_sequence + 1,
                    .slow_start_threshold = UINT32_MAX,
                    .timer_due_ns = TIMER_NEVER },
    };
    *find_link(tcp, flow) = connection;
    tcp_count(tcp, TCP_COUNT_CONNECTIONS);
    return connection;
}

void tcp_enter_time_wait(struct tcp_connection *connection)
{
    struct tcp *tcp = connection->tcp;
    connection->state = TCP_STATE_TIME_WAIT;
    stream_release_buffers(&connection->stream);
    tcp_restart_linger(connection);
    counter_subtract(&tcp->counters[TCP_COUNT_CONNECTIONS], 1);
    TAILQ_INSERT_TAIL(&tcp->time_waiters, connection, time_wait_link);
    if (++tcp->time_wait_count > tcp->options.limits.time_wait)
        tcp_end(TAILQ_FIRST(&tcp->time_waiters), 0);
}

void tcp_end(struct tcp_connection *connection, int error_number)
{
    struct tcp *tcp = connection->tcp;
    if (connection->state == TCP_STATE_TIME_WAIT) {
        TAILQ_REMOVE(&tcp->time_waiters, connection, time_wait_link);
        tcp->time_wait_count--;
    } else {
        counter_subtract(&tcp->counters[TCP_COUNT_CONNECTIONS], 1);
    }
    if (connection->listener != NULL)
        tcp->half_open_count--;
    *find_link(tcp, connection->flow) = connection->next_in_bucket;
    timer_wheel_cancel(&connection->timer);
    tcp_drop_early(connection);
    connection->state = TCP_STATE_CLOSED;
    stream_request_service(&connection->stream);
    stream_report_closed(&connection->stream, error_number);
}

void tcp_reset(struct tcp_connection *connection, int error_number)
{
    if (connection->state != TCP_STATE_SYN_SENT && connection->state != TCP_STATE_TIME_WAIT &&
        tcp_send_empty(connection, connection->sender.next, TCP_RST))
        tcp_count(connection->tcp, TCP_COUNT_RESETS_SENT);
    tcp_end(connection, error_number);
}

void tcp_advance(struct tcp *tcp, uint64_t now_ns)
{
    tcp->now_ns = now_ns;
    tcp->now_ms = (uint32_t)(now_ns / NS_PER_MS);
    timer_wheel_run(&tcp->wheel, now_ns, tcp_timer_expired);
}

struct tcp *tcp_create(struct tcp_link *link, const struct tcp_options *options, uint64_t now_ns)
{
    unsigned bucket_bits = 1;
    while ((size_t)2 << bucket_bits < options->limits.connections)
        bucket_bits++;
    struct tcp *tcp = memory_alloc_lines(1, sizeof(struct tcp) +
                                                (sizeof(struct tcp_connection *) << bucket_bits));
    tcp->bucket_bits = bucket_bits;
    tcp->link = link;
    tcp->options = *options;
    tcp->bucket_multiplier = tcp_keyed_hash(tcp, TCP_HASH_BUCKETS, (struct tcp_flow){ 0 }, 0) | 1;
    tcp->last_cookie_ns = TIMER_NEVER;
    TAILQ_INIT(&tcp->time_waiters);
    tcp_advance(tcp, now_ns);
    return tcp;
}

void tcp_destroy(struct tcp *tcp)
{
    tcp->is_ending = true;
    for (size_t i = 0; i < (size_t)1 << tcp->bucket_bits; i++)
        while (tcp->buckets[i] != NULL)
            tcp_reset(tcp->buckets[i], ESHUTDOWN);
    tcp_flush(tcp);
    while (!SLIST_EMPTY(&tcp->listeners)) {
        struct tcp_listener *listener = SLIST_FIRST(&tcp->listeners);
        SLIST_REMOVE_HEAD(&tcp->listeners, link);
        free(listener);
    }
    free(tcp);
}

uint64_t tcp_read_counter(const struct tcp *tcp, enum tcp_counter counter)
{
    return counter_read(&tcp->counters[counter]);
}
