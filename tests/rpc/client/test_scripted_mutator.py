"""libdorsal's buffered mutator against scripted servers: limits, order, retries and failures."""

import random
from collections import Counter
from typing import Callable

import pytest

from support.libdorsal_driver import NONE, Driver
from support.scripted_cluster import HBASE, Action, Call, ScriptedCluster

Script = Callable[..., tuple[ScriptedCluster, Driver]]
BUSY = "RegionTooBusyException"
NOT_SERVING = "NotServingRegionException"
NO_FAMILY = "regionserver.NoSuchColumnFamilyException"


def answer_until(cluster: ScriptedCluster, count: int) -> list[str]:
    """Lets that many writes succeed, and returns them."""
    writes: list[str] = []
    while len(writes) < count:
        call = cluster.next_call()
        writes += call.writes
        call.answer()
    return writes


def warm_up(cluster: ScriptedCluster, driver: Driver) -> None:
    """Has the mutator find every region."""
    driver.start(*(f"put {start}0 0" for start in cluster.regions), "flush")
    answer_until(cluster, len(cluster.regions))
    driver.succeeded(len(cluster.regions) + 1)


def test_a_busy_region_keeps_its_rows_in_order_while_others_leave(script: Script) -> None:
    cluster, driver = script({"": 0, "m": 0}, buffer_bytes=1, backlog_bytes=1 << 20)
    driver.run("put a 1")
    busy = cluster.next_call()
    driver.run("put b 2", "put a 3", "put x 4", "put a 5")
    [other] = cluster.exactly(1)
    assert other.writes == ["x=4"]
    other.answer()
    cluster.exactly(0)
    busy.answer()
    assert answer_until(cluster, 3) == ["b=2", "a=3", "a=5"]
    driver.run("flush")


@pytest.mark.plain_build_only
@pytest.mark.parametrize("servers, regions_each, options, limit", [
    (1, 8, {}, 5),
    (26, 4, {}, 100),
    (4, 1, {"tasks_in_total": 3}, 3),
], ids=["per_server", "in_total", "in_total_as_set"])
def test_tasks_are_limited(script: Script, servers: int, regions_each: int,
                           options: dict[str, int], limit: int) -> None:
    regions = {f"r{index:03}" if index else "": index % servers
               for index in range(servers * regions_each)}
    cluster, driver = script(regions, servers, buffer_bytes=1, backlog_bytes=1 << 20, **options)
    warm_up(cluster, driver)
    driver.run(*(f"put {start}1 1" for start in regions))
    in_flight = cluster.exactly(limit)
    assert max(Counter(call.server for call in in_flight).values()) <= 5
    in_flight.pop().answer()
    in_flight += cluster.exactly(1)
    for call in in_flight:
        call.answer()
    answer_until(cluster, len(regions) - 1 - sum(len(call.writes) for call in in_flight))
    driver.run("flush")


@pytest.mark.plain_build_only
def test_a_region_may_be_given_more_tasks(script: Script) -> None:
    cluster, driver = script(buffer_bytes=1, backlog_bytes=1 << 20, tasks_per_region=2)
    warm_up(cluster, driver)
    driver.run("put a 1", "put b 2", "put c 3")
    for call in cluster.exactly(2):
        call.answer()
    assert answer_until(cluster, 1) == ["c=3"]


def test_regions_that_have_merged_share_one_task(script: Script) -> None:
    cluster, driver = script({"": 0, "m": 0})
    warm_up(cluster, driver)
    cluster.regions = {"": 0}
    driver.start("put a 1", "put x 2", "flush")
    cluster.next_call().answer(lambda action: NOT_SERVING)
    [first] = cluster.exactly(1)
    first.answer()
    assert sorted(first.writes + answer_until(cluster, 1)) == ["a=1", "x=2"]
    driver.succeeded(3)


