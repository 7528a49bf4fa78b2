"""Multis of writes that read: their order across parts and cores, and the bound on their reply."""

from typing import Any, Callable

from harness.dorsald import Dorsald
from support.messages import pb
from support.rpc_connection import Call
from support.rpc_table import (Table, as_long, check_actions, columns, connect, create_table,
                               if_equal)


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
