"""Bad bytes cost only the connection, or only the call, that they came on."""

import random
import socket
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import pytest

from harness.dorsald import Dorsald
from support.messages import pb
from support.rpc_connection import (PREAMBLE, Call, Cell, Connection, Reply, RpcError, delimited,
                                    encode_cell, framed, greeting, varint)
from support.rpc_table import Table, check_actions, columns, connect, create_table, find_table

REQUEST_BYTES_MAX = 1 << 20
CONTENT = {b"f:q": b"value"}
NO_CALL = 2**32 - 1


@dataclass
class Scene:
    server: Dorsald
    table: Table
    bystanders: list[Connection]  # One on each core.

    def answer_to(self, data: bytes) -> list[Reply]:
        """All that the server says before it closes the connection of its own accord."""
        with connect(self.server, opening=data) as connection:
            return connection.receive_until_closed()

    def check_serves(self, connection: Connection) -> None:
        assert columns(connection.call(self.table.get(b"row")).cells) == CONTENT


@pytest.fixture(scope="module")
def shared_scene(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Scene]:
    with Dorsald(tmp_path_factory.mktemp("frames"), lcores=2,
                 settings={"hbase.ipc.max.request.size": REQUEST_BYTES_MAX}) as server:
        table = create_table(server, "t")
        with connect(server) as first, connect(server) as second:
            first.call(table.put(b"row", CONTENT))
            yield Scene(server, table, [first, second])


@pytest.fixture
def scene(shared_scene: Scene) -> Iterator[Scene]:
    yield shared_scene
    with connect(shared_scene.server) as newcomer:
        for connection in (*shared_scene.bystanders, newcomer):
            shared_scene.check_serves(connection)


def header(method: str, **fields: object) -> bytes:
    return delimited(pb.RequestHeader(call_id=7, method_name=method, request_param=True, **fields))


@pytest.mark.parametrize("preamble", [b"GET / HTTP/1.1\r\n", b"HBas\x01\x50", b"HBas\x00\x07",
                                      bytes(6)])
def test_a_bad_preamble_gets_a_fatal_exception(scene: Scene, preamble: bytes) -> None:
    [reply] = scene.answer_to(preamble)
    assert reply.call_id == NO_CALL
    assert "hbase.ipc.FatalConnectionException" in reply.exception


@pytest.mark.parametrize("opening", [
    pytest.param(PREAMBLE + framed(b"\xff\xff\xff"), id="malformed header"),
    pytest.param(PREAMBLE + struct.pack(">I", 2**31 - 1) + bytes(4096), id="huge header"),
    pytest.param(greeting("NoSuchService"), id="unknown service"),
    pytest.param(greeting(codec="no.such.Codec"), id="unknown codec"),
    pytest.param(greeting() + framed(b""), id="empty frame"),
    pytest.param(greeting() + framed(varint(100) + b"short"), id="header beyond the frame"),
    pytest.param(greeting() + framed(b"\x03\xff\xff\xff"), id="malformed request header"),
    pytest.param(greeting() + framed(b"\xff" * 20), id="endless varint"),
    pytest.param(greeting() + b"\x80\x00\x00\x00" + bytes(4096), id="negative length"),
])
def test_bytes_that_cannot_be_followed_end_the_connection(scene: Scene, opening: bytes) -> None:
    assert all(reply.exception for reply in scene.answer_to(opening))


def test_an_oversized_request_is_refused_before_it_has_arrived(scene: Scene) -> None:
    start = struct.pack(">I", REQUEST_BYTES_MAX + 1) + header("Mutate") + bytes(4096)
    [reply] = scene.answer_to(greeting() + start)
    assert reply.call_id == 7
    assert "hbase.exceptions.RequestTooBigException" in reply.exception


def test_a_request_of_just_the_limit_is_served(scene: Scene) -> None:
    with connect(scene.server) as connection:
        probe = connection.encode(scene.table.put(b"big", {b"f:q": bytes(100_000)}))
        value = bytes(100_000 + REQUEST_BYTES_MAX - (len(probe) - 4))
        connection.call(scene.table.put(b"big", {b"f:q": value}))
        assert columns(connection.call(scene.table.get(b"big")).cells) == {b"f:q": value}


