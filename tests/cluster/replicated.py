"""Replicated tables that keep every version and delete, their writers, and the queues' znodes."""

import itertools
import os
import random
import signal
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping, Sequence

from harness.dorsald import Dorsald
from harness.server import Server
from running_cluster import PATIENCE_S, eventually
from support import admin
from support.messages import pb
from support.rpc_connection import PUT, Call, Cell, framed
from support.rpc_table import Table, check_actions, connect, next_rows
from support.stats import read_list
from support.zookeeper_session import (CLOSE, CREATE, GET_CHILDREN, GET_DATA, NO_NODE, STAT_BYTES,
                                       Session)

QUICK_RETRIES = {"replication.source.sleepforretries": 20,
                 "replication.source.maxretriesmultiplier": 10}
DROP_DELETED = {"hbase.replication.drop.on.deleted.table": "true",
                "hbase.replication.drop.on.deleted.columnfamily": "true"}
BATCHES_MAX = 200
DELETE_TYPES = [8, 10, 12, 14]
_stamps = itertools.count(1000)

# A table's regions: the server of each, and a Table that has just that one.
Placement = Callable[[], Sequence[tuple[Server, Table]]]


def single_node(directory: Path, zookeeper: Server, parent: str,
                settings: Mapping[str, object] | None = None, **options: Any) -> Dorsald:
    return Dorsald(directory, zookeeper=zookeeper, parent=parent,
                   settings={**QUICK_RETRIES, **(settings or {})}, **options)


def schema(table: str, namespace: str = "default") -> dict[str, Any]:
    """The families f and g are replicated, and local is not."""
    def family(name: bytes, scope: bytes) -> dict[str, Any]:
        attributes = {b"VERSIONS": b"1000000", b"KEEP_DELETED_CELLS": b"TRUE",
                      b"REPLICATION_SCOPE": scope}
        pairs = [{"first": key, "second": value} for key, value in attributes.items()]
        return {"name": name, "attributes": pairs}
    return {"table_name": admin.name(table, namespace),
            "column_families": [family(b"f", b"1"), family(b"g", b"1"), family(b"local", b"0")]}


def peer_fields(peer_id: str, key: str, is_enabled: bool = True, **config: Any) -> dict[str, Any]:
    return {"peer_id": peer_id, "peer_config": {"clusterkey": key, **config},
            "peer_state": {"state": "ENABLED" if is_enabled else "DISABLED"}}


def add_peer(source: Dorsald, key: str, is_enabled: bool = True, **config: Any) -> None:
    admin.ask(source, "AddReplicationPeer", **peer_fields("1", key, is_enabled, **config))


def await_fresh_stats(server: Dorsald) -> None:
    """A snapshot serves its readers for a while, and may be older than the test's last step."""
    now_ms = time.time() * 1000
    eventually(lambda: server.telemetry("/dorsal/peers")["taken_at_ms"] > now_ms)


def peer_reports(source: Dorsald) -> list[dict[str, Any]]:
    await_fresh_stats(source)
    return read_list(source, "peers")


def report(source: Dorsald) -> dict[str, Any]:
    [peer] = peer_reports(source)
    return peer


def await_drained(source: Dorsald) -> dict[str, Any]:
    [peer] = eventually(lambda: [peer for peer in [report(source)] if not peer["backlog_bytes"]])
    return peer


def puts(count: int, value_bytes: int = 10, family: bytes = b"f") -> list[Cell]:
    return [Cell(b"%03d" % (i * 37 % 1000), family, b"q", os.urandom(value_bytes), next(_stamps))
            for i in range(count)]


def any_cell(dice: random.Random) -> Cell:
    kind = PUT if dice.random() < 0.8 else dice.choice(DELETE_TYPES)
    qualifier = b"" if kind in (10, 14) else dice.choice([b"a", b"b"])
    return Cell(b"%03d" % dice.randrange(1000), dice.choice([b"f", b"g"]), qualifier,
                dice.randbytes(100) if kind == PUT else b"", next(_stamps), kind)


