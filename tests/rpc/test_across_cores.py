"""Scanners and counters belong to one core each, and clients cannot tell."""

from contextlib import ExitStack
from itertools import cycle
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from support.rpc_connection import RpcError, greeting
from support.rpc_table import check_actions, connect, create_table, next_rows, rows
from support.stats import wait_for_stats

Start = Callable[..., Dorsald]
LCORES = 4  # Connections are dealt to the cores in turn, so that many reach them all.
CONTENTS = {b"%02d" % number: {b"f:q": b"%d" % number} for number in range(40)}


def test_a_scanner_goes_on_from_any_core_and_outlives_its_connection(start: Start) -> None:
    server = start(lcores=LCORES)
    table = create_table(server, "t")
    with connect(server) as opener:
        check_actions(opener.call(table.multi(CONTENTS)))
        reply = opener.call(table.open_scanner(b"", 2))
        opener.call(table.put(b"30", {b"f:q": b"after the scanner opened"}))
    scanner_id, cells = reply.response.scanner_id, reply.cells
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in range(LCORES)]
        for sequence, connection in zip(range(len(CONTENTS)), cycle(connections)):
            with pytest.raises(RpcError, match="OutOfOrderScannerNextException"):
                connection.call(next_rows(scanner_id, 3, next_call_seq=sequence + 1))
            reply = connection.call(next_rows(scanner_id, 3, next_call_seq=sequence))
            cells += reply.cells
            if not reply.response.more_results_in_region:
                break
    assert [cell.row for cell in cells] == list(CONTENTS)
    assert rows(cells) == CONTENTS
    wait_for_stats(server, scanners_open=0)


def test_connections_that_race_on_a_scanner_get_each_row_once(start: Start) -> None:
    server = start(lcores=LCORES)
    table = create_table(server, "t")
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in range(LCORES)]
        check_actions(connections[0].call(table.multi(CONTENTS)))
        reply = connections[0].call(table.open_scanner(b"", 1))
        for connection in connections:
            connection.send([next_rows(reply.response.scanner_id, 1)] * len(CONTENTS))
        replies = [reply, *(connection.receive() for connection in connections * len(CONTENTS))]
    assert sorted(cell.row for each in replies for cell in each.cells) == list(CONTENTS)


def test_the_stats_are_the_sum_over_all_cores(start: Start) -> None:
    server = start(lcores=LCORES)
    table = create_table(server, "t", split_keys=[b"10", b"20"])
    before = wait_for_stats(server, connections_open=0, calls_open=0)
    calls = [table.multi(CONTENTS), table.put(b"00", {b"f:q": b"v"}), table.delete(b"absent"),
             table.put(b"00", {b"nofamily:q": b"v"}), *[table.get(b"15")] * 5,
             table.open_scanner(b"20", 7)]
    received_bytes = 0
    with ExitStack() as stack:
        for connection in [stack.enter_context(connect(server)) for _ in range(LCORES)]:
            received_bytes += len(greeting())
            for call in calls:
                frame = connection.encode(call)
                received_bytes += len(frame)
                connection.socket.sendall(frame)
                connection.receive()
        each_connection = {
            "connections_accepted": 1, "connections_open": 1, "connections_dropped": 0,
            "requests": len(calls), "multi_calls": 1, "mutate_calls": 3, "get_calls": 5,
            "scan_calls": 1, "service_calls": 0, "calls_failed": 1, "calls_open": 0,
            "rows_written": len(CONTENTS) + 2, "rows_read": 5 + 7, "scanners_open": 1,
        }
        wait_for_stats(server, received_bytes=before["received_bytes"] + received_bytes, **{
            name: before[name] + LCORES * count for name, count in each_connection.items()})
    wait_for_stats(server, connections_open=0)
