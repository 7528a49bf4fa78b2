"""Dorsal's TCP against Linux's, over a veth with two queues."""

import re
import subprocess
import sys
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Iterator

import pytest

import echo_program
from echo_program import PORT
from harness.veth import CLIENT_IP, NIC_ADDRESS, SERVER_IP, VethNetwork, veth_network

KERNEL_ECHO = (sys.executable, str(Path(__file__).with_name("kernel_echo.py")))
MIB = 1 << 20
LOSS = 0.05
FAR_IP = "198.51.100.7"

each_port_kind = pytest.mark.parametrize("kind", ["af_xdp", "af_packet"])


def vdevs(network: VethNetwork, kind: str) -> list[str]:
    return network.af_xdp_vdevs() if kind == "af_xdp" else network.af_packet_vdevs()


def dorsal_serving(network: VethNetwork, kind: str, lcores: int = 2,
                   gateway: str = "none") -> AbstractContextManager[echo_program.Served]:
    return echo_program.serving(echo_program.command(
        vdevs(network, kind), NIC_ADDRESS, gateway, "serve", PORT, lcores=lcores,
        namespace=network.server))


def dorsal_sender(network: VethNetwork, kind: str, connections: int, size: int,
                  host: str = CLIENT_IP, gateway: str = "none") -> list[str]:
    return echo_program.command(vdevs(network, kind), NIC_ADDRESS, gateway, "send",
                                f"{host}:{PORT}", connections, size, 1, lcores=3,
                                namespace=network.server)


def linux_sends(network: VethNetwork, connections: int, size: int) -> None:
    network.client.run(*KERNEL_ECHO, "send", SERVER_IP, *map(str, (PORT, connections, size)))


@contextmanager
def linux_serving(network: VethNetwork, host: str = CLIENT_IP) -> Iterator[None]:
    with subprocess.Popen(network.client.command(*KERNEL_ECHO, "serve", host, str(PORT)),
                          stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline() == b"ready\n"
            yield
        finally:
            process.kill()


@each_port_kind
@pytest.mark.parametrize("lcores", [1, 2, 8])
def test_any_number_of_lcores_serves_two_queues(kind: str, lcores: int) -> None:
    with veth_network(queues=2) as network, dorsal_serving(network, kind, lcores) as served:
        linux_sends(network, connections=64, size=100_000)
    assert served.counters["tcp_accepted"] == 64
    assert served.counters["ip_bad_checksums"] == 0
    assert (served.counters["nic_frames_handed_over"] > 0) == (lcores > 1)


@each_port_kind
def test_ten_mib_are_echoed_despite_loss(kind: str) -> None:
    with veth_network(queues=2, loss=LOSS) as network, dorsal_serving(network, kind) as served:
        linux_sends(network, connections=1, size=10 * MIB)
        assert network.dropped_frames() > 500
    assert served.counters["tcp_fast_recoveries"] > served.counters["tcp_timeouts"]
    assert served.counters["tcp_out_of_order"] > 0


@each_port_kind
def test_a_thousand_connections_are_served_despite_loss(kind: str) -> None:
    with veth_network(queues=2, loss=LOSS) as network, dorsal_serving(network, kind) as served:
        linux_sends(network, connections=1000, size=3000)
        assert network.dropped_frames() > 200
    assert served.counters["tcp_accepted"] == 1000


@each_port_kind
def test_dorsal_opens_connections_to_linux_despite_loss(kind: str) -> None:
    with veth_network(queues=2, loss=LOSS) as network, linux_serving(network):
        counters = echo_program.send(dorsal_sender(network, kind, connections=50, size=200_000))
    assert counters["tcp_retransmits"] > 0


@pytest.mark.parametrize("option", ["tcp_sack", "tcp_timestamps", "tcp_window_scaling"])
def test_a_peer_may_lack_an_option(option: str) -> None:
    with veth_network(queues=2, loss=0.01) as network, dorsal_serving(network, "af_packet"):
        network.client.run("sh", "-c", f"echo 0 > /proc/sys/net/ipv4/{option}")
        linux_sends(network, connections=4, size=MIB // 2)


@each_port_kind
def test_ping_is_answered(kind: str) -> None:
    with veth_network(queues=2) as network, dorsal_serving(network, kind):
        for size in (0, 57, 1472):
            report = network.client.run("ping", "-c", "2", "-i", "0.02", "-w", "10", "-s",
                                        str(size), SERVER_IP)
            assert " 2 received" in report
            assert not re.search("wrong|BAD|DUP", report)


def test_a_host_behind_the_gateway_is_reached_both_ways() -> None:
    with veth_network(queues=2) as network:
        network.client.run("ip", "address", "add", f"{FAR_IP}/32", "dev", "lo")
        # Linux would otherwise answer ARP for that address on every interface.
        network.client.run("sh", "-c", "echo 1 > /proc/sys/net/ipv4/conf/c0/arp_ignore")
        network.client.run("ip", "route", "add", SERVER_IP, "dev", "c0", "src", FAR_IP)
        with dorsal_serving(network, "af_packet", gateway=CLIENT_IP):
            linux_sends(network, connections=8, size=10_000)
        with linux_serving(network, FAR_IP):
            echo_program.send(dorsal_sender(network, "af_packet", 8, 10_000, FAR_IP, CLIENT_IP))
            without = echo_program.run(dorsal_sender(network, "af_packet", 1, 1, FAR_IP))
    assert without.returncode == 1
    assert "there is no gateway" in without.stderr


def test_a_closed_port_refuses_in_both_directions() -> None:
    with veth_network(queues=2) as network:
        dorsal = echo_program.run(dorsal_sender(network, "af_packet", connections=1, size=1))
        with dorsal_serving(network, "af_packet"):
            linux = echo_program.run(
                network.client.command(*KERNEL_ECHO, "send", SERVER_IP, "9", "1", "1"))
    assert "Connection refused" in dorsal.stderr
    assert "ConnectionRefusedError" in linux.stderr


def test_a_port_with_checksum_offload_and_rss_serves_linux() -> None:
    """Of the drivers that need no hardware, only TAP's offers them."""
    with veth_network() as network:
        # The TAP is the whole link here, so both ends are in the client's namespace.
        network.client.run("ip", "link", "delete", "c0")
        with echo_program.serving(echo_program.command(
                ["net_tap0,iface=t0"], NIC_ADDRESS, "none", "serve", PORT, lcores=2,
                namespace=network.client), may_warn=True) as served:
            network.client.run("ip", "address", "add", f"{CLIENT_IP}/24", "dev", "t0")
            linux_sends(network, connections=16, size=100_000)
    assert served.counters["tcp_accepted"] == 16
