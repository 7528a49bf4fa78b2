"""What dorsald makes of a WAL that a crash has cut or that the disk has damaged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from harness.server import ServerError
from support.rpc_table import Table, connect, create_table

Start = Callable[..., Dorsald]
ROWS = [b"row%d" % number for number in range(5)]
CONTENT = {b"f:a": b"first value", b"f:b": b"second value"}


@dataclass
class Crashed:
    table: Table
    wal: Path
    offsets: list[int]  # Of each row's entry, and of the end.

    def overwrite(self, offset: int, data: bytes) -> None:
        with self.wal.open("r+b") as file:
            file.seek(offset)
            file.write(data)

    def flip(self, offset: int) -> None:
        self.overwrite(offset, bytes([self.wal.read_bytes()[offset] ^ 0x40]))

    def rows_of(self, server: Dorsald) -> list[bytes]:
        with connect(server) as connection:
            found = self.table.read_all(connection)
        assert all(content == CONTENT for content in found.values())
        return list(found)


@pytest.fixture
def crashed(start: Start) -> Crashed:
    server = start()
    table = create_table(server, "t")
    [wal] = server.data_dir.glob("WALs/*/*.regiongroup-*")
    offsets = [wal.stat().st_size]
    with connect(server) as connection:
        for row in ROWS:
            connection.call(table.put(row, CONTENT))
            offsets.append(wal.stat().st_size)
    server.kill()
    return Crashed(table, wal, offsets)


@pytest.mark.parametrize("kept_bytes, zeros", [(1, 0), (90, 0), (0, 4096), (10, 4096), (90, 1)])
def test_a_cut_or_zeroed_tail_is_dropped_with_a_log_line(start: Start, crashed: Crashed,
                                                         kept_bytes: int, zeros: int) -> None:
    kept = crashed.wal.read_bytes()[:crashed.offsets[3] + kept_bytes]
    crashed.wal.write_bytes(kept + bytes(zeros))
    server = start()
    assert f"{crashed.wal} has a cut or zeroed tail at offset {crashed.offsets[3]}" in server.log()
    assert crashed.rows_of(server) == ROWS[:3]

    with connect(server) as connection:
        connection.call(crashed.table.put(ROWS[4], CONTENT))
    server.kill()
    assert crashed.rows_of(start()) == [*ROWS[:3], ROWS[4]]


DAMAGE: dict[str, Callable[[Crashed], None]] = {
    "key length": lambda crashed: crashed.flip(crashed.offsets[2]),
    "entry length": lambda crashed: crashed.flip(crashed.offsets[2] + 4),
    "value": lambda crashed: crashed.flip(crashed.offsets[3] - 1),
    "zeros": lambda crashed: crashed.overwrite(crashed.offsets[2], bytes(64)),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_stops_the_start_unless_errors_are_skipped(start: Start, crashed: Crashed,
                                                          kind: str) -> None:
    DAMAGE[kind](crashed)
    damaged = crashed.wal.read_bytes()
    report = f"{crashed.wal} is damaged at offset {crashed.offsets[2]}"
    with pytest.raises(ServerError, match="exited with status 1") as refusal:
        start()
    assert report in str(refusal.value).splitlines()[-1]

    server = start(settings={"hbase.hlog.split.skip.errors": "true"})
    assert report in server.log()
    assert crashed.rows_of(server) == ROWS[:2] + ROWS[3:]
    server.stop()
    assert (server.data_dir / "oldWALs" / crashed.wal.name).read_bytes() == damaged


def test_damage_to_metas_wal_stops_the_start(start: Start, crashed: Crashed) -> None:
    [crashed.wal] = crashed.wal.parent.glob("*.meta")
    crashed.flip(crashed.offsets[0] + 40)
    with pytest.raises(ServerError, match=r"\.meta is damaged at offset"):
        start()


def test_idle_starts_leave_no_litter(start: Start, crashed: Crashed) -> None:
    for _ in range(2):
        start(lcores=8).kill()
    server = start(lcores=2)
    server.stop()
    [directory] = (server.data_dir / "WALs").iterdir()
    assert list(directory.iterdir()) == []
