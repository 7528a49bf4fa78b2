"""A retry is known as one, whatever has become of its region since."""

from typing import Callable

from harness.dorsald import Dorsald
from support import admin
from support.rpc_table import as_long, columns, connect, create_table

ROWS = [b"a", b"z"]


def check_retries(server: Dorsald) -> None:
    """Each row has had Increments with the nonces 1 and 2, plus its own first byte."""
    table = admin.locate(server, "t")
    with connect(server) as connection:
        for row in ROWS:
            for count in (1, 2):
                reply = connection.call(table.increment(row, {b"f:n": 1}, row[0] + count))
                assert columns(reply.cells) == {b"f:n": as_long(count)}
            assert columns(connection.call(table.get(row)).cells) == {b"f:n": as_long(2)}


def test_nonces_outlast_a_kill_a_flush_and_a_split(start: Callable[..., Dorsald]) -> None:
    server = start(lcores=3)
    create_table(server, "t")
    check_retries(server)
    server.kill()
    server.start()
    check_retries(server)
    admin.flush(server, "t")
    admin.split(server, "t", b"m")
    assert admin.locate(server, "t").start_keys == [b"", b"m"]
    check_retries(server)
