"""Compressed cell blocks. tests/clients/ has every codec under the real clients."""

import ctypes
import gzip
import random
import struct
import zlib
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from support.rpc_connection import Connection, RpcError, framed, greeting, varint
from support.rpc_table import check_actions, columns, connect, create_table
from support.stats import wait_for_stats

Start = Callable[..., Dorsald]
Transform = Callable[[bytes], bytes]
MIB = 1 << 20
SMALL = {b"f:q": b"value"}


def zstd(function: str, data: bytes, *level: int) -> bytes:
    out = ctypes.create_string_buffer(4 * MIB)
    call = getattr(ctypes.CDLL("libzstd.so.1"), f"ZSTD_{function}")
    call.restype = ctypes.c_ssize_t
    length = call(out, ctypes.c_size_t(len(out)), data, ctypes.c_size_t(len(data)), *level)
    assert length >= 0
    return out.raw[:length]


def snappy_literal(data: bytes) -> bytes:
    """One group of Hadoop's, whose one chunk is the data as it is."""
    chunk = varint(len(data)) + struct.pack("<BI", 63 << 2, len(data) - 1) + data
    return struct.pack(">I", len(data)) + framed(chunk)


COMPRESS: dict[str, Transform] = {
    "GzipCodec": lambda data: gzip.compress(data, 1),
    "DefaultCodec": lambda data: zlib.compress(data, 1),
    "ZStandardCodec": lambda data: zstd("compress", data, 1),
    "SnappyCodec": snappy_literal,
}
DECOMPRESS: dict[str, Transform] = {
    "GzipCodec": gzip.decompress,
    "DefaultCodec": zlib.decompress,
    "ZStandardCodec": lambda data: zstd("decompress", data),
}


def compressing(server: Dorsald, codec: str, version: str = "2.6.4") -> Connection:
    compressor = f"org.apache.hadoop.io.compress.{codec}"
    connection = connect(server, opening=greeting(compressor=compressor, version=version))
    connection.compress = COMPRESS.get(codec, bytes)
    connection.decompress = DECOMPRESS.get(codec, bytes)
    return connection


def test_cells_go_both_ways_compressed(start: Start) -> None:
    server = start(lcores=3)
    for codec in DECOMPRESS:
        table = create_table(server, codec, split_keys=[b"3", b"6"])
        content = {b"%d" % row: {b"f:q": b"%d" % row * (row * 20)} for row in range(100)}
        content[b"noise"] = {b"f:q": random.Random(1).randbytes(300_000)}
        content[b"zeros"] = {b"f:q": bytes(2 * MIB)}
        with compressing(server, codec) as connection, connect(server) as plain:
            for reply in connection.pipeline([table.multi({row: content[row]}) for row in content]):
                check_actions(reply)
            gets = connection.pipeline([table.get(row) for row in [*content, b"absent"]])
            assert [columns(get.checked().cells) for get in gets] == [*content.values(), {}]
            assert table.read_all(connection) == table.read_all(plain) == content


def test_damaged_block_fails_only_its_call(start: Start) -> None:
    server = start()
    table = create_table(server, "t")
    for codec, compress in COMPRESS.items():
        damages: list[Transform] = [lambda block: block[:-1], lambda block: block + b"!",
                                    lambda block: block[:8] + b"\xff" * (len(block) - 8)]
        with compressing(server, codec) as connection:
            for damage in damages:
                connection.compress = lambda block: damage(compress(block))
                with pytest.raises(RpcError, match="DoNotRetryIOException.*does not decompress"):
                    connection.call(table.multi({b"damaged": SMALL}))
            connection.compress = compress
            check_actions(connection.call(table.multi({codec.encode(): SMALL})))
    with connect(server) as connection:
        assert table.read_all(connection) == {codec.encode(): SMALL for codec in COMPRESS}


def test_block_may_decompress_to_the_largest_request_and_no_more(start: Start) -> None:
    server = start(settings={"hbase.ipc.max.request.size": MIB})
    table = create_table(server, "t")
    fitting = MIB - 27  # A cell's framing, with keys of one byte each.
    for codec in DECOMPRESS:
        for version, refusal in ("2.6.4", "RequestTooBigException"), ("1.2.6", "DoNotRetryIO"):
            with compressing(server, codec, version) as connection:
                with pytest.raises(RpcError, match=f"{refusal}.*hbase.ipc.max.request.size"):
                    connection.call(table.multi({b"r": {b"f:q": bytes(fitting + 1)}}))
                check_actions(connection.call(table.multi({b"r": {b"f:q": bytes(fitting)}})))
    with compressing(server, "SnappyCodec") as connection:
        connection.compress = lambda block: b"\xff\xff\xff\xff" + snappy_literal(block)[4:]
        with pytest.raises(RpcError, match="RequestTooBigException"):
            connection.call(table.multi({b"r": SMALL}))


def test_decompressed_cells_count_against_the_call_queue(start: Start) -> None:
    server = start(settings={"hbase.ipc.server.max.callqueue.size": MIB})
    table = create_table(server, "t")
    with compressing(server, "GzipCodec") as connection:
        with pytest.raises(RpcError, match="hbase.ipc.server.max.callqueue.size"):
            connection.call(table.multi({b"r": {b"f:q": bytes(2 * MIB)}}))
        for _ in range(5):  # Each gives back what it took.
            check_actions(connection.call(table.multi({b"r": {b"f:q": bytes(MIB // 2)}})))


def test_calls_end_when_there_are_too_many_to_hold_or_their_client_leaves(start: Start) -> None:
    server = start(lcores=2)
    table = create_table(server, "t")
    big = {b"f:q": bytes(MIB)}
    calls = [table.multi({b"r": big}), table.get(b"r")] * 40
    with compressing(server, "ZStandardCodec") as connection:
        connection.call(calls[0])
        replies = connection.pipeline(calls)
        assert [columns(reply.checked().cells) for reply in replies] == [{}, big] * 40
        connection.send(calls)
    wait_for_stats(server, calls_open=0, connections_open=0)


def test_unknown_compressor_is_refused_by_name(start: Start) -> None:
    with compressing(start(), "BZip2Codec") as connection:
        [reply] = connection.receive_until_closed()
    with pytest.raises(RpcError, match="UnsupportedCompressionCodecException.*BZip2Codec"):
        reply.checked()
