"""Writes that read: their order in a Multi, and the bounds on their replies and their work."""

from typing import Any, Callable

import pytest

from harness.dorsald import Dorsald
from support.messages import pb
from support.rpc_connection import Call, RpcError, varint
from support.rpc_table import (Table, as_long, check_actions, columns, connect, create_table,
                               if_equal)
from support.stats import wait_for_stats

FILTERS = "org.apache.hadoop.hbase.filter."


def part(table: Table, row: bytes, *calls: Call, **fields: Any) -> Any:
    """A RegionAction with the Gets and mutations of those calls."""
    return pb.RegionAction(region=table.region(row), **fields, action=[
        {"get": call.request.get} if call.method == "Get" else {"mutation": call.request.mutation}
        for call in calls])


def append(table: Table, row: bytes, value: bytes) -> Call:
    call = table.put(row, {b"f:q": value})
    call.request.mutation.mutate_type = pb.MutationProto.APPEND
    return call


def test_parts_of_one_region_keep_their_order(start: Callable[..., Dorsald]) -> None:
    server = start(lcores=3)
    table = create_table(server, "t", split_keys=[b"m"])
    # The first part takes several slices, and the chain is longer than a Multi starts at once.
    countdown = [table.put(b"a", {b"f:q": b"%d" % n}) for n in range(3000, -1, -1)]
    parts = [part(table, b"a", *countdown)]
    for n in range(300):
        parts += [part(table, b"a", table.put(b"a", {b"f:q": b"%d" % (n + 1)}),
                       condition=if_equal(b"a", b"f:q", b"%d" % n)),
                  part(table, b"z", table.put(b"z", {b"f:q": as_long(n)}), atomic=True)]
    parts += [part(table, b"z", table.increment(b"z", {b"f:q": 1})),
              part(table, b"a", table.get(b"a"))]
    with connect(server) as connection:
        reply = connection.call(Call("Multi", pb.MultiRequest(regionAction=parts)))

    check_actions(reply)
    assert all(result.processed for result in reply.response.regionActionResult[1:-2])
    assert [cell.value for cell in reply.cells] == [as_long(300), b"300"]


def test_small_appends_cannot_build_a_reply_past_its_limit(start: Callable[..., Dorsald]) -> None:
    server = start(settings={"hbase.server.scanner.max.result.size": 25_000})
    table = create_table(server, "t")
    with connect(server) as connection:
        for row, is_atomic in ((b"batch", False), (b"atomic", True)):
            connection.call(table.put(row, {b"f:q": bytes(10_000)}))
            appends = [append(table, row, b"x")] * 10
            parts = ([part(table, row, each, atomic=True) for each in appends] if is_atomic
                     else [part(table, row, *appends)])
            reply = connection.call(Call("Multi", pb.MultiRequest(regionAction=parts)))

            assert str(reply.response).count('MultiActionResultTooLarge"') == 7
            assert len(columns(connection.call(table.get(row)).cells)[b"f:q"]) == 10_003


@pytest.mark.parametrize("in_multi", [False, True], ids=["Mutate", "Multi"])
def test_appends_stop_while_their_replies_pile_up(start: Callable[..., Dorsald],
                                                  in_multi: bool) -> None:
    server = start(lcores=1, settings={"hbase.ipc.server.max.callqueue.size": "2m"})
    table = create_table(server, "t", options={"MEMSTORE_FLUSHSIZE": 1 << 20})
    call = append(table, b"r", b"x")
    if in_multi:
        call = Call("Multi", pb.MultiRequest(regionAction=[part(table, b"r", call)]))
    with connect(server) as connection, connect(server) as deaf:
        connection.call(table.put(b"r", {b"f:q": bytes(500_000)}))
        deaf.send([call] * 100)
        while len(columns(connection.call(table.get(b"r")).cells)[b"f:q"]) == 500_000:
            pass
        wait_for_stats(server, calls_open=0)
        assert len(columns(connection.call(table.get(b"r")).cells)[b"f:q"]) < 500_060
        check_actions(connection.call(call))


def field(number: int, value: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(value)) + value


def put_if(table: Table, condition: Any) -> Call:
    call = table.put(b"r", {b"f:new": b"v"})
    call.request.condition.CopyFrom(condition)
    return call


def if_row_has_cells() -> Any:
    """Its filter holds the whole row."""
    return pb.Condition(row=b"r", filter={"name": FILTERS + "PageFilter",
                                          "serialized_filter": b"\x08\x01"})


def test_conditions_with_filters_let_a_later_call_go_first(start: Callable[..., Dorsald]) -> None:
    server = start(lcores=1)
    table = create_table(server, "t")
    each = part(table, b"r", table.put(b"r", {b"f:q": b"v"}), condition=if_row_has_cells())
    with connect(server) as connection:
        _, get = connection.send([Call("Multi", pb.MultiRequest(regionAction=[each] * 20)),
                                  table.get(b"r")])
        assert connection.receive().call_id == get
        results = connection.receive().checked().response.regionActionResult
    assert [result.processed for result in results] == [False] * 20


def test_condition_holds_no_row_past_the_limit(start: Callable[..., Dorsald]) -> None:
    server = start(settings={"hbase.table.max.rowsize": 1000})
    table = create_table(server, "t")
    with connect(server) as connection:
        connection.call(table.put(b"r", {b"f:1": bytes(600)}))
        assert connection.call(put_if(table, if_row_has_cells())).response.processed
        connection.call(table.put(b"r", {b"f:2": bytes(600)}))
        with pytest.raises(RpcError, match="RowTooBig"):
            connection.call(put_if(table, if_row_has_cells()))


def test_pattern_that_is_compared_bytewise_is_not_compiled(start: Callable[..., Dorsald]) -> None:
    server = start()
    table = create_table(server, "t")
    pattern = rb"\p{InGreek}"  # Compiling refuses it.
    condition = if_equal(b"r", b"f:q", b"")
    condition.comparator.name = FILTERS + "RegexStringComparator"
    condition.comparator.serialized_comparator = field(1, pattern) + b"\x10\0" + field(3, b"UTF-8")
    with connect(server) as connection:
        connection.call(table.put(b"r", {b"f:q": pattern}))
        assert connection.call(put_if(table, condition)).response.processed
