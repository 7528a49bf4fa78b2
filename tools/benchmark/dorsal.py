"""Dorsal as a subject, over one of its transports."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator

from benchmark import limits, process
from benchmark.client import Client, memif_vdev
from benchmark.method import MIB, SHARED_SETTINGS, Budget, Plan, Setup, Subject
from benchmark.rows import Transport, Work
from harness import veth
from harness.dorsald import Dorsald


class Dorsal(Subject):
    def __init__(self, plan: Plan, transport: Transport) -> None:
        super().__init__(plan, f"Dorsal on {transport.value}")
        self._transport = transport

    @contextmanager
    def prepare(self, directory: Path, budget: Budget,
                setup: Setup = Setup()) -> Iterator[Client]:
        """Raises Unavailable if the machine cannot provide the transport."""
        total_mib = budget.cache_mib + budget.memstore_mib
        settings = SHARED_SETTINGS | {
            "dorsal.memory.budget": total_mib * MIB,
            "dorsal.memstore.fraction": budget.memstore_mib / total_mib}
        settings |= setup.settings | self.plan.dorsal_settings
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
            cpus = [self.plan.server_cpu] + [self.plan.load_cpu] * setup.has_both_cpus
            server = Dorsald(directory, cpus=cpus, settings=settings,
                             lcores=setup.lcores, vdevs=vdevs, zookeeper=setup.zookeeper,
                             namespace=network.server if network else setup.namespace,
                             nic_address=veth.NIC_ADDRESS if vdevs else None)
            server.command += setup.arguments
            stack.callback(server.kill)
            yield Client(server, memif_socket, network.client if network else setup.namespace)

    @contextmanager
    def on_one_core(self, client: Client) -> Iterator[None]:
        yield
        process.require_pinned(client.server.pid, {self.plan.server_cpu})

    def unleash(self, client: Client) -> None:
        """Dorsal never leaves its core."""

    def limit_of(self, work: Work, served: Any) -> float | None:
        if self._transport is Transport.AF_XDP:
            return None
        return limits.echo_figure(self.plan, self._transport, work, served, self.plan.half_run_s)

    def warm_up_by(self, client: Client, work: Work, run: Callable[[float], float]) -> None:
        """One run fills the block cache."""
        run(self.plan.run_s)