def bad_calls(table: Table) -> dict[str, bytes]:
    multi = delimited(table.multi({b"victim": {b"f:a": b"1", b"f:b": b"2"}}).request)
    cell = encode_cell(Cell(b"victim", b"f", b"a", b"1"))

    def with_block(block: bytes, length: int) -> bytes:
        return header("Multi", cell_block_meta={"length": length}) + multi + block

    return {
        "unknown method": header("NoSuchMethod") + varint(0),
        "no request": header("Get"),
        "malformed request": header("Get") + b"\x03\xff\xff\xff",
        "request without its required fields": header("Get") + varint(0),
        "request beyond the frame": header("Get") + varint(1000) + b"short",
        "cell block beyond the frame": with_block(cell, 2**32 - 1),
        "too few cells": with_block(cell, len(cell)),
        "cut cell": with_block(cell + cell[:-1], 2 * len(cell) - 1),
        "key beyond the cell": with_block(cell + cell[:4] + b"\x7f" + cell[5:], 2 * len(cell)),
    }


@pytest.mark.parametrize("kind", bad_calls(Table({b"": b""})))
def test_a_malformed_call_gets_an_exception_and_writes_nothing(scene: Scene, kind: str) -> None:
    with connect(scene.server) as connection:
        for _ in range(8):
            connection.encode(Call("Multi", pb.MultiRequest()))  # So that id 7 is a Multi's.
        connection.socket.sendall(framed(bad_calls(scene.table)[kind]))
        with pytest.raises(RpcError, match="DoNotRetryIOException|FatalConnectionException"):
            check_actions(connection.receive())
    assert scene.bystanders[0].call(scene.table.get(b"victim")).cells == []


def test_a_frame_cut_at_any_byte_writes_nothing(scene: Scene) -> None:
    with connect(scene.server) as connection:
        whole = greeting() + connection.encode(scene.table.multi({b"victim": CONTENT}))
    for length in range(len(whole)):
        with connect(scene.server, opening=whole[:length]) as connection:
            scene.check_serves(scene.bystanders[length % 2])
            connection.socket.shutdown(socket.SHUT_WR)
            assert connection.receive_until_closed() == []
    assert scene.bystanders[0].call(scene.table.get(b"victim")).cells == []


def test_a_call_that_comes_byte_by_byte_and_after_a_ping_is_served(scene: Scene) -> None:
    with connect(scene.server, opening=b"") as connection:
        for byte in greeting() + b"\xff" * 4 + connection.encode(scene.table.get(b"row")):
            connection.socket.sendall(bytes([byte]))
            scene.check_serves(scene.bystanders[byte % 2])
        assert columns(connection.receive().cells) == CONTENT


def test_calls_with_random_damage_leave_the_server_serving(scene: Scene) -> None:
    table = create_table(scene.server, "target", split_keys=[b"m"])
    calls = [table.get(b"a"), table.put(b"a", CONTENT), table.delete(b"z"),
             table.multi({b"a": CONTENT, b"b": {}, b"z": CONTENT}), table.open_scanner(b"a", 5)]
    for seed in range(1500):
        chance = random.Random(seed)
        with connect(scene.server) as connection:
            frame = bytearray(connection.encode(chance.choice(calls)))
            for _ in range(chance.randint(1, 3)):
                frame[chance.randrange(4, len(frame))] = chance.choice([0, 1, 2, 127, 128, 255])
            connection.socket.sendall(frame)
        for bystander in scene.bystanders:
            assert bystander.call(scene.table.get(b"row")).cells, f"seed {seed}"


def test_a_half_sent_frame_is_given_up_on(tmp_path: Path) -> None:
    with Dorsald(tmp_path, settings={"dorsal.connection.stall.timeout.ms": 200}) as server:
        with connect(server) as idle, connect(server) as stalled:
            stalled.socket.sendall(framed(bytes(100))[:50])
            assert all(reply.exception for reply in stalled.receive_until_closed())
            assert find_table(idle, "absent").start_keys == []
