#include "dataplane/tcp/connection.h"
#include "tests/dataplane/tcp_script.h"

static struct tcp_segment syn_ack(void)
{
    struct tcp_segment segment = FULL_SYN;
    segment.flags |= TCP_ACK;
    return segment;
}

static void restart_with_cookies_only(void)
{
    struct tcp_limits limits = TCP_DEFAULT_LIMITS;
    limits.half_open = 0;
    script_restart(limits);
}

TEST(a_syn_ack_offers_just_the_options_that_the_syn_did)
{
    struct tcp_segment syn = FULL_SYN;
    syn.timestamp = 77;
    arrive(syn);
    struct tcp_segment reply = expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    assert_int_equal(reply.ack, 0);
    assert_int_equal(reply.mss, 1460);
    assert_int_equal(reply.echoed_timestamp, 77);
    assert_true(reply.permits_sack && reply.has_window_scale && reply.has_timestamp);

    script.peer_port++;
    arrive(PLAIN_SYN);
    reply = expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    assert_false(reply.permits_sack || reply.has_window_scale || reply.has_timestamp);
    assert_int_equal(script.accepted_count, 0);
}

TEST(segments_fit_the_peers_mss_within_bounds)
{
    const uint16_t offered_and_used[][2] = { { 0, 536 }, { 1, 128 }, { 700, 700 }, { 9000, 1460 } };
    for (size_t i = 0; i < COUNT_OF(offered_and_used); i++) {
        script_restart(TCP_DEFAULT_LIMITS);
        struct tcp_segment syn = PLAIN_SYN;
        syn.mss = offered_and_used[i][0];
        open_with(syn);
        user_writes(2000);
        expect(TCP_ACK, 0, offered_and_used[i][1]);
    }
}

TEST(data_completes_a_handshake_whose_ack_was_lost)
{
    arrive(FULL_SYN);
    arrive_data(0, 10);
    assert_int_equal(script.received_bytes, 10);
}

TEST(a_repeated_syn_gets_the_same_answer)
{
    arrive(FULL_SYN);
    arrive(FULL_SYN);
    expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 1);
}

TEST(a_wrong_ack_is_reset_and_leaves_the_handshake_alone)
{
    arrive(FULL_SYN);
    take_sent();
    arrive_ack(5);
    expect(TCP_RST, 5, 0);
    assert_int_equal(script.accepted_count, 0);
    arrive_ack(0);
    assert_int_equal(script.accepted_count, 1);
}

TEST(a_half_open_connection_is_retried_and_then_forgotten)
{
    arrive(FULL_SYN);
    pass_ms(31000);
    assert_int_equal(take_sent(), 7);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 1);
    pass_ms(1000);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 0);
}

TEST(an_active_open_sends_early_output_with_its_ack)
{
    user_connects();
    assert_true(expect(TCP_SYN, SYN_SEQUENCE, 0).permits_sack);
    assert_int_equal(script.local_port % 8, 3); /* The script's link owns only such flows. */
    user_writes(10);
    expect_nothing();
    arrive(syn_ack());
    assert_int_equal(expect(TCP_ACK, 0, 10).ack, 0);
    expect_nothing();
}

TEST(only_a_reset_that_acknowledges_the_syn_refuses_a_connection)
{
    user_connects();
    arrive((struct tcp_segment){ .flags = TCP_RST });
    arrive((struct tcp_segment){ .flags = TCP_RST | TCP_ACK, .ack = 1 });
    assert_int_equal(script.close_error, STILL_OPEN);
    arrive((struct tcp_segment){ .flags = TCP_RST | TCP_ACK });
    assert_int_equal(script.close_error, ECONNREFUSED);
}

TEST(an_unanswered_syn_backs_off_and_times_out)
{
    user_connects();
    for (uint64_t wait_ms = 250; wait_ms <= 16000; wait_ms *= 2) {
        expect(TCP_SYN, SYN_SEQUENCE, 0);
        assert_in_range(await_ms(), wait_ms, wait_ms + 2);
    }
    assert_int_equal(script.close_error, ETIMEDOUT);
    expect_nothing();
}

TEST(both_ends_may_open_at_once)
{
    user_connects();
    expect(TCP_SYN, SYN_SEQUENCE, 0);
    arrive(FULL_SYN);
    expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    arrive(syn_ack());
    expect(TCP_ACK, 0, 0);
    user_writes(5);
    expect(TCP_ACK, 0, 5);
}

TEST(a_segment_for_no_connection_is_reset_unless_it_is_a_reset)
{
    arrive_ack(1234);
    expect(TCP_RST, 1234, 0);
    arrive((struct tcp_segment){ .flags = TCP_RST | TCP_ACK });
    expect_nothing();
    script.local_port++;
    arrive(PLAIN_SYN);
    assert_int_equal(expect(TCP_RST | TCP_ACK, 0, 0).ack, 0);
}

