"""YCSB's workloads through the Java client. That is the bottleneck, so the server's CPU counts."""

import math
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Iterator

from benchmark import method, process, stock
from benchmark.cases.trial import Trial
from benchmark.client import BenchmarkError, Client
from benchmark.method import CONNECTIONS, NO_SPINNING, Setup, Subject, Table
from benchmark.rows import Quantity, Work
from harness import jvm
from harness.machine import ROOT
from harness.stock_hbase import write_site

_TABLE = "usertable"
_SHARE_OF_SMALL_TABLE = 1 / 10  # A record has ten cells.
_JAVA_FLAGS = ("-Xms1g", "-Xmx1g", *stock.JVM_FLAGS)


@dataclass(frozen=True)
class _Workload:
    label: str
    mix: str


# E is last, since the others do not know of the records that it inserts.
_WORKLOADS = (
    _Workload("YCSB A, half reads and half updates", "readproportion=0.5 updateproportion=0.5"),
    _Workload("YCSB B, 95% reads", "readproportion=0.95 updateproportion=0.05"),
    _Workload("YCSB C, all reads", "readproportion=1"),
    _Workload("YCSB E, 95% short scans",
              "scanproportion=0.95 insertproportion=0.05 maxscanlength=100"),
)


@dataclass(frozen=True)
class _Usage:
    operations: int
    seconds: float
    server_cpu_s: float

    @property
    def per_cpu_second(self) -> float:
        return self.operations / self.server_cpu_s

    def __str__(self) -> str:
        return (f"{self.operations / self.seconds:,.0f}/s with "
                f"{self.server_cpu_s / self.seconds:.0%} of its core")


@dataclass(frozen=True)
class _Ycsb:
    """YcsbLoad.java, at work on one server."""

    server_pid: int
    java: "subprocess.Popen[str]"

    def order(self, line: str) -> _Usage:
        assert self.java.stdout is not None
        start_s, start_cpu_s = time.monotonic(), process.cpu_seconds(self.server_pid)
        print(line, file=self.java.stdin, flush=True)
        answer = self.java.stdout.readline()
        if not answer.strip().isdigit():
            raise BenchmarkError(f"YCSB failed: {answer.strip() or 'its JVM has ended'}")
        return _Usage(int(answer), time.monotonic() - start_s,
                      process.cpu_seconds(self.server_pid) - start_cpu_s)

    def run(self, workload: _Workload, seconds: float) -> _Usage:
        return self.order(f"{seconds} {workload.mix}")

    def figure(self, workload: _Workload, seconds: float) -> float:
        return self.run(workload, seconds).per_cpu_second


@contextmanager
def _ycsb(client: Client, records: int) -> Iterator[_Ycsb]:
    server = client.server
    conf = server.directory / "ycsb-conf"
    conf.mkdir()
    write_site(conf / "hbase-site.xml", {
        "hbase.zookeeper.quorum": f"{server.host}:{server.lookup_port}",
        "hbase.client.operation.timeout": 60_000})  # A server that has gone ends the run.
    class_path = [conf, *jvm.compiled(ROOT / "tests/clients/tools/pom.xml", "client-tools"),
                  *jvm.compiled(Path(__file__).parents[1] / "java" / "pom.xml", "benchmark")]
    # The binding's base class reads that property.
    command = [*jvm.java_command(class_path, conf), *_JAVA_FLAGS, "-Dclients.scale=1", "YcsbLoad",
               _TABLE, str(records), str(CONNECTIONS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          cwd=conf) as java:
        try:
            yield _Ycsb(server.pid, java)
        finally:
            java.kill()


def _measure(trial: Trial, subject: Subject, setup: Setup) -> list[_Usage]:
    plan = trial.plan
    usages = []
    with (trial.serving(subject, setup) as client,
          _ycsb(client, math.ceil(plan.table_rows * _SHARE_OF_SMALL_TABLE)) as ycsb):
        table = Table(client, _TABLE, 1)
        table.run_to_end("load")  # Creates it. Its one row sorts before all of YCSB's.
        method.progress(f"  {subject.name} loaded {ycsb.order('load')}")
        table.run_to_end("flush")
        table.run_to_end("compact")
        for workload in _WORKLOADS:
            subject.warm_up_by(client, Work(workload.label, Quantity.RATE),
                               partial(ycsb.figure, workload))
            if subject is trial.dorsal:  # Its warm-up is too short for the client's compiler.
                ycsb.run(workload, plan.runs * plan.run_s)
            # One long run, since a median of short ones would leave out the collector's time.
            with subject.on_one_core(client):
                usages.append(ycsb.run(workload, plan.runs * plan.run_s))
    trial.note(f"{subject.name} served " + "; ".join(
        f"{workload.label.partition(',')[0]} at {usage}"
        for workload, usage in zip(_WORKLOADS, usages)))
    return usages


def play(trial: Trial) -> None:
    ours = _measure(trial, trial.dorsal, Setup(NO_SPINNING))
    [(key, spin_us)] = NO_SPINNING.items()
    trial.note(f"Dorsal ran with `{key}={trial.plan.dorsal_settings.get(key, spin_us)}`, since "
               "polling while idle counts as CPU time")
    theirs: list[_Usage] = []
    if trial.stock is not None:
        with trial.part("YCSB on stock HBase"):
            theirs = _measure(trial, trial.stock, Setup())
    for index, workload in enumerate(_WORKLOADS):
        label = f"{workload.label}, in operations per server CPU-second"
        figure = ours[index].per_cpu_second
        if theirs:
            other = theirs[index].per_cpu_second
            trial.find_lead(label, f"{figure:,.0f}", f"stock's {other:,.0f}", figure / other, None)
        else:
            trial.find(label, f"{figure:,.0f}", "none", None)
