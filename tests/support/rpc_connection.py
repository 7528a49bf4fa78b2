"""HBase's RPC on one socket, with nothing hidden: no retry, and any bytes may be sent."""

import socket
import struct
from dataclasses import dataclass
from typing import Any, Callable, Iterator, NamedTuple, Sequence

from harness.framing import framed, take_delimited, varint
from support.messages import message_of, pb

PREAMBLE = b"HBas\x00\x50"
CODEC = "org.apache.hadoop.hbase.codec.KeyValueCodec"
LATEST = 2**63 - 1
PUT = 4
TIMEOUT_S = 60


class Cell(NamedTuple):
    row: bytes
    family: bytes
    qualifier: bytes
    value: bytes
    timestamp: int = LATEST
    type: int = PUT


class Call(NamedTuple):
    method: str
    request: Any
    cells: Sequence[Cell] = ()
    priority: int | None = None
    timeout_ms: int | None = None
    raw_cells: bytes = b""  # They follow the others in the cell block.


class RpcError(Exception):
    """The server answered with an exception. The text is its class, a colon and its message."""


@dataclass
class Reply:
    call_id: int
    exception: str | None  # As the text of an RpcError.
    response: Any
    cells: list[Cell]

    def checked(self) -> "Reply":
        if self.exception is not None:
            raise RpcError(self.exception)
        return self


def delimited(message: Any) -> bytes:
    encoded = message.SerializeToString()
    return varint(len(encoded)) + encoded


def encode_cell(cell: Cell, tags: bytes = b"") -> bytes:
    key = (struct.pack(">H", len(cell.row)) + cell.row + bytes([len(cell.family)]) + cell.family
           + cell.qualifier + struct.pack(">qB", cell.timestamp, cell.type))
    tail = tags and struct.pack(">H", len(tags)) + tags
    return framed(struct.pack(">II", len(key), len(cell.value)) + key + cell.value + tail)


def decode_cells(data: bytes, offset: int) -> Iterator[Cell]:
    while offset < len(data):
        length, key_length, value_length, row_length = struct.unpack_from(">IIIH", data, offset)
        row_end = offset + 14 + row_length
        family_end = row_end + 1 + data[row_end]
        key_end = offset + 12 + key_length
        yield Cell(data[offset + 14:row_end], data[row_end + 1:family_end],
                   data[family_end:key_end - 9], data[key_end:key_end + value_length],
                   *struct.unpack_from(">qB", data, key_end - 9))
        offset += 4 + length


def greeting(service: str = "ClientService", codec: str = CODEC, *, version: str | None = "2.6.4",
             compressor: str | None = None, user: str = "test") -> bytes:
    """What a client sends before its first call."""
    info = version and pb.VersionInfo(version=version, url="", revision="", user="", date="",
                                      src_checksum="")
    header = pb.ConnectionHeader(user_info={"effective_user": user}, service_name=service,
                                 cell_block_codec_class=codec, version_info=info,
                                 cell_block_compressor_class=compressor)
    return PREAMBLE + framed(header.SerializeToString())


class Connection:
    """Takes over a connected socket, and sends it the opening bytes. For one thread at a time."""

    def __init__(self, connected: socket.socket, opening: bytes = greeting()) -> None:
        self.socket = connected
        connected.settimeout(TIMEOUT_S)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connected.sendall(opening)
        self._input = connected.makefile("rb")
        self._methods: list[str] = []  # By call id.
        # What is done to cell blocks, if the opening names a compressor.
        self.compress: Callable[[bytes], bytes] = bytes
        self.decompress: Callable[[bytes], bytes] = bytes

    def encode(self, call: Call) -> bytes:
        """The frame of a call. Calls get the ids 0, 1, 2 and so on."""
        header = pb.RequestHeader(call_id=len(self._methods), method_name=call.method,
                                  request_param=True, priority=call.priority,
                                  timeout=call.timeout_ms)
        self._methods.append(call.method)
        block = b"".join(map(encode_cell, call.cells)) + call.raw_cells
        if block:
            block = self.compress(block)
            header.cell_block_meta.length = len(block)
        return framed(delimited(header) + delimited(call.request) + block)

    def send(self, calls: Sequence[Call]) -> range:
        """Sends the calls in one write, and returns their ids."""
        first_id = len(self._methods)
        self.socket.sendall(b"".join(map(self.encode, calls)))
        return range(first_id, len(self._methods))

    def receive(self) -> Reply:
        """The next reply. Raises ConnectionError if the server has closed the connection."""
        frame = self._read(struct.unpack(">I", self._read(4))[0])
        header_bytes, offset = take_delimited(frame, 0)
        header = pb.ResponseHeader.FromString(header_bytes)
        if header.HasField("exception"):
            failure = header.exception
            return Reply(header.call_id, f"{failure.exception_class_name}: {failure.stack_trace}",
                         None, [])
        body, offset = take_delimited(frame, offset)
        assert len(frame) - offset == header.cell_block_meta.length
        method = self._methods[header.call_id]
        response = message_of(method, "Response").FromString(body)
        block = frame[offset:] and self.decompress(frame[offset:])
        return Reply(header.call_id, None, response, list(decode_cells(block, 0)))

    def receive_until_closed(self) -> list[Reply]:
        replies = []
        try:
            while True:
                replies.append(self.receive())
        except ConnectionError:
            return replies

    def pipeline(self, calls: Sequence[Call]) -> list[Reply]:
        """Sends all the calls before it reads, and returns the replies in the calls' order."""
        ids = self.send(calls)
        replies = sorted((self.receive() for _ in ids), key=lambda reply: reply.call_id)
        assert [reply.call_id for reply in replies] == list(ids)
        return replies

    def call(self, call: Call) -> Reply:
        """Raises RpcError if the server answers with an exception."""
        return self.pipeline([call])[0].checked()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def _read(self, count: int) -> bytes:
        data = self._input.read(count)
        if len(data) < count:
            raise ConnectionError("the server closed the connection")
        return data

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
