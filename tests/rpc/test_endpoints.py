"""Endpoints from shared objects, and what only Dorsal's built-in ones do."""

import subprocess
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from harness.machine import built
from support import admin
from support.messages import pb
from support.rpc_connection import Call, Connection, RpcError
from support.rpc_table import Table, as_long, check_actions, columns, connect, create_table
from support.stats import wait_for_stats

EXAMPLE = built("tests/rpc/cell_counter.so")
FAULTY = built("tests/rpc/faulty_endpoint.so")
ROW_COUNT = 5000  # Several slices.
INTERPRETERS = "org.apache.hadoop.hbase.client.coprocessor."


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    with Dorsald(tmp_path_factory.mktemp("endpoints"), lcores=2,
                 settings={"dorsal.endpoints": f"{EXAMPLE},{FAULTY}"}) as running:
        yield running


@pytest.fixture(scope="module")
def table(server: Dorsald) -> Table:
    """Row n holds n in f:n, in a store file that has not been read."""
    made = create_table(server, "t", [b"f", b"stats"], split_keys=[b"z"])
    with connect(server) as connection:
        check_actions(connection.call(made.multi({b"%04d" % n: {b"f:n": as_long(n)}
                                                  for n in range(ROW_COUNT)})))
    admin.flush(server, "t")
    return made


@pytest.fixture
def connection(server: Dorsald) -> Iterator[Connection]:
    with connect(server) as opened:
        yield opened


def service_call(method: str, request: Any = b"", row: bytes = b"") -> dict[str, Any]:
    service, name = method.rsplit(".", 1)
    packed = request if isinstance(request, bytes) else request.SerializeToString()
    return {"row": row, "service_name": service, "method_name": name, "request": packed}


def on_region(table: Table, method: str, request: Any = b"", row: bytes = b"") -> Call:
    return Call("ExecService", pb.CoprocessorServiceRequest(
        region=table.region(row), call=service_call(method, request, row)))


def on_server(method: str) -> Call:
    return Call("ExecRegionServerService", pb.CoprocessorServiceRequest(
        region={"type": "REGION_NAME", "value": b""}, call=service_call(method)))


def number(result: Any) -> int:
    return pb.LongMsg.FromString(result.value.value).long_msg


def test_example_scans_writes_and_answers_for_the_server(table: Table,
                                                         connection: Connection) -> None:
    total = number(connection.call(on_server("example.CellCounter.GetTotal")).response)
    numbers = pb.Scan(column=[{"family": b"f"}])
    counted = connection.call(on_region(table, "example.CellCounter.Count", numbers))
    assert number(counted.response) == ROW_COUNT

    numbers.stop_row = b"0007"
    recorded = connection.call(on_region(table, "example.CellCounter.Record", numbers, b"r"))
    assert number(recorded.response) == 7
    assert columns(connection.call(table.get(b"r")).cells) == {b"stats:cells": as_long(7)}
    after = connection.call(on_server("example.CellCounter.GetTotal"))
    assert number(after.response) == total + ROW_COUNT + 7


def test_calls_in_a_multi_follow_its_increments_and_fail_alone(table: Table,
                                                               connection: Connection) -> None:
    count = {"service_call": service_call("example.CellCounter.Count")}
    actions = [count, {"mutation": table.increment(b"z", {b"f:n": 1}).request.mutation},
               {"service_call": service_call("example.CellCounter.Absent")}, count,
               {"get": {"row": b"z"}}]
    reply = connection.call(Call("Multi", pb.MultiRequest(
        regionAction=[{"region": table.region(b"z"), "action": actions}])))

    before, _, absent, after, _ = reply.response.regionActionResult[0].resultOrException
    assert (number(before.service_result), number(after.service_result)) == (0, 1)
    assert absent.exception.name.endswith("UnknownProtocolException")
    assert [cell.value for cell in reply.cells] == [as_long(1)] * 2


@pytest.mark.parametrize("method, request_, complaint", [
    ("Absent.Count", b"", "UnknownProtocolException.*service found for Absent"),
    ("example.CellCounter.GetTotal", b"", "UnknownProtocolException.*method GetTotal"),
    ("example.CellCounter.Count", b"\xff", "DoNotRetry.*Scan .* is malformed"),
    ("example.CellCounter.Count", pb.Scan(column=[{"family": b"x"}]), "NoSuchColumnFamily"),
    ("example.CellCounter.Record", b"", "DoNotRetry.*Record: it needs a row"),
    ("Faulty.DoNothing", b"", "DoNotRetry.*exactly one of"),
    ("Faulty.ReplyTwice", b"", "DoNotRetry.*exactly one of"),
    ("Faulty.FailInVisitor", b"", "DoNotRetry.*a visitor must call none of"),
    ("Faulty.ScanWithoutVisitor", b"", "DoNotRetry.*needs a visitor"),
    ("Faulty.ScanWithoutNext", b"", "DoNotRetry.*needs a next step"),
    ("Faulty.PutWithoutNext", b"", "DoNotRetry.*needs a next step"),
    ("MultiRowMutationService.MutateRows", b"\xff", "DoNotRetry.*malformed"),
    ("AggregateService.GetSum", pb.AggregateRequest(interpreter_class_name="a.B", scan={}),
     "DoNotRetry.*interpreter a.B is not implemented"),
], ids=lambda value: value if isinstance(value, str) and "*" not in value else "")
def test_failure_is_named(table: Table, connection: Connection, method: str, request_: Any,
                          complaint: str) -> None:
    with pytest.raises(RpcError, match=complaint):
        connection.call(on_region(table, method, request_))


