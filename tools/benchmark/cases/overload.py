"""Calls arrive three times as fast as the server can answer them."""

import math
import statistics
from typing import Any

from benchmark import process
from benchmark.cases.trial import Trial
from benchmark.method import Table

_OVERLOAD = 3
_LEAST_OFFERED = 2.9
_LEAST_GOODPUT = 0.9
_GROWTH_MIB_MAX = 64
_LOOKUPS_PER_SECOND = 100
_PAIRS_PER_RUN = 6
# A scan costs the server far more than the generator, so one core can offer enough of them.
_SCANS = ("scan", "--filter", "--scan-rows=5000", "--count-refusals", "--sleep")


def _overload(trial: Trial, table: Table, peak: float) -> tuple[Any, Any]:
    """The results of the scans, and of the lookups beside them."""
    seconds = trial.plan.half_run_s
    timing = trial.plan.timing(seconds, warm_up_s=seconds)  # In which the queue fills.
    with table.start("locate", "--connections=1", "--in-flight=64", "--sleep", "--count-refusals",
                     f"--rate={_LOOKUPS_PER_SECOND}", *timing) as lookups:
        # Far more may be in flight than the server queues, so only the server holds calls back.
        scans = table.run(*_SCANS, "--in-flight=1000", f"--rate={math.ceil(_OVERLOAD * peak)}",
                          *timing)
        return scans, table.client.result(lookups)


def play(trial: Trial) -> None:
    with trial.serving(trial.dorsal) as client, trial.dorsal.on_one_core(client):
        table = trial.in_file(client, "scanned")

        def peak_rate() -> float:
            return float(table.run(*_SCANS, "--in-flight=8",
                                   *trial.plan.timing(trial.plan.half_run_s))["served_per_second"])

        peak_rate()
        before_mib = process.resident_mib(client.server.pid)
        process.reset_peak(client.server.pid)
        peaks, results = [], []
        for _ in range(_PAIRS_PER_RUN * trial.plan.runs):
            peaks.append(peak_rate())
            results.append(_overload(trial, table, peaks[-1]))
        growth_mib = process.peak_resident_mib(client.server.pid) - before_mib
    scans, lookups = zip(*results)

    offered = [run["offered_per_second"] for run in scans]
    overload = statistics.median(rate / peak for rate, peak in zip(offered, peaks))
    trial.find("Offered load of filtered scans, against their peak rate",
               f"{overload:.2f}x: {statistics.median(offered):,.0f}/s",
               f"at least {_LEAST_OFFERED}x", overload >= _LEAST_OFFERED)
    trial.find_share("Goodput under that load, against the peak",
                     [run["served_per_second"] for run in scans], peaks, _LEAST_GOODPUT)
    trial.find("Growth of resident memory, at its highest", f"{growth_mib:,.1f} MiB",
               f"under {_GROWTH_MIB_MAX} MiB", growth_mib < _GROWTH_MIB_MAX)
    refused = round(sum(run["refused_per_second"] for run in lookups) * trial.plan.half_run_s)
    trial.find("Lookups in hbase:meta meanwhile",
               f"{sum(run['calls'] for run in lookups):,} answered, {refused:,} refused; p99 "
               f"{_median_p99_ms(lookups):,.1f} ms", "all answered", refused == 0)
    trial.note(f"the scans that were served had a p99 of {_median_p99_ms(scans):,.0f} ms")


def _median_p99_ms(runs: tuple[Any, ...]) -> float:
    return float(statistics.median(run["latency_us"]["p99"] for run in runs)) / 1000
