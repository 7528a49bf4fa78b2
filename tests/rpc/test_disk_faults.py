"""What clients get from a dorsald whose disk is full, or has damaged a store file."""

import errno
import os
import subprocess
from pathlib import Path
from typing import Callable, Iterator

import pytest

from harness.dorsald import Dorsald
from harness.machine import Unavailable
from support.admin import content_of, flush, store_files
from support.rpc_connection import RpcError
from support.rpc_table import Columns, Table, check_actions, columns, connect, create_table
from support.stats import wait_for_stats

Start = Callable[..., Dorsald]
FAST_TICKS = {"hbase.master.cleaner.interval": 10}


@pytest.fixture
def disk(tmp_path: Path) -> Iterator[Path]:
    """A small file system as the data directory. Ask for it before start, so that it ends later."""
    data = tmp_path / "data"
    data.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", data],
                           capture_output=True, text=True)
    if mount.returncode != 0:
        raise Unavailable(f"cannot mount a tmpfs: {mount.stderr.strip()}")
    yield data
    subprocess.run(["umount", "--lazy", data], check=True)


def fill_up(disk: Path) -> Path:
    ballast = disk / "ballast"
    with pytest.raises(OSError) as failure:
        ballast.write_bytes(bytes(17 << 20))
    assert failure.value.errno == errno.ENOSPC
    return ballast


def write(server: Dorsald, table: Table, numbers: range) -> dict[bytes, Columns]:
    content: dict[bytes, Columns] = {b"%04d" % i: {b"f:q": os.urandom(1000)} for i in numbers}
    with connect(server) as connection:
        check_actions(connection.call(table.multi(content)))
    return content


def write_to_a_file_and_to_memory(server: Dorsald, table: Table) -> dict[bytes, Columns]:
    content = write(server, table, range(200))
    flush(server, "t")
    return content | write(server, table, range(200, 400))


def test_a_full_disk_refuses_writes_and_serves_reads_until_there_is_room(disk: Path,
                                                                         start: Start) -> None:
    settings = {**FAST_TICKS, "dorsal.disk.reserve": "2m"}
    server = start(settings=settings)
    table = create_table(server, "t")
    content = write_to_a_file_and_to_memory(server, table)

    ballast = fill_up(disk)
    wait_for_stats(server, disk_full=1)
    with pytest.raises(RpcError, match="java.io.IOException.*disk is full"):
        write(server, table, range(10))
    with pytest.raises(RpcError, match="No space left"):
        flush(server, "t")
    assert content_of(server, "t") == content

    ballast.unlink()
    wait_for_stats(server, disk_full=0)
    content |= write(server, table, range(400, 410))
    flush(server, "t")
    server.kill()
    assert content_of(start(settings=settings), "t") == content


def test_without_a_reserve_the_write_that_meets_the_full_disk_waits(disk: Path,
                                                                    start: Start) -> None:
    settings = {**FAST_TICKS, "dorsal.disk.reserve": 0}
    server = start(settings=settings)
    table = create_table(server, "t")
    content = write_to_a_file_and_to_memory(server, table)

    ballast = fill_up(disk)
    late: Columns = {b"f:q": os.urandom(1 << 20)}
    with connect(server) as waiting:
        waiting.socket.sendall(waiting.encode(table.put(b"late", late)))
        wait_for_stats(server, disk_full=1)
        with pytest.raises(RpcError, match="disk is full"):
            write(server, table, range(10))
        assert content_of(server, "t") == content
        ballast.unlink()
        waiting.receive().checked()

    server.kill()
    assert content_of(start(settings=settings), "t") == content | {b"late": late}


def test_a_damaged_block_fails_only_the_reads_that_need_it(start: Start) -> None:
    server = start()
    table = create_table(server, "t")
    content = write(server, table, range(200))
    flush(server, "t")
    [file] = store_files(server, "t")
    with file.open("r+b") as opened:
        opened.seek(file.read_bytes().index(content[b"0100"][b"f:q"]))
        opened.write(b"damage")

    complaint = f"DoNotRetryIOException.*offset \\d+ of {file}.*checksum"
    with connect(server) as connection:
        for _ in range(2):
            with pytest.raises(RpcError, match=complaint):
                connection.call(table.get(b"0100"))
        with pytest.raises(RpcError, match=complaint):
            table.read_all(connection)
        for row in (b"0000", b"0199"):
            assert columns(connection.call(table.get(row)).cells) == content[row]
    assert str(file) in server.log()
