"""The p99 of Gets and Puts as the offered load doubles, with a flush in every run."""

import statistics
from typing import Any

from benchmark import method, plot, rows
from benchmark.cases.trial import Trial
from benchmark.client import BenchmarkError
from benchmark.method import Subject, Table
from benchmark.rows import Quantity, Work

_MIX = ("mix", "--in-flight=16", "--flush-midway")
_WARM_UP = Work("Gets and Puts with flushes", Quantity.RATE, _MIX)
# A generator that polls waits out the time slice of whatever else wants its CPU, and beside a
# polling server it can exhaust a virtual machine's share of its host.
_PACED_MIX = (*_MIX, "--sleep")
_LOWEST_RATE = 1000
_SERVED_SHARE_MIN = 0.95  # With less, the server has fallen behind.
_DOUBLINGS_MAX = 6


def _flushed_run(trial: Trial, table: Table, rate: int) -> Any:
    """A run that its flush outlasts does not count, and is made again at twice the length."""
    for doublings in range(_DOUBLINGS_MAX):
        files_before = set(table.store_files())
        result = table.run_to_end(*_PACED_MIX, f"--rate={rate}",
                                  *trial.plan.timing(trial.plan.run_s * 2**doublings))
        if result["flushed"] and not files_before.issuperset(table.store_files()):
            return result
        method.progress(f"  no flush ended in a run at {rate:,}/s")
    raise BenchmarkError(f"no flush ended in any run at {rate:,} calls a second")


def _curve(trial: Trial, subject: Subject, name: str) -> plot.Curve:
    """It ends with the first load that the server cannot keep up with."""
    points: list[plot.Point] = []
    with trial.serving(subject) as client:
        table = Table(client, "mixed", trial.plan.table_rows)
        method.load(table)
        subject.warm_up(table, _WARM_UP)
        # Otherwise the lowest rate would bear the flushes and compactions of the warm-up.
        table.run_to_end("flush")
        table.run_to_end("compact")
        table.run_to_end(*rows.FULL_SCAN.arguments, "--fill-cache")
        with subject.on_one_core(client):
            while not points or points[-1].was_sustained:
                rate = _LOWEST_RATE * 2**len(points)
                runs = [_flushed_run(trial, table, rate) for _ in range(trial.plan.runs)]
                p99s_us = [run["latency_us"]["p99"] for run in runs]
                served = statistics.median(run["calls_per_second"] for run in runs)
                points.append(plot.Point(rate, statistics.median(p99s_us),
                                         served >= _SERVED_SHARE_MIN * rate))
                method.progress(f"  {name} served {served:,.0f}/s of {rate:,}/s; p99s: "
                                + ", ".join(f"{p99_us:,.0f} µs" for p99_us in p99s_us))
    return plot.Curve(name, points)


def _describe(point: plot.Point) -> str:
    return f"{point.p99_us:,.0f} µs" + ("" if point.was_sustained else " (fell behind)")


def play(trial: Trial) -> None:
    curves = [_curve(trial, trial.dorsal, "Dorsal")]
    if trial.stock is not None:
        with trial.part("Stock HBase's curve"):
            curves.append(_curve(trial, trial.stock, "Stock HBase"))
    for rate in sorted({point.rate for curve in curves for point in curve.points}):
        trial.find(f"p99 of Gets and Puts at {rate:,} a second, with flushes",
                   "; ".join(f"{curve.name} {_describe(point)}" for curve in curves
                             for point in curve.points if point.rate == rate), "none", None)
    trial.plan.plot_path.write_text(plot.render(curves), encoding="utf-8")
    trial.note(f"the plot is in {trial.plan.plot_path}")