@pytest.mark.parametrize("method", ["Faulty.PutForEver", "Faulty.ScanWithoutNext"])
def test_method_of_the_server_has_no_region(connection: Connection, method: str) -> None:
    with pytest.raises(RpcError, match="no region"):
        connection.call(on_server(method))


def test_endless_method_lets_others_run_and_ends_with_its_connection(server: Dorsald,
                                                                     table: Table) -> None:
    with connect(server) as connection:
        connection.send([on_region(table, "Faulty.PutForEver")])
        wait_for_stats(server, calls_open=1)
        assert connection.call(table.get(b"0001")).cells
    wait_for_stats(server, calls_open=0)


def test_aggregate_lets_a_later_call_go_first(table: Table, connection: Connection) -> None:
    request = pb.AggregateRequest(interpreter_class_name=INTERPRETERS + "LongColumnInterpreter",
                                  scan={"column": [{"family": b"f"}]})
    summing, _ = connection.send([on_region(table, "AggregateService.GetSum", request),
                                  table.get(b"zz")])
    first, second = connection.receive(), connection.receive()

    assert first.call_id != summing
    [part] = pb.AggregateResponse.FromString(second.checked().response.value.value).first_part
    assert pb.LongMsg.FromString(part).long_msg == sum(range(ROW_COUNT))


def aggregate_parts(table: Table, connection: Connection, method: str,
                    qualifier_lists: list[list[bytes]]) -> list[bytes]:
    """Over rows 0000 to 0009, with the family f named once for each list."""
    named = [{"family": b"f", "qualifier": qualifiers} for qualifiers in qualifier_lists]
    request = pb.AggregateRequest(interpreter_class_name=INTERPRETERS + "LongColumnInterpreter",
                                  scan={"column": named, "stop_row": b"0010"})
    reply = connection.call(on_region(table, f"AggregateService.{method}", request))
    return list(pb.AggregateResponse.FromString(reply.response.value.value).first_part)


@pytest.mark.parametrize("qualifier_lists, row_count", [
    ([], 10),
    ([[b"a"]], 10),
    ([[b"a", b"a"]], 10),
    ([[b"n", b"a"]], 10),
    ([[b"n"], [b"a"]], 10),
    ([[b"x", b"n"]], 0),
    ([[b"x"], [b"n"]], 0),
    ([[b"n", b"x", b"n"]], 0),
])
def test_row_count_passes_over_the_first_qualifier_however_it_is_named(
        table: Table, connection: Connection, qualifier_lists: list[list[bytes]],
        row_count: int) -> None:
    assert aggregate_parts(table, connection, "GetRowNum", qualifier_lists) == [as_long(row_count)]


@pytest.mark.parametrize("qualifier_lists, weight", [
    ([[b"n"]], -2**63),
    ([[b"n", b"n"]], -2**63),
    ([[b"n", b"w"]], 45),
    ([[b"n"], [b"w"]], 45),
])
def test_median_has_weights_only_with_two_different_qualifiers(
        table: Table, connection: Connection, qualifier_lists: list[list[bytes]],
        weight: int) -> None:
    parts = aggregate_parts(table, connection, "GetMedian", qualifier_lists)
    assert [pb.LongMsg.FromString(part).long_msg for part in parts] == [45, weight]


def test_decimal_with_an_enormous_scale_is_refused(table: Table, connection: Connection) -> None:
    connection.call(table.put(b"y", {b"stats:huge": b"\x80\x00\x00\x01\x01"}))
    request = pb.AggregateRequest(
        interpreter_class_name=INTERPRETERS + "BigDecimalColumnInterpreter",
        scan={"start_row": b"y"})
    with pytest.raises(RpcError, match="DoNotRetry.*over the limit"):
        connection.call(on_region(table, "AggregateService.GetMax", request))


@pytest.mark.parametrize("paths, complaint", [
    ("/absent.so", "cannot load the endpoint /absent.so"),
    (f"{EXAMPLE},{EXAMPLE}", "example.CellCounter.Count, which is there already"),
    ("relative.so", "absolute paths"),
], ids=["absent", "twice", "relative"])
def test_bad_object_stops_the_start_before_anything_is_written(tmp_path: Path, paths: str,
                                                               complaint: str) -> None:
    server = Dorsald(tmp_path, settings={"dorsal.endpoints": paths})
    ended = subprocess.run(server.command, env=server.environment, capture_output=True, text=True,
                           timeout=60)
    assert ended.returncode != 0 and complaint in ended.stderr
    assert not server.data_dir.exists()
