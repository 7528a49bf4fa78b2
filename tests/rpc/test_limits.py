"""No client can make the server's memory grow without bound, or shut other clients out."""

import re
import resource
import select
import socket
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from support.messages import pb
from support.rpc_connection import TIMEOUT_S, Call, Reply, delimited, framed, varint
from support.rpc_table import Table, columns, connect, create_table, find_table, next_rows
from support.stats import wait_for_stats

Start = Callable[..., Dorsald]
MIB = 1 << 20
BIG_ROWS = [b"big%d" % number for number in range(8)]
BIG = {b"f:%d" % number: bytes(MIB // 4) for number in range(4)}
SMALL = {b"f:q": b"value"}


def peak_resident_mib(server: Dorsald) -> int:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) // 1024


def loaded_table(server: Dorsald) -> Table:
    table = create_table(server, "t")
    with connect(server) as connection:
        connection.call(table.put(b"small", SMALL))
        for row in BIG_ROWS:
            connection.call(table.put(row, BIG))
    return table


def big_reads(table: Table) -> list[Call]:
    gets = [{"index": index, "get": {"row": row}} for index, row in enumerate(BIG_ROWS)]
    return [table.get(BIG_ROWS[0]),
            table.open_scanner(b"big", len(BIG_ROWS), close_scanner=True),
            Call("Multi", pb.MultiRequest(regionAction=[{"region": table.region(b"big"),
                                                         "action": gets}]))]


@pytest.mark.plain_build_only
@pytest.mark.parametrize("kind", range(4), ids=["Get", "Scan", "Multi", "unknown method"])
def test_a_client_that_never_reads_cannot_grow_the_server(start: Start, kind: int) -> None:
    server = start(lcores=2)
    table = loaded_table(server)
    call = [*big_reads(table), Call("NoSuchMethod", pb.Scan())][kind]
    before_mib = peak_resident_mib(server)
    with connect(server) as deaf, connect(server) as first, connect(server) as second:
        calls = deaf.encode(call) * 1000
        deaf.socket.settimeout(0.5)
        with pytest.raises(socket.timeout):
            for _ in range(10_000):
                deaf.socket.sendall(calls)
        for other in (first, second) * 20:
            assert columns(other.call(table.get(BIG_ROWS[1])).cells) == BIG
        assert peak_resident_mib(server) - before_mib < 128


def test_a_client_that_reads_late_gets_every_reply(start: Start) -> None:
    server = start(lcores=2)
    table = loaded_table(server)
    with connect(server) as connection:
        replies = connection.pipeline(big_reads(table) * 6)
    assert [len(reply.checked().cells) for reply in replies] == [4, 32, 32] * 6


def test_a_client_that_never_reads_is_dropped_in_the_end(start: Start) -> None:
    server = start(settings={"dorsal.connection.stall.timeout.ms": 200})
    table = loaded_table(server)
    with connect(server) as deaf:
        deaf.send(big_reads(table) * 20)
        wait_for_stats(server, connections_dropped=1, connections_open=0, calls_open=0)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


REGION = field(1, pb.RegionSpecifier(type="REGION_NAME", value=b"any").SerializeToString())
FAMILY = field(1, b"f")
SWELLING_REQUESTS = {
    # Protobuf merges a message that is repeated, and a careless decoder copies it each time.
    "Scan": lambda: REGION + field(2, field(1, FAMILY)) * 10_000,
    "Get": lambda: REGION + field(2, field(1, b"row") + field(2, FAMILY)) * 10_000,
    # Each empty mutation is four bytes on the wire, and two whole structs in memory.
    "Multi": lambda: field(1, REGION + field(3, field(2, b"")) * 8_000_000),
}


@pytest.mark.plain_build_only
@pytest.mark.parametrize("method", SWELLING_REQUESTS)
def test_decoding_a_request_stays_within_its_allowance(start: Start, method: str) -> None:
    server = start()
    request = SWELLING_REQUESTS[method]()
    before_mib = peak_resident_mib(server)
    with connect(server) as connection:
        connection.socket.sendall(raw_frame(method, request))
        assert connection.receive().exception
    allowance = min(128 * len(request), 1024 * MIB)  # As in base/protobuf.c.
    assert peak_resident_mib(server) - before_mib < 16 + (allowance + 3 * len(request)) / MIB


def raw_frame(method: str, request: bytes) -> bytes:
    header = pb.RequestHeader(call_id=0, method_name=method, request_param=True)
    return framed(delimited(header) + varint(len(request)) + request)


@pytest.mark.plain_build_only
def test_calls_that_swell_when_decoded_do_not_pile_up(start: Start) -> None:
    server = start()
    table = loaded_table(server)
    region = field(1, pb.RegionSpecifier(**table.region(b"big")).SerializeToString())
    multi = raw_frame("Multi", field(1, region + field(3, b"") * 30_000))
    get = raw_frame("Get", region + field(2, field(1, b"row") + field(2, FAMILY) * 30_000))
    before_mib = peak_resident_mib(server)
    with connect(server) as deaf, connect(server) as other:
        deaf.socket.settimeout(0.5)
        with pytest.raises(socket.timeout):
            for _ in range(1000):
                deaf.socket.sendall(multi * 10 + get * 10)
        assert columns(other.call(table.get(b"small")).cells) == SMALL
        assert peak_resident_mib(server) - before_mib < 128


@pytest.mark.plain_build_only
def test_actions_that_fail_alike_share_their_error(start: Start) -> None:
    server = start()
    table = loaded_table(server)
    actions = [{}] * 100_000 + [{"get": {"row": b"small"}}, {}, {"get": {"row": b""}}]
    before_mib = peak_resident_mib(server)
    with connect(server) as connection:
        reply = connection.call(Call("Multi", pb.MultiRequest(
            regionAction=[{"region": table.region(b""), "action": actions}])))
    assert peak_resident_mib(server) - before_mib < 70
    [part] = reply.response.regionActionResult
    errors = [outcome.exception.value for outcome in part.resultOrException]
    assert errors[:-1] == [errors[0]] * 100_000 + [b"", errors[0]]
    assert b"Unexpected Action type" in errors[0] and b"Row length 0" in errors[-1]


def wide_write(table: Table, method: str, cell_count: int) -> Call:
    """The request names its long row once. The WAL repeats it in every cell."""
    row = bytes(32_000)
    cells = {"family": b"f", "qualifier_value": [{"value": b""}] * cell_count}
    mutation = {"row": row, "mutate_type": "PUT", "column_value": [cells]}
    if method == "Mutate":
        return Call(method, pb.MutateRequest(region=table.region(row), mutation=mutation))
    return Call(method, pb.MultiRequest(regionAction=[{"region": table.region(row),
                                                       "action": [{"mutation": mutation}]}]))


@pytest.mark.parametrize("method", ["Mutate", "Multi"])
def test_a_write_counts_against_the_queue_with_a_row_key_for_each_cell(start: Start,
                                                                       method: str) -> None:
    server = start(settings={"hbase.ipc.server.max.callqueue.size": 4 * MIB})
    table = create_table(server, "t")
    with connect(server) as connection:
        [reply] = connection.pipeline([wide_write(table, method, 200)])
        assert re.search("DoNotRetryIOException.*callqueue.size", reply.exception or "")
        assert table.read_all(connection) == {}
        check_some_are_shed(connection.pipeline([wide_write(table, method, 100)] * 30))
        connection.call(wide_write(table, method, 100))


def test_deleting_a_row_counts_against_the_queue_for_each_family(start: Start) -> None:
    server = start(settings={"hbase.ipc.server.max.callqueue.size": MIB})
    table = create_table(server, "t", [b"%d" % number for number in range(40)])
    row = bytes(32_000)
    with connect(server) as connection:
        for reply in connection.pipeline([table.delete(row), table.multi({row: {}})]):
            assert re.search("DoNotRetryIOException.*callqueue.size", reply.exception or "")


def test_connections_leave_descriptors_for_the_servers_files(start: Start) -> None:
    server = start()
    with connect(server, "MasterService") as master, ExitStack() as crowd:
        resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (256, 256))
        for _ in range(256):
            crowd.enter_context(socket.create_connection((server.host, server.port)))
        deadline = time.monotonic() + TIMEOUT_S
        while "cannot accept connections" not in server.log():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        schema = pb.TableSchema(table_name={"namespace": b"default", "qualifier": b"t"},
                                column_families=[{"name": b"f"}])
        master.call(Call("CreateTable", pb.CreateTableRequest(table_schema=schema)))
    with connect(server) as connection:
        connection.call(find_table(connection, "t").put(b"row", SMALL))


