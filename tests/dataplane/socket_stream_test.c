/* The test's own thread is the peer, on a blocking socket. The streams' user runs on the loops. */
#include "dataplane/socket_transport.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "tests/dataplane/running_loops.h"
#include "tests/support/eventually.h"

#define LOOP_COUNT 2
#define NOT_CLOSED (-1)

/* More than the kernel's buffers hold. */
#define FLOOD_BYTES (32 * MIB)

struct user {
    _Atomic(struct stream *) stream;
    size_t record_bytes; /* It consumes and echoes only whole records. */
    bool pauses_after_each_record;
    _Atomic size_t consumed_bytes;
    _Atomic size_t unsent_when_drained;
    atomic_int closed_with;
};

static struct running_loops loops;
static struct transport *transport;
static struct endpoint address;
static struct user user;

static size_t echo(void *context, struct span bytes)
{
    struct user *self = context;
    size_t count = bytes.len - bytes.len % self->record_bytes;
    if (self->pauses_after_each_record && count > 0) {
        count = self->record_bytes;
        stream_pause(self->stream);
    }
    buffer_append(stream_output(self->stream), span_of(bytes.ptr, count));
    self->consumed_bytes += count;
    return count;
}

static void note_drained(void *context)
{
    struct user *self = context;
    self->unsent_when_drained = stream_unsent_bytes(self->stream);
}

static void note_closed(void *context, int error_number)
{
    ((struct user *)context)->closed_with = error_number;
}

static const struct stream_handler handler = { echo, note_drained, note_closed };

static void accept_stream(void *context, struct stream *stream)
{
    stream_set_handler(stream, &handler, context);
    ((struct user *)context)->stream = stream;
}

static void start(size_t record_bytes, bool pauses_after_each_record)
{
    struct error error;
    struct loop_group *group = loop_group_create(LOOP_COUNT, 0);
    user = (struct user){ .record_bytes = record_bytes,
                          .pauses_after_each_record = pauses_after_each_record,
                          .closed_with = NOT_CLOSED };
    address = (struct endpoint){ .address = INADDR_LOOPBACK };
    transport = socket_transport_create(group);
    require(transport->listen(transport, &address, (struct stream_acceptor){ accept_stream, &user },
                              &error));
    running_loops_start(&loops, group);
}

static void finish(int fd)
{
    running_loops_stop(&loops);
    transport->destroy(transport);
    loop_group_destroy(loops.group);
    close(fd);
}