TEST(initial_sequence_numbers_depend_on_flow_secret_and_time)
{
    const struct tcp_flow flow = { PEER_ADDRESS, 1, 2 };
    const uint32_t first = tcp_initial_sequence(script.tcp, flow);
    const uint32_t neighbour =
        tcp_initial_sequence(script.tcp, (struct tcp_flow){ PEER_ADDRESS, 2, 2 });
    assert_in_range(neighbour - first, 1U << 20, UINT32_MAX - (1U << 20));
    pass_ms(1000);
    const uint32_t later = tcp_initial_sequence(script.tcp, flow);
    assert_in_range(later - first, 240000, 250000);
    script.tcp->options.secret[0]++;
    assert_int_not_equal(tcp_initial_sequence(script.tcp, flow), later);
}

TEST(a_syn_flood_holds_no_more_than_the_half_open_limit)
{
    for (script.peer_port = 1; script.peer_port <= 3000; script.peer_port++) {
        arrive(FULL_SYN);
        expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    }
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), TCP_DEFAULT_LIMITS.half_open);
    open_with(FULL_SYN);
    assert_int_equal(counted(TCP_COUNT_COOKIES_ACCEPTED), 1);
}

TEST(a_cookie_keeps_the_peers_options)
{
    restart_with_cookies_only();
    struct tcp_segment syn = FULL_SYN;
    syn.mss = 1460;
    script.peer_window = 724; /* Scaled by 4, that is two segments. */
    open_with(syn);
    user_writes(5000);
    assert_true(expect(TCP_ACK, 0, 1448).has_timestamp);
    expect(TCP_ACK, 1448, 1448);
    expect_nothing();
    arrive_data(10, 10);
    assert_int_equal(expect(TCP_ACK, 2896, 0).sack_count, 1);
}

TEST(an_altered_or_stale_cookie_opens_nothing)
{
    restart_with_cookies_only();
    arrive(FULL_SYN);
    for (uint32_t error = 1; error != 0; error *= 2)
        arrive_ack(error);
    pass_ms(65000);
    arrive_ack(0);
    assert_int_equal(script.accepted_count, 0);
}

TEST(a_cookie_survives_the_loss_of_the_first_data)
{
    restart_with_cookies_only();
    arrive(FULL_SYN);
    take_sent();
    arrive_data(10, 10);
    expect_nothing();
    arrive_data(0, 20);
    assert_int_equal(script.received_bytes, 20);
}

TEST(at_the_connection_limit_opens_are_turned_away)
{
    struct tcp_limits limits = TCP_DEFAULT_LIMITS;
    limits.connections = 1;
    script_restart(limits);
    open_with(FULL_SYN);
    script.peer_port++;
    arrive(FULL_SYN);
    expect_nothing();
    assert_int_equal(counted(TCP_COUNT_SYNS_DROPPED), 1);
    struct error error;
    assert_null(tcp_connect(script.tcp, (struct endpoint){ PEER_ADDRESS, 1 }, NULL, NULL, &error));
    assert_error(&error, ERROR_IO, "too many connections");
}

TEST(a_port_has_one_listener)
{
    assert_false(tcp_listen(script.tcp, LISTEN_PORT, (struct stream_acceptor){ 0 }));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_syn_ack_offers_just_the_options_that_the_syn_did),
        SCRIPT_TEST(segments_fit_the_peers_mss_within_bounds),
        SCRIPT_TEST(data_completes_a_handshake_whose_ack_was_lost),
        SCRIPT_TEST(a_repeated_syn_gets_the_same_answer),
        SCRIPT_TEST(a_wrong_ack_is_reset_and_leaves_the_handshake_alone),
        SCRIPT_TEST(a_half_open_connection_is_retried_and_then_forgotten),
        SCRIPT_TEST(an_active_open_sends_early_output_with_its_ack),
        SCRIPT_TEST(only_a_reset_that_acknowledges_the_syn_refuses_a_connection),
        SCRIPT_TEST(an_unanswered_syn_backs_off_and_times_out),
        SCRIPT_TEST(both_ends_may_open_at_once),
        SCRIPT_TEST(a_segment_for_no_connection_is_reset_unless_it_is_a_reset),
        SCRIPT_TEST(initial_sequence_numbers_depend_on_flow_secret_and_time),
        SCRIPT_TEST(a_syn_flood_holds_no_more_than_the_half_open_limit),
        SCRIPT_TEST(a_cookie_keeps_the_peers_options),
        SCRIPT_TEST(an_altered_or_stale_cookie_opens_nothing),
        SCRIPT_TEST(a_cookie_survives_the_loss_of_the_first_data),
        SCRIPT_TEST(at_the_connection_limit_opens_are_turned_away),
        SCRIPT_TEST(a_port_has_one_listener),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
