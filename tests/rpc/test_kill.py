"""kill -9 under load loses no acknowledged write and tears no row."""

import os
import random
from contextlib import ExitStack
from typing import Callable, Iterator

import pytest

from harness.dorsald import Dorsald
from support.rpc_connection import Call, Connection, Reply
from support.rpc_table import Columns, Table, check_actions, connect, create_table

CONNECTIONS = 4
CALLS_PER_CONNECTION = 24
ROWS = [b"%04d" % number for number in range(3000)]
COLUMNS = [b"f:a", b"f:b", b"g:a"]
SEED = 1
CRAMPED = {"hbase.hregion.memstore.flush.size": "32k", "dorsal.wal.roll.size": "16k",
           "dorsal.memory.budget": "1m", "hbase.master.cleaner.interval": 10,
           "hbase.regionserver.region.split.policy":
               "org.apache.hadoop.hbase.regionserver.DisabledRegionSplitPolicy"}

Changes = dict[bytes, Columns]  # Empty content is a deleted row.


class Workload:
    """Knows what each row holds. No two writes to one row are ever in flight together."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.chance = random.Random(SEED)
        self.acknowledged: Changes = {}
        self.in_flight: dict[tuple[Connection, int], Changes] = {}

    def content(self) -> Columns:
        if self.chance.random() < 0.2:
            return {}
        return {column: self.chance.randbytes(self.chance.randrange(8, 200)) for column in COLUMNS}

    def make_call(self, free_rows: Iterator[bytes]) -> tuple[Call, Changes]:
        if self.chance.random() < 0.3:
            changes = {next(free_rows): self.content() for _ in range(12)}
            return self.table.multi(changes), changes
        row, content = next(free_rows), self.content()
        durability = self.chance.choices(["USE_DEFAULT", "FSYNC_WAL"], [50, 1])[0]
        call = self.table.put(row, content, durability) if content else self.table.delete(row)
        return call, {row: content}

    def send_burst(self, connections: list[Connection], first_id: int) -> None:
        """Encodes all before it sends any, so that the server has them all at once."""
        free_rows = iter(self.chance.sample(ROWS, len(ROWS)))
        frames = dict.fromkeys(connections, b"")
        for connection in connections:
            for call_id in range(first_id, first_id + CALLS_PER_CONNECTION):
                call, self.in_flight[connection, call_id] = self.make_call(free_rows)
                frames[connection] += connection.encode(call)
        for connection in connections:
            connection.socket.sendall(frames[connection])

    def acknowledge(self, connection: Connection, reply: Reply) -> None:
        check_actions(reply)
        self.acknowledged |= self.in_flight.pop((connection, reply.call_id))

    def write_and_kill(self, server: Dorsald) -> None:
        with ExitStack() as stack:
            connections = [stack.enter_context(connect(server)) for _ in range(CONNECTIONS)]
            self.send_burst(connections, 0)
            for connection in connections * CALLS_PER_CONNECTION:
                self.acknowledge(connection, connection.receive())
            self.send_burst(connections, CALLS_PER_CONNECTION)
            for _ in range(self.chance.choice([0, 0, 1, 3])):
                self.acknowledge(connections[0], connections[0].receive())
            assert not server.has_died(), server.log()
            server.kill()
            for connection in connections:
                for reply in connection.receive_until_closed():
                    self.acknowledge(connection, reply)

    def check(self, server: Dorsald, when: str) -> None:
        """An unanswered write may be there or not, but from now on it must stay that way."""
        with connect(server) as connection:
            found = self.table.read_all(connection)
        for changes in self.in_flight.values():
            self.acknowledged |= {row: content for row, content in changes.items()
                                  if found.get(row, {}) == content}
        self.in_flight.clear()
        assert set(found) <= set(ROWS)
        for row in ROWS:
            assert found.get(row, {}) == self.acknowledged.get(row, {}), f"row {row!r} {when}"


# A sanitized server is slow to start, so it gets each number of lcores just once.
@pytest.mark.parametrize("kills", [8, pytest.param(50, marks=pytest.mark.plain_build_only)])
def test_acknowledged_writes_survive_kills(start: Callable[..., Dorsald], kills: int) -> None:
    server = start(lcores=3)
    workload = Workload(create_table(server, "t", [b"f", b"g"], split_keys=ROWS[300::300]))
    kills_amid_writes = 0
    for kill in range(kills):
        workload.write_and_kill(server)
        kills_amid_writes += bool(workload.in_flight)
        server = start(lcores=1 + kill * 3 % 8)
        workload.check(server, f"after kill {kill}, seed {SEED}")
    assert kills_amid_writes > 0
    assert sum(map(bool, workload.acknowledged.values())) > len(ROWS) / 2


def test_acknowledged_writes_survive_kills_amid_flushes(start: Callable[..., Dorsald]) -> None:
    """Every burst fills several memstores and WAL files, and the cache holds a few blocks."""
    server = start(lcores=2, settings=CRAMPED)
    workload = Workload(create_table(server, "t", [b"f", b"g"], split_keys=[ROWS[1500]]))
    kills_amid_drafts = 0
    for kill in range(int(os.environ.get("DORSAL_KILLS", 12))):
        workload.write_and_kill(server)
        kills_amid_drafts += any(server.data_dir.glob("data/default/t/*/.tmp/*"))
        server = start(lcores=1 + kill % 3, settings=CRAMPED)
        workload.check(server, f"after kill {kill}, seed {SEED}")
    assert kills_amid_drafts > 0
    assert any(server.data_dir.glob("archive/data/default/t/*/f/*")), "nothing was compacted"
    assert any(server.data_dir.glob("oldWALs/*.regiongroup-*")), "no WAL was released"