def test_connections_that_come_and_go_take_no_spare_descriptor(start: Start) -> None:
    server = start()

    def highest_socket_at_next_refusal() -> int:
        refusals = server.log().count("cannot accept connections")
        deadline = time.monotonic() + TIMEOUT_S
        while server.log().count("cannot accept connections") == refusals:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return max(int(path.name) for path in Path(f"/proc/{server.pid}/fd").iterdir()
                   if path.is_socket())

    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (256, 256))
    with ExitStack() as stack:
        crowd = [stack.enter_context(socket.create_connection((server.host, server.port)))
                 for _ in range(256)]
        highest = highest_socket_at_next_refusal()
        crowd[0].close()
        assert highest_socket_at_next_refusal() <= max(highest, 256 * 7 // 8 - 1)


def check_some_are_shed(replies: list[Reply]) -> None:
    failures = [reply.exception for reply in replies if reply.exception]
    assert 0 < len(failures) < len(replies)
    assert all("hbase.CallQueueTooBigException" in failure for failure in failures)


@pytest.mark.parametrize("setting, limit", [("length", 8), ("size", 4000)])
def test_calls_beyond_a_queue_limit_are_refused_and_write_nothing(start: Start, setting: str,
                                                                  limit: int) -> None:
    server = start(settings={f"hbase.ipc.server.max.callqueue.{setting}": limit})
    table = create_table(server, "t")
    rows = [b"%03d" % number for number in range(200)]
    with connect(server) as connection:
        replies = connection.pipeline([table.put(row, SMALL) for row in rows])
        check_some_are_shed(replies)
        served = [row for row, reply in zip(rows, replies) if not reply.exception]
        assert list(table.read_all(connection)) == served
    assert server.telemetry()["calls_shed"] == len(rows) - len(served)


def test_large_calls_share_the_limit_and_leave_room_for_small_ones(start: Start) -> None:
    server = start(lcores=2, settings={"hbase.ipc.server.max.callqueue.size": 3 * MIB // 2})
    table = loaded_table(server)
    with connect(server) as first, connect(server) as second, connect(server) as other:
        frames = {each: each.encode(table.put(b"new", BIG)) for each in (first, second)}
        for connection, frame in frames.items():
            connection.socket.sendall(frame[:-1])
        assert select.select([first.socket, second.socket], [], [], TIMEOUT_S)[0], "no refusal"
        assert columns(other.call(table.get(b"small")).cells) == SMALL

        for connection, frame in frames.items():
            connection.socket.sendall(frame[-1:])
        check_some_are_shed([first.receive(), second.receive(), other.call(table.get(b"small"))])
        first.call(table.put(b"new", BIG))
        second.call(table.put(b"new", BIG))


def test_scanners_beyond_the_limit_are_refused_until_one_closes(start: Start) -> None:
    server = start(settings={"dorsal.scanners.max": 3})
    table = loaded_table(server)
    with connect(server) as connection:
        replies = connection.pipeline([table.open_scanner(b"", 1)] * 4)
        check_some_are_shed(replies)
        opened = next(reply.response.scanner_id for reply in replies if not reply.exception)
        connection.call(next_rows(opened, 0, close_scanner=True))
        connection.call(table.open_scanner(b"", 1))


def test_heavy_scanners_count_for_more_and_do_not_stop_region_lookups(start: Start) -> None:
    server = start(settings={"dorsal.scanners.max": 100})
    table = loaded_table(server)
    heavy = Call("Scan", pb.ScanRequest(
        region=table.region(b""), number_of_rows=0,
        scan={"column": [{"family": b"f", "qualifier": [bytes(MIB)]}]}))
    with connect(server) as connection:
        connection.call(heavy)
        [refused] = connection.pipeline([heavy])
        assert re.search("CallQueueTooBigException.*dorsal.scanners.max", refused.exception or "")
        assert find_table(connection, "t").region(b"") == table.region(b"")


def test_clients_that_never_read_are_dropped_early_when_they_hold_too_much(start: Start) -> None:
    server = start(settings={"hbase.ipc.server.max.callqueue.size": 12 * MIB})
    table = loaded_table(server)
    with connect(server) as first, connect(server) as second, connect(server) as reader:
        for deaf in (first, second):
            deaf.send([table.get(BIG_ROWS[0])] * 100)
        wait_for_stats(server, connections_dropped=2)
        assert columns(reader.call(table.get(b"small")).cells) == SMALL