static int new_socket(void)
{
    const struct timeval timeout = { .tv_sec = EVENTUALLY_SECONDS };
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    require(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    return fd;
}

static int connect_peer(void)
{
    const struct sockaddr_in to = endpoint_to_socket_address(address);
    const int fd = new_socket();
    user.stream = NULL;
    require(connect(fd, (const struct sockaddr *)&to, sizeof to) == 0);
    assert_eventually(user.stream != NULL);
    return fd;
}

static void send_text(int fd, const char *text)
{
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static void expect_text(int fd, const char *text)
{
    char received[64] = "";
    assert_int_equal(recv(fd, received, strlen(text), MSG_WAITALL), strlen(text));
    assert_string_equal(received, text);
}

static void apply(void *action)
{
    (**(void (**)(struct stream *))action)(user.stream);
}

static void on_its_loop(void (*action)(struct stream *stream))
{
    executor_call(loop_executor(user.stream->loop), apply, &action);
}

static void flood(struct stream *stream)
{
    uint8_t *out = buffer_extend(stream_output(stream), FLOOD_BYTES);
    for (size_t i = 0; i < FLOOD_BYTES; i++)
        out[i] = (uint8_t)(i % 251);
}

/* Reads and checks a flood until it has all come, or the connection ends. Returns the count. */
static size_t receive_flood(int fd)
{
    uint8_t bytes[64 * KIB];
    size_t total = 0;
    for (ssize_t count; total < FLOOD_BYTES && (count = recv(fd, bytes, sizeof bytes, 0)) > 0;) {
        for (ssize_t i = 0; i < count; i++)
            require(bytes[i] == total++ % 251);
    }
    return total;
}

TEST(unconsumed_bytes_are_offered_again_with_those_that_follow)
{
    start(4, false);
    const int fd = connect_peer();
    send_text(fd, "abcdef");
    expect_text(fd, "abcd");
    send_text(fd, "ghijkl");
    expect_text(fd, "efghijkl");
    finish(fd);
    assert_int_equal(user.closed_with, ESHUTDOWN);
}

TEST(resuming_offers_what_a_pause_held_back)
{
    start(2, true);
    const int fd = connect_peer();
    send_text(fd, "aabb");
    expect_text(fd, "aa");
    assert_int_equal(user.consumed_bytes, 2);
    on_its_loop(stream_resume);
    expect_text(fd, "bb");

    send_text(fd, "cc");
    usleep(20000); /* Time for a wrong delivery. */
    assert_int_equal(user.consumed_bytes, 4);
    on_its_loop(stream_resume);
    expect_text(fd, "cc");
    finish(fd);
}

TEST(a_paused_stream_pushes_back_on_its_peer)
{
    static const uint8_t bytes[64 * KIB];
    const struct timeval patience = { .tv_usec = 100000 };
    start(1, false);
    const int fd = connect_peer();
    on_its_loop(stream_pause);
    require(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0);
    size_t sent = 0;
    for (ssize_t count; (count = send(fd, bytes, sizeof bytes, 0)) > 0; sent += (size_t)count)
        require(sent < 2 * FLOOD_BYTES);
    assert_int_equal(user.consumed_bytes, 0);
    on_its_loop(stream_resume);
    assert_eventually(user.consumed_bytes == sent);
    finish(fd);
}

TEST(the_user_hears_as_its_output_drains)
{
    start(1, false);
    const int fd = connect_peer();
    on_its_loop(flood);
    assert_eventually(user.unsent_when_drained > 0);
    assert_int_equal(receive_flood(fd), FLOOD_BYTES);
    assert_eventually(user.unsent_when_drained == 0);
    finish(fd);
}

TEST(closing_sends_all_that_is_queued_despite_unread_input)
{
    char byte;
    start(1, false);
    const int fd = connect_peer();
    on_its_loop(flood);
    on_its_loop(stream_close);
    send_text(fd, "never read");
    assert_int_equal(receive_flood(fd), FLOOD_BYTES);
    assert_int_equal(recv(fd, &byte, 1, 0), 0);
    finish(fd);
    assert_int_equal(user.consumed_bytes, 0);
    assert_int_equal(user.closed_with, NOT_CLOSED);
}

TEST(aborting_drops_what_is_queued_and_resets)
{
    start(1, false);
    const int fd = connect_peer();
    on_its_loop(flood);
    on_its_loop(stream_abort);
    assert_in_range(receive_flood(fd), 0, FLOOD_BYTES - 1);
    assert_int_equal(errno, ECONNRESET);
    finish(fd);
    assert_int_equal(user.closed_with, NOT_CLOSED);
}

TEST(a_peer_that_closes_its_side_is_reported_and_still_gets_what_is_queued)
{
    start(1, false);
    const int fd = connect_peer();
    on_its_loop(flood);
    shutdown(fd, SHUT_WR);
    assert_eventually(user.closed_with == 0);
    assert_int_equal(receive_flood(fd), FLOOD_BYTES);
    finish(fd);
}

TEST(a_reset_is_reported_even_while_paused)
{
    const struct linger at_once = { .l_onoff = 1 };
    start(1, false);
    const int fd = connect_peer();
    on_its_loop(stream_pause);
    require(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) == 0);
    close(fd);
    assert_eventually(user.closed_with == ECONNRESET);
    finish(-1);
}

TEST(connections_are_dealt_to_each_loop)
{
    start(1, false);
    const int first = connect_peer();
    const struct loop *first_loop = user.stream->loop;
    const int second = connect_peer();
    assert_ptr_not_equal(user.stream->loop, first_loop);
    finish(first);
    close(second);
}

static void connect_and_greet(void *peer)
{
    struct error error;
    user.stream = transport->connect(transport, loop_group_get(loops.group, 0),
                                     *(struct endpoint *)peer, &handler, &user, &error);
    if (user.stream != NULL)
        buffer_append(stream_output(user.stream), SPAN_LITERAL("hello"));
}

/* A socket that holds a free port, and refuses connections until it listens. */
static int bind_free_port(struct endpoint *bound)
{
    struct sockaddr_in local = endpoint_to_socket_address((struct endpoint){ INADDR_LOOPBACK, 0 });
    socklen_t length = sizeof local;
    const int fd = new_socket();
    require(bind(fd, (struct sockaddr *)&local, length) == 0 &&
            getsockname(fd, (struct sockaddr *)&local, &length) == 0);
    *bound = endpoint_from_socket_address(&local);
    return fd;
}

TEST(an_outgoing_stream_takes_output_at_once)
{
    struct endpoint peer;
    const int listener = bind_free_port(&peer);
    require(listen(listener, 1) == 0);
    start(1, false);
    executor_call(loop_executor(loop_group_get(loops.group, 0)), connect_and_greet, &peer);
    const int fd = accept(listener, NULL, NULL);
    expect_text(fd, "hello");
    send_text(fd, "echo");
    expect_text(fd, "echo");
    finish(fd);
    close(listener);
}

TEST(a_refused_connection_is_reported_to_the_closed_handler)
{
    struct endpoint peer;
    const int fd = bind_free_port(&peer);
    start(1, false);
    executor_call(loop_executor(loop_group_get(loops.group, 0)), connect_and_greet, &peer);
    assert_eventually(user.closed_with == ECONNREFUSED);
    finish(fd);
}

TEST(a_port_in_use_is_named)
{
    struct error error;
    struct endpoint taken;
    const int fd = bind_free_port(&taken);
    struct loop_group *group = loop_group_create(1, 0);
    transport = socket_transport_create(group);
    assert_false(transport->listen(transport, &taken, (struct stream_acceptor){ 0 }, &error));
    assert_error(&error, ERROR_IO, endpoint_text(taken).text);
    assert_error(&error, ERROR_IO, "already in use");
    transport->destroy(transport);
    loop_group_destroy(group);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unconsumed_bytes_are_offered_again_with_those_that_follow),
        cmocka_unit_test(resuming_offers_what_a_pause_held_back),
        cmocka_unit_test(a_paused_stream_pushes_back_on_its_peer),
        cmocka_unit_test(the_user_hears_as_its_output_drains),
        cmocka_unit_test(closing_sends_all_that_is_queued_despite_unread_input),
        cmocka_unit_test(aborting_drops_what_is_queued_and_resets),
        cmocka_unit_test(a_peer_that_closes_its_side_is_reported_and_still_gets_what_is_queued),
        cmocka_unit_test(a_reset_is_reported_even_while_paused),
        cmocka_unit_test(connections_are_dealt_to_each_loop),
        cmocka_unit_test(an_outgoing_stream_takes_output_at_once),
        cmocka_unit_test(a_refused_connection_is_reported_to_the_closed_handler),
        cmocka_unit_test(a_port_in_use_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
