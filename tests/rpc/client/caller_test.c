/* A blocking caller, against a socket of the test's that answers as it is told. */
#include "rpc/client/caller.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/block_pool.h"
#include "base/endpoint.h"
#include "base/proto/rpc.pb-c.h"
#include "base/protobuf.h"
#include "tests/support/unit.h"

#define PATIENCE_MS 60000
#define PREAMBLE_BYTES 6

/* Its thread takes one call for each letter: r replies, x throws, i interrupts; c closes after r.
 */
struct peer {
    const char *script;
    int listener;
    struct endpoint_text address;
    struct client_caller *caller;
    pthread_t thread;
    struct arena arena;
    const Pb__ConnectionHeader *greeting;
    struct span last_frame;
    unsigned connection_count;
    atomic_bool has_closed;
};

static struct span receive(struct peer *peer, int fd, size_t bytes)
{
    uint8_t *room = arena_alloc(&peer->arena, bytes);
    if (recv(fd, room, bytes, MSG_WAITALL) != (ssize_t)bytes)
        abort();
    return span_of(room, bytes);
}

static struct span receive_frame(struct peer *peer, int fd)
{
    return receive(peer, fd, load_be32(receive(peer, fd, sizeof(uint32_t)).ptr));
}

static void answer(const struct peer *peer, int fd, bool throws)
{
    Pb__ExceptionResponse exception = PB__EXCEPTION_RESPONSE__INIT;
    exception.exception_class_name = "org.apache.hadoop.hbase.YouAreDeadException";
    Pb__ResponseHeader header = PB__RESPONSE_HEADER__INIT;
    header.has_call_id = true;
    header.call_id = peer->last_frame.ptr[2];
    header.exception = throws ? &exception : NULL;
    Pb__CellBlockMeta response = PB__CELL_BLOCK_META__INIT;
    response.has_length = true;
    response.length = 7;
    struct buffer out = { 0 };
    buffer_extend(&out, sizeof(uint32_t));
    protobuf_append_delimited(&out, &header.base);
    if (!throws)
        protobuf_append_delimited(&out, &response.base);
    put_be32(out.block, (uint32_t)(buffer_length(&out) - sizeof(uint32_t)));
    send(fd, out.block, buffer_length(&out), MSG_NOSIGNAL);
    buffer_release(&out);
}

static void *play(void *argument)
{
    struct peer *peer = argument;
    int fd = -1;
    for (const char *step = peer->script; *step != '\0'; step++) {
        if (fd < 0) {
            if ((fd = accept(peer->listener, NULL, NULL)) < 0)
                abort();
            peer->connection_count++;
            receive(peer, fd, PREAMBLE_BYTES);
            peer->greeting = protobuf_unpack(&pb__connection_header__descriptor,
                                             receive_frame(peer, fd), &peer->arena);
        }
        peer->last_frame = receive_frame(peer, fd);
        if (*step == 'i')
            client_caller_interrupt(peer->caller);
        else
            answer(peer, fd, *step == 'x');
        if (*step == 'c') {
            close(fd);
            fd = -1;
            peer->has_closed = true;
        }
    }
    /* The connection stays open until the caller is done with it. */
    if (fd >= 0 && dup2(fd, peer->listener) >= 0)
        close(fd);
    block_pool_drain();
    return NULL;
}

static void start_peer(struct peer *peer, const char *script)
{
    *peer = (struct peer){ .script = script, .listener = socket(AF_INET, SOCK_STREAM, 0) };
    struct sockaddr_in address =
        endpoint_to_socket_address((struct endpoint){ INADDR_LOOPBACK, 0 });
    socklen_t length = sizeof address;
    require(peer->listener >= 0 && bind(peer->listener, (struct sockaddr *)&address, length) == 0 &&
            listen(peer->listener, 2) == 0 &&
            getsockname(peer->listener, (struct sockaddr *)&address, &length) == 0);
    peer->address = endpoint_text(endpoint_from_socket_address(&address));
    struct error error;
    peer->caller = client_caller_open(
        &(struct client_identity){ .version = "3.14.1-x", .carries_tags = true }, &error);
    require(peer->caller != NULL && pthread_create(&peer->thread, NULL, play, peer) == 0);
}

static void release_peer(struct peer *peer)
{
    client_caller_close(peer->caller);
    close(peer->listener);
    arena_release(&peer->arena);
}

static bool call(struct peer *peer, uint32_t timeout_ms, struct client_fault *fault)
{
    const struct client_request request = {
        .target = { peer->address.text, "AnyService", "Any", timeout_ms, 0 },
        .packed_message = SPAN_LITERAL("request"),
        .cells = SPAN_LITERAL("cells"),
        .response_type = &pb__cell_block_meta__descriptor,
    };
    struct arena arena = { 0 };
    const Pb__CellBlockMeta *response = client_caller_call(peer->caller, &request, &arena, fault);
    assert_true(response == NULL || response->length == 7);
    arena_release(&arena);
    return response != NULL;
}

TEST(a_connection_is_kept_through_an_exception_and_opened_again_once_lost)
{
    struct peer peer;
    struct client_fault fault;
    start_peer(&peer, "rxcr");
    assert_true(call(&peer, PATIENCE_MS, &fault));
    assert_false(call(&peer, PATIENCE_MS, &fault));
    assert_string_equal(fault.error.exception, "org.apache.hadoop.hbase.YouAreDeadException");
    assert_true(call(&peer, PATIENCE_MS, &fault));
    while (!peer.has_closed)
        usleep(1000);
    /* The end of the stream may, rarely, still be on its way through the kernel. */
    assert_true(call(&peer, PATIENCE_MS, &fault) || call(&peer, PATIENCE_MS, &fault));
    pthread_join(peer.thread, NULL);

    assert_int_equal(peer.connection_count, 2);
    assert_string_equal(peer.greeting->service_name, "AnyService");
    assert_non_null(strstr(peer.greeting->cell_block_codec_class, ".KeyValueCodecWithTags"));
    assert_string_equal(peer.greeting->version_info->version, "3.14.1-x");
    assert_int_equal(peer.greeting->version_info->version_minor, 14);
    const struct span ending = SPAN_LITERAL("\7requestcells");
    assert_span_equal(span_after(peer.last_frame, peer.last_frame.len - ending.len), ending);
    release_peer(&peer);
}

TEST(silence_ends_with_the_timeout)
{
    struct peer peer;
    struct client_fault fault;
    start_peer(&peer, "");
    pthread_join(peer.thread, NULL);
    assert_false(call(&peer, 20, &fault));
    assert_non_null(strstr(fault.error.message, "no reply within 20 ms"));
    assert_string_equal(fault.error.exception, "");
    release_peer(&peer);
}

TEST(an_interrupt_ends_the_call_and_all_later_ones)
{
    struct peer peer;
    struct client_fault fault;
    start_peer(&peer, "i");
    for (int i = 0; i < 2; i++) {
        assert_false(call(&peer, PATIENCE_MS, &fault));
        assert_non_null(strstr(fault.error.message, "Any was interrupted"));
        assert_int_equal(fault.may_have_run, i == 0);
    }
    pthread_join(peer.thread, NULL);
    release_peer(&peer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_connection_is_kept_through_an_exception_and_opened_again_once_lost),
        cmocka_unit_test(silence_ends_with_the_timeout),
        cmocka_unit_test(an_interrupt_ends_the_call_and_all_later_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
