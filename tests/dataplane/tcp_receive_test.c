#include "dataplane/tcp/connection.h"
#include "tests/dataplane/tcp_script.h"

#define assert_sack(segment, index, first, after)              \
    do {                                                       \
        assert_true((index) < (segment).sack_count);           \
        assert_int_equal((segment).sacks[index].start, first); \
        assert_int_equal((segment).sacks[index].end, after);   \
    } while (0)

static void arrive_data_in_burst(uint32_t sequence, size_t length)
{
    arrive_in_burst((struct tcp_segment){
        .flags = TCP_ACK, .sequence = sequence, .payload = script_bytes(sequence, length) });
}

TEST(a_turns_replies_and_its_ack_share_one_segment)
{
    open_with(FULL_SYN);
    script.echoes = true;
    for (uint32_t sequence = 0; sequence < 300; sequence += 100)
        arrive_data_in_burst(sequence, 100);
    flush();
    assert_int_equal(expect(TCP_ACK, 0, 300).ack, 300);
    pass_ms(10);
    expect_nothing();
}

TEST(one_segment_is_acknowledged_after_a_delay_and_two_at_once)
{
    open_with(FULL_SYN);
    arrive_data(0, MSS);
    assert_in_range(await_ms(), 2, 4);
    assert_int_equal(expect(TCP_ACK, 0, 0).ack, MSS);
    arrive_data(MSS, MSS);
    arrive_data(2 * MSS, MSS);
    assert_int_equal(expect(TCP_ACK, 0, 0).ack, 3 * MSS);
}

TEST(early_data_is_sacked_latest_first_and_delivered_in_order)
{
    open_with(FULL_SYN);
    arrive_data(400, 100);
    arrive_data(600, 100);
    arrive_data(800, 100);
    take_sent();
    arrive_data(200, 100);
    struct tcp_segment ack = expect(TCP_ACK, 0, 0);
    assert_int_equal(ack.sack_count, 3);
    assert_sack(ack, 0, 200, 300);
    assert_sack(ack, 1, 800, 900);
    assert_int_equal(script.received_bytes, 0);

    arrive_data(250, 400);
    take_sent();
    arrive_data(0, 210);
    ack = expect(TCP_ACK, 0, 0);
    assert_int_equal(ack.ack, 700);
    assert_sack(ack, 0, 800, 900);
    arrive_data(700, 300);
    assert_int_equal(expect(TCP_ACK, 0, 0).sack_count, 0);
    assert_int_equal(script.received_bytes, 1000);
}

TEST(sack_blocks_take_their_room_from_the_data)
{
    open_with(FULL_SYN);
    arrive_data(10, 10);
    take_sent();
    user_writes(MSS);
    assert_int_equal(expect(TCP_ACK, 0, MSS - 12).sack_count, 1);
    expect(TCP_ACK, MSS - 12, 12);
}

TEST(a_peer_without_sack_gets_a_plain_ack_for_each_early_segment)
{
    open_with(PLAIN_SYN);
    arrive_data_in_burst(100, 100);
    arrive_data_in_burst(200, 100);
    assert_int_equal(expect(TCP_ACK, 0, 0).sack_count, 0);
    assert_int_equal(expect(TCP_ACK, 0, 0).ack, 0);
}

TEST(a_duplicate_is_reported_once_and_not_delivered_again)
{
    open_with(FULL_SYN);
    arrive_data(0, 200);
    arrive_data(0, 100);
    struct tcp_segment ack = expect(TCP_ACK, 0, 0);
    assert_sack(ack, 0, 0, 100);
    arrive_data(150, 100);
    ack = expect(TCP_ACK, 0, 0);
    assert_sack(ack, 0, 150, 200);
    assert_int_equal(script.received_bytes, 250);
    user_writes(1);
    assert_int_equal(expect(TCP_ACK, 0, 1).sack_count, 0);
}

TEST(reassembly_is_bounded_in_ranges_and_in_bytes)
{
    struct tcp_limits limits = TCP_DEFAULT_LIMITS;
    limits.reassembly_bytes = 1000;
    script_restart(limits);
    open_with(FULL_SYN);
    arrive_data(1000, 1);
    assert_int_equal(counted(TCP_COUNT_REASSEMBLY_DROPS), 1);
    for (uint32_t i = 1; i <= RANGE_SET_RANGES_MAX + 5; i++)
        arrive_data(2 * i, 1);
    assert_int_equal(counted(TCP_COUNT_REASSEMBLY_DROPS), 6);
    arrive_data(0, 1000);
    arrive_data(1999, 1);
    assert_int_equal(counted(TCP_COUNT_REASSEMBLY_DROPS), 6);
    assert_int_equal(script.received_bytes, 1000);
}

