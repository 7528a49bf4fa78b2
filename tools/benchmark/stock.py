"""Stock HBase's figures, from one JVM that is tuned for a single core and warmed for each load."""

import time
from dataclasses import dataclass, field
from typing import Collection, Sequence

from benchmark import method, process
from benchmark.client import Client
from benchmark.method import Plan
from benchmark.rows import LOADS_IN_ORDER, MEMORY, START, Quantity, Work
from harness.stock_hbase import StockHBase

JVM_FLAGS = ("-Xms4g", "-Xmx4g", "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages",
             "-XX:ActiveProcessorCount=1")
SETTINGS = {
    "hbase.regionserver.handler.count": 2,
    "hbase.ipc.server.max.callqueue.length": 4096,
    "hbase.netty.worker.count": 1,
    "hbase.wal.provider": "filesystem",
    # Writes are then neither refused nor delayed while one core catches up with its flushes.
    "hbase.hregion.memstore.block.multiplier": 8,
    "hbase.hstore.blockingStoreFiles": 100,
}

_WARM_UP_ROUND_S = 3
_WARM_UP_ROUNDS_MIN = 6
_RECENT_ROUNDS = 3
_SIGNIFICANT_GAIN = 1.03
_PAUSE_LIMIT_S = 3
_SETTLING_LIMIT_S = 8


@dataclass
class StockResult:
    figures: dict[Work, float] = field(default_factory=dict)
    still_warming: list[Work] = field(default_factory=list)


def measure(plan: Plan, works: Collection[Work]) -> StockResult:
    method.progress("Stock HBase on kernel sockets")
    server = StockHBase(plan.scratch / "stock", settings=SETTINGS, jvm_flags=JVM_FLAGS,
                        cpus=[plan.server_cpu])
    client = Client(server)
    result = StockResult()
    try:
        result.figures[START] = method.median_of(START, [method.time_start(server)])
        if set(works) == {START}:
            return result
        process.pin(server.pid, {plan.server_cpu, plan.load_cpu})
        result.figures[MEMORY] = method.load_table(plan, client)
        for work in filter(works.__contains__, LOADS_IN_ORDER):
            if not _warm_up(plan, client, work):
                result.still_warming.append(work)
            runs = [_run_pinned(plan, client, work) for _ in range(plan.runs)]
            result.figures[work] = method.median_of(work, runs)
    finally:
        server.stop()
    return result


def has_levelled_off(quantity: Quantity, figures: Sequence[float]) -> bool:
    """Whether none of the latest rounds was much better than the best before them."""
    earlier, recent = figures[:-_RECENT_ROUNDS], figures[-_RECENT_ROUNDS:]
    return len(figures) >= _WARM_UP_ROUNDS_MIN and all(
        any(quantity.advantage(figure, old) < _SIGNIFICANT_GAIN for old in earlier)
        for figure in recent)


def _warm_up(plan: Plan, client: Client, work: Work) -> bool:
    """False if the time ran out first. The JIT compiler has both cores, and the pauses."""
    deadline = time.monotonic() + plan.warm_up_limit_s
    figures: list[float] = []
    while not has_levelled_off(work.quantity, figures) and time.monotonic() < deadline:
        figures.append(method.run_once(plan, client, work, _WARM_UP_ROUND_S))
        process.wait_until_idle(client.server.pid, _PAUSE_LIMIT_S)
    listed = ", ".join(f"{figure:,.0f}" for figure in figures)
    method.progress(f"  warming up for {work.label}: {listed}")
    return has_levelled_off(work.quantity, figures)


def _run_pinned(plan: Plan, client: Client, work: Work) -> float:
    pid = client.server.pid
    # Flushes and compactions that earlier runs caused are not charged to this one.
    process.wait_until_idle(pid, _SETTLING_LIMIT_S)
    process.pin(pid, {plan.server_cpu})
    figure = method.run_once(plan, client, work, plan.run_s)
    process.require_pinned(pid, {plan.server_cpu})
    process.pin(pid, {plan.server_cpu, plan.load_cpu})
    return figure
