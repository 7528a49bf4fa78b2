"""dorsal-bench against real servers, and against ones that are dead or stalled."""

import json
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

import pytest

from benchmark.client import BenchmarkError, Client, memif_vdev
from benchmark.method import Table
from harness import veth
from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, built, free_ports
from harness.stock_hbase import StockHBase

BRIEFLY = ("--duration=0.5", "--warm-up=0", "--connections=4")


@pytest.fixture(scope="module", params=["dorsal-sockets", "dorsal-memif", "stock"])
def client(request: pytest.FixtureRequest,
           tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    directory = tmp_path_factory.mktemp("server")
    with tempfile.TemporaryDirectory() as short_path:
        memif = Path(short_path, "memif")
        if request.param == "stock":
            made = Client(StockHBase(directory))
        elif request.param == "dorsal-sockets":
            made = Client(Dorsald(directory))
        else:
            made = Client(Dorsald(directory, vdevs=[memif_vdev("server", memif)],
                                  nic_address=veth.NIC_ADDRESS), memif)
        with made.server:
            yield made


def failure_of(*arguments: str) -> tuple[int, str]:
    """The exit status, and the one line of complaint."""
    result = subprocess.run([built("dorsal-bench"), *arguments], capture_output=True, text=True,
                            timeout=60)
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    return result.returncode, line


def test_loads_several_regions_and_reads_them_back(client: Client) -> None:
    table = ("--table=loaded", "--rows=1050")
    loaded = client.run("load", *table, "--regions=3", "--connections=4")
    assert (loaded["calls"], loaded["rows"]) == (11, 1050)
    read = client.run("get", *table, *BRIEFLY, "--in-flight=8", "--rate=1000")
    assert read["calls"] == read["rows"] == 500
    assert 0 < read["latency_us"]["p50"] <= read["latency_us"]["p99"] <= read["latency_us"]["max"]


@pytest.mark.parametrize("command", ["put", "multi"])
def test_writes_change_the_value_and_the_old_one_fails_a_read(client: Client, command: str) -> None:
    table = (f"--table={command}", "--rows=1")
    client.run("load", *table, "--salt=1")
    client.run(command, *table, *BRIEFLY, "--salt=2", "--rate=20")
    client.run("get", *table, *BRIEFLY, "--salt=2", "--rate=20")
    with pytest.raises(BenchmarkError, match=r"row \w{16} has a wrong value.*\(status 1\)"):
        client.run("get", *table, *BRIEFLY, "--salt=1")


def test_increments_count_on_from_run_to_run(client: Client) -> None:
    table = ("--table=counter", "--rows=1")
    client.run("load", *table)
    for _ in range(2):
        assert client.run("increment", *table, *BRIEFLY, "--rate=100")["calls"] == 50


def test_a_peer_that_does_not_get_the_value_fails_the_run(tmp_path: Path) -> None:
    table = ("--table=copied", "--rows=3")
    with Dorsald(tmp_path / "source") as source, Dorsald(tmp_path / "peer") as unlinked:
        client = Client(source)
        for each in (client, Client(unlinked)):
            each.run("load", *table, "--salt=1")
        watch = (*table, f"--peer={unlinked.host}:{unlinked.port}")
        assert client.run("wait-copy", *watch, "--salt=1")["answered_monotonic_ns"] > 0
        for command in ("wait-copy", "lag"):
            with pytest.raises(BenchmarkError, match="had not reached the peer"):
                client.run(command, *watch, "--salt=2", "--timeout=1")


def test_missing_row_fails_the_run(client: Client) -> None:
    client.run("load", "--table=short", "--rows=10")
    with pytest.raises(BenchmarkError, match=r"row \w{16} is missing"):
        client.run("get", "--table=short", "--rows=20", *BRIEFLY, "--in-flight=8")


def test_scans_cross_regions_and_replies(client: Client) -> None:
    table = ("--table=scanned", "--rows=3001", "--value-bytes=3000")
    client.run("load", *table, "--regions=3", "--connections=4")
    ranges = client.run("scan", *table, *BRIEFLY, "--scan-rows=400", "--rate=20")
    assert (ranges["calls"], ranges["rows"]) == (10, 4000)
    whole = client.run("full-scan", *table, "--connections=2")
    assert (whole["calls"], whole["rows"]) == (2, 3001)
    assert client.run("sift", *table, "--connections=2")["rows"] == 3001
    with pytest.raises(BenchmarkError, match="missing from a scan|foreign cell|were left"):
        client.run("sift", *table, "--salt=1")


@pytest.mark.parametrize("wrong, complaint", [
    ("--rows=11", "is missing from a scan|foreign cell"),
    ("--rows=9", "returned 10 rows where 9 were left"),
    ("--salt=1", "wrong value"),
])
def test_scan_notices_a_missing_extra_or_wrong_row(client: Client, wrong: str,
                                                   complaint: str) -> None:
    client.run("load", "--table=ten", "--rows=10")
    with pytest.raises(BenchmarkError, match=complaint):
        client.run("full-scan", "--table=ten", "--rows=10", "--connections=1", wrong)


def test_flushes_add_store_files_and_a_compaction_joins_them(client: Client) -> None:
    table = Table(client, "upkept", 100)
    for flushes in (1, 2):
        table.run("load")
        table.run("flush")
        assert len(table.store_files()) == flushes
    flushed = set(table.store_files())
    table.run("compact")
    assert len(set(table.store_files()) - flushed) == 1


def test_wait_row_does_not_retry_a_wrong_answer(client: Client) -> None:
    client.run("load", "--table=awaited", "--rows=10")
    client.run("wait-row", "--table=awaited", "--rows=10")
    with pytest.raises(BenchmarkError, match=r"dorsal-bench: row \w{16} is missing"):
        client.run("wait-row", "--table=awaited", "--rows=11")


def test_load_sends_refused_writes_again(tmp_path: Path) -> None:
    impatient = {"hbase.hregion.memstore.block.multiplier": 1, "hbase.busy.wait.duration": 1}
    with Dorsald(tmp_path, settings=impatient) as server:
        table = Table(Client(server), "busy", 50_000)
        assert table.run("load", "--flush-mib=1")["retries"] > 0
        assert table.run("full-scan")["rows"] == table.rows


def test_missing_table_is_named(client: Client) -> None:
    with pytest.raises(BenchmarkError, match="table absent is not in hbase:meta"):
        client.run("get", "--table=absent")


def test_exception_fails_the_run_with_its_class(client: Client) -> None:
    with pytest.raises(BenchmarkError, match=r"dorsal-bench: org\S+DoNotRetryIOException"):
        client.run("load", "--table=huge", "--rows=1", "--batch=1", "--connections=1",
                   f"--value-bytes={11 * 2**20}")


def test_fixed_rate_makes_every_call_that_is_due_after_the_warm_up(client: Client) -> None:
    client.run("load", "--table=paced", "--rows=10")
    result = client.run("get", "--table=paced", "--rows=10", "--rate=200", "--warm-up=0.25",
                        "--duration=0.5")
    assert result["calls"] == 100


def test_wait_says_when_the_server_answered(client: Client) -> None:
    before_ns = time.monotonic_ns()
    assert before_ns < client.run("wait")["answered_monotonic_ns"] < time.monotonic_ns()


ONCE = ("--duration=0.01", "--warm-up=0", "--rate=100", "--connections=1")


@pytest.fixture(scope="module")
def visited(client: Client) -> Table:
    table = Table(client, "visited", 3000)
    table.run("load", "--regions=2")
    return table


def test_filtered_range_scan_is_checked(visited: Table) -> None:
    scan = ("scan", "--filter", "--scan-rows=2000", *ONCE)
    assert visited.run(*scan)["rows"] == 2000
    with pytest.raises(BenchmarkError, match="missing from a scan|foreign cell|were left|excludes"):
        visited.run(*scan, "--salt=1")


def test_sleeping_generator_makes_every_lookup_that_is_due(visited: Table) -> None:
    # With one in flight and so little time between them, some find no free place when due.
    assert visited.run("locate", *ONCE, "--sleep", "--rate=5000")["calls"] == 50


@pytest.mark.parametrize("command", ["socket-get", "template"])
def test_call_on_sockets_of_its_own_is_checked(visited: Table, command: str) -> None:
    server = visited.client.server
    arguments = (command, f"--zookeeper={server.host}:{server.lookup_port}", "--connections=2")
    with pytest.raises(BenchmarkError, match="wrong value"):
        visited.run(*arguments, "--salt=1")
    assert visited.run(*arguments, "--warm-up=0", "--duration=0.1")["calls"] > 0


def test_idle_connections_are_held_until_input_ends(visited: Table) -> None:
    with visited.start("idle", "--connections=100") as run:
        assert run.stdout is not None
        assert json.loads(run.stdout.readline()) == {"idle_connections": 100}
        assert run.poll() is None
        visited.client.result(run)


def test_wrong_echo_fails_the_run() -> None:
    with socket.create_server((LOOPBACK, 0)) as listener:
        command = [built("dorsal-bench"), "echo", "--connections=1",
                   f"--server={LOOPBACK}:{listener.getsockname()[1]}"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            with listener.accept()[0] as peer:
                peer.sendall(peer.recv(1024)[::-1])
                assert "an echo differs" in run.communicate()[1]


REDIS_GET = b"*2\r\n$3\r\nGET\r\n$16\r\ne220a8397b1dcdaf\r\n"  # Of the first row.


@pytest.mark.parametrize("command, request_start, reply, complaint", [
    ("redis-get", REDIS_GET, b"$-1\r\n", "a wrong reply starts with $-1"),
    ("redis-get", REDIS_GET, b"$100\r\n" + bytes(100) + b"\r\n", "a wrong reply"),
    ("redis-get", REDIS_GET, b"$100\r\n", "the server closed the connection"),
    ("redis-put", b"*3\r\n$3\r\nSET\r\n", b"-OOM\r\n", "a wrong reply starts with -OOM"),
    ("stream-echo", b"\0\0\0\x10\0\0\0\x08", bytes(8), "a wrong reply"),
])
def test_wrong_reply_in_a_pipeline_fails_the_run(command: str, request_start: bytes, reply: bytes,
                                                 complaint: str) -> None:
    with socket.create_server((LOOPBACK, 0)) as listener:
        with subprocess.Popen([built("dorsal-bench"), command, "--connections=1", "--rows=1",
                               f"--server={LOOPBACK}:{listener.getsockname()[1]}"],
                              stderr=subprocess.PIPE, text=True) as run:
            with listener.accept()[0] as peer:
                assert peer.recv(1024).startswith(request_start)
                peer.sendall(reply)
            assert complaint in run.communicate()[1]


def test_sizes_for_an_echo_are_those_of_each_call(client: Client) -> None:
    table = Table(client, "sized", 1)
    table.run("load", "--value-bytes=10000")
    get, put = (table.run(command, *ONCE, "--value-bytes=10000") for command in ("get", "put"))
    assert 10_000 < get["reply_bytes"] < 10_200 and 16 < get["request_bytes"] < 200
    assert 10_000 < put["request_bytes"] < 10_200 and 8 <= put["reply_bytes"] < 50
    mix = table.run("mix", *ONCE, "--rate=10000", "--value-bytes=10000")
    assert 3500 < mix["request_bytes"] < 6500 and 3500 < mix["reply_bytes"] < 6500


@pytest.fixture
def stallable(tmp_path: Path) -> Iterator[Client]:
    with Dorsald(tmp_path) as server:
        Client(server).run("load", "--rows=10")
        yield Client(server)
        server.process.send_signal(signal.SIGCONT)


def stall_once_writing(client: Client, run: "subprocess.Popen[str]") -> None:
    """Stops the server as soon as the run's Puts, which have another salt, reach it."""
    with pytest.raises(BenchmarkError, match="wrong value"):
        while run.poll() is None:
            client.run("get", "--rows=1", "--rate=100", "--duration=0.01", "--warm-up=0")
    client.server.process.send_signal(signal.SIGSTOP)


def test_stall_shows_in_every_call_that_it_delays(stallable: Client) -> None:
    with stallable.start("put", "--rows=1", "--salt=1", "--connections=1", "--rate=100",
                         "--warm-up=0", "--duration=3") as run:
        stall_once_writing(stallable, run)
        time.sleep(1)
        stallable.server.process.send_signal(signal.SIGCONT)
        result = stallable.result(run)
    # One call was in flight during the stall, but a hundred were due.
    assert result["calls"] == 300
    assert result["latency_us"]["p90"] > 500_000


def test_server_that_stops_answering_ends_the_run(stallable: Client) -> None:
    with stallable.start("put", "--rows=1", "--salt=1", "--rate=100", "--duration=60",
                         "--timeout=2") as run:
        stall_once_writing(stallable, run)
        with pytest.raises(BenchmarkError, match="no reply 2 s after it was due"):
            stallable.result(run)


def test_silent_server_ends_the_run() -> None:
    with socket.create_server((LOOPBACK, 0)) as listener:
        server = f"{LOOPBACK}:{listener.getsockname()[1]}"
        assert failure_of("get", f"--server={server}", "--timeout=0.2") == (
            1, f"dorsal-bench: no answer from {server} within 0.2 s")


@pytest.mark.parametrize("command", ["get", "wait"])
def test_closed_port_is_named(command: str) -> None:
    server = f"{LOOPBACK}:{free_ports(1)[0]}"
    status, line = failure_of(command, f"--server={server}", "--timeout=1")
    assert status == 1 and line.endswith(f"{server}: Connection refused")


@pytest.mark.parametrize("arguments, complaint", [
    ("", "no command"),
    ("erase", "unknown command 'erase'"),
    ("get put", "'put' follows the command"),
    ("get --bogus", "unknown option '--bogus'"),
    ("get -xy", "unknown option '-x'"),
    ("get --rows", "--rows needs a value"),
    ("get --rows=0", "--rows takes a whole number from 1"),
    ("get --rows=-1", "--rows takes a whole number"),
    ("get --rows=4294967296", "--rows takes a whole number"),
    ("get --duration=nan", "--duration takes seconds"),
    ("get --table=\x1b", r"--table cannot be '\x1B'"),
    ("get --server=127.0.0.1", "is not HOST:PORT"),
    ("get --nic-address=192.0.2.2", "is not IP/PREFIX"),
    ("get --gateway=192.0.2.1", "--gateway needs --nic-address"),
    ("load --rate=5", "--rate is for get, put, mix, multi, increment, scan, locate"),
    ("get --flush-midway", "--flush-midway is for mix"),
    ("stream-echo --reply-bytes=7", "--reply-bytes takes a whole number from 8"),
    ("load --count-refusals", "--count-refusals is for get"),
    ("get --filter", "--filter is for scan"),
    ("limit-user", "--limit and the limit- commands need each other"),
    ("lag", "--peer is for wait-copy and lag"),
    ("socket-get --in-flight=2", "socket-get has one call in flight"),
    ("echo --value-bytes=2000", "an echo holds at most 1 KiB"),
    ("multi --value-bytes=1000000", "over 1 GiB would be in flight"),
    ("--no-pci -- get", "EAL options need --nic-address"),
])
def test_bad_command_line_gets_one_line(arguments: str, complaint: str) -> None:
    # Should a mistake be accepted, the run finds a closed port instead of somebody's server.
    eal, separator, own = arguments.rpartition("-- ")
    status, line = failure_of(*(eal + separator).split(),
                              f"--server={LOOPBACK}:{free_ports(1)[0]}", *own.split())
    assert status == 2 and complaint in line
