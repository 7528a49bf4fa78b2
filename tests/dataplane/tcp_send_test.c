#include "dataplane/tcp/connection.h"
#include "tests/dataplane/tcp_script.h"

static const struct tcp_sender *sender(void)
{
    return &CONTAINER_OF(script.stream, struct tcp_connection, stream)->sender;
}

/* Leaves segments 0 to 9 in flight, and as many as are asked for waiting. */
static void fill_initial_window(struct tcp_segment syn, size_t waiting_segments)
{
    open_with(syn);
    user_writes((10 + waiting_segments) * MSS);
    assert_int_equal(take_sent(), 10);
}

TEST(slow_start_doubles_the_window_each_round_trip)
{
    fill_initial_window(FULL_SYN, 200);
    arrive_ack(10 * MSS);
    assert_int_equal(take_sent(), 20);
    arrive_ack(30 * MSS);
    assert_int_equal(take_sent(), 40);
    assert_int_equal(stream_unsent_bytes(script.stream), 180 * MSS);
}

TEST(a_window_that_is_not_filled_does_not_grow)
{
    open_with(FULL_SYN);
    for (uint32_t sent = MSS; sent <= 50 * MSS; sent += MSS) {
        user_writes(MSS);
        arrive_ack(sent);
    }
    take_sent();
    user_writes(100 * MSS);
    assert_int_equal(take_sent(), 10);
}

TEST(a_silence_brings_back_the_initial_window)
{
    fill_initial_window(FULL_SYN, 20);
    arrive_ack(10 * MSS);
    arrive_ack(30 * MSS);
    take_sent();
    pass_ms(1000);
    user_writes(100 * MSS);
    assert_int_equal(take_sent(), 10);
}

TEST(the_peers_window_is_scaled_and_a_sliver_of_it_left_unused)
{
    script.peer_window = 2100 / 4;
    open_with(FULL_SYN);
    user_writes(5 * MSS);
    assert_int_equal(take_sent(), 2);
}

TEST(sacks_bring_back_just_the_gaps_and_halve_the_window)
{
    fill_initial_window(FULL_SYN, 0);
    arrive_sack(0, 1 * MSS, 3 * MSS);
    expect_nothing();
    arrive_sack(0, 4 * MSS, 10 * MSS);
    expect(TCP_ACK, 0, MSS);
    expect(TCP_ACK, 3 * MSS, MSS);
    expect_nothing();

    arrive_ack(10 * MSS);
    user_writes(100 * MSS);
    assert_int_equal(take_sent(), 5);
    arrive_ack(15 * MSS);
    assert_int_equal(take_sent(), 6);
}

TEST(the_first_sacks_let_new_data_out)
{
    fill_initial_window(FULL_SYN, 5);
    arrive_sack(0, MSS, 2 * MSS);
    expect(TCP_ACK, 10 * MSS, MSS);
    expect_nothing();
}

TEST(a_gap_with_little_after_it_is_filled_after_a_short_wait)
{
    open_with(FULL_SYN);
    user_writes(100);
    user_writes(100);
    take_sent();
    arrive_sack(0, 100, 200);
    assert_in_range(await_ms(), 1, 2);
    expect(TCP_ACK, 0, 100);
}

TEST(brief_reordering_is_not_taken_for_loss)
{
    fill_initial_window(FULL_SYN, 0);
    arrive_sack(0, MSS, 2 * MSS);
    arrive_ack(10 * MSS);
    pass_ms(1000);
    expect_nothing();
}

TEST(a_retransmission_that_is_overtaken_is_sent_again)
{
    fill_initial_window(FULL_SYN, 2);
    arrive_sack(0, MSS, 10 * MSS);
    expect(TCP_ACK, 0, MSS);
    assert_int_equal(take_sent(), 2);
    arrive_sack(0, MSS, 11 * MSS);
    expect(TCP_ACK, 0, MSS);
}

TEST(sacks_of_what_was_never_sent_are_ignored)
{
    fill_initial_window(FULL_SYN, 5);
    arrive_sack(0, 5 * MSS, 11 * MSS);
    arrive_sack(0, 9 * MSS, 2 * MSS);
    arrive_sack(0, 1U << 31, 9 * MSS);
    expect_nothing();
}

TEST(without_sack_three_duplicate_acks_and_each_partial_ack_resend)
{
    fill_initial_window(PLAIN_SYN, 0);
    arrive_ack(0);
    arrive_ack(0);
    expect_nothing();
    arrive_ack(0);
    expect(TCP_ACK, 0, MSS);
    expect_nothing();
    arrive_ack(4 * MSS);
    expect(TCP_ACK, 4 * MSS, MSS);
    expect_nothing();
}

