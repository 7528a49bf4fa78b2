"""The judgements that tools/bench makes, and one small run of it."""

import itertools
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmark import plot
from benchmark.cases.catalog import CASES
from benchmark.cases.trial import alternate
from benchmark.method import Limit
from benchmark.rows import ROWS, Quantity
from benchmark.stock import has_levelled_off
from benchmark.table import Outcome, name_furthest, render
from harness.machine import ROOT, Unavailable

ROW_NAMED = {row.name: row for row in ROWS}
QUICK_JAVA = ("-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions "
              "-XX:-BytecodeVerificationRemote")


def cells_of(line: str) -> list[str]:
    return line.strip("| ").split(" | ")


@pytest.mark.parametrize("name, dorsal, stock, ending", [
    ("get1", 300, 100, ["3.0x", "3x", "met"]),
    ("get1", 299.9, 100, ["2.9x", "3x", "short"]),
    ("get1", 300, None, ["-", "3x", "-"]),
    ("p99", 50, 2000, ["40.0x", "20x", "met"]),
    ("start", 40, 1, ["0.0x", "20x", "short"]),
    ("memory", 299, None, ["-", "under 300 MiB", "met"]),
    ("memory", 300, 30000, ["100.0x", "under 300 MiB", "short"]),
    ("xdp-get1", 200, 100, ["2.0x", "none", "-"]),
    ("scan16", 800, 100, ["8.0x", "8x", "met"]),
    ("budget", 641, None, ["-", "under 640 MiB", "short"]),
    ("load", None, 100, ["-", "5x", "failed"]),
])
def test_row_is_judged_against_its_target(name: str, dorsal: float | None, stock: float | None,
                                          ending: list[str]) -> None:
    line = render([Outcome(ROW_NAMED[name], dorsal, stock)]).splitlines()[-1]
    assert cells_of(line)[-3:] == ending


@pytest.mark.parametrize("quantity, figures, is_level", [
    (Quantity.RATE, [10, 10, 10, 10], False),
    (Quantity.RATE, [10, 20, 30, 30, 29, 30.5], True),
    (Quantity.RATE, [10, 20, 30, 30, 35, 30], False),
    (Quantity.P99, [90, 50, 30, 30, 35, 30], True),
    (Quantity.P99, [90, 50, 30, 30, 30, 20], False),
])
def test_warm_up_goes_on_while_stock_improves(quantity: Quantity, figures: list[float],
                                              is_level: bool) -> None:
    assert has_levelled_off(quantity, figures) == is_level


def test_alternating_runs_share_a_steady_drift_equally() -> None:
    clock = itertools.count()
    assert alternate(4, clock.__next__, clock.__next__) == ([0, 3, 4, 7], [1, 2, 5, 6])


def test_rows_furthest_from_their_limits_are_named_worst_first() -> None:
    shares = {"get1": 0.9, "get16": 0.3, "put16": 0.5, "multi": 0.09999}
    outcomes = [Outcome(ROW_NAMED[name], 1, None, limit=Limit(2, share))
                for name, share in shares.items()]
    assert name_furthest([Outcome(ROW_NAMED["start"], 1, 1), *outcomes]) == (
        "Furthest from a bare echo: `multi` (9.9%), `get16` (30.0%), `put16` (50.0%).")


def test_plot_puts_points_on_the_lines_that_bear_their_values() -> None:
    points = [plot.Point(1000, 100, True), plot.Point(10_000, 1000, True),
              plot.Point(100_000, 1e6, False)]
    svg = ElementTree.fromstring(plot.render([plot.Curve("A <&> B", points)]))
    texts = {text.text: text for text in svg.iterfind("{*}text")}
    markers = svg.findall("{*}circle")[-3:]
    for marker, rate, p99 in zip(markers, ("1,000", "10,000", "100,000"),
                                 ("100 µs", "1 ms", "1 s")):
        assert marker.get("cx") == texts[rate].get("x")
        assert float(marker.attrib["cy"]) == pytest.approx(float(texts[p99].attrib["y"]), abs=5)
    assert [marker.get("fill") == "none" for marker in markers] == [False, False, True]
    assert "A <&> B" in texts


def small_run(*arguments: str) -> list[list[str]]:
    """The cells of the table's lines."""
    if len(os.sched_getaffinity(0)) < 2:
        raise Unavailable("the benchmark needs two CPUs")
    printed = subprocess.run([sys.executable, "-m", "benchmark", "--dorsal-only", "--runs=1",
                              "--table-rows=1000", "--large-rows=10000", "--wal-mib=1",
                              "--seconds=0.1", *arguments], cwd=ROOT / "tools",
                             env=os.environ | {"JAVA_TOOL_OPTIONS": QUICK_JAVA},
                             check=True, stdout=subprocess.PIPE, text=True).stdout
    if "Skipped" in printed:
        raise Unavailable(printed[printed.index("Skipped"):].strip())
    return [cells_of(line) for line in printed.splitlines()[2:] if line.startswith("|")]


def test_small_run_gives_dorsal_a_figure_in_every_row() -> None:
    lines = small_run(*ROW_NAMED)
    assert [line[0] for line in lines] == [row.work.label for row in ROWS]
    assert all(line[2][0].isdigit() for line in lines)
    assert [line[4].endswith("%") for line in lines] == [
        bool(row.work.arguments) and row.name not in ("xdp-get1", "full-scan", "sift")
        for row in ROWS]


def test_small_run_measures_every_case(tmp_path: Path) -> None:
    """Verdicts on speed mean nothing at this size, so only those on counts are checked."""
    lines = small_run(f"--plot={tmp_path}/p99.svg", *(case.name for case in CASES))
    assert ElementTree.parse(tmp_path / "p99.svg").findall("{*}circle")
    assert list(dict.fromkeys(line[0] for line in lines)) == [f"`{case.name}`" for case in CASES]
    assert all(line[2] != "-" for line in lines)
    counted = [line[-1] for line in lines if line[1].startswith(("Descriptors", "Clients that"))]
    assert counted == ["met", "met"]
