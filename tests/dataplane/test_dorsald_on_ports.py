"""dorsald on DPDK ports with two queues, for clients on Linux's TCP, with 5% of frames lost."""

import ctypes
import os
import random
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Iterator, NamedTuple

import pytest

from harness.dorsald import Dorsald
from harness.veth import NIC_ADDRESS, Namespace, VethNetwork, veth_network
from support.rpc_connection import Connection
from support.rpc_table import Table, columns, connect, create_table
from support.stats import read_list, wait_for_stats

CLONE_NEWNET = 0x40000000
LARGEST_VALUE_BYTES = 10 * 2**20 - 100  # The rest of the cell counts towards the limit too.


class Link(NamedTuple):
    network: VethNetwork
    server: Dorsald
    clients: ThreadPoolExecutor  # Its threads are in the client's namespace.
    table: Table


def move_thread_into(namespace: Namespace) -> None:
    with open(f"/run/netns/{namespace.name}") as file:
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET) != 0:
            raise OSError(os.strerror(ctypes.get_errno()))


@pytest.fixture(params=["af_xdp", "af_packet"])
def link(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Link]:
    with ExitStack() as stack:
        network = stack.enter_context(veth_network(queues=2, loss=0.05))
        vdevs = network.af_xdp_vdevs() if request.param == "af_xdp" else network.af_packet_vdevs()
        server = stack.enter_context(Dorsald(tmp_path, lcores=3, namespace=network.server,
                                             vdevs=vdevs, nic_address=NIC_ADDRESS))
        clients = stack.enter_context(ThreadPoolExecutor(250, initializer=move_thread_into,
                                                         initargs=(network.client,)))
        table = clients.submit(create_table, server, "t", split_keys=[b"3", b"6"]).result()
        yield Link(network, server, clients, table)


def put_and_get(connection: Connection, table: Table, row: int, size: int) -> None:
    key = str(row).encode()
    content = {b"f:q": random.Random(row).randbytes(size)}
    connection.call(table.put(key, content))
    is_intact = columns(connection.call(table.get(key)).cells) == content
    assert is_intact


def test_a_cell_of_ten_mib_goes_in_and_comes_back(link: Link) -> None:
    with link.clients.submit(connect, link.server).result() as connection:
        put_and_get(connection, link.table, 1, LARGEST_VALUE_BYTES)
    assert link.network.dropped_frames() > 500
    assert link.server.telemetry()["tcp_retransmits"] > 100
    assert link.server.telemetry("/dorsal/tcp")["tcp_retransmits"] > 100
    ports = read_list(link.server, "ports")
    assert all(port["port"].startswith("net_af_") and port["is_up"] for port in ports)
    assert sum(port["queues"] for port in ports) == 2
    for direction in ("received_bytes", "sent_bytes"):
        assert sum(port[direction] for port in ports) > LARGEST_VALUE_BYTES


def test_a_thousand_connections_are_open_and_served_at_once(link: Link) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    rows = range(1000)
    with ExitStack() as stack:
        connections = [stack.enter_context(connection)
                       for connection in link.clients.map(lambda _: connect(link.server), rows)]
        list(link.clients.map(lambda row: put_and_get(connections[row], link.table, row, 2000),
                              rows))
        wait_for_stats(link.server, tcp_connections=len(rows))
    wait_for_stats(link.server, tcp_connections=0)
    assert link.network.dropped_frames() > 200