TEST(a_pause_shuts_the_window_and_a_resume_opens_it)
{
    open_with(FULL_SYN);
    stream_pause(script.stream);
    for (uint32_t sequence = 0; sequence < TCP_RECEIVE_WINDOW_BYTES + 5000; sequence += 1400)
        arrive_data(sequence, 1400);
    pass_ms(200);
    take_sent();
    arrive_data(TCP_RECEIVE_WINDOW_BYTES, 1);
    const struct tcp_segment shut = expect(TCP_ACK, 0, 0);
    assert_int_equal(shut.window, 0);
    assert_int_equal(shut.ack, TCP_RECEIVE_WINDOW_BYTES);
    assert_int_equal(script.received_bytes, 0);

    stream_resume(script.stream);
    flush();
    assert_int_equal(script.received_bytes, TCP_RECEIVE_WINDOW_BYTES);
    assert_int_equal(expect(TCP_ACK, 0, 0).window << TCP_RECEIVE_WINDOW_SCALE,
                     TCP_RECEIVE_WINDOW_BYTES);
}

TEST(acks_are_taken_while_the_window_is_shut)
{
    open_with(PLAIN_SYN);
    user_writes(10);
    stream_pause(script.stream);
    for (uint32_t sequence = 0; sequence < UINT16_MAX; sequence += MSS)
        arrive_data(sequence, MSS);
    arrive((struct tcp_segment){ .flags = TCP_ACK, .sequence = UINT16_MAX, .ack = 10 });
    assert_int_equal(stream_unsent_bytes(script.stream), 0);
    stream_abort(script.stream);
}

TEST(data_with_an_old_timestamp_is_dropped)
{
    open_with(FULL_SYN);
    arrive((struct tcp_segment){ .flags = TCP_ACK, .timestamp = 5, .payload = script_bytes(0, 9) });
    assert_int_equal(expect(TCP_ACK, 0, 0).ack, 0);
    assert_int_equal(script.received_bytes, 0);
}

TEST(an_ack_echoes_the_oldest_timestamp_that_it_covers)
{
    open_with(FULL_SYN);
    for (uint32_t i = 0; i < 2; i++)
        arrive((struct tcp_segment){ .flags = TCP_ACK,
                                     .sequence = i * MSS,
                                     .timestamp = 2000000 + i,
                                     .payload = script_bytes(i * MSS, MSS) });
    assert_int_equal(expect(TCP_ACK, 0, 0).echoed_timestamp, 2000000);
}

TEST(data_with_an_implausible_ack_is_challenged_and_dropped)
{
    open_with(FULL_SYN);
    const uint32_t acks[] = { 1, 1U << 31, (uint32_t)-300000 };
    for (size_t i = 0; i < COUNT_OF(acks); i++) {
        arrive((struct tcp_segment){
            .flags = TCP_ACK, .ack = acks[i], .payload = script_bytes(0, 10) });
        assert_int_equal(expect(TCP_ACK, 0, 0).ack, 0);
        pass_ms(100);
    }
    arrive((struct tcp_segment){ .payload = script_bytes(0, 10) });
    assert_int_equal(script.received_bytes, 0);
}

TEST(a_malformed_header_or_option_is_refused)
{
    uint8_t bytes[TCP_HEADER_BYTES + 4] = { [12] = 6 << 4, [20] = 99, [21] = 4 };
    struct tcp_segment segment;
    assert_true(tcp_segment_parse(span_of(bytes, sizeof bytes), &segment));
    assert_false(tcp_segment_parse(span_of(bytes, sizeof bytes - 1), &segment));
    const uint8_t bad_lengths[] = { 0, 1, 5 };
    for (size_t i = 0; i < sizeof bad_lengths; i++) {
        bytes[21] = bad_lengths[i];
        assert_false(tcp_segment_parse(span_of(bytes, sizeof bytes), &segment));
    }
    bytes[12] = 4 << 4;
    tcp_receive(script.tcp, PEER_ADDRESS, span_of(bytes, sizeof bytes));
    assert_int_equal(counted(TCP_COUNT_MALFORMED), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_turns_replies_and_its_ack_share_one_segment),
        SCRIPT_TEST(one_segment_is_acknowledged_after_a_delay_and_two_at_once),
        SCRIPT_TEST(early_data_is_sacked_latest_first_and_delivered_in_order),
        SCRIPT_TEST(sack_blocks_take_their_room_from_the_data),
        SCRIPT_TEST(a_peer_without_sack_gets_a_plain_ack_for_each_early_segment),
        SCRIPT_TEST(a_duplicate_is_reported_once_and_not_delivered_again),
        SCRIPT_TEST(reassembly_is_bounded_in_ranges_and_in_bytes),
        SCRIPT_TEST(a_pause_shuts_the_window_and_a_resume_opens_it),
        SCRIPT_TEST(acks_are_taken_while_the_window_is_shut),
        SCRIPT_TEST(data_with_an_old_timestamp_is_dropped),
        SCRIPT_TEST(an_ack_echoes_the_oldest_timestamp_that_it_covers),
        SCRIPT_TEST(data_with_an_implausible_ack_is_challenged_and_dropped),
        SCRIPT_TEST(a_malformed_header_or_option_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
