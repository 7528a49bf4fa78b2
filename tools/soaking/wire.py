"""Just enough of HBase's RPC for what dorsalctl does not do: to merge, and to leave in mid-call.

Field numbers are those of base/proto. No codec is named, so cells travel in the messages.
"""

import socket
from collections import defaultdict
from typing import Any

from harness.framing import framed, take_delimited, take_varint, varint
from soaking.site import Node, SoakError, require

_TIMEOUT_S = 60


def _delimited(data: bytes) -> bytes:
    return varint(len(data)) + data


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + _delimited(data)


def _fields(message: bytes) -> dict[int, list[Any]]:
    fields = defaultdict(list)
    offset = 0
    while offset < len(message):
        tag, offset = take_varint(message, offset)
        value, offset = (take_delimited if tag & 7 else take_varint)(message, offset)
        fields[tag >> 3].append(value)
    return fields


def _region(name: str) -> bytes:
    return _field(1, _field(1, 1) + _field(2, name))


def _call(method: str, request: bytes) -> bytes:
    header = _field(1, 0) + _field(3, method) + _field(4, True)
    return framed(_delimited(header) + _delimited(request))


def get_call(region: str, row: str) -> bytes:
    return _call("Get", _region(region) + _field(2, _field(1, row)))


def put_call(region: str, row: str, value: str) -> bytes:
    column = _field(1, "f") + _field(2, _field(1, "q") + _field(2, value))
    return _call("Mutate", _region(region) + _field(2, _field(1, row) + _field(2, 2)
                                                    + _field(3, column)))


def scan_call(region: str, start_row: str, row_count: int) -> bytes:
    return _call("Scan", _region(region) + _field(2, _field(3, start_row)) + _field(4, row_count))


def connect(node: Node, service: str = "ClientService") -> socket.socket:
    connection = socket.create_connection((node.host, node.port), _TIMEOUT_S)
    connection.sendall(b"HBas\x00\x50" + framed(_field(1, _field(1, "soak")) + _field(2, service)))
    return connection


def _ask(node: Node, service: str, call: bytes) -> dict[int, list[Any]]:
    with connect(node, service) as connection, connection.makefile("rb") as replies:
        connection.sendall(call)
        length = replies.read(4)
        require(len(length) == 4, "the server closed a connection instead of replying")
        frame = replies.read(int.from_bytes(length, "big"))
    header, offset = take_delimited(frame, 0)
    for exception in _fields(header)[2]:
        raise SoakError(f"a call was answered with {_fields(exception)[2]}")
    return _fields(take_delimited(frame, offset)[0])


def abandon_scanner(node: Node, region: str, start_row: str, row_count: int) -> dict[str, str]:
    """Opens a scanner and hangs up. Returns the first rows, each with its value."""
    response = _ask(node, "ClientService", scan_call(region, start_row, row_count))
    require(response[8] == [True], f"a scanner of {region} did not stay open")
    cells = [_fields(cell) for result in response[5] for cell in _fields(result)[1]]
    return {cell[1][0].decode(): cell[6][0].decode() for cell in cells}


def merge(node: Node, first_region: str, second_region: str) -> None:
    _ask(node, "MasterService",
         _call("MergeTableRegions", _region(first_region) + _region(second_region)))
