"""One run of a case: the servers that it starts, and what it finds."""

import math
import statistics
import tempfile
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence

from benchmark import method, table
from benchmark.client import Client
from benchmark.dorsal import Dorsal
from benchmark.method import Plan, Setup, Subject, Table
from benchmark.rows import Transport
from benchmark.stock import Stock
from harness.machine import Unavailable

_SHARE_OF_SMALL_TABLE = 1 / 5


@dataclass(frozen=True)
class Case:
    name: str
    label: str
    play: Callable[["Trial"], None]


@dataclass(frozen=True)
class Finding:
    label: str
    measured: str
    target: str
    verdict: str


class Trial:
    def __init__(self, plan: Plan, case: Case, with_stock: bool) -> None:
        self.plan = plan
        self.case = case
        self.dorsal = Dorsal(plan, Transport.SOCKETS)
        self.stock = Stock(plan) if with_stock else None
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.has_failed = False

    def play(self) -> None:
        method.progress(self.case.label)
        with self.part(self.case.label):
            self.case.play(self)
        if self.stock is not None:
            self.notes += self.stock.notes

    @contextmanager
    def part(self, label: str) -> Iterator[None]:
        """A failure or a lack ends only the block, and gets a line of the table."""
        try:
            yield
        except Unavailable as lack:
            self.findings.append(Finding(label, "-", "-", "skipped"))
            self.note(f"Skipped: {lack}")
        except Exception as error:  # Whatever it is, the other figures take long to measure again.
            self.has_failed = True
            summary = str(error).partition("\n")[0]
            self.findings.append(Finding(label, "-", "-", "failed"))
            self.notes.append(f"{self.case.name} failed: {summary}")
            method.progress(f"  failed: {traceback.format_exc()}")

    def find(self, label: str, measured: str, target: str, is_met: bool | None) -> None:
        """is_met is None if there is no target, or the peer was not run."""
        verdict = {True: "met", False: "short", None: "-"}[is_met]
        self.findings.append(Finding(label, measured, target, verdict))
        method.progress(f"  {label}: {measured} ({verdict})")

    def find_lead(self, label: str, ours: str, theirs: str, ratio: float,
                  least: float | None) -> None:
        self.find(label, f"{math.floor(ratio * 10) / 10:,.1f}x: {ours} against {theirs}",
                  "none" if least is None else f"{least:g}x",
                  None if least is None else ratio >= least)

    def find_share(self, label: str, ours: Sequence[float], others: Sequence[float],
                   least: float | None) -> None:
        """The rates are in pairs, each taken one straight after the other."""
        shares = [mine / other for mine, other in zip(ours, others, strict=True)]
        method.progress("  shares: " + ", ".join(f"{share:.1%}" for share in shares))
        share = statistics.median(shares)
        self.find(label, f"{table.percentage(share)}: {statistics.median(ours):,.0f}/s "
                         f"against {statistics.median(others):,.0f}/s",
                  "none" if least is None else f"at least {least:.0%}",
                  None if least is None else share >= least)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.case.name}: {text}.")
        method.progress(f"  {text}")

    @contextmanager
    def serving(self, subject: Subject, setup: Setup = Setup()) -> Iterator[Client]:
        """A fresh server."""
        with (tempfile.TemporaryDirectory(dir=self.plan.scratch) as directory,
              subject.prepare(Path(directory), self.plan.budget, setup) as client):
            client.server.start()
            subject.unleash(client)
            yield client

    def in_memstore(self, client: Client, name: str, *arguments: str) -> Table:
        """A new table with a fifth of the small table's rows."""
        loaded = Table(client, name, math.ceil(self.plan.table_rows * _SHARE_OF_SMALL_TABLE))
        method.load(loaded, "--connections=8", *arguments)
        return loaded

    def in_file(self, client: Client, name: str, *arguments: str) -> Table:
        """The same, flushed, and with its blocks in the cache."""
        loaded = self.in_memstore(client, name, *arguments)
        loaded.run_to_end("flush")
        loaded.run_to_end("full-scan", "--connections=1", "--fill-cache")
        return loaded


def alternate(pairs: int, first: Callable[[], float],
              second: Callable[[], float]) -> tuple[list[float], list[float]]:
    """Runs them as A B, B A, A B and so on, so that a drift of the machine favours neither."""
    runs, figures = (first, second), ([0.0] * pairs, [0.0] * pairs)
    for pair in range(pairs):
        for side in (pair % 2, 1 - pair % 2):
            figures[side][pair] = runs[side]()
    return figures


def render_findings(trials: Iterable[Trial]) -> str:
    return table.markdown(
        ("Row", "Case", "Measured", "Target", "Result"),
        ((f"`{trial.case.name}`", found.label, found.measured, found.target, found.verdict)
         for trial in trials for found in trial.findings))
