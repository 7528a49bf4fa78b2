"""The results as Markdown."""

import math
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

from benchmark.method import CONNECTIONS, VALUE_BYTES, Limit, Plan
from benchmark.rows import Quantity, Row, Transport

_ABSENT = "-"
_HEADINGS = ("Work", "Dorsal's transport", "Dorsal", "Bare echo", "Share of it",
             "Stock's transport", "Stock HBase", "Ratio", "Target", "Result")
_FURTHEST_COUNT = 3


@dataclass(frozen=True)
class Outcome:
    row: Row
    dorsal: float | None  # None if the row was skipped, or failed.
    stock: float | None  # None if stock HBase was not run, or failed.
    was_skipped: bool = False
    limit: Limit | None = None

    @property
    def ratio(self) -> float | None:
        if self.dorsal is None or self.stock is None:
            return None
        return self.row.work.quantity.advantage(self.dorsal, self.stock)

    @property
    def verdict(self) -> str:
        if self.dorsal is None:
            return "skipped" if self.was_skipped else "failed"
        if self.row.under is not None:
            return "met" if self.dorsal < self.row.under else "short"
        if self.row.least_ratio is not None and self.ratio is not None:
            return "met" if self.ratio >= self.row.least_ratio else "short"
        return _ABSENT


def render(outcomes: Iterable[Outcome]) -> str:
    return markdown(_HEADINGS, map(_cells, outcomes))


def name_furthest(outcomes: Iterable[Outcome]) -> str:
    """Empty if no row has a limit."""
    shares = sorted((outcome.limit.share, outcome.row.name) for outcome in outcomes
                    if outcome.limit is not None)
    named = ", ".join(f"`{name}` ({percentage(share)})" for share, name in shares[:_FURTHEST_COUNT])
    return named and f"Furthest from a bare echo: {named}."


def percentage(share: float) -> str:
    """Rounded down, so that a near miss never reads as the target."""
    return f"{math.floor(share * 1000) / 10:.1f}%"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ("---",) * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def describe_hardware() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"Hardware: {models[0] if models else platform.machine()}, {os.cpu_count()} CPUs, "
            f"{memory_gib:.0f} GiB, Linux {platform.release()}.")


def describe_plan(plan: Plan) -> str:
    settings = "".join(f" Dorsal ran with `{key}={value}`."
                       for key, value in plan.dorsal_settings.items())
    return (f"Load: rows of one {VALUE_BYTES}-byte value, {plan.table_rows:,} in the small table "
            f"and {plan.large_rows:,} in the large one; uniform keys, {CONNECTIONS} connections; "
            f"the median of {plan.runs} × {plan.run_s:g} s, with the server on CPU "
            f"{plan.server_cpu} and the load on CPU {plan.load_cpu}. Each server has "
            f"{plan.budget.cache_mib:,} MiB of block cache and {plan.budget.memstore_mib:,} MiB "
            "for memstores. Dorsal syncs the files that it flushes and compacts; stock HBase, on "
            f"a local disk, does not.{settings}")


def _cells(outcome: Outcome) -> Sequence[str]:
    row, ratio, limit = outcome.row, outcome.ratio, outcome.limit
    quantity = row.work.quantity
    if row.under is not None:
        target = f"under {_figure(quantity, row.under)}"
    else:
        target = "none" if row.least_ratio is None else f"{row.least_ratio:g}x"
    return (row.work.label, row.transport.value, _figure(quantity, outcome.dorsal),
            _ABSENT if limit is None else _figure(quantity, limit.figure),
            _ABSENT if limit is None else percentage(limit.share),
            _ABSENT if outcome.stock is None else Transport.SOCKETS.value,
            _figure(quantity, outcome.stock),
            # Rounded down, so that a near miss never reads as the target.
            _ABSENT if ratio is None else f"{math.floor(ratio * 10) / 10:,.1f}x",
            target, outcome.verdict)


def _figure(quantity: Quantity, figure: float | None) -> str:
    formats = {Quantity.RATE: "{:,.0f}/s", Quantity.SCAN_RATE: "{:,.0f}/s",
               Quantity.P99: "{:,.1f} µs", Quantity.MEMORY: "{:,.0f} MiB",
               Quantity.START: "{:.3f} s"}
    return _ABSENT if figure is None else formats[quantity].format(figure)
