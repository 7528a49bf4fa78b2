#include "tests/dataplane/tcp_script.h"

static void arrive_fin(uint32_t sequence, uint32_t ack)
{
    arrive((struct tcp_segment){ .flags = TCP_FIN | TCP_ACK, .sequence = sequence, .ack = ack });
}

static void arrive_ack_after_fin(uint32_t ack)
{
    arrive((struct tcp_segment){ .flags = TCP_ACK, .sequence = 1, .ack = ack });
}

static void reach_time_wait(void)
{
    open_with(FULL_SYN);
    user_closes();
    expect(TCP_FIN | TCP_ACK, 0, 0);
    arrive_fin(0, 1);
    assert_int_equal(expect(TCP_ACK, 1, 0).ack, 1);
}

/* A repeated FIN gets an ACK from TIME-WAIT, and a reset once the connection is forgotten. */
static void expect_answer_to_fin(uint8_t flags)
{
    arrive_fin(0, 1);
    expect(flags, 1, 0);
}

TEST(the_peers_close_is_reported_and_answered_after_the_queued_output)
{
    open_with(FULL_SYN);
    script.echoes = true;
    arrive((struct tcp_segment){ .flags = TCP_FIN | TCP_ACK, .payload = script_bytes(0, 10) });
    assert_int_equal(script.close_error, 0);
    assert_int_equal(expect(TCP_FIN | TCP_ACK, 0, 10).ack, 11);
    arrive((struct tcp_segment){ .flags = TCP_ACK, .sequence = 11, .ack = 11 });
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 0);
    expect_nothing();
}

TEST(the_peers_close_waits_behind_paused_input)
{
    open_with(FULL_SYN);
    stream_pause(script.stream);
    arrive_data(0, 10);
    arrive_fin(10, 0);
    assert_int_equal(script.close_error, STILL_OPEN);
    stream_resume(script.stream);
    flush();
    assert_int_equal(script.received_bytes, 10);
    assert_int_equal(script.close_error, 0);
}

TEST(an_early_fin_waits_for_the_data_before_it)
{
    open_with(FULL_SYN);
    arrive_fin(10, 0);
    assert_int_equal(script.close_error, STILL_OPEN);
    arrive_data(0, 10);
    assert_int_equal(script.received_bytes, 10);
    assert_int_equal(script.close_error, 0);
}

TEST(a_close_sends_all_that_is_queued_first)
{
    script.peer_window = MSS;
    open_with(PLAIN_SYN);
    user_writes(MSS + 10);
    user_closes();
    expect(TCP_ACK, 0, MSS);
    expect_nothing();
    arrive_ack(MSS);
    expect(TCP_FIN | TCP_ACK, MSS, 10);
}

TEST(a_lost_fin_is_sent_again)
{
    open_with(PLAIN_SYN);
    user_writes(10);
    user_closes();
    take_sent();
    await_ms();
    expect(TCP_FIN | TCP_ACK, 0, 10);
    arrive_ack(10);
    await_ms();
    expect(TCP_FIN | TCP_ACK, 10, 0);
}

TEST(input_after_a_close_is_acknowledged_and_dropped)
{
    open_with(FULL_SYN);
    user_closes();
    take_sent();
    arrive_data(0, 1400);
    assert_int_equal(expect(TCP_ACK, 1, 0).ack, 1400);
    assert_int_equal(script.received_bytes, 0);
}

TEST(both_ends_may_close_at_once)
{
    open_with(FULL_SYN);
    user_closes();
    take_sent();
    arrive_fin(0, 0);
    assert_int_equal(expect(TCP_ACK, 1, 0).ack, 1);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 1);
    arrive_ack_after_fin(1);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 0);
    expect_answer_to_fin(TCP_ACK);
}

TEST(time_wait_lasts_a_minute)
{
    reach_time_wait();
    pass_ms(59000);
    expect_answer_to_fin(TCP_ACK);
    pass_ms(2000);
    expect_nothing();
    expect_answer_to_fin(TCP_RST);
}

TEST(beyond_the_time_wait_limit_the_oldest_is_forgotten)
{
    struct tcp_limits limits = TCP_DEFAULT_LIMITS;
    limits.time_wait = 1;
    script_restart(limits);
    reach_time_wait();
    script.peer_port++;
    reach_time_wait();
    expect_answer_to_fin(TCP_ACK);
    script.peer_port--;
    expect_answer_to_fin(TCP_RST);
}

TEST(only_a_later_syn_reopens_time_wait)
{
    reach_time_wait();
    struct tcp_segment old_syn = FULL_SYN;
    old_syn.timestamp = 1;
    arrive(old_syn);
    expect(TCP_ACK, 1, 0);
    pass_ms(5);
    open_with(FULL_SYN);
}