@pytest.mark.plain_build_only
def test_rows_are_grouped_by_server_and_region(script: Script) -> None:
    cluster, driver = script({"": 0, "h": 1, "q": 0}, 2)
    warm_up(cluster, driver)
    driver.start("put r 1", "put a 2", "put i 3", "put s 4", "put b 5", "put j 6", "flush")
    calls = sorted(cluster.exactly(2), key=lambda call: call.server)
    assert [len(call.request.regionAction) for call in calls] == [2, 1]
    assert calls[0].writes in (["a=2", "b=5", "r=1", "s=4"], ["r=1", "s=4", "a=2", "b=5"])
    assert calls[1].writes == ["i=3", "j=6"]
    for call in calls:
        call.answer()
    driver.succeeded(7)


def test_adding_waits_while_the_backlog_is_full(script: Script) -> None:
    cluster, driver = script(buffer_bytes=1, backlog_bytes=1)
    driver.start("put a 1", "put b 2", "get c")
    [first] = cluster.exactly(1)  # The Get would have come, had the second Put returned.
    first.answer()
    for call in cluster.exactly(2):
        call.throw("DoNotRetryIOException") if call.method == "Get" else call.answer()
    driver.succeeded(2)
    assert driver.failed().kind == "refused"


def test_only_failed_actions_are_relocated_and_retried(script: Script) -> None:
    cluster, driver = script({"": 0, "m": 0}, 2)
    warm_up(cluster, driver)
    cluster.regions = {"": 0, "m": 0, "t": 1}
    driver.start("put a 1", "put n 2", "put u 3", "put n 4", "flush")
    cluster.next_call().answer(lambda action: NOT_SERVING if action.region == "m" else None)
    retries = sorted(cluster.exactly(2), key=lambda call: call.server)
    assert [call.writes for call in retries] == [["n=2", "n=4"], ["u=3"]]
    for call in retries:
        call.answer()
    driver.succeeded(5)
    assert len(cluster.lookups) == 4
    assert {call.header.priority for call in cluster.lookups} == {200}


def test_a_retried_put_takes_its_rows_later_puts_along(script: Script) -> None:
    cluster, driver = script()
    driver.start("put a 1", "put b 2", "put a 3", "flush")
    cluster.next_call().answer(lambda action: BUSY if action.value == b"1" else None)
    assert answer_until(cluster, 2) == ["a=1", "a=3"]
    driver.succeeded(4)
    assert len(cluster.lookups) == 1


@pytest.mark.plain_build_only
def test_a_put_that_is_only_taken_along_does_not_win_endless_retries(script: Script) -> None:
    cluster, driver = script(retries=2)
    driver.start("put a 1", "put a 2", "flush")
    for _ in range(3):
        cluster.next_call().answer(
            lambda action: "RetryImmediatelyException" if action.value == b"1" else None)
    cluster.exactly(0)
    driver.succeeded(2)
    assert driver.failed().kind == "rows_failed"
    assert [sequence for sequence, _, _ in driver.failures()] == [0]


@pytest.mark.plain_build_only
def test_a_reply_that_is_cut_short_costs_no_attempt(script: Script) -> None:
    cluster, driver = script(retries=NONE)
    driver.start("put a 1", "put b 2", "put c 3", "flush")
    for first in "abc":
        cluster.next_call().answer(
            lambda action: None if action.row == first else "MultiActionResultTooLarge")
    driver.succeeded(4)