TEST(a_lost_tail_is_probed_long_before_the_timeout)
{
    fill_initial_window(FULL_SYN, 0);
    arrive_ack(7 * MSS);
    assert_in_range(await_ms(), 3, 6);
    expect(TCP_ACK, 9 * MSS, MSS);
    arrive_sack(7 * MSS, 9 * MSS, 10 * MSS);
    assert_in_range(await_ms(), 1, 2);
    expect(TCP_ACK, 7 * MSS, MSS);
    expect(TCP_ACK, 8 * MSS, MSS);
    assert_int_equal(counted(TCP_COUNT_TIMEOUTS), 0);
}

TEST(a_lone_segment_is_probed_once_the_peers_delayed_ack_is_overdue)
{
    open_with(FULL_SYN);
    user_writes(100);
    take_sent();
    assert_in_range(await_ms(), 50, 55);
    expect(TCP_ACK, 0, 100);
    arrive_ack(100);
    assert_int_equal(sender()->congestion_window, 5 * MSS);
}

TEST(a_needless_probe_costs_no_window)
{
    open_with(FULL_SYN);
    user_writes(100);
    take_sent();
    await_ms();
    arrive_sack(100, 0, 100);
    assert_int_equal(sender()->congestion_window, 10 * MSS);
}

TEST(timeouts_resend_one_segment_back_off_and_give_up)
{
    fill_initial_window(PLAIN_SYN, 0);
    for (unsigned retry = 0; retry < 9; retry++) {
        assert_in_range(await_ms(), 201U << retry, (201U << retry) + 2);
        expect(TCP_ACK, 0, MSS);
        expect_nothing();
    }
    assert_in_range(await_ms(), 60000, 60002);
    assert_int_equal(script.close_error, ETIMEDOUT);
}

TEST(after_a_timeout_slow_start_resends_the_rest)
{
    fill_initial_window(PLAIN_SYN, 0);
    await_ms();
    take_sent();
    arrive_ack(MSS);
    expect(TCP_ACK, MSS, MSS);
    expect(TCP_ACK, 2 * MSS, MSS);
    expect_nothing();
}

TEST(the_timeout_follows_the_round_trip)
{
    open_with(PLAIN_SYN);
    for (uint32_t sent = 1; sent <= 60; sent++) {
        user_writes(1);
        pass_ms(150);
        arrive_ack(sent);
    }
    user_writes(1);
    assert_int_equal(take_sent(), 61);
    assert_in_range(await_ms(), 345, 355);
}

/* Returns how many retransmissions the last ten of forty replies had, of which none is lost. */
static uint64_t late_retransmits_at(uint64_t round_trip_ms)
{
    uint64_t early_retransmits = 0;
    for (uint32_t reply = 0; reply < 40; reply++) {
        if (reply == 30)
            early_retransmits = counted(TCP_COUNT_RETRANSMITS);
        user_writes(100);
        const uint32_t original = expect(TCP_ACK, 100 * reply, 100).timestamp;
        pass_ms(round_trip_ms);
        take_sent();
        arrive((struct tcp_segment){
            .flags = TCP_ACK, .ack = 100 * (reply + 1), .echoed_timestamp = original });
    }
    return counted(TCP_COUNT_RETRANSMITS) - early_retransmits;
}

TEST(a_round_trip_that_outgrows_the_timers_is_learnt)
{
    struct tcp_segment syns[] = { FULL_SYN, FULL_SYN, PLAIN_SYN };
    syns[1].has_timestamp = false;
    for (size_t i = 0; i < COUNT_OF(syns); i++) {
        for (uint64_t round_trip_ms = 100; round_trip_ms <= 900; round_trip_ms *= 3) {
            script_restart(TCP_DEFAULT_LIMITS);
            open_with(syns[i]);
            assert_int_equal(late_retransmits_at(round_trip_ms), 0);
        }
    }
}

TEST(a_round_trip_longer_than_the_first_timeout_is_learnt)
{
    arrive(FULL_SYN);
    pass_ms(300);
    assert_int_equal(take_sent(), 2);
    arrive_ack(0);
    assert_int_equal(late_retransmits_at(300), 0);
}

TEST(a_timeout_that_the_timestamps_show_to_be_needless_is_undone)
{
    open_with(FULL_SYN);
    user_writes(10 * MSS);
    const uint32_t original = expect(TCP_ACK, 0, MSS).timestamp;
    pass_ms(300);
    assert_int_equal(counted(TCP_COUNT_TIMEOUTS), 1);
    take_sent();
    arrive((struct tcp_segment){ .flags = TCP_ACK, .ack = MSS, .echoed_timestamp = original });
    expect_nothing();
    assert_int_equal(sender()->congestion_window, 10 * MSS);
}

