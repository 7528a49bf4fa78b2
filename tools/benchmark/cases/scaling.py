"""One lcore on one CPU against two on two, of which the generator has to share one."""

import math
import statistics
from dataclasses import dataclass, field

from benchmark import process
from benchmark.cases.trial import Trial, alternate
from benchmark.method import NO_SPINNING, Setup, Table

_PAIRS_PER_RUN = 2
_LOADS = {
    # These cost the generator next to nothing, so the second CPU is nearly all the server's.
    "Filtered scans of 5,000 rows": ("scan", "--filter", "--scan-rows=5000"),
    "Gets, 16 in flight": ("get", "--in-flight=16"),
}


@dataclass
class _Runs:
    trial: Trial
    table: Table
    load: tuple[str, ...]
    per_cpu_second: list[float] = field(default_factory=list)

    def rate(self) -> float:
        """There is no ramp, since the CPU time is that of the whole run."""
        pid = self.table.client.server.pid
        before_s = process.cpu_seconds(pid)
        result = self.table.run(*self.load, "--sleep",
                                *self.trial.plan.timing(self.trial.plan.half_run_s, warm_up_s=0))
        self.per_cpu_second.append(result["calls"] / (process.cpu_seconds(pid) - before_s))
        return float(result["calls_per_second"])


def _find_gain(trial: Trial, label: str, two: list[float], one: list[float], unit: str) -> None:
    gain = statistics.median(ours / other for ours, other in zip(two, one, strict=True))
    trial.find(label, f"{math.floor(gain * 100) / 100:.2f}x: {statistics.median(two):,.0f}{unit} "
                      f"against {statistics.median(one):,.0f}{unit}", "none", None)


def play(trial: Trial) -> None:
    with (trial.serving(trial.dorsal, Setup(NO_SPINNING, lcores=2, has_both_cpus=True)) as wide,
          trial.serving(trial.dorsal, Setup(NO_SPINNING)) as narrow,
          trial.dorsal.on_one_core(narrow)):
        tables = [trial.in_file(client, "read", "--regions=2") for client in (wide, narrow)]
        for name, load in _LOADS.items():
            two, one = (_Runs(trial, table, load) for table in tables)
            rates = alternate(_PAIRS_PER_RUN * trial.plan.runs, two.rate, one.rate)
            _find_gain(trial, f"{name}: 2 lcores against 1, in all", *rates, "/s")
            _find_gain(trial, f"{name}: the same per server CPU-second", two.per_cpu_second,
                       one.per_cpu_second, "")
