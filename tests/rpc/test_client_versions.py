"""Replies that depend on the version in a connection's header."""

import struct
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from support.messages import pb
from support.rpc_connection import Call, greeting
from support.rpc_table import connect, create_table

Start = Callable[..., Dorsald]
VALUE = b"v" * 600


@pytest.mark.parametrize("version, bounds_multi, is_from_1_3", [
    (None, False, False), ("Unknown", False, False), ("1.1.2", False, False),
    ("1.2.6", True, False), ("1.3.0", True, True), ("2.0.0-beta-1", True, True)])
def test_replies_suit_the_version(start: Start, version: str | None, bounds_multi: bool,
                                  is_from_1_3: bool) -> None:
    server = start(settings={"hbase.server.scanner.max.result.size": 1000,
                             "hbase.ipc.max.request.size": "64k"})
    table = create_table(server, "t")
    with connect(server, opening=greeting(version=version)) as connection:
        connection.call(table.put(b"r", {b"f:q": VALUE}))

        get = connection.call(table.get(b"r"))
        in_block, in_protobuf = get.cells, get.response.result.cell
        assert [cell.value for cell in (in_block if is_from_1_3 else in_protobuf)] == [VALUE]
        assert not (in_block and in_protobuf)

        gets = [{"index": index, "get": {"row": b"r"}} for index in range(4)]
        multi = connection.call(Call("Multi", pb.MultiRequest(
            regionAction=[{"region": table.region(b"r"), "action": gets}])))
        last = multi.response.regionActionResult[0].resultOrException[-1]
        assert last.exception.name.endswith("MultiActionResultTooLarge") == bounds_multi
        assert len(multi.cells) == (2 if bounds_multi else 4)

        body = connection.encode(table.get(b"r"))[4:]
        connection.socket.sendall(struct.pack(">I", 1 << 20) + body)
        [refusal] = connection.receive_until_closed()
        assert ("RequestTooBig" if is_from_1_3 else "DoNotRetryIO") in str(refusal.exception)


def test_small_scan_of_an_old_client_gets_whole_rows(start: Start) -> None:
    server = start(settings={"hbase.server.scanner.max.result.size": 1000})
    table = create_table(server, "t")
    with connect(server, opening=greeting(version="1.1.2")) as connection:
        connection.call(table.put(b"r", {b"f:%d" % n: VALUE for n in range(5)}))
        scan = table.open_scanner(b"", 10, close_scanner=True, client_handles_partials=True,
                                  client_handles_heartbeats=True)
        assert connection.call(scan).response.cells_per_result == [2]
        scan.request.scan.small = True
        assert connection.call(scan).response.cells_per_result == [5]