def test_each_row_ends_as_if_no_action_had_failed(script: Script) -> None:
    dice = random.Random(1)
    cluster, driver = script({"": 0, "c": 1}, 2, buffer_bytes=2000, retries=1000)
    commands = [(dice.choice(["put", "put", "append", "delete"]), dice.choice("abcdefgh"), f"{i};")
                for i in range(400)] + [("append", row, "end") for row in "abcdefgh"]
    rows: dict[str, list[str]] = {}
    appended: dict[str, str] = {}

    def play(action: Action) -> str | None:
        if dice.random() < 0.15:
            return dice.choice([BUSY, NOT_SERVING, "MultiActionResultTooLarge"])
        kind = action.message.MutationType.Name(action.message.mutate_type).lower()
        apply(rows, appended, kind, action.row, action.value.decode())
        return None

    def apply(state: dict[str, list[str]], seen: dict[str, str], kind: str, row: str,
              value: str) -> None:
        """Each Append notes what it found, so a wrong order shows even if a Put follows."""
        if kind == "append":
            seen[row + value] = "".join(state.get(row, []))
        state[row] = {"put": [value], "delete": [], "append": [*state.get(row, []), value]}[kind]

    driver.start(*map(" ".join, commands), "flush")
    while sum(values[-1:] == ["end"] for values in rows.values()) < 8:
        cluster.next_call().answer(play)
    driver.succeeded(len(commands) + 1)
    expected: tuple[dict[str, list[str]], dict[str, str]] = ({}, {})
    for command in commands:
        apply(*expected, *command)
    assert (rows, appended) == expected


def gaps_ms(calls: list[Call]) -> list[float]:
    return [1000 * (b.arrival_s - a.arrival_s) for a, b in zip(calls, calls[1:])]


@pytest.mark.plain_build_only
def test_the_backoff_is_hbases(script: Script) -> None:
    cluster, driver = script(pause_ms=10)
    driver.start("put a 1", "flush")
    calls = []
    for exception in [BUSY] * 6 + [None]:
        calls.append(cluster.next_call())
        calls[-1].answer(lambda action: exception)
    driver.succeeded(2)
    assert all(gap >= 10 * pauses for gap, pauses in zip(gaps_ms(calls), [1, 2, 3, 5, 10, 20]))


@pytest.mark.plain_build_only
def test_one_servers_backoff_delays_no_other(script: Script) -> None:
    cluster, driver = script({"": 0, "m": 1}, 2, buffer_bytes=1, backlog_bytes=1 << 20,
                             pause_ms=100, operation_timeout_ms=19_999)
    driver.run("put a 1")
    for _ in range(11):
        cluster.next_call().throw("quotas.RpcThrottlingException", "requests exceeded - wait 1ms")
    twelfth = cluster.next_call()
    driver.run("put x 2")
    cluster.next_call().throw(BUSY)  # A first failure earns one pause.
    assert answer_until(cluster, 1) == ["x=2"]
    twelfth.throw(BUSY)  # A twelfth earns 200, which would end past the deadline.
    driver.start("flush")
    assert "row 'a'" in driver.failed().message
    [(_, _, error)] = driver.failures()
    assert "out of time after 12 attempts" in error.message


@pytest.mark.plain_build_only
def test_a_throttle_is_given_the_wait_that_it_asks_for(script: Script) -> None:
    cluster, driver = script(pause_ms=3_600_000)
    driver.start("put a 1", "flush")
    first = cluster.next_call()
    first.throw("quotas.RpcThrottlingException", "number of write requests exceeded - wait 150ms")
    second = cluster.next_call()
    assert gaps_ms([first, second])[0] >= 150
    second.throw("quotas.RpcThrottlingException", "write size limit exceeded - wait 2mins, 1ms")
    driver.succeeded()
    assert driver.failed().kind == "rows_failed"
    [(_, _, error)] = driver.failures()
    assert error.kind == "throttled" and "out of time" in error.message


def test_a_retry_repeats_its_nonces(script: Script) -> None:
    def nonces(call: Call) -> list[int]:
        return [call.request.nonceGroup, *(action.message.nonce for action in call.actions)]

    cluster, driver = script()
    driver.start("increment a", "append b 1", "increment a", "flush")
    lost = cluster.next_call()
    lost.hang_up()
    retry = cluster.next_call()
    retry.answer()
    driver.succeeded(4)
    assert nonces(retry) == nonces(lost) and len(set(nonces(lost)) - {0}) == 4


