"""What is counted for whom, by the rules of either release."""

import time
from typing import Any, Callable

import pytest

from harness.dorsald import Dorsald
from support.rpc_connection import greeting
from support.rpc_table import connect, create_table, next_rows
from support.stats import read_list, wait_for_stats

Start = Callable[..., Dorsald]
SMALL = {b"f:q": b"v"}
IDLE_USERS_KEPT = 1024
SNAPSHOT_LIFE_S = 0.6  # Readers share a snapshot for half a second.


def fresh_list(server: Dorsald, name: str, key: str) -> dict[str, dict[str, Any]]:
    time.sleep(SNAPSHOT_LIFE_S)
    return {entry[key]: entry for entry in read_list(server, name)}


@pytest.mark.parametrize("accounting, multi_requests", [("2.6", (1, 1, 1)), ("1.x", (5, 3, 2))])
def test_accounting_decides_what_a_multi_adds(start: Start, accounting: str,
                                              multi_requests: tuple[int, int, int]) -> None:
    server = start(lcores=2, settings={"dorsal.accounting": accounting})
    table = create_table(server, "t", split_keys=[b"m"])
    with (connect(server, opening=greeting(user="ann/host@REALM")) as first,
          connect(server, opening=greeting(user="ann")) as second):
        first.call(table.multi(dict.fromkeys([b"a", b"b", b"c", b"x", b"y"], SMALL)))
        first.call(table.put(b"d", SMALL))
        second.call(table.get(b"x"))
        scanner = first.call(table.open_scanner(b"", 1)).response.scanner_id
        second.call(next_rows(scanner, 10))
    in_all, in_first, in_second = multi_requests
    counts = ("request_count", "rows_read", "rows_written")
    ann = fresh_list(server, "users", "user")["ann"]
    assert [ann[name] for name in (*counts, "read_calls", "write_calls", "connections")] == [
        in_all + 4, 5, 6, 3, 2, 2]
    regions = {region["start_key"]: [region[name] for name in counts]
               for region in read_list(server, "regions") if region["table"] == "t"}
    assert regions == {"": [in_first + 3, 4, 4], "m": [in_second + 1, 1, 2]}


def test_only_a_long_write_is_charged_on_its_regions_owner(start: Start) -> None:
    server = start(lcores=2)
    table = create_table(server, "t", split_keys=[b"m"])

    def cpu_times() -> list[int]:
        time.sleep(SNAPSHOT_LIFE_S)
        return [core["cpu_ns"] for core in read_list(server, "cores")]

    with connect(server) as connection:
        before = cpu_times()
        for row_count, charged_cores in [(16, 1), (17, 2)]:
            connection.call(table.multi({b"%c%d" % (prefix, row): SMALL
                                         for prefix in b"ax" for row in range(row_count)}))
            after = cpu_times()
            assert sum(a != b for a, b in zip(after, before)) == charged_cores
            before = after


def test_users_that_have_left_are_forgotten_beyond_a_limit(start: Start) -> None:
    server = start()
    table = create_table(server, "t")
    with connect(server, opening=greeting(user="stays" * 100)) as staying:
        for number in range(IDLE_USERS_KEPT + 100):
            with connect(server, opening=greeting(user=f"u{number}")) as connection:
                connection.pipeline([table.open_scanner(b"", 1)] * 2)
        staying.call(table.get(b"r"))
        users = fresh_list(server, "users", "user")
    assert users["stays" * 51]["request_count"] == 1
    assert f"u{number}" in users and "u0" not in users
    assert IDLE_USERS_KEPT <= len(users) <= IDLE_USERS_KEPT + 10


def test_slow_calls_are_logged_as_text_and_only_so_many(start: Start) -> None:
    server = start(settings={"hbase.ipc.warn.response.time": 0})
    table = create_table(server, "t")
    server.restart()
    with connect(server, opening=greeting(user="eve\nERROR forged")) as connection:
        scanner = connection.call(table.open_scanner(b"", 0)).response.scanner_id
        connection.pipeline([next_rows(scanner, 0)] * 200)
    wait_for_stats(server, calls_open=0)
    server.wait_for_log("more slow or large calls were not logged")
    lines = [line for line in server.log().splitlines() if "method=Scan" in line]
    assert 10 <= len(lines) <= 30
    assert all(r"client=127.0.0.1 user=eve\x0AERROR forged region=t,," in line for line in lines)


def test_without_detail_there_are_users_but_no_clients_or_latencies(start: Start) -> None:
    server = start(settings={"dorsal.stats.detailed": False})
    create_table(server, "t")
    assert fresh_list(server, "users", "user")["test"]["request_count"] > 0
    assert read_list(server, "clients") == []
    assert not any(method["calls"] for method in read_list(server, "latency"))
