"""Each of the scheduler's settings, by what it changes.

A server with one lcore reads calls that were sent together in one turn, before it runs any. So
which are refused, and the order of the replies, follow from its settings and not from its speed.
"""

import signal
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

import pytest

from harness.dorsald import Dorsald
from support.admin import flush
from support.messages import pb
from support.rpc_connection import Call, Connection, Reply, greeting
from support.rpc_table import Table, as_long, connect, create_table, next_rows
from support.stats import wait_for_stats

Start = Callable[..., Dorsald]
META = Table({b"": b"hbase:meta,,1"})
SMALL = {b"f:q": b"v"}
IPC = "hbase.ipc.server."
HANDLERS = "hbase.regionserver.handler.count"
SHORT_QUEUE = {IPC + "max.callqueue.length": 8}


def serve(start: Start, settings: dict[str, Any], row_count: int = 0) -> tuple[Dorsald, Table]:
    server = start(settings=settings)
    table = create_table(server, "t")
    with connect(server) as connection:
        connection.call(table.multi({b"%04d" % row: SMALL for row in range(row_count)}))
    return server, table


def is_shed(reply: Reply) -> bool:
    return "hbase.CallQueueTooBigException" in (reply.exception or "")


def passes_a_flood(connection: Connection, flood: Call, call: Call) -> bool:
    *earlier, reply = connection.pipeline([flood] * 60 + [call])
    assert is_shed(earlier[-1])
    assert is_shed(reply) or reply.exception is None
    return not is_shed(reply)


def reply_order(connection: Connection, calls: Sequence[Call]) -> list[int]:
    ids = connection.send(calls)
    return [connection.receive().checked().call_id - ids.start for _ in ids]


def long_scan(table: Table) -> Call:
    """It reads every row, in one slice, and returns none."""
    call = table.open_scanner(b"", 1)
    call.request.scan.column.add(family=b"f", qualifier=[b"absent"])
    return call


@contextmanager
def stopped(server: Dorsald) -> Iterator[None]:
    """What is sent meanwhile, on any connections, arrives in one turn."""
    server.process.send_signal(signal.SIGSTOP)
    states = list(Path(f"/proc/{server.pid}/task").glob("*/status"))
    while not all("(stopped)" in path.read_text() for path in states if path.exists()):
        pass
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("has_classes", [True, False])
def test_priority_function_keeps_calls_out_of_the_general_queue(start: Start,
                                                                has_classes: bool) -> None:
    no_classes = {"hbase.regionserver.metahandler.count": 0,
                  "hbase.regionserver.replication.handler.count": 0}
    server, table = serve(start, SHORT_QUEUE | ({} if has_classes else no_classes), 10)
    get = table.get(b"r")
    encoded_meta = pb.GetRequest(region={"type": "ENCODED_REGION_NAME", "value": b"1588230740"},
                                 get={"row": b"r"})
    with connect(server) as connection:
        meta_scanner, scanner = (connection.call(each.open_scanner(b"", 0)).response.scanner_id
                                 for each in (META, table))
        apart = [META.get(b"r"), Call("Get", encoded_meta), META.open_scanner(b"", 1),
                 next_rows(meta_scanner, 0), get._replace(priority=11), get._replace(priority=5)]
        general = [get, next_rows(scanner, 0), META.get(b"r")._replace(priority=0),
                   *(get._replace(priority=priority) for priority in (4, 6, 10, 2**32 - 1))]
        passed = [passes_a_flood(connection, get, call) for call in apart + general]
    assert passed == [has_classes] * len(apart) + [False] * len(general)


def test_each_class_has_its_own_length_and_admin_calls_have_priority(start: Start) -> None:
    server, table = serve(start, {IPC + "priority.max.callqueue.length": 2,
                                  IPC + "replication.max.callqueue.length": 4})
    with connect(server) as connection:
        for priority, served, key in [(200, 20 + 2, "priority"), (5, 3 + 4, "replication")]:
            replies = connection.pipeline([table.get(b"r")._replace(priority=priority)] * 50)
            assert list(map(is_shed, replies)) == [False] * served + [True] * (50 - served)
            assert f"server.{key}.max.callqueue.length" in str(replies[-1].exception)
    with connect(server, "MasterService") as master:
        replies = master.pipeline([Call("IsMasterRunning", pb.IsMasterRunningRequest())] * 9)
    assert "priority.max.callqueue.length" in str(replies[-1].exception)


@pytest.mark.parametrize("ratios, expected", [
    ({"read": -1, "scan": 2}, "-----"),
    ({"read": 0.5}, "--++-"),
    ({"read": 0.5, "scan": 0.5}, "--+++"),
    ({"read": 2, "scan": -1}, "--++-"),
])
def test_ratios_give_writes_and_scans_queues_of_their_own(start: Start, ratios: dict[str, float],
                                                          expected: str) -> None:
    server, table = serve(start, SHORT_QUEUE | {f"{IPC}callqueue.{kind}.ratio": ratio
                                                for kind, ratio in ratios.items()})
    reading, mixed = (pb.MultiRequest(regionAction=[{"region": table.region(b"r"),
                                                     "action": [{"get": {"row": b"r"}}]}])
                      for _ in range(2))
    mixed.regionAction[0].action.add(mutation=table.put(b"r", SMALL).request.mutation)
    calls = [table.get(b"r"), Call("Multi", reading), Call("Multi", mixed), table.put(b"r", SMALL),
             table.open_scanner(b"", 1)]
    with connect(server) as connection:
        assert "".join("-+"[passes_a_flood(connection, calls[0], call)]
                       for call in calls) == expected


