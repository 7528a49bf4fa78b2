"""Dorsal to Dorsal against HBase to HBase, with the source on one core and the sink on another."""

import dataclasses
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

from benchmark import method, process
from benchmark.cases.trial import Trial
from benchmark.client import Client
from benchmark.dorsal import Dorsal
from benchmark.method import Plan, Setup, Subject, Table
from benchmark.rows import Quantity, Transport, Work
from benchmark.stock import Stock
from harness.machine import built
from harness.zookeeper import ZooKeeper

_DRAIN = Work("Draining a replication backlog, in rows", Quantity.RATE)
_LAG = Work("Median replication lag beside 1,000 Puts a second", Quantity.P99)
_LEAST_DRAIN_RATIO = 5
_LEAST_LAG_RATIO = 10
_STOCK_SETUP = Setup({"replication.source.sleepforretries": 100})
_PEER_ID = "sink"
_WARM_UP_SHARE_OF_ROWS = 1 / 5
_LAG_RUNS_EACH = 3  # A run of the usual length has too few Puts.
_SETTLING_LIMIT_S = 20


@dataclasses.dataclass(frozen=True)
class _Pair:
    plan: Plan
    source: Client
    sink: Client

    def connect(self) -> None:
        for client in (self.sink, self.source):
            for table in ("backlog", "steady", "probe"):
                method.load(Table(client, table, 1))
                _dorsalctl(client, "alter", table, "f:REPLICATION_SCOPE=1")
        _dorsalctl(self.source, "add-peer", _PEER_ID, self.sink.server.cluster_key)

    def drain_rate(self, rows: int) -> float:
        """Each backlog has a salt of its own, so a row that was left out has a wrong value."""
        backlog = Table(self.source, "backlog", rows)
        salt = f"--salt={next(self.plan.seeds)}"
        _dorsalctl(self.source, "disable-peer", _PEER_ID)
        # On one connection, so that the last row is the last in the WAL.
        backlog.run_to_end("load", salt, "--connections=1")
        self.settle()
        with backlog.start("wait-copy", salt, self._peer_option(), "--timeout=600") as watcher:
            asked_ns = time.monotonic_ns()
            _dorsalctl(self.source, "enable-peer", _PEER_ID)
            method.progress(f"  enabled in {(time.monotonic_ns() - asked_ns) / 1e9:.2f} s")
            drained_ns = self.source.result(watcher)["answered_monotonic_ns"]
        Table(self.sink, "backlog", rows).run("full-scan", "--connections=4", salt)
        return float(rows / ((drained_ns - asked_ns) / 1e9))

    def lag_us(self, seconds: float) -> float:
        with Table(self.source, "steady", self.plan.table_rows).start(
                "put", "--rate=1000", "--connections=4", "--in-flight=64", "--sleep",
                f"--duration={seconds + 2 * method.RAMP_S}", "--warm-up=0") as steady:
            lags = Table(self.source, "probe", 1).run(
                "lag", self._peer_option(), f"--duration={seconds}", f"--warm-up={method.RAMP_S}",
                f"--seed={next(self.plan.seeds)}")
            self.source.result(steady)
        return float(lags["latency_us"]["p50"])

    def settle(self) -> None:
        for client in (self.source, self.sink):
            process.wait_until_idle(client.server.pid, _SETTLING_LIMIT_S)

    def _peer_option(self) -> str:
        return f"--peer={self.sink.server.host}:{self.sink.server.port}"


def _dorsalctl(client: Client, *arguments: str) -> None:
    subprocess.run([built("dorsalctl"), f"--bootstrap={client.server.host}:{client.server.port}",
                    *arguments], check=True, stdout=subprocess.DEVNULL)


def _measure(trial: Trial, source: Subject, sink: Subject, source_setup: Setup,
             sink_setup: Setup) -> tuple[float, float]:
    """The rows drained a second, and the lag in microseconds."""
    plan = trial.plan
    with ExitStack() as stack:
        pair = _Pair(plan, stack.enter_context(trial.serving(source, source_setup)),
                     stack.enter_context(trial.serving(sink, sink_setup)))
        pair.connect()
        warm_up_rows = max(round(plan.table_rows * _WARM_UP_SHARE_OF_ROWS), 1)
        source.warm_up_by(pair.source, _DRAIN, lambda _: pair.drain_rate(warm_up_rows))
        source.warm_up_by(pair.source, _LAG, pair.lag_us)
        stack.enter_context(source.on_one_core(pair.source))
        stack.enter_context(sink.on_one_core(pair.sink))
        pair.settle()
        lags = [pair.lag_us(_LAG_RUNS_EACH * plan.run_s) for _ in range(plan.runs)]
        rates = [pair.drain_rate(plan.table_rows) for _ in range(plan.runs)]
    method.progress("  drained: " + ", ".join(f"{rate:,.0f}/s" for rate in rates))
    method.progress("  lags: " + ", ".join(f"{lag:,.0f} µs" for lag in lags))
    return statistics.median(rates), statistics.median(lags)


@contextmanager
def _zookeeper(plan: Plan) -> Iterator[ZooKeeper]:
    """On the source's core, as stock's is."""
    with (tempfile.TemporaryDirectory(dir=plan.scratch) as directory,
          ZooKeeper(Path(directory)) as zookeeper):
        process.pin(zookeeper.pid, {plan.server_cpu})
        yield zookeeper


def play(trial: Trial) -> None:
    plan = trial.plan
    sinks_plan = dataclasses.replace(plan, server_cpu=plan.load_cpu, load_cpu=plan.server_cpu)
    with _zookeeper(plan) as zookeeper:
        rate, lag_us = _measure(trial, trial.dorsal, Dorsal(sinks_plan, Transport.SOCKETS),
                                Setup(zookeeper=zookeeper), Setup())
    if trial.stock is None:
        trial.find(_DRAIN.label, f"{rate:,.0f}/s", f"{_LEAST_DRAIN_RATIO}x", None)
        trial.find(_LAG.label, f"{lag_us:,.0f} µs", f"{_LEAST_LAG_RATIO}x", None)
        return
    stock_rate, stock_lag_us = _measure(trial, trial.stock, Stock(sinks_plan), _STOCK_SETUP,
                                        _STOCK_SETUP)
    trial.find_lead(_DRAIN.label, f"{rate:,.0f}/s", f"stock's {stock_rate:,.0f}/s",
                    rate / stock_rate, _LEAST_DRAIN_RATIO)
    trial.find_lead(_LAG.label, f"{lag_us:,.0f} µs", f"stock's {stock_lag_us:,.0f} µs",
                    stock_lag_us / lag_us, _LEAST_LAG_RATIO)
