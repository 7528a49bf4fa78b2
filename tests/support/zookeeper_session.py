"""ZooKeeper's protocol on one socket, to a server's lookup port."""

import socket
import struct
from typing import Any

from harness.server import Server
from support.rpc_connection import framed

CREATE, DELETE, EXISTS, GET_DATA, SET_DATA, GET_ACL, GET_CHILDREN = 1, 2, 3, 4, 5, 6, 8
PING, MULTI, CLOSE = 11, 14, -11
UNIMPLEMENTED, NO_NODE, NOT_READ_ONLY = -6, -101, -119
STAT_BYTES = 68
WATCH_EVENT_XID = -1


def request(operation: int, path: str | None = None, xid: int = 7, rest: bytes = b"\1") -> bytes:
    """What follows the path is by default a read's flag that asks for a watch."""
    body = b"" if path is None else framed(path.encode()) + rest
    return framed(struct.pack(">ii", xid, operation) + body)


class Session:
    def __init__(self, server: Server, timeout_ms: int = 30000, session_id: int = 0,
                 read_only_flag: bytes = b"\0") -> None:
        self.socket = socket.create_connection((server.host, server.lookup_port), timeout=30)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(framed(struct.pack(">iqiq", 0, 0, timeout_ms, session_id)
                                   + framed(bytes(16)) + read_only_flag))
        self.greeting = self.receive()
        _, self.timeout_ms, self.id = struct.unpack_from(">iiq", self.greeting)

    def receive(self) -> bytes:
        return self.input.read(struct.unpack(">I", self.input.read(4))[0])

    def ask(self, operation: int, path: str | None = None,
            rest: bytes = b"\1") -> tuple[int, bytes]:
        self.socket.sendall(request(operation, path, rest=rest))
        xid = WATCH_EVENT_XID
        while xid == WATCH_EVENT_XID:
            reply = self.receive()
            xid, _, error = struct.unpack_from(">iqi", reply)
        assert xid == 7
        return error, reply[16:]

    def read(self, path: str, message_type: Any) -> Any:
        error, body = self.ask(GET_DATA, path)
        data, stat = body[4:-STAT_BYTES], body[-STAT_BYTES:]
        assert (error, body[:4], body[:4]) == (0, framed(data)[:4], stat[52:56])
        magic, id_bytes = struct.unpack_from(">BI", data)
        assert (magic, data[5 + id_bytes:9 + id_bytes]) == (0xFF, b"PBUF") and id_bytes > 0
        return message_type.FromString(data[9 + id_bytes:])

    def children(self, path: str) -> list[str]:
        error, body = self.ask(GET_CHILDREN, path)
        assert error == 0
        names, offset = [], 4
        for _ in range(struct.unpack_from(">I", body)[0]):
            end = offset + 4 + struct.unpack_from(">I", body, offset)[0]
            names.append(body[offset + 4:end].decode())
            offset = end
        assert offset == len(body)
        return sorted(names)

    def is_closed_by_server(self) -> bool:
        try:
            return self.input.read(1) == b""
        except ConnectionResetError:
            return True
