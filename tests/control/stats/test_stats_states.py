"""What is shown of a server that cannot serve, and how one is found among several."""

import ctypes
import os
import re
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

import pytest

from harness.machine import LOOPBACK, Unavailable
from support.admin import ask, name
from support.rpc_table import create_table
from watched_server import Watched, eventually

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207


def health(server: Watched) -> tuple[int, str] | None:
    try:
        page = server.get("/health")
    except ConnectionRefusedError:
        return None
    return page.status, page.text


@contextmanager
def first_lcore_frozen(server: Watched) -> Iterator[None]:
    """That lcore is the main thread, and the other threads go on."""
    def trace(request: int) -> None:
        if ctypes.CDLL(None, use_errno=True).ptrace(request, server.pid, None, None) != 0:
            raise Unavailable(f"ptrace: {os.strerror(ctypes.get_errno())}")

    trace(PTRACE_SEIZE)
    trace(PTRACE_INTERRUPT)
    os.waitpid(server.pid, 0)
    try:
        yield
    finally:
        trace(PTRACE_DETACH)


def test_an_http_port_in_use_refuses_the_start_before_any_write(tmp_path: Path) -> None:
    server = Watched(tmp_path)
    with socket.create_server((LOOPBACK, server.http_port)):
        ended = subprocess.run(server.command, env=server.environment, text=True,
                               capture_output=True, timeout=60)
    assert ended.returncode == 1 and not server.data_dir.exists()
    assert f"{LOOPBACK}:{server.http_port}: Address already in use (--http)" in ended.stderr


@pytest.mark.plain_build_only
def test_health_fails_while_the_server_starts(tmp_path: Path) -> None:
    server = Watched(tmp_path)
    with socket.create_server((LOOPBACK, 0)) as silent_zookeeper:
        at = server.command.index("--lookup-port")
        server.command[at:at + 2] = "--zookeeper", f"{LOOPBACK}:{silent_zookeeper.getsockname()[1]}"
        server.launch()
        try:
            assert eventually(lambda: health(server)) == (503, "the server is starting\n")
            assert server.telemetry() is None
            ended = server.dorsalctl("stats")
            assert ended.returncode == 3 and "the server is starting" in ended.stderr
        finally:
            server.kill()


@pytest.mark.plain_build_only
def test_health_fails_with_a_stuck_lcore_and_from_the_signal_on(tmp_path: Path) -> None:
    with Watched(tmp_path) as server:
        assert health(server) == (200, "ok\n")
        with first_lcore_frozen(server):
            eventually(lambda: health(server) == (503, "an lcore does not answer\n"))
            assert server.telemetry()["lcores"] == 1
            server.process.terminate()
            eventually(lambda: health(server) == (503, "the server is stopping\n"))
            assert server.telemetry()["lcores"] == 1


@pytest.mark.plain_build_only
def test_health_fails_on_a_full_disk_and_nothing_unmeasured_is_reported(tmp_path: Path) -> None:
    settings = {"dorsal.disk.reserve": 2**60, "dorsal.stats.detailed": "false"}
    with Watched(tmp_path, settings=settings) as server:
        eventually(lambda: health(server) == (503, "the disk is full, so writes are refused\n"))
        assert "\ndorsal_healthy 0\n" in server.get("/metrics").text
        assert "percentile" not in server.get("/jmx").text
        text = server.dorsalctl("stats").stdout
        assert "Warning: the disk is full" in text and "dorsal.stats.detailed=false" in text


@pytest.mark.plain_build_only
def test_health_fails_until_a_region_can_be_opened(tmp_path: Path) -> None:
    server = Watched(tmp_path)
    if os.geteuid() == 0:
        server.command[:0] = ["setpriv", "--bounding-set=-dac_override"]
    with server:
        create_table(server, "t")
        [region] = server.data_dir.glob("data/default/t/[0-9a-f]*")
        drafts = region / ".tmp"  # A region empties this as it opens.
        (drafts / "draft").mkdir(parents=True)
        drafts.chmod(0o555)
        ask(server, "AddColumn", table_name=name("t"), column_families={"name": b"g"})
        eventually(lambda: health(server) == (503, "some regions could not be opened\n"))
        drafts.chmod(0o755)
        eventually(lambda: health(server) == (200, "ok\n"))


@pytest.mark.plain_build_only
def test_ports_and_tcp_appear_with_a_nic(tmp_path: Path) -> None:
    with Watched(tmp_path, vdevs=["net_null0,no-rx=1"], nic_address="192.0.2.1/24") as server:
        lines = server.get("/metrics").text.splitlines()
        assert {'dorsal_port_up{port="net_null0"} 1', "# TYPE dorsal_tcp_connections gauge",
                "dorsal_tcp_retransmits_total 0"} < set(lines)
        text = server.dorsalctl("stats").stdout
        assert re.search(r"^net_null0 +yes +1 ", text, re.MULTILINE) and "\n== tcp\n" in text


@pytest.mark.plain_build_only
def test_file_prefix_picks_among_several_servers(tmp_path: Path) -> None:
    first, twin, other = servers = [Watched(tmp_path / name) for name in "abc"]
    twin.environment = other.environment = first.environment
    other.command.insert(other.command.index("--"), "--file-prefix=other")
    with first, twin, other:
        ended = first.dorsalctl("stats")
        choices = re.findall(r"--file-prefix (\S+) +\(pid (\d+)", ended.stderr)
        assert ended.returncode == 2
        assert dict(choices) == {"rte:0": str(first.pid), "rte:1": str(twin.pid),
                                 "other": str(other.pid)}
        for server, prefix in zip(servers, ("rte:0", "rte:1", "other")):
            picked = first.stats("server", "--file-prefix", prefix)["server"]
            assert f",{server.port}," in picked["name"]

        first.kill()  # These leave their sockets behind.
        other.kill()
        assert f",{twin.port}," in first.stats("server")["server"]["name"]
