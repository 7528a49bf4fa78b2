"""The EAL's start, and ports that need no network namespace."""

import json
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Iterator

import pytest

import echo_program
from harness.machine import cpu_list

SAFE = ["--no-pci", "--no-huge", "--no-shconf", "-m", "64"]
SERVE = ["192.0.2.1/24", "none", "serve", "7"]


@pytest.fixture
def short_dir() -> Iterator[Path]:
    """A directory whose path leaves room for a Unix socket's name."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


def start_default(stack: ExitStack, runtime_dir: Path, *prefix: str) -> "subprocess.Popen[str]":
    process = stack.enter_context(subprocess.Popen(
        [*prefix, echo_program.PROGRAM, "idle"], text=True, stdout=subprocess.PIPE,
        stderr=subprocess.PIPE, env={**os.environ, "RUNTIME_DIRECTORY": str(runtime_dir)}))
    stack.callback(process.kill)
    return process


def first_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return process.stdout.readline()


def stop(process: "subprocess.Popen[str]") -> tuple[int, str, str]:
    process.terminate()
    output, errors = process.communicate(timeout=echo_program.TIMEOUT_S)
    return process.returncode, output, errors


def telemetry_pid(path: Path) -> int:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        connection.connect(str(path))
        return int(json.loads(connection.recv(1024))["pid"])


@pytest.mark.parametrize("cpus", [os.sched_getaffinity(0), {max(os.sched_getaffinity(0))}],
                         ids=["all", "last"])
def test_the_default_is_silent_and_has_an_lcore_for_each_allowed_cpu(short_dir: Path,
                                                                     cpus: set[int]) -> None:
    with ExitStack() as stack:
        process = start_default(stack, short_dir, "taskset", "--cpu-list", cpu_list(cpus))
        assert first_line(process) == f"ready with {min(len(cpus), 128)} lcores\n"
        assert stop(process) == (0, "", "")


def test_two_default_servers_keep_their_own_telemetry_sockets(short_dir: Path) -> None:
    usual = short_dir / "dpdk/rte/dpdk_telemetry.v2"
    with ExitStack() as stack:
        first = start_default(stack, short_dir)
        assert first_line(first).startswith("ready")
        second = start_default(stack, short_dir)
        assert first_line(second).startswith("ready")
        assert telemetry_pid(Path(f"{usual}:1")) == second.pid
        assert stop(second) == (0, "", "")
        assert telemetry_pid(usual) == first.pid
        assert stop(first) == (0, "", "")


def test_an_unusable_runtime_directory_costs_only_the_stats_socket(short_dir: Path) -> None:
    with ExitStack() as stack:
        process = start_default(stack, short_dir / "missing")
        assert first_line(process).startswith("ready")
        status, _, errors = stop(process)
    assert status == 0
    assert "there is no stats socket" in errors


@pytest.mark.parametrize("eal_options, cause", [
    (["--bogus"], "unrecognized option '--bogus'"),
    (["stray"], "'stray' is not an EAL option"),
    (["--lcores", "0@"], "--lcores"),
    (["--vdev=net_unheard_of0"], "net_unheard_of0"),
    (["--vdev=net_af_packet0,iface=no-such-link"], "cannot open DPDK port net_af_packet0"),
    (["--vdev=net_memif0,role=client,socket=no-such-memif-server"],
     "cannot start DPDK port net_memif0"),
    (["--vdev=net_null0", "-m", "4"], "raise -m"),
    ([], "there is no DPDK port"),
])
def test_a_failed_start_is_one_line_that_names_the_cause(eal_options: list[str],
                                                         cause: str) -> None:
    result = echo_program.run([echo_program.PROGRAM, *SAFE, *eal_options, "--", *SERVE])
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert cause in line


def test_two_ports_with_eight_queues_each_fit_in_256_mib() -> None:
    ports = ["net_null0,no-rx=1", "net_null1,no-rx=1"]
    with echo_program.serving(echo_program.command(ports, *SERVE, lcores=8)) as served:
        pass
    assert served.counters["nic_send_drops"] == 0


def memifs(directory: Path, role: str, count: int) -> list[str]:
    return [f"net_memif{i},id={i},role={role},socket={directory}/memif,socket-abstract=no"
            for i in range(count)]


def memif_sender(directory: Path, ports: int, lcores: int) -> list[str]:
    return echo_program.command(memifs(directory, "client", ports), "192.0.2.2/24", "none",
                                "send", "192.0.2.1:7", 32, 5000, 10, lcores=lcores)


@pytest.mark.parametrize("ports, server_lcores, client_lcores",
                         [(1, 1, 1), (1, 8, 3), (2, 1, 2), (2, 5, 1)])
def test_memif_joins_any_numbers_of_lcores(short_dir: Path, ports: int, server_lcores: int,
                                           client_lcores: int) -> None:
    with echo_program.serving(echo_program.command(memifs(short_dir, "server", ports), *SERVE,
                                                   lcores=server_lcores)) as served:
        echo_program.send(memif_sender(short_dir, ports, client_lcores))
    assert served.counters["tcp_accepted"] == 32


def test_like_ends_need_no_handover_and_the_server_outlives_its_clients(short_dir: Path) -> None:
    with echo_program.serving(echo_program.command(memifs(short_dir, "server", 2), *SERVE,
                                                   lcores=2)) as served:
        for _ in range(3):
            assert echo_program.send(memif_sender(short_dir, 2, 2))["nic_frames_handed_over"] == 0
    assert served.counters["tcp_accepted"] == 3 * 32
    assert served.counters["nic_frames_handed_over"] == 0
