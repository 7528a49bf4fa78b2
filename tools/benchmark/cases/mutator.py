"""Buffered Puts by libdorsal and by the Java client, against one dorsald."""

import math
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Callable, Iterator

from benchmark import method, stock
from benchmark.cases.trial import Trial
from benchmark.client import BenchmarkError
from benchmark.method import MIB, VALUE_BYTES, Table
from benchmark.rows import Quantity
from harness import jvm

_LEAST_RATIO = 5
_LABEL = "Buffered Puts, in rows per client CPU-second"
_BUFFER_BYTES = (MIB // 2, 2 * MIB, 8 * MIB)
_JAVA_FLAGS = ("-Xms2g", "-Xmx2g", "-Xmn1500m", *stock.JVM_FLAGS)


def _verified_rate(table: Table, salt: int, cpu_s: float) -> float:
    """Each pass has a salt of its own, so a row that it left out would have a wrong value."""
    table.run("full-scan", "--connections=4", f"--salt={salt}")
    return table.rows / cpu_s


def _libdorsal_rate(trial: Trial, table: Table, buffer_bytes: int) -> float:
    salt = next(trial.plan.seeds)
    result = table.run("buffered", f"--salt={salt}", f"--buffer-kib={buffer_bytes // 1024}")
    return _verified_rate(table, salt, result["cpu_seconds"])


@dataclass(frozen=True)
class _JavaClient:
    trial: Trial
    table: Table
    process: "subprocess.Popen[str]"

    def rate(self, buffer_bytes: int) -> float:
        salt = next(self.trial.plan.seeds)
        assert self.process.stdout is not None
        print(salt, buffer_bytes, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise BenchmarkError(f"the Java client ended with status {self.process.wait()}")
        if float(line) == 0:
            raise BenchmarkError("the Java client's time was too short to read; raise --table-rows")
        return _verified_rate(self.table, salt, float(line))

    def warm_up(self) -> None:
        deadline = time.monotonic() + self.trial.plan.warm_up_limit_s
        rates: list[float] = []
        while not stock.has_levelled_off(Quantity.RATE, rates) and time.monotonic() < deadline:
            rates.append(self.rate(2 * MIB))
        method.progress("  warming Java up: " + ", ".join(f"{rate:,.0f}" for rate in rates))
        if not stock.has_levelled_off(Quantity.RATE, rates):
            self.trial.note("Java had not levelled off, so its figure may understate it")


@contextmanager
def _java_client(trial: Trial, table: Table) -> Iterator[_JavaClient]:
    class_path = jvm.compiled(Path(__file__).parents[1] / "java" / "pom.xml", "benchmark")
    server = table.client.server
    command = [*jvm.java_command(class_path, server.directory), *_JAVA_FLAGS, "BufferedLoad",
               f"{server.host}:{server.lookup_port}", table.name, str(table.rows), str(VALUE_BYTES)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            yield _JavaClient(trial, table, process)
        finally:
            process.kill()


def _best_rate(trial: Trial, client: str, runs_by_size: dict[int, list[float]]) -> float:
    medians = {size: statistics.median(runs) for size, runs in runs_by_size.items()}
    trial.note(f"{client} wrote " + ", ".join(f"{rate:,.0f} with a buffer of {size / MIB:g} MiB"
                                              for size, rate in medians.items()))
    return max(medians.values())


def play(trial: Trial) -> None:
    with trial.serving(trial.dorsal) as client, trial.dorsal.on_one_core(client):
        table = Table(client, "buffered", math.ceil(trial.plan.table_rows / 2))
        method.load(table, "--regions=4")
        clients: dict[str, Callable[[int], float]] = {
            "libdorsal": partial(_libdorsal_rate, trial, table)}
        with ExitStack() as stack:
            if trial.stock is not None:
                java = stack.enter_context(_java_client(trial, table))
                java.warm_up()
                clients["Java"] = java.rate
            rates: dict[str, dict[int, list[float]]] = {
                name: {size: [] for size in _BUFFER_BYTES} for name in clients}
            for _, size, name in product(range(trial.plan.runs), _BUFFER_BYTES, clients):
                rates[name][size].append(clients[name](size))
    ours, *theirs = (_best_rate(trial, *item) for item in rates.items())
    if theirs:
        trial.find_lead(_LABEL, f"libdorsal's {ours:,.0f}", f"Java's {theirs[0]:,.0f}",
                        ours / theirs[0], _LEAST_RATIO)
    else:
        trial.find(_LABEL, f"{ours:,.0f}", f"{_LEAST_RATIO}x", None)