def test_failures_name_each_row_with_its_cause_and_server(script: Script) -> None:
    cluster, driver = script({"": 0, "m": 1}, 2, retries=2)
    warm_up(cluster, driver)
    driver.start("put x 1", "put a 2", "put b 3", "put y 4", "flush")
    for _ in range(4):
        cluster.next_call().answer(lambda action: {"x": BUSY, "b": NO_FAMILY}.get(action.row))
    driver.succeeded(4)
    assert driver.failed().message.startswith("2 mutations failed")
    driver.start("put c 5")
    assert driver.failed().kind == "rows_failed"
    assert driver.failures() == [
        (2, "x", ("unavailable", cluster.address(1), HBASE + BUSY,
                  f"{HBASE}{BUSY}: scripted (gave up after 3 attempts)")),
        (4, "b", ("not_found", cluster.address(0), HBASE + NO_FAMILY,
                  f"{HBASE}{NO_FAMILY}: scripted"))]
    driver.run("flush")
    cluster.exactly(0)


def test_rows_behind_a_dead_region_fail_with_the_first(script: Script) -> None:
    cluster, driver = script(retries=1)
    driver.start("append a 1", "append a 2", "append a 3", "flush")
    for _ in range(2):
        cluster.next_call().throw(NOT_SERVING)
    driver.succeeded(3)
    assert driver.failed().kind == "rows_failed"
    assert [sequence for sequence, _, _ in driver.failures()] == [0, 1, 2]


def test_rows_behind_a_silent_server_fail_when_the_first_is_out_of_time(script: Script) -> None:
    cluster, driver = script(operation_timeout_ms=200)
    driver.start(*["append a 1"] * 50, "flush")
    driver.succeeded(50)
    assert driver.failed().kind == "rows_failed"
    assert len(driver.failures()) == 50 and len(cluster.waiting()) <= 2


@pytest.mark.plain_build_only
def test_a_mutations_time_starts_with_its_first_attempt(script: Script) -> None:
    cluster, driver = script(operation_timeout_ms=20_000)
    driver.start("append a 1", "append a 2", "flush")
    cluster.exactly(1)[0].answer()
    second = cluster.next_call()
    second.answer()
    assert second.header.timeout >= 20_000
    driver.succeeded(3)


def test_kept_rows_hold_later_ones_back_until_the_next_flush(script: Script) -> None:
    cluster, driver = script(keeps_failed_rows=1, retries=NONE)
    driver.start("put a 1", "put b 2", "put a 3", "append a 4", "append b 5", "flush")
    cluster.next_call().answer(lambda action: BUSY if action.value == b"1" else None)
    assert answer_until(cluster, 1) == ["b=5"]
    driver.succeeded(5)
    assert driver.failed().kind == "rows_failed"
    assert [(sequence, error.kind) for sequence, _, error in driver.failures()] == [
        (0, "unavailable"), (2, "rows_failed"), (3, "rows_failed")]
    driver.start("flush")
    assert answer_until(cluster, 3) == ["a=1", "a=3", "a=4"]
    driver.succeeded()


def test_a_write_that_must_not_be_repeated_is_listed_but_not_kept(script: Script) -> None:
    cluster, driver = script(keeps_failed_rows=1, retries=NONE)
    driver.start("put a 1", "delete-newest b", "flush", "flush")
    cluster.next_call().hang_up()
    assert answer_until(cluster, 1) == ["a=1"]
    driver.succeeded(2)
    assert [driver.failed().message[:10] for _ in range(2)] == ["2 mutation", "1 mutation"]
    assert [(sequence, error.kind) for sequence, _, error in driver.failures()] == [
        (1, "uncertain")]
    driver.run("flush")


def test_kept_rows_fill_the_backlog_until_they_are_discarded(script: Script) -> None:
    cluster, driver = script(keeps_failed_rows=1, backlog_bytes=1)
    driver.start("put a 1", "flush")
    cluster.next_call().throw(NO_FAMILY)
    driver.succeeded()
    assert driver.failed().kind == "rows_failed" and len(driver.failures()) == 1
    driver.start("put a 2")
    assert "flush or discard" in driver.failed().message
    driver.start("discard", "put a 3", "flush")
    assert answer_until(cluster, 1) == ["a=3"]
    driver.succeeded(3)