@pytest.mark.parametrize("settings, on_fast_path", [
    ({}, 30),
    ({HANDLERS: 4, IPC + "callqueue.type": "codel"}, 4),
    ({IPC + "callqueue.type": "Deadline"}, 0),
])
def test_fast_path_passes_the_queue_while_handlers_are_idle(start: Start, settings: dict[str, Any],
                                                            on_fast_path: int) -> None:
    server, table = serve(start, SHORT_QUEUE | settings)
    with connect(server) as connection:
        replies = connection.pipeline([table.get(b"r")] * 60)
    assert sum(not is_shed(reply) for reply in replies) == on_fast_path + 8


@pytest.mark.parametrize("settings, order", [
    ({"callqueue.type": "deadline"}, [1, 0]),
    ({"callqueue.type": "deadline", "queue.max.call.delay": 0}, [0, 1]),
    ({"callqueue.type": "deadline", "scan.vtime.weight": 0.01}, [0, 1]),
    ({"callqueue.type": "fifo"}, [0, 1]),
])
def test_deadline_lets_a_get_pass_a_scanner_that_has_had_calls(start: Start, order: list[int],
                                                               settings: dict[str, Any]) -> None:
    server, table = serve(start, {IPC + key: value for key, value in settings.items()}, 10)
    with connect(server) as connection:
        scanner = connection.call(table.open_scanner(b"", 1)).response.scanner_id
        for seq in range(4):
            connection.call(next_rows(scanner, 1, next_call_seq=seq))
        assert reply_order(connection, [next_rows(scanner, 1, next_call_seq=4),
                                        table.get(b"r")]) == order


@pytest.mark.parametrize("threshold, order", [(0.5, [0, 8, 7, 6, 5, 1, 2, 3, 4]),
                                              (1.5, list(range(9)))])
def test_codel_serves_the_newest_while_its_queue_is_long(start: Start, threshold: float,
                                                         order: list[int]) -> None:
    server, table = serve(start, SHORT_QUEUE | {HANDLERS: 1, IPC + "callqueue.type": "codel",
                                                IPC + "callqueue.codel.lifo.threshold": threshold})
    with connect(server) as connection:
        assert reply_order(connection, [table.get(b"r")] * 9) == order


@pytest.mark.parametrize("target_ms, interval_ms, drops", [(0, 200, True), (60000, 200, False),
                                                           (0, 60000, False)])
def test_codel_drops_calls_that_have_waited(start: Start, target_ms: int, interval_ms: int,
                                            drops: bool) -> None:
    server, table = serve(start, {HANDLERS: 1, IPC + "callqueue.type": "codel",
                                  IPC + "callqueue.codel.target.delay": target_ms,
                                  IPC + "callqueue.codel.interval": interval_ms})
    with connect(server) as connection:
        connection.pipeline([table.get(b"r")] * 50)
        time.sleep(0.25)
        replies = connection.pipeline([table.get(b"r")] * 50)
    failures = {reply.exception.split(":")[0] for reply in replies if reply.exception}
    assert failures == ({"org.apache.hadoop.hbase.CallDroppedException"} if drops else set())


def test_call_that_expires_in_the_queue_is_neither_run_nor_answered(start: Start) -> None:
    server, table = serve(start, {})
    with connect(server) as connection:
        connection.call(table.put(b"large", {b"f:q": bytes(4 << 20)}))
        # Its replies are left unread, so the calls behind them stall.
        late = table.get(b"large")._replace(timeout_ms=1)
        ids = connection.send([table.get(b"large")] * 12 + [late])
        wait_for_stats(server, get_calls=len(ids))
        time.sleep(0.05)
        assert {connection.receive().call_id for _ in ids[:-1]} == set(ids[:-1])
        wait_for_stats(server, calls_expired=1, calls_open=0)
        assert connection.call(table.get(b"r")).cells == []


@pytest.mark.parametrize("is_fair", [True, False])
def test_user_neither_waits_behind_a_flood_nor_is_shed_for_it(start: Start, is_fair: bool) -> None:
    server, table = serve(start, {"dorsal.scheduler.fair": is_fair,
                                  IPC + "max.callqueue.length": 300}, 300)
    increment = table.increment(b"counter", {b"f:n": 1})
    with connect(server) as flooder, connect(server, opening=greeting(user="other")) as other:
        for scan_count in (250, 400):
            for connection in (other, flooder):
                connection.call(table.delete(b"counter"))
            with stopped(server):
                ids = flooder.send([long_scan(table)] * scan_count + [increment])
                other.send([increment])
            reply = other.receive()
            assert any([is_shed(flooder.receive()) for _ in ids]) == (scan_count > 300)
            if scan_count > 300 and not is_fair:
                assert is_shed(reply)
            else:
                assert reply.checked().cells[0].value == as_long(1 if is_fair else 2)


def test_reads_from_disk_do_not_queue_behind_those_of_another_class(start: Start) -> None:
    server = start(settings={HANDLERS: 1, "dorsal.cache.threads": 1})
    table = create_table(server, "t")
    content = {b"%04d" % row: {b"f:q": bytes([row]) * (64 << 10)} for row in range(100)}
    with connect(server) as connection:
        connection.call(table.multi(content))
    flush(server, "t")
    server.restart()
    *gets, last = map(table.get, content)
    with connect(server) as connection:
        ids = connection.send([*gets, last._replace(priority=200)])
        replies = [connection.receive().checked() for _ in ids]
    assert [reply.call_id for reply in replies].index(ids[-1]) < 50
    assert {cell.row: {b"f:q": cell.value} for reply in replies for cell in reply.cells} == content


def test_queue_of_a_java_class_is_warned_of(start: Start) -> None:
    server = start(settings={IPC + "callqueue.type": "pluggable"})
    assert f"{IPC}callqueue.type has no effect" in server.log()
