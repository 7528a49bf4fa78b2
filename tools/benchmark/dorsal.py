"""Dorsal as a subject, over one of its transports."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

from benchmark import method, process
from benchmark.client import Client, memif_vdev
from benchmark.method import MIB, SHARED_SETTINGS, Budget, Plan, Subject, Table
from benchmark.rows import Transport, Work
from harness import veth
from harness.dorsald import Dorsald


class Dorsal(Subject):
    def __init__(self, plan: Plan, transport: Transport) -> None:
        super().__init__(plan, f"Dorsal on {transport.value}")
        self._transport = transport

    @contextmanager
    def prepare(self, directory: Path, budget: Budget) -> Iterator[Client]:
        """Raises Unavailable if the machine cannot provide the transport."""
        total_mib = budget.cache_mib + budget.memstore_mib
        settings = SHARED_SETTINGS | {
            "dorsal.memory.budget": total_mib * MIB,
            "dorsal.memstore.fraction": budget.memstore_mib / total_mib} | self.plan.dorsal_settings
        with ExitStack() as stack:
            vdevs = []
            memif_socket = network = None
            if self._transport is Transport.MEMIF:
                # Not in directory, since the path of a Unix socket holds only 107 bytes.
                memif_socket = Path(stack.enter_context(tempfile.TemporaryDirectory()), "memif")
                vdevs = [memif_vdev("server", memif_socket)]
            elif self._transport is Transport.AF_XDP:
                network = stack.enter_context(veth.veth_network())
                vdevs = network.af_xdp_vdevs()
            server = Dorsald(directory, cpus=[self.plan.server_cpu], settings=settings,
                             namespace=network.server if network else None, vdevs=vdevs,
                             nic_address=veth.NIC_ADDRESS if vdevs else None)
            stack.callback(server.kill)
            yield Client(server, memif_socket, network.client if network else None)

    @contextmanager
    def on_one_core(self, client: Client) -> Iterator[None]:
        yield
        process.require_pinned(client.server.pid, {self.plan.server_cpu})

    def unleash(self, client: Client) -> None:
        """Dorsal never leaves its core."""

    def warm_up(self, table: Table, work: Work) -> None:
        """One run fills the block cache."""
        method.run_once(self.plan, table, work, self.plan.run_s)
