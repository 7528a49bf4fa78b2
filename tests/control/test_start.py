"""dorsald's command line, its refusals to start, and the process that it becomes."""

import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, Unavailable, built
from harness.veth import veth_network
from support.rpc_table import create_table


def content(directory: Path) -> dict[Path, tuple[int, int]]:
    return {path: (path.stat().st_size, path.stat().st_mtime_ns)
            for path in (directory, *directory.rglob("*")) if path.exists()}


def refusal(server: Dorsald, *more_arguments: str) -> str:
    """The one line with which it refuses to start, having left its directory alone."""
    before = content(server.data_dir)
    ended = subprocess.run([*server.command, "-D", "harmless=1", *more_arguments], text=True,
                           env=server.environment, capture_output=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert content(server.data_dir) == before
    [line] = ended.stderr.splitlines()
    return line


@pytest.mark.parametrize("flag, start", [("--help", "Usage: dorsald"), ("--version", "dorsald 0.")])
def test_help_and_version_start_nothing(tmp_path: Path, flag: str, start: str) -> None:
    printed = subprocess.check_output([built("dorsald"), flag], cwd=tmp_path, text=True)
    assert printed.startswith(start) and not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments, cause", [
    (["--frobnicate"], "--frobnicate"),
    (["-xyz"], "-xyz"),
    (["stray"], "'stray'"),
    (["--data"], "--data needs a value"),
    (["--data", ""], "--data needs a value"),
    (["--data", "--lookup-port=0"], "--data needs a value"),
    (["--data", "hdfs://namenode/hbase"], "not the URI"),
    (["--listen", "16020"], "--listen: '16020'"),
    (["--lookup-port", "65536"], "'65536'"),
    (["--lookup-port", "a\nb"], r"'a\x0Ab'"),
    (["--gateway", "192.0.2.9"], "--gateway needs --nic-address"),
    (["--nic-address", "192.0.2.1"], "192.0.2.1"),
    (["--nic-address", "192.0.2.1/24"], "DPDK port"),
    (["--zookeeper", "localhost:1"], "--zookeeper and --lookup-port exclude each other"),
    (["--join"], "--join needs --zookeeper"),
    (["--http", "16030"], "--http: "),
    (["--conf", "/nonexistent.xml"], "/nonexistent.xml"),
    (["-D", "dorsal.memory.budget=lots"], "dorsal.memory.budget=lots"),
    (["-D", "dorsal.bulkload.directories=/srv,here"], "absolute paths"),
    (["-D", "hbase.regionserver.region.split.policy=Busy"], "policy=Busy"),
    (["-Dhbase.security.authentication=kerberos"], "Kerberos"),
])
def test_bad_argument_is_named(tmp_path: Path, arguments: list[str], cause: str) -> None:
    assert cause in refusal(Dorsald(tmp_path), *arguments)


@pytest.mark.parametrize("which", ["port", "lookup_port"])
def test_port_in_use_is_named(tmp_path: Path, which: str) -> None:
    server = Dorsald(tmp_path)
    port = getattr(server, which)
    with socket.create_server((LOOPBACK, port)):
        assert f"{LOOPBACK}:{port}: Address already in use" in refusal(server)


def test_second_server_on_a_directory_is_refused(tmp_path: Path) -> None:
    with Dorsald(tmp_path) as first:
        assert str(first.data_dir) in refusal(Dorsald(tmp_path))
        create_table(first, "t")


def test_data_directory_that_is_a_file_is_refused(tmp_path: Path) -> None:
    server = Dorsald(tmp_path)
    server.data_dir.touch()
    assert str(server.data_dir) in refusal(server)


def test_unwritable_directory_is_refused(tmp_path: Path) -> None:
    server = Dorsald(tmp_path)
    server.data_dir.mkdir(mode=0o555)
    if os.geteuid() == 0:
        server.command[:0] = ["setpriv", "--bounding-set=-dac_override"]
    assert "Permission denied" in refusal(server)


@pytest.mark.parametrize("path, data, cause", [
    ("data/hbase/meta/1588230740/info/4567", b"no HFile", "info/4567"),
    ("hbase.version", b"PBUF\x0a\x017", "hbase.version is 7"),
    ("hbase.id", b"\0\0\0\0", "hbase.id is damaged"),
])
def test_directory_that_dorsal_cannot_read_is_refused(tmp_path: Path, path: str, data: bytes,
                                                      cause: str) -> None:
    server = Dorsald(tmp_path)
    (server.data_dir / path).parent.mkdir(parents=True)
    (server.data_dir / path).write_bytes(data)
    assert cause in refusal(server)


def test_directory_of_a_running_stock_master_is_refused(tmp_path: Path) -> None:
    server = Dorsald(tmp_path)
    log = server.data_dir / "MasterData/WALs/host,16000,1/host%2C16000%2C1.2"
    log.parent.mkdir(parents=True)
    with log.open("wb"):
        assert "a stock HBase is still running" in refusal(server)
    with server:
        assert not log.exists()


def test_settings_come_from_the_file_and_the_command_line(tmp_path: Path) -> None:
    site = tmp_path / "hbase-site.xml"
    site.write_text("""<configuration>
        <property><name>dorsal.memory.budget</name><value>1g</value></property>
        <property><name>hbase.regionserver.msginterval</name><value>9</value></property>
        </configuration>""")
    server = Dorsald(tmp_path, lcores=3, settings={"dorsal.memory.budget": "64m"})
    server.command += ["--conf", str(site)]
    with server:
        stats = server.telemetry()
        assert (stats["memory_budget_bytes"], stats["lcores"]) == (64 << 20, 3)
        assert "WARN the setting hbase.regionserver.msginterval has no effect" in server.log()


def test_defaults_serve_from_the_working_directory_until_sigint(tmp_path: Path) -> None:
    with subprocess.Popen([built("dorsald"), "--listen", f"{LOOPBACK}:0", "--lookup-port", "0"],
                          cwd=tmp_path, env=Dorsald(tmp_path).environment, text=True,
                          stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout is not None
            host, port = process.stdout.readline().removeprefix("dorsald ready on ").split(":")
            socket.create_connection((host, int(port))).close()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert (tmp_path / "data/hbase.version").read_bytes() == b"PBUF\x0a\x018"
    assert (tmp_path / "data/data/hbase/meta/1588230740/.regioninfo").exists()


def test_wildcard_address_is_never_what_clients_are_told(tmp_path: Path) -> None:
    with veth_network() as network:
        server = Dorsald(tmp_path, namespace=network.client)
        server.command += ["--listen", f"0.0.0.0:{server.port}"]
        with server:
            assert f"inet {server.host}/" in network.client.run("ip", "address", "show", "c0")


def test_only_lcores_are_pinned_and_descriptors_are_plenty(tmp_path: Path) -> None:
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        raise Unavailable("pinning shows only with two CPUs")
    server = Dorsald(tmp_path)
    server.command[server.command.index("--lcores") + 1] = f"0@{min(cpus)}"
    server.command[:0] = ["prlimit", "--nofile=256:"]
    with server:
        create_table(server, "t")
        assert os.sched_getaffinity(server.pid) == {min(cpus)}
        for thread in Path(f"/proc/{server.pid}/task").iterdir():
            thread_name = (thread / "comm").read_text()
            is_dpdks = thread_name.startswith(("eal-", "rte_", "telemetry"))
            if int(thread.name) != server.pid and not is_dpdks:
                assert os.sched_getaffinity(int(thread.name)) == cpus, thread_name
        soft, hard = resource.prlimit(server.pid, resource.RLIMIT_NOFILE)
        assert soft == hard
