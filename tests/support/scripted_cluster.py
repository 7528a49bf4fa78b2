"""Servers that answer lookups of the table "t" themselves, and leave every other call to a test."""

import queue
import socket
import struct
import threading
import time
from contextlib import suppress
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from harness.machine import LOOPBACK
from support.messages import message_of, pb
from support.rpc_connection import (Cell, decode_cells, delimited, encode_cell, framed,
                                    take_delimited)

HBASE = "org.apache.hadoop.hbase."
_META = b"hbase:meta,,1"
_PATIENCE_S = 60
_QUIET_S = 0.1


class Action(NamedTuple):
    region: str  # Its start key.
    row: str
    value: bytes
    message: Any


class Call:
    """A call that has come to one of the servers, and awaits its answer."""

    def __init__(self, server: int, peer: socket.socket, frame: bytes) -> None:
        self.server = server
        self.arrival_s = time.monotonic()
        self._peer = peer
        header, offset = take_delimited(frame, 0)
        self.header = pb.RequestHeader.FromString(header)
        request, offset = take_delimited(frame, offset)
        self.method = self.header.method_name
        self.request = message_of(self.method, "Request").FromString(request)
        self._cells = list(decode_cells(frame, offset))

    @property
    def actions(self) -> list[Action]:
        """Of a Mutate or a Multi."""
        if self.method == "Mutate":
            mutations = [(self.request.region, self.request.mutation)]
        else:
            mutations = [(part.region, action.mutation)
                         for part in self.request.regionAction for action in part.action]
        cells = iter(self._cells)
        return [Action(region.value.decode().split(",")[1], mutation.row.decode(),
                       b"".join(next(cells).value for _ in range(mutation.associated_cell_count)),
                       mutation) for region, mutation in mutations]

    @property
    def writes(self) -> list[str]:
        return [f"{action.row}={action.value.decode()}" for action in self.actions]

    def send(self, frame: bytes) -> None:
        with suppress(OSError):  # The client may have hung up.
            self._peer.sendall(frame)

    def frame(self, response: Any, cells: Sequence[Cell] = ()) -> bytes:
        block = b"".join(map(encode_cell, cells))
        header = pb.ResponseHeader(call_id=self.header.call_id,
                                   cell_block_meta={"length": len(block)})
        return framed(delimited(header) + delimited(response) + block)

    def reply(self, response: Any, cells: Sequence[Cell] = ()) -> None:
        self.send(self.frame(response, cells))

    def throw(self, name: str, text: str = "scripted") -> None:
        exception = {"exception_class_name": HBASE + name, "stack_trace": f"{HBASE}{name}: {text}"}
        self.send(framed(delimited(pb.ResponseHeader(call_id=self.header.call_id,
                                                     exception=exception))))

    def answer(self, exception_of: Callable[[Action], str | None] = lambda action: None) -> None:
        """Each action succeeds, unless the function names an exception for it."""
        names = iter([exception_of(action) for action in self.actions])
        if self.method == "Mutate":
            name = next(names)
            return self.throw(name) if name else self.reply(pb.MutateResponse(processed=True))
        response = pb.MultiResponse()
        for part in self.request.regionAction:
            result = response.regionActionResult.add(
                processed=True if part.HasField("condition") else None)
            for action, name in zip(part.action, names):
                entry = result.resultOrException.add(index=action.index)
                if name is None:
                    entry.result.SetInParent()
                else:
                    entry.exception.name = HBASE + name
                    entry.exception.value = f"{HBASE}{name}: scripted".encode()
        return self.reply(response)

    def hang_up(self) -> None:
        with suppress(OSError):
            self._peer.shutdown(socket.SHUT_RDWR)


class ScriptedCluster:
    """regions maps start keys to the numbers of servers, and may be changed at any time.

    Server 0 is also the registry, and holds hbase:meta.
    """

    def __init__(self, regions: Mapping[str, int], server_count: int = 1) -> None:
        self.regions = dict(regions)
        self.greetings: list[Any] = []
        self.lookups: list[Call] = []
        self._calls: queue.Queue[Call] = queue.Queue()
        self._listeners = [socket.create_server((LOOPBACK, 0)) for _ in range(server_count)]
        for server in range(server_count):
            threading.Thread(target=self._accept, args=[server], daemon=True).start()

    def address(self, server: int = 0) -> str:
        return f"{LOOPBACK}:{self._listeners[server].getsockname()[1]}"

    def next_call(self) -> Call:
        return self._calls.get(timeout=_PATIENCE_S)

    def waiting(self) -> list[Call]:
        """The calls that have come by now."""
        return [self.next_call() for _ in range(self._calls.qsize())]

    def exactly(self, count: int) -> list[Call]:
        """The next calls, after which no other may come for a while."""
        calls = [self.next_call() for _ in range(count)]
        time.sleep(_QUIET_S)
        assert self._calls.empty(), f"more than {count} calls came"
        return calls

    def _accept(self, server: int) -> None:
        with suppress(OSError):
            while True:
                peer, _ = self._listeners[server].accept()
                threading.Thread(target=self._serve, args=[server, peer], daemon=True).start()

    def _serve(self, server: int, peer: socket.socket) -> None:
        with peer, peer.makefile("rb") as stream, suppress(OSError, struct.error):
            def read_frame() -> bytes:
                return stream.read(struct.unpack(">I", stream.read(4))[0])

            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stream.read(len(b"HBas\0\x50"))
            self.greetings.append(pb.ConnectionHeader.FromString(read_frame()))
            while True:
                self._route(Call(server, peer, read_frame()))

    def _route(self, call: Call) -> None:
        if call.method == "GetMetaRegionLocations":
            host, port = self.address().split(":")
            info = {"region_id": 1, "table_name": {"namespace": b"hbase", "qualifier": b"meta"}}
            call.reply(pb.GetMetaRegionLocationsResponse(meta_locations=[{
                "region_info": info, "server_name": {"host_name": host, "port": int(port)},
                "seq_num": 0}]))
        elif call.method not in ("Get", "Scan") or call.request.region.value != _META:
            self._calls.put(call)
        elif call.method == "Get":
            call.reply(pb.GetResponse(result={}))
        else:
            self.lookups.append(call)
            call.reply(pb.ScanResponse(cells_per_result=[2]),
                       self._meta_row(call.request.scan.start_row.decode().split(",")))

    def _meta_row(self, sought: list[str]) -> list[Cell]:
        """The last one up to that table, start key and id."""
        regions = self.regions
        start = max(key for key in regions if ["t", key, "1"] <= sought)
        end = min((key for key in regions if key > start), default="")
        info = pb.RegionInfo(region_id=1, table_name={"namespace": b"default", "qualifier": b"t"},
                             start_key=start.encode(), end_key=end.encode())
        name = f"t,{start},1.{end}.".encode()
        return [Cell(name, b"info", b"regioninfo", b"PBUF" + info.SerializeToString()),
                Cell(name, b"info", b"server", self.address(regions[start]).encode())]

    def __enter__(self) -> "ScriptedCluster":
        return self

    def __exit__(self, *exception: object) -> None:
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
