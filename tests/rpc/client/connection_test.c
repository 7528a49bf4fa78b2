#include "rpc/client/connection.h"

#include "base/proto/client.pb-c.h"
#include "base/random.h"
#include "tests/rpc/client/fake_transport.h"
#include "tests/support/unit.h"

static struct fake_transport fake;
static const Pb__GetResponse empty_response = PB__GET_RESPONSE__INIT;

struct probe {
    struct client_call call;
    bool closes_connection;
    unsigned done_count;
    bool has_failed;
    struct error failure;
    struct span cells;
    struct span exception_class;
    struct span exception_text;
};

static void record(struct client_call *call, const struct client_reply *reply,
                   const struct error *failure)
{
    struct probe *probe = CONTAINER_OF(call, struct probe, call);
    if (probe->closes_connection)
        client_connection_close(fake.connection);
    probe->done_count++;
    probe->has_failed = failure != NULL;
    if (failure != NULL)
        probe->failure = *failure;
    if (reply != NULL) {
        probe->cells = arena_copy(&fake.arena, reply->cells);
        probe->exception_class = arena_copy(&fake.arena, reply->exception.java_class);
        probe->exception_text = arena_copy(&fake.arena, reply->exception.text);
    }
}

static bool try_start(struct probe *probe, struct error *error)
{
    const Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
    *probe = (struct probe){ .call.done = record };
    return client_call_start(fake.connection, &probe->call, "Scan", &request.base, error);
}

static uint32_t start(struct probe *probe)
{
    struct error error;
    require(try_start(probe, &error));
    return fake_take_request(&fake).header->call_id;
}

static struct span reply_to(uint32_t call_id, struct span cells)
{
    return fake_reply_frame(&fake, call_id, &empty_response.base, cells);
}

static int connect_fake(void **state)
{
    (void)state;
    struct error error;
    fake_transport_init(&fake);
    return client_connection_open(&fake.transport, "peer:1", "ClientService",
                                  &(struct client_identity){ 0 }, 500, &error) == NULL;
}

static int release_fake(void **state)
{
    (void)state;
    if (fake.connection != NULL)
        client_connection_close(fake.connection);
    fake_transport_release(&fake);
    return 0;
}

TEST(greeting_names_the_service_the_codec_and_version_2_6)
{
    struct probe probe;
    start(&probe);
    assert_string_equal(fake.greeting->service_name, "ClientService");
    assert_string_equal(fake.greeting->cell_block_codec_class,
                        "org.apache.hadoop.hbase.codec.KeyValueCodec");
    assert_int_equal(fake.greeting->version_info->version_major, 2);
    assert_int_equal(fake.greeting->version_info->version_minor, 6);
}

TEST(replies_find_their_calls_in_any_order)
{
    enum {
        CALLS = 300
    };
    static struct probe probes[CALLS];
    static uint32_t ids[CALLS];
    struct random random = { 1 };
    for (uint32_t step = 0; step < 20 * CALLS; step++) {
        /* More and more calls take part, so the table grows while it has gaps and old ids. */
        const uint32_t i = random_below(&random, step / 20 + 1);
        if (probes[i].call.done == NULL || probes[i].done_count == 1) {
            ids[i] = start(&probes[i]);
            continue;
        }
        fake_deliver(&fake, reply_to(ids[i], span_of(&step, sizeof step)));
        assert_int_equal(probes[i].done_count, 1);
        assert_false(probes[i].has_failed);
        assert_span_equal(probes[i].cells, span_of(&step, sizeof step));
    }
}

TEST(part_of_a_reply_is_left_for_later)
{
    struct probe probe;
    const struct span frame = reply_to(start(&probe), SPAN_LITERAL("cells"));
    for (size_t length = 0; length < frame.len; length++)
        assert_int_equal(client_connection_receive(fake.connection, span_of(frame.ptr, length)), 0);
    assert_int_equal(probe.done_count, 0);
    fake_deliver(&fake, frame);
    assert_span_equal(probe.cells, SPAN_LITERAL("cells"));
}

TEST(exception_fails_only_its_call_and_keeps_class_and_text)
{
    struct probe thrown;
    struct probe other;
    const uint32_t other_id = start(&other);
    fake_deliver(&fake,
                 fake_exception_frame(&fake, start(&thrown), "a.Busy", "a.Busy: \x1b\n\tat"));
    assert_span_equal(thrown.exception_class, SPAN_LITERAL("a.Busy"));
    assert_span_equal(thrown.exception_text, SPAN_LITERAL("a.Busy: \x1b\n\tat"));
    assert_string_equal(thrown.failure.message, "a.Busy: \\x1B");
    fake_deliver(&fake, reply_to(other_id, SPAN_LITERAL("")));
    assert_int_equal(other.done_count, 1);
    assert_false(other.has_failed);
}

static void assert_fails_everything(struct span bytes, const char *reason)
{
    struct probe probes[3];
    struct error error;
    start(&probes[0]);
    start(&probes[1]);
    fake_deliver(&fake, bytes);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(probes[i].done_count, 1);
        assert_error(&probes[i].failure, ERROR_IO, reason);
    }
    assert_false(try_start(&probes[2], &error));
    assert_error(&error, ERROR_IO, reason);
}

TEST(refusal_of_the_connection_fails_every_call_with_its_cause)
{
    assert_fails_everything(fake_exception_frame(&fake, UINT32_MAX, "a.Fatal", "no such codec"),
                            "peer:1: a.Fatal: no such codec");
}

TEST(reply_to_no_call_fails_every_call)
{
    assert_fails_everything(reply_to(1024, SPAN_LITERAL("")), "matches no call");
}

TEST(oversized_reply_is_refused_from_its_length)
{
    assert_fails_everything(SPAN_LITERAL("HTTP"), "over 256 MiB");
}

TEST(cell_block_cannot_reach_past_its_frame)
{
    assert_fails_everything(SPAN_LITERAL("\0\0\0\x08\x06\x08\0\x1a\x02\x08\x04\0more"),
                            "malformed");
}

TEST(lost_stream_fails_calls_until_one_closes_the_connection)
{
    struct probe probes[2];
    start(&probes[0]);
    start(&probes[1]);
    probes[0].closes_connection = probes[1].closes_connection = true;
    client_connection_lose(fake.connection, "reset");
    assert_int_equal(probes[0].done_count + probes[1].done_count, 1);
    assert_error(&probes[probes[1].done_count].failure, ERROR_IO, "peer:1: reset");
}

TEST(oversized_request_is_refused_before_it_is_buffered)
{
    struct client_call call = { 0 };
    struct error error;
    assert_null(client_call_begin(fake.connection, &call, SPAN_LITERAL("Multi"), 1,
                                  CLIENT_FRAME_BYTES_MAX, &error));
    assert_error(&error, ERROR_REQUEST_TOO_BIG, "too big");
}

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, connect_fake, release_fake)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED(greeting_names_the_service_the_codec_and_version_2_6),
        CONNECTED(replies_find_their_calls_in_any_order),
        CONNECTED(part_of_a_reply_is_left_for_later),
        CONNECTED(exception_fails_only_its_call_and_keeps_class_and_text),
        CONNECTED(refusal_of_the_connection_fails_every_call_with_its_cause),
        CONNECTED(reply_to_no_call_fails_every_call),
        CONNECTED(oversized_reply_is_refused_from_its_length),
        CONNECTED(cell_block_cannot_reach_past_its_frame),
        CONNECTED(lost_stream_fails_calls_until_one_closes_the_connection),
        CONNECTED(oversized_request_is_refused_before_it_is_buffered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
