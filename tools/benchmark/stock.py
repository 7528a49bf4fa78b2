"""Stock HBase as a subject: tuned for a single core, and warmed for each load."""

import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Sequence

from benchmark import method, process
from benchmark.client import Client
from benchmark.method import SHARED_SETTINGS, Budget, Plan, Setup, Subject
from benchmark.rows import Quantity, Work
from harness.stock_hbase import StockHBase

JVM_FLAGS = ("-XX:+UseParallelGC", "-XX:+UseTransparentHugePages", "-XX:ActiveProcessorCount=1")
SETTINGS = {
    "hbase.regionserver.handler.count": 2,
    "hbase.ipc.server.max.callqueue.length": 4096,
    "hbase.netty.worker.count": 1,
    "hbase.wal.provider": "filesystem",
    "hbase.regionserver.throughput.controller":
        "org.apache.hadoop.hbase.regionserver.throttle.NoLimitThroughputController",
    # Replaced files then leave a table's directory at once, so its size is that of the data.
    "hbase.hfile.compaction.discharger.interval": 250,
}

_HEAP_MIB_MIN = 4096
# HBase's fractions are of the heap less one survivor space, an eighth of the young third.
_USABLE_HEAP_SHARE = 23 / 24
_WARM_UP_ROUND_S = 2
_WARM_UP_ROUNDS_MIN = 6
_RECENT_ROUNDS = 3
_SIGNIFICANT_GAIN = 1.03
_PAUSE_LIMIT_S = 2


class Stock(Subject):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan, "Stock HBase")

    @contextmanager
    def prepare(self, directory: Path, budget: Budget,
                setup: Setup = Setup()) -> Iterator[Client]:
        heap_mib = max(2 * (budget.cache_mib + budget.memstore_mib), _HEAP_MIB_MIN)
        usable_mib = heap_mib * _USABLE_HEAP_SHARE
        settings = SHARED_SETTINGS | SETTINGS | setup.settings | {
            "hfile.block.cache.size": budget.cache_mib / usable_mib,
            "hbase.regionserver.global.memstore.size": budget.memstore_mib / usable_mib}
        server = StockHBase(directory, settings=settings, cpus=[self.plan.server_cpu],
                            namespace=setup.namespace,
                            jvm_flags=(f"-Xms{heap_mib}m", f"-Xmx{heap_mib}m", *JVM_FLAGS,
                                       *setup.arguments))
        try:
            yield Client(server, namespace=setup.namespace)
        finally:
            server.kill()

    @contextmanager
    def on_one_core(self, client: Client) -> Iterator[None]:
        process.pin(client.server.pid, {self.plan.server_cpu})
        yield
        process.require_pinned(client.server.pid, {self.plan.server_cpu})
        self.unleash(client)

    def unleash(self, client: Client) -> None:
        process.pin(client.server.pid, {self.plan.server_cpu, self.plan.load_cpu})

    def warm_up_by(self, client: Client, work: Work, run: Callable[[float], float]) -> None:
        """The JIT compiler has both cores, and the pauses."""
        deadline = time.monotonic() + self.plan.warm_up_limit_s
        figures: list[float] = []
        while not has_levelled_off(work.quantity, figures) and time.monotonic() < deadline:
            figures.append(run(_WARM_UP_ROUND_S))
            process.wait_until_idle(client.server.pid, _PAUSE_LIMIT_S)
        listed = ", ".join(f"{figure:,.0f}" for figure in figures)
        method.progress(f"  warming up for {work.label}: {listed}")
        if not has_levelled_off(work.quantity, figures):
            self.note(f"\"{work.label}\" had not levelled off after "
                      f"{self.plan.warm_up_limit_s:g} s, so that figure may understate it")


def has_levelled_off(quantity: Quantity, figures: Sequence[float]) -> bool:
    """Whether none of the latest rounds was much better than the best before them."""
    earlier, recent = figures[:-_RECENT_ROUNDS], figures[-_RECENT_ROUNDS:]
    return len(figures) >= _WARM_UP_ROUNDS_MIN and all(
        any(quantity.advantage(figure, old) < _SIGNIFICANT_GAIN for old in earlier)
        for figure in recent)