class Copy:
    """One cluster's copy of a table. Its methods retry while servers are away."""

    def __init__(self, placement: Placement) -> None:
        self.placement = placement

    def write(self, cells: Sequence[Cell]) -> set[Cell]:
        def attempt() -> bool:
            regions = self.placement()
            starts = [table.start_keys[0] for _, table in regions]
            for (server, table), start, end in zip(regions, starts, [*starts[1:], b"\xff"]):
                own = [cell for cell in cells if start <= cell.row < end]
                actions = [{"index": i, "mutation": {
                    "row": cell.row, "mutate_type": "PUT" if cell.type == PUT else "DELETE",
                    "associated_cell_count": 1}} for i, cell in enumerate(own)]
                request = pb.MultiRequest(
                    regionAction=[{"region": table.region(start), "action": actions}])
                with connect(server) as connection:
                    check_actions(connection.call(Call("Multi", request, own)))
            return bool(regions)
        eventually(attempt)
        return set(cells)

    def cells(self) -> set[Cell]:
        """As a set, since a raw scan shows a cell that was shipped twice as two."""
        def attempt() -> list[set[Cell]]:
            found: set[Cell] = set()
            regions = self.placement()
            for server, table in regions:
                opening = table.open_scanner(table.start_keys[0], 1000)
                opening.request.scan.max_versions = 2**31 - 1
                opening.request.scan.attribute.add(name="_raw_", value=b"\xff")
                with connect(server) as connection:
                    reply = connection.call(opening)
                    found.update(reply.cells)
                    while reply.response.more_results_in_region:
                        reply = connection.call(next_rows(reply.response.scanner_id, 1000))
                        found.update(reply.cells)
            return [found] if regions else []
        return eventually(attempt)[0]

    def await_cells(self, expected: Iterable[Cell]) -> None:
        wanted = set(expected)
        eventually(lambda: self.cells() >= wanted)
        assert self.cells() == wanted


def create_on(server: Dorsald, table: str, namespace: str = "default",
              split_keys: Sequence[bytes] = (b"500",)) -> Copy:
    admin.ask(server, "CreateTable", table_schema=schema(table, namespace), split_keys=split_keys)
    rows = admin.meta_rows(server, table if namespace == "default" else f"{namespace}:{table}")
    regions = [(server, Table({admin.region_info(row).start_key: name}))
               for name, row in rows.items()]
    return Copy(lambda: regions)


@contextmanager
def writing(copies: Sequence[Copy], written: set[Cell]) -> Iterator[None]:
    """Random writes to each copy run from before the block until after it, and join written."""
    has_ended = threading.Event()
    is_under_way = threading.Barrier(len(copies) + 1, timeout=PATIENCE_S)

    def write(copy: Copy) -> set[Cell]:
        dice = random.Random(next(_stamps))
        cells: set[Cell] = set()

        def write_some(batches: int) -> None:
            for _ in range(batches):
                cells.update(copy.write([any_cell(dice) for _ in range(10)]))

        write_some(5)
        is_under_way.wait()
        for _ in range(BATCHES_MAX):
            write_some(1)
            if has_ended.wait(0.02):
                break
        has_ended.wait()
        write_some(5)
        return cells

    with ThreadPoolExecutor(len(copies)) as pool:
        writers = [pool.submit(write, copy) for copy in copies]
        try:
            is_under_way.wait()
            yield
        finally:
            has_ended.set()
    for writer in writers:
        written |= writer.result()


@contextmanager
def paused(server: Server) -> Iterator[None]:
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@contextmanager
def znodes(zookeeper: Server) -> Iterator[Session]:
    session = Session(zookeeper)
    try:
        yield session
    finally:
        session.ask(CLOSE)
        session.input.close()
        session.socket.close()


def create_znode(session: Session, path: str, data: bytes = b"") -> None:
    acl = struct.pack(">ii", 1, 31) + framed(b"world") + framed(b"anyone")
    assert session.ask(CREATE, path, framed(data) + acl + struct.pack(">i", 0))[0] == 0


def delete_table(server: Dorsald, table: str, namespace: str = "default") -> None:
    for method in "DisableTable", "DeleteTable":
        admin.ask(server, method, table_name=admin.name(table, namespace))


def queues(zookeeper: Server, parent: str) -> dict[tuple[str, str], dict[str, int]]:
    """The position in each WAL, by server and queue. It is no snapshot, so wait for a state."""
    def children(path: str) -> list[str]:
        try:
            return session.children(path)
        except AssertionError:
            assert session.ask(GET_CHILDREN, path)[0] in (0, NO_NODE)
            return []

    def position(path: str) -> int:
        _, _, message = session.ask(GET_DATA, path)[1][4:-STAT_BYTES].partition(b"PBUF")
        return int(pb.ReplicationHLogPosition.FromString(message).position) if message else 0

    top = f"{parent}/replication/rs"
    with znodes(zookeeper) as session:
        return {(server, queue): {log: position(f"{top}/{server}/{queue}/{log}")
                                  for log in children(f"{top}/{server}/{queue}")}
                for server in children(top) for queue in children(f"{top}/{server}")}
