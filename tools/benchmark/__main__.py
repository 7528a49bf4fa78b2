"""The command line of tools/bench."""

import argparse
import math
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Callable, Sequence

from benchmark import dorsal, stock, table
from benchmark.client import BenchmarkError
from benchmark.method import Plan
from benchmark.rows import ROWS, Row, Transport, Work
from harness.machine import ROOT, Unavailable
from harness.server import ServerError
from harness.stock_hbase import stock_jars


def _positive(parse: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < parse(text) < math.inf:
            raise ValueError(text)
        return parse(text)
    return positive_number


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _row_name(text: str) -> str:
    if all(row.name != text for row in ROWS):
        raise argparse.ArgumentTypeError(f"no row is called {text!r}; see --help")
    return text


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Runs Dorsal and stock HBase in turn on one core, with the load on another,\n"
                    "and prints one Markdown table. Progress goes to standard error.",
        epilog="rows:\n" + "\n".join(f"  {row.name:12} {row.work.label} ({row.transport.value})"
                                     for row in ROWS))
    parser.add_argument("rows", nargs="*", type=_row_name, metavar="ROW",
                        help="measure only these rows")
    parser.add_argument("--dorsal-only", action="store_true",
                        help="leave out stock HBase, and so the ratios")
    parser.add_argument("-D", dest="settings", action="append", default=[], type=_setting,
                        metavar="KEY=VALUE", help="a setting for dorsald")
    parser.add_argument("--table-rows", type=_positive(int), default=1_000_000, metavar="N",
                        help="rows to load (%(default)s)")
    parser.add_argument("--runs", type=_positive(int), default=3, metavar="N",
                        help="runs of which each figure is the median (%(default)s)")
    parser.add_argument("--seconds", type=_positive(float), default=2, metavar="S",
                        help="the length of a run (%(default)s)")
    parser.add_argument("--warm-up-limit", type=_positive(float), default=45, metavar="S",
                        help="the longest that stock HBase warms up for one load (%(default)s)")
    return parser.parse_args()


def _compare(plan: Plan, rows: Sequence[Row], with_stock: bool) -> str:
    notes = [table.describe_hardware(), table.describe_plan(plan)]
    ours: dict[Transport, dict[Work, float]] = {}
    for transport in dict.fromkeys(row.transport for row in rows):
        works = [row.work for row in rows if row.transport is transport]
        try:
            ours[transport] = dorsal.measure(plan, transport, works)
        except Unavailable as lack:
            ours[transport] = {}
            notes.append(f"Skipped {transport.value}: {lack}.")

    theirs = stock.measure(plan, [row.work for row in rows]) if with_stock else stock.StockResult()
    notes += [f"Stock HBase had not levelled off after {plan.warm_up_limit_s:g} s of "
              f"\"{work.label}\", so that figure may understate it."
              for work in theirs.still_warming]
    outcomes = [table.Outcome(row, ours[row.transport].get(row.work), theirs.figures.get(row.work))
                for row in rows]
    return "\n\n".join([table.render(outcomes), *notes])


def _run(arguments: argparse.Namespace) -> None:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise Unavailable("two CPUs are needed, one for the server and one for the load")
    if not arguments.dorsal_only:
        stock_jars()  # So that a failure to fetch HBase comes before the measuring.
    server_cpu, load_cpu = cpus[0], cpus[1]
    os.sched_setaffinity(0, {load_cpu})

    rows = [row for row in ROWS if row.name in arguments.rows or not arguments.rows]
    # The system's temporary directory may be in memory, where a WAL would cost too little.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as scratch:
        plan = Plan(Path(scratch), server_cpu, load_cpu, arguments.table_rows, arguments.runs,
                    arguments.seconds, arguments.warm_up_limit, dict(arguments.settings))
        print(_compare(plan, rows, with_stock=not arguments.dorsal_only))


def main() -> None:
    arguments = _parse_arguments()
    # Either signal unwinds the stack, which stops the servers and removes their files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(arguments)
    except (BenchmarkError, ServerError, Unavailable) as error:
        sys.exit(f"tools/bench: {error}")
    except KeyboardInterrupt:
        sys.exit("tools/bench: interrupted")


if __name__ == "__main__":
    main()
