"""Dorsal's figures, from a fresh dorsald for each transport."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Collection, Iterator

from benchmark import method, process
from benchmark.client import Client, memif_vdev
from benchmark.method import Plan
from benchmark.rows import LOADS_IN_ORDER, MEMORY, START, Transport, Work
from harness import veth
from harness.dorsald import Dorsald


def measure(plan: Plan, transport: Transport, works: Collection[Work]) -> dict[Work, float]:
    """Raises Unavailable if the machine cannot provide the transport."""
    method.progress(f"Dorsal on {transport.value}")
    figures = {}
    if START in works:
        figures[START] = method.median_of(START, [_time_start(plan) for _ in range(plan.runs)])
    if set(works) == {START}:
        return figures
    with _prepare(plan, transport) as client, client.server:
        figures[MEMORY] = method.load_table(plan, client)
        for work in filter(works.__contains__, LOADS_IN_ORDER):
            runs = [method.run_once(plan, client, work, plan.run_s) for _ in range(plan.runs)]
            figures[work] = method.median_of(work, runs)
        process.require_pinned(client.server.pid, {plan.server_cpu})
    return figures


def _time_start(plan: Plan) -> float:
    with _prepare(plan, Transport.SOCKETS) as client:
        return method.time_start(client.server)


@contextmanager
def _prepare(plan: Plan, transport: Transport) -> Iterator[Client]:
    """A dorsald with an empty directory, not yet started, and the client that reaches it."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=plan.scratch)))
        vdevs = []
        memif_socket = network = None
        if transport is Transport.MEMIF:
            # Not in the scratch directory, since the path of a Unix socket holds only 107 bytes.
            memif_socket = Path(stack.enter_context(tempfile.TemporaryDirectory()), "memif")
            vdevs = [memif_vdev("server", memif_socket)]
        elif transport is Transport.AF_XDP:
            network = stack.enter_context(veth.veth_network())
            vdevs = network.af_xdp_vdevs()
        server = Dorsald(directory, cpus=[plan.server_cpu], settings=plan.dorsal_settings,
                         namespace=network.server if network else None, vdevs=vdevs,
                         nic_address=veth.NIC_ADDRESS if vdevs else None)
        stack.callback(server.kill)
        yield Client(server, memif_socket, network.client if network else None)
