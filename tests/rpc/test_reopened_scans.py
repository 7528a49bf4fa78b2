"""A client that reopens a scan names its former read point. That must cost it no row."""

from typing import Callable

from harness.dorsald import Dorsald
from support import admin
from support.rpc_table import Columns, connect, create_table, rows

Start = Callable[..., Dorsald]
OLD = {b"f:p": b"old", b"f:q": b"old"}
NEW = {b"f:p": b"new", b"f:q": b"new"}


def put(server: Dorsald, content: Columns, *keys: bytes) -> None:
    table = admin.locate(server, "t")
    with connect(server) as connection:
        for key in keys:
            connection.call(table.put(key, content))


def read_point_at(server: Dorsald, row: bytes) -> int:
    call = admin.locate(server, "t").open_scanner(row, 1, close_scanner=True)
    with connect(server) as connection:
        return int(connection.call(call).response.mvcc_read_point)


def reopen(server: Dorsald, row: bytes, read_point: int, *,
           is_half_read: bool = False) -> dict[bytes, Columns]:
    call = admin.locate(server, "t").open_scanner(row, 100, close_scanner=True)
    call.request.scan.mvcc_read_point = read_point
    call.request.scan.include_start_row = is_half_read
    with connect(server) as connection:
        return rows(connection.call(call).cells)


def test_it_sees_the_same_data_while_the_region_has_that(start: Start) -> None:
    server = start()
    create_table(server, "t")
    put(server, OLD, b"a", b"b")
    read_point = read_point_at(server, b"a")
    put(server, NEW, b"b", b"c")
    assert reopen(server, b"a", read_point) == {b"b": OLD}


def test_it_misses_no_row_of_a_busier_region_that_was_merged_in(start: Start) -> None:
    server = start()
    create_table(server, "t", split_keys=[b"m"])
    later_rows = [b"n%d" % number for number in range(9)]
    put(server, OLD, b"a", *later_rows)
    read_point = read_point_at(server, b"a")
    admin.merge(server, "t", b"a", b"m")
    assert reopen(server, b"a", read_point) == dict.fromkeys(later_rows, OLD)
    server.stop()
    assert reopen(start(), b"a", read_point) == dict.fromkeys(later_rows, OLD)


def test_it_misses_no_row_whose_old_version_was_dropped(start: Start) -> None:
    server = start()
    create_table(server, "t")
    put(server, OLD, b"a", b"b")
    read_point = read_point_at(server, b"a")
    put(server, NEW, b"b")
    admin.flush(server, "t")
    assert reopen(server, b"a", read_point) == {b"b": NEW}


def test_a_half_read_row_does_not_gain_later_cells(start: Start) -> None:
    server = start()
    create_table(server, "t")
    put(server, OLD, b"a", b"b", b"c")
    read_point = read_point_at(server, b"a")
    put(server, {b"f:z": b"new"}, b"a")
    put(server, NEW, b"b")
    admin.flush(server, "t")
    assert reopen(server, b"a", read_point, is_half_read=True) == {b"a": OLD, b"b": NEW, b"c": OLD}
