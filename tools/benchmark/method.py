"""How each figure is taken. Both servers go through these same functions."""

import itertools
import statistics
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from benchmark.client import BenchmarkError, Client
from benchmark.rows import Quantity, Work
from harness.server import Server, ServerError
from harness.veth import Namespace

CONNECTIONS = 32
VALUE_BYTES = 100
MIB = 2**20
RAMP_S = 0.2  # Covers the opening of the connections.
# Both servers get these, and otherwise HBase's defaults for flushes and compactions.
SHARED_SETTINGS: dict[str, object] = {"hbase.hregion.memstore.block.multiplier": 8}

_PATIENCE_S = 600  # For a start, a compaction, or a write that waits for one.
_PROBE_HEAD_START_S = 0.1


@dataclass(frozen=True)
class Budget:
    cache_mib: int
    memstore_mib: int


@dataclass(frozen=True)
class Plan:
    scratch: Path
    server_cpu: int
    load_cpu: int
    table_rows: int
    large_rows: int
    wal_mib: int
    budget: Budget
    runs: int
    run_s: float
    warm_up_limit_s: float
    dorsal_settings: dict[str, str]
    seeds: Iterator[int] = field(default_factory=lambda: itertools.count(1))


@dataclass(frozen=True)
class Setup:
    """How one case's server differs from the usual."""

    settings: dict[str, object] = field(default_factory=dict)
    namespace: Namespace | None = None  # For both ends of kernel sockets.
    lcores: int = 1  # Dorsal's. They share the one CPU.
    zookeeper: Server | None = None  # Dorsal's, in place of its own lookups.
    arguments: tuple[str, ...] = ()  # For dorsald, or for the JVM.


@dataclass(frozen=True)
class Table:
    """A table of dorsal-bench's rows on a server."""

    client: Client
    name: str
    rows: int

    def arguments(self) -> list[str]:
        return [f"--table={self.name}", f"--rows={self.rows}", f"--value-bytes={VALUE_BYTES}",
                f"--connections={CONNECTIONS}"]

    def run(self, *arguments: str) -> Any:
        return self.client.run(*self.arguments(), *arguments)

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        return self.client.start(*self.arguments(), *arguments)

    def run_to_end(self, *arguments: str) -> Any:
        return self.run(*arguments, f"--timeout={_PATIENCE_S}")

    def store_files(self) -> list[Path]:
        return list(self.client.server.data_dir.glob(f"data/default/{self.name}/*/f/[!.]*"))


class Subject(ABC):
    """A kind of server under measurement, and what has been found of it."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan = plan
        self.name = name
        self.figures: dict[Work, float] = {}
        self.notes: list[str] = []
        self.has_failed = False

    @abstractmethod
    def prepare(self, directory: Path, budget: Budget,
                setup: Setup = Setup()) -> AbstractContextManager[Client]:
        """A server that will start on the one core, and is killed at the end of the block."""

    @abstractmethod
    def on_one_core(self, client: Client) -> AbstractContextManager[None]:
        """Surrounds what is measured. Raises BenchmarkError if a thread was anywhere else."""

    @abstractmethod
    def unleash(self, client: Client) -> None:
        """Lets a started server use whatever helps it while nothing is measured."""

    @abstractmethod
    def warm_up_by(self, client: Client, work: Work, run: Callable[[float], float]) -> None:
        """Brings the server to its full speed. run takes seconds, and returns their figure."""

    def warm_up(self, table: Table, work: Work) -> None:
        self.warm_up_by(table.client, work,
                        lambda seconds: run_once(self.plan, table, work, seconds))

    def record(self, work: Work, figures: Sequence[float]) -> None:
        self.figures[work] = statistics.median(figures)
        listed = ", ".join(f"{figure:,.8g}" for figure in figures)
        progress(f"  {work.label}: {listed} {work.quantity.value}")

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}.")
        progress(f"  {text}")

    @contextmanager
    def surviving_failure(self) -> Iterator[None]:
        """A failure ends only the block, since the other figures take long to measure again."""
        try:
            yield
        except (BenchmarkError, ServerError, OSError) as error:
            self.has_failed = True
            self.notes.append(f"{self.name} failed: {str(error).splitlines()[0]}")
            progress(f"  failed: {error}")


def progress(message: str) -> None:
    print(f"[{time.strftime('%T')}] {message}", file=sys.stderr, flush=True)


def time_start(client: Client, *probe_arguments: str) -> float:
    """Launches the server, and returns the seconds until dorsal-bench's probe is answered."""
    with client.start(*probe_arguments, f"--timeout={_PATIENCE_S}") as probe:
        try:
            time.sleep(_PROBE_HEAD_START_S)
            launched_ns = time.monotonic_ns()
            client.server.launch()
            client.server.wait_until_ready()
            answered_ns: int = client.result(probe)["answered_monotonic_ns"]
        finally:
            probe.kill()
    return (answered_ns - launched_ns) / 1e9


def load(table: Table, *arguments: str) -> float:
    """Returns the rows a second, up to the last acknowledgement."""
    result = table.run_to_end("load", *arguments)
    progress(f"  loaded {result['rows']:,} rows in {result['seconds']:.1f} s, "
             f"with {result['retries']:,} refusals")
    return float(result["rows_per_second"])


def run_once(plan: Plan, table: Table, work: Work, seconds: float) -> float:
    # With a seed of its own, no run finds its rows in a cache that the last one filled.
    result = table.run(*work.arguments, f"--duration={seconds}", f"--warm-up={RAMP_S}",
                       f"--seed={next(plan.seeds)}")
    if work.quantity is Quantity.P99:
        return float(result["latency_us"]["p99"])
    return float(result["rows_per_second" if work.quantity is Quantity.RATE
                        else "calls_per_second"])