TEST(fin_wait_2_does_not_last)
{
    open_with(FULL_SYN);
    user_closes();
    arrive_ack(1);
    take_sent();
    assert_in_range(await_ms(), 60000, 60002);
    expect(TCP_RST | TCP_ACK, 1, 0);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 0);
}

TEST(an_orphan_lives_only_while_the_peer_takes_its_data)
{
    script.peer_window = 0;
    open_with(PLAIN_SYN);
    user_writes(100);
    user_closes();
    pass_ms(50000);
    script.peer_window = 10;
    arrive_ack(0);
    script.peer_window = 0;
    for (unsigned second = 0; second < 59; second++) {
        arrive_ack(10);
        pass_ms(1000);
    }
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 1);
    pass_ms(2000);
    assert_int_equal(counted(TCP_COUNT_CONNECTIONS), 0);
}

TEST(an_abort_resets_and_drops_the_output)
{
    open_with(FULL_SYN);
    buffer_append(stream_output(script.stream), script_bytes(0, 10));
    stream_abort(script.stream);
    flush();
    expect(TCP_RST | TCP_ACK, 0, 0);
    expect_nothing();
    assert_int_equal(script.close_error, STILL_OPEN);
}

TEST(a_reset_must_be_exact_and_a_near_one_is_challenged)
{
    open_with(FULL_SYN);
    arrive((struct tcp_segment){ .flags = TCP_RST, .sequence = 1U << 30 });
    expect_nothing();
    arrive((struct tcp_segment){ .flags = TCP_RST, .sequence = 1 });
    expect(TCP_ACK, 0, 0);
    assert_int_equal(script.close_error, STILL_OPEN);
    arrive((struct tcp_segment){ .flags = TCP_RST });
    assert_int_equal(script.close_error, ECONNRESET);
    expect_nothing();
}

TEST(a_syn_on_an_open_connection_is_challenged_at_a_limited_rate)
{
    open_with(FULL_SYN);
    for (unsigned ms = 0; ms < 1000; ms++) {
        arrive((struct tcp_segment){ .flags = TCP_SYN, .sequence = ms });
        pass_ms(1);
    }
    expect(TCP_ACK, 0, 0);
    assert_int_equal(take_sent(), 9);
    assert_int_equal(script.close_error, STILL_OPEN);
}

TEST(keepalives_find_a_dead_peer_and_spare_a_live_one)
{
    open_with(FULL_SYN);
    assert_in_range(await_ms(), 60000, 60002);
    expect(TCP_ACK, SYN_SEQUENCE, 0);
    arrive_ack(0);
    assert_in_range(await_ms(), 60000, 60002);
    for (unsigned probe = 0; probe < 6; probe++) {
        expect(TCP_ACK, SYN_SEQUENCE, 0);
        assert_in_range(await_ms(), 9998, 10002);
    }
    expect(TCP_RST | TCP_ACK, 0, 0);
    assert_int_equal(script.close_error, ETIMEDOUT);
}

TEST(the_peers_keepalive_is_answered)
{
    open_with(FULL_SYN);
    arrive((struct tcp_segment){ .flags = TCP_ACK, .sequence = SYN_SEQUENCE });
    expect(TCP_ACK, 0, 0);
}

TEST(destroying_the_tcp_resets_and_reports_its_connections)
{
    open_with(FULL_SYN);
    script_end(NULL);
    expect(TCP_RST | TCP_ACK, 0, 0);
    assert_int_equal(script.close_error, ESHUTDOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(the_peers_close_is_reported_and_answered_after_the_queued_output),
        SCRIPT_TEST(the_peers_close_waits_behind_paused_input),
        SCRIPT_TEST(an_early_fin_waits_for_the_data_before_it),
        SCRIPT_TEST(a_close_sends_all_that_is_queued_first),
        SCRIPT_TEST(a_lost_fin_is_sent_again),
        SCRIPT_TEST(input_after_a_close_is_acknowledged_and_dropped),
        SCRIPT_TEST(both_ends_may_close_at_once),
        SCRIPT_TEST(time_wait_lasts_a_minute),
        SCRIPT_TEST(beyond_the_time_wait_limit_the_oldest_is_forgotten),
        SCRIPT_TEST(only_a_later_syn_reopens_time_wait),
        SCRIPT_TEST(fin_wait_2_does_not_last),
        SCRIPT_TEST(an_orphan_lives_only_while_the_peer_takes_its_data),
        SCRIPT_TEST(an_abort_resets_and_drops_the_output),
        SCRIPT_TEST(a_reset_must_be_exact_and_a_near_one_is_challenged),
        SCRIPT_TEST(a_syn_on_an_open_connection_is_challenged_at_a_limited_rate),
        SCRIPT_TEST(keepalives_find_a_dead_peer_and_spare_a_live_one),
        SCRIPT_TEST(the_peers_keepalive_is_answered),
        SCRIPT_TEST(destroying_the_tcp_resets_and_reports_its_connections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
