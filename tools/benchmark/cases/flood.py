"""One user floods the server with filtered scans and large Multis. Another sends a few Gets."""

import math
import os
import statistics
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Iterator

from benchmark import method, process
from benchmark.cases.trial import Trial
from benchmark.method import Setup, Subject, Table
from benchmark.rows import Quantity, Work

_LEAST_RATIO = 20
_LABEL = "p99 of 1,000 Gets a second beside another user's flood"
_WARM_UP = Work("Gets beside a flood", Quantity.RATE)
_FLOODER = ("--user=flooder", "--connections=8", "--in-flight=2", "--sleep", "--count-refusals")
_READER = ("get", "--user=reader", "--connections=4", "--sleep")
_HEAD_START_S = 0.4  # The flood has this long before the Gets are timed, and as long after.
_SETTLING_LIMIT_S = 3


def _split(handlers: int, queues: int) -> Setup:
    """A third of the handlers and queues each for writes, scans and Gets."""
    return Setup({"hbase.regionserver.handler.count": handlers,
                  "hbase.ipc.server.callqueue.handler.factor": queues / handlers,
                  "hbase.ipc.server.callqueue.read.ratio": 0.67,
                  "hbase.ipc.server.callqueue.scan.ratio": 0.5})


_STOCK_SETUPS = {"6 handlers": _split(6, 3), "30 handlers": _split(30, 3)}


@dataclass(frozen=True)
class _Flood:
    trial: Trial
    read: Table
    written: Table

    @contextmanager
    def running(self, seconds: float, results: list[Any]) -> Iterator[None]:
        """Adds the result of the scans, and then that of the Multis."""
        timing = self.trial.plan.timing(seconds + 2 * _HEAD_START_S, warm_up_s=0)
        with ExitStack() as stack:
            runs = [stack.enter_context(table.start(*arguments, *_FLOODER, *timing))
                    for table, arguments in (
                        (self.read, ("scan", "--filter",
                                     f"--scan-rows={math.ceil(self.read.rows / 10)}")),
                        (self.written, ("multi", "--batch=1000")))]
            yield
            results += map(self.read.client.result, runs)

    def warm_up(self, seconds: float) -> float:
        """At 1,000 a second, a JVM would take minutes to compile what a Get runs."""
        gets = (*_READER, "--in-flight=16", "--count-refusals")
        self.read.run(*gets, *self.trial.plan.timing(seconds / 2))
        with self.running(seconds, []):
            rate = self.read.run(*gets, *self.trial.plan.timing(seconds))["rows_per_second"]
        return max(float(rate), 1)  # A cold JVM may answer none in time.

    def measure(self) -> tuple[float, float, float]:
        """The Gets' p99 in microseconds, and the rows a second scanned and written."""
        seconds = self.trial.plan.run_s
        floods: list[Any] = []
        with (self.running(seconds, floods),
              self.read.start(*_READER, "--in-flight=64", "--rate=1000",
                              *self.trial.plan.timing(seconds, _HEAD_START_S)) as reader):
            self._put_first(reader)
            p99_us = self.read.client.result(reader)["latency_us"]["p99"]
        return p99_us, floods[0]["rows_per_second"], floods[1]["rows_per_second"]

    def _put_first(self, reader: "subprocess.Popen[str]") -> None:
        """Otherwise it would wait for the flood's generators, with which it shares a CPU."""
        try:
            os.sched_setscheduler(reader.pid, os.SCHED_FIFO, os.sched_param(1))
        except PermissionError:
            self.trial.note("without the right to SCHED_FIFO, a p99 includes waits for the "
                            "generators' CPU")


def _p99_us(trial: Trial, subject: Subject, name: str, setup: Setup) -> float:
    with trial.serving(subject, setup) as client:
        flood = _Flood(trial, trial.in_file(client, "read"), trial.in_memstore(client, "written"))
        subject.warm_up_by(client, _WARM_UP, flood.warm_up)
        runs = []
        for _ in range(trial.plan.runs):
            process.wait_until_idle(client.server.pid, _SETTLING_LIMIT_S)
            with subject.on_one_core(client):
                runs.append(flood.measure())
    method.progress("  p99s: " + ", ".join(f"{run[0]:,.0f} µs" for run in runs))
    p99_us, scanned, written = map(statistics.median, zip(*runs))
    trial.note(f"{name} had a p99 of {p99_us:,.0f} µs, while the flood scanned {scanned:,.0f} "
               f"rows a second and wrote {written:,.0f}")
    return float(p99_us)


def play(trial: Trial) -> None:
    ours = _p99_us(trial, trial.dorsal, "Dorsal", Setup())
    theirs = []
    if trial.stock is not None:
        for name, setup in _STOCK_SETUPS.items():
            with trial.part(f"Stock HBase with {name}"):
                theirs.append(_p99_us(trial, trial.stock, f"stock HBase with {name}", setup))
    if theirs:
        trial.find_lead(_LABEL, f"{ours:,.0f} µs", f"stock's {min(theirs):,.0f} µs",
                        min(theirs) / ours, _LEAST_RATIO)
    else:
        trial.find(_LABEL, f"{ours:,.0f} µs", f"{_LEAST_RATIO}x", None)
