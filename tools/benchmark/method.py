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
# For Dorsal, wherever its CPU time is the measure: an idle lcore that polls would be charged.
NO_SPINNING: dict[str, object] = {"dorsal.idle.spin.us": 0}
NEVER_FLUSH = f"--flush-mib={2**20}"  # For the load that creates a table.

_PATIENCE_S = 600  # For a start, a compaction, or a write that waits for one.
_PROBE_HEAD_START_S = 0.1
_RUN_S_MIN = 0.1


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
    plot_path: Path
    seeds: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    @property
    def half_run_s(self) -> float:
        """For each of a pair."""
        return max(self.run_s / 2, _RUN_S_MIN)

    @property
    def ramp_s(self) -> float:
        return min(RAMP_S, self.run_s / 4)

    def timing(self, seconds: float, warm_up_s: float | None = None) -> tuple[str, ...]:
        """The arguments for one run. Its own seed keeps it from rows that the last one cached."""
        return (f"--duration={seconds}", f"--seed={next(self.seeds)}",
                f"--warm-up={self.ramp_s if warm_up_s is None else warm_up_s}")


@dataclass(frozen=True)
class Setup:
    """How one case's server differs from the usual."""

    settings: dict[str, object] = field(default_factory=dict)
    namespace: Namespace | None = None  # For both ends of kernel sockets.
    lcores: int = 1  # Dorsal's. They share the one CPU,
    has_both_cpus: bool = False  # unless they may use the load's too.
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


@dataclass(frozen=True)
class Limit:
    """What a bare echo reached with the load of one work."""

    figure: float
    share: float  # How much of that the server reached.


class Subject(ABC):
    """A kind of server under measurement, and what has been found of it."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan = plan
        self.name = name
        self.figures: dict[Work, float] = {}
        self.limits: dict[Work, Limit] = {}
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

    def limit_of(self, work: Work, served: Any) -> float | None:
        """A bare echo's figure for the run that gave this result. None if there is no such echo."""
        return None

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
    return figure_of(work, table.run(*work.arguments, *plan.timing(seconds)))


def figure_of(work: Work, result: Any) -> float:
    if work.quantity is Quantity.P99:
        return float(result["latency_us"]["p99"])
    return float(result["rows_per_second" if work.quantity is Quantity.RATE
                        else "calls_per_second"])