TEST(data_that_the_peer_sacked_and_discarded_is_sent_again)
{
    fill_initial_window(FULL_SYN, 0);
    arrive_sack(0, MSS, 10 * MSS);
    arrive_ack(MSS);
    take_sent();
    assert_in_range(await_ms(), 200, 250);
    expect(TCP_ACK, MSS, MSS);
}

TEST(a_shut_window_is_probed_for_as_long_as_the_peer_answers)
{
    script.peer_window = 0;
    open_with(FULL_SYN);
    user_writes(100);
    for (unsigned probe = 0; probe < 20; probe++) {
        const uint64_t wait_ms = MIN(UINT64_C(201) << probe, 60000);
        assert_in_range(await_ms(), wait_ms, wait_ms + 2);
        expect(TCP_ACK, SYN_SEQUENCE, 0);
        arrive_ack(0);
    }
    script.peer_window = 100;
    arrive_ack(0);
    expect(TCP_ACK, 0, 100);
    assert_in_range(await_ms(), 50, 55);
}

TEST(unanswered_window_probes_end_the_connection)
{
    script.peer_window = 0;
    open_with(FULL_SYN);
    user_writes(100);
    pass_ms(170000);
    assert_int_equal(script.close_error, ETIMEDOUT);
}

TEST(a_full_link_delays_output_and_loses_none)
{
    open_with(FULL_SYN);
    script.link_room = 2;
    user_writes(3 * MSS);
    assert_int_equal(take_sent(), 2);
    assert_true(tcp_flush(script.tcp));
    script.link_room = SIZE_MAX;
    assert_false(tcp_flush(script.tcp));
    expect(TCP_ACK, 2 * MSS, MSS);
}

TEST(a_smaller_path_is_believed_only_for_data_in_flight)
{
    open_with(PLAIN_SYN);
    user_writes(MSS);
    take_sent();
    const struct tcp_flow flow = { PEER_ADDRESS, script.peer_port, LISTEN_PORT };
    tcp_limit_path(script.tcp, flow, sender()->next, 620);
    flush();
    expect_nothing();
    tcp_limit_path(script.tcp, flow, sender()->unacked, 620);
    flush();
    expect(TCP_ACK, 0, 600);
    expect(TCP_ACK, 600, 400);
    tcp_limit_path(script.tcp, flow, sender()->unacked, 0);
    flush();
    expect(TCP_ACK, 0, 536);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(slow_start_doubles_the_window_each_round_trip),
        SCRIPT_TEST(a_window_that_is_not_filled_does_not_grow),
        SCRIPT_TEST(a_silence_brings_back_the_initial_window),
        SCRIPT_TEST(the_peers_window_is_scaled_and_a_sliver_of_it_left_unused),
        SCRIPT_TEST(sacks_bring_back_just_the_gaps_and_halve_the_window),
        SCRIPT_TEST(the_first_sacks_let_new_data_out),
        SCRIPT_TEST(a_gap_with_little_after_it_is_filled_after_a_short_wait),
        SCRIPT_TEST(brief_reordering_is_not_taken_for_loss),
        SCRIPT_TEST(a_retransmission_that_is_overtaken_is_sent_again),
        SCRIPT_TEST(sacks_of_what_was_never_sent_are_ignored),
        SCRIPT_TEST(without_sack_three_duplicate_acks_and_each_partial_ack_resend),
        SCRIPT_TEST(a_lost_tail_is_probed_long_before_the_timeout),
        SCRIPT_TEST(a_lone_segment_is_probed_once_the_peers_delayed_ack_is_overdue),
        SCRIPT_TEST(a_needless_probe_costs_no_window),
        SCRIPT_TEST(timeouts_resend_one_segment_back_off_and_give_up),
        SCRIPT_TEST(after_a_timeout_slow_start_resends_the_rest),
        SCRIPT_TEST(the_timeout_follows_the_round_trip),
        SCRIPT_TEST(a_round_trip_that_outgrows_the_timers_is_learnt),
        SCRIPT_TEST(a_round_trip_longer_than_the_first_timeout_is_learnt),
        SCRIPT_TEST(a_timeout_that_the_timestamps_show_to_be_needless_is_undone),
        SCRIPT_TEST(data_that_the_peer_sacked_and_discarded_is_sent_again),
        SCRIPT_TEST(a_shut_window_is_probed_for_as_long_as_the_peer_answers),
        SCRIPT_TEST(unanswered_window_probes_end_the_connection),
        SCRIPT_TEST(a_full_link_delays_output_and_loses_none),
        SCRIPT_TEST(a_smaller_path_is_believed_only_for_data_in_flight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
