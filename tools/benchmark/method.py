"""How each figure is taken. Both servers go through these same functions."""

import itertools
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from benchmark import process
from benchmark.client import Client
from benchmark.rows import Quantity, Work
from harness.server import Server

CONNECTIONS = 32
VALUE_BYTES = 100
_RAMP_S = 0.2  # Covers the opening of the connections.
_START_TIMEOUT_S = 180
_PROBE_HEAD_START_S = 0.1


@dataclass(frozen=True)
class Plan:
    scratch: Path
    server_cpu: int
    load_cpu: int
    table_rows: int
    runs: int
    run_s: float
    warm_up_limit_s: float
    dorsal_settings: dict[str, str]
    seeds: Iterator[int] = field(default_factory=lambda: itertools.count(1))


def progress(message: str) -> None:
    print(f"[{time.strftime('%T')}] {message}", file=sys.stderr, flush=True)


def time_start(server: Server) -> float:
    """Launches the server, and returns the seconds until it answers a scan of hbase:meta."""
    client = Client(server)
    with client.start("wait", f"--timeout={_START_TIMEOUT_S}") as probe:
        try:
            time.sleep(_PROBE_HEAD_START_S)
            launched_ns = time.monotonic_ns()
            server.launch()
            server.wait_until_ready()
            answered_ns: int = client.result(probe)["answered_monotonic_ns"]
        finally:
            probe.kill()
    return (answered_ns - launched_ns) / 1e9


def load_table(plan: Plan, client: Client) -> float:
    """Returns the server's resident memory afterwards, in MiB."""
    result = client.run("load", *_shape(plan))
    resident_mib = process.resident_mib(client.server.pid)
    progress(f"  loaded {result['rows']:,} rows in {result['seconds']:.1f} s; "
             f"{resident_mib:,.0f} MiB resident")
    return resident_mib


def run_once(plan: Plan, client: Client, work: Work, seconds: float) -> float:
    # With a seed of its own, no run finds its rows in a cache that the last one filled.
    result = client.run(*work.arguments, *_shape(plan), f"--duration={seconds}",
                        f"--warm-up={_RAMP_S}", f"--seed={next(plan.seeds)}")
    is_latency = work.quantity is Quantity.P99
    return float(result["latency_us"]["p99"] if is_latency else result["rows_per_second"])


def median_of(work: Work, figures: list[float]) -> float:
    listed = ", ".join(f"{figure:,.7g}" for figure in figures)
    progress(f"  {work.label}: {listed} {work.quantity.value}")
    return statistics.median(figures)


def _shape(plan: Plan) -> list[str]:
    return [f"--rows={plan.table_rows}", f"--value-bytes={VALUE_BYTES}",
            f"--connections={CONNECTIONS}"]
