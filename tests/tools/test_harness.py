"""The harness's choice of ports, on which every test with a server rests."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harness.machine import LOOPBACK, ROOT, free_ports


def test_no_client_can_be_given_a_servers_port() -> None:
    lowest_for_clients = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    assert max(free_ports(50)) < lowest_for_clients


def test_another_process_is_not_given_ports_that_are_still_unbound() -> None:
    ours = free_ports(20)
    program = "from harness.machine import free_ports; print(*free_ports(20))"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "tools")
    assert len({*ours, *map(int, printed.split())}) == 40


def test_a_port_in_use_is_passed_over(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    [taken] = free_ports(1)
    monkeypatch.setattr("harness.machine._SERVER_PORTS", [taken, *free_ports(1)])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with socket.create_server((LOOPBACK, taken)):
        assert taken not in free_ports(1) + free_ports(1)
