"""The command line of tools/bench."""

import argparse
import math
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Callable, Sequence

from benchmark import table
from benchmark.cases.catalog import CASES
from benchmark.cases.trial import Case, Trial, render_findings
from benchmark.dorsal import Dorsal
from benchmark.method import Budget, Plan, Subject
from benchmark.rows import PEAK_OF_TENTH, PEAK_OF_WHOLE, ROWS, Row, Transport
from benchmark.scenes import Scenes
from benchmark.stock import Stock
from harness.machine import ROOT, Unavailable
from harness.stock_hbase import stock_jars

_SCAN_RATE_WITHOUT_STOCK = 3000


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


def _new_file(text: str) -> Path:
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"no file can be written at {text!r}")
    return Path(text)


def _row_name(text: str) -> str:
    if text not in [row.name for row in ROWS] + [case.name for case in CASES]:
        raise argparse.ArgumentTypeError(f"no row is called {text!r}; see --help")
    return text


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Runs Dorsal and stock HBase in turn on one core, with the load on another,\n"
                    "and prints Markdown tables. Progress goes to standard error.",
        epilog="\n".join([
            "rows of speed:",
            *(f"  {row.name:12} {row.work.label} ({row.transport.value})" for row in ROWS),
            "", "rows of limits, sharing, connections and clients:",
            *(f"  {case.name:12} {case.label}" for case in CASES)]))
    parser.add_argument("rows", nargs="*", type=_row_name, metavar="ROW",
                        help="measure only these rows")
    parser.add_argument("--dorsal-only", action="store_true",
                        help="leave out stock HBase, and so the ratios")
    parser.add_argument("-D", dest="settings", action="append", default=[], type=_setting,
                        metavar="KEY=VALUE", help="a setting for dorsald")
    parser.add_argument("--table-rows", type=_positive(int), default=1_000_000, metavar="N",
                        help="rows of the small table (%(default)s)")
    parser.add_argument("--large-rows", type=_positive(int), default=20_000_000, metavar="N",
                        help="rows of the large table (%(default)s)")
    parser.add_argument("--wal-mib", type=_positive(int), default=256, metavar="N",
                        help="how much WAL the restart replays (%(default)s)")
    parser.add_argument("--cache-mib", type=_positive(int), default=3584, metavar="N",
                        help="each server's block cache (%(default)s)")
    parser.add_argument("--memstore-mib", type=_positive(int), default=1024, metavar="N",
                        help="each server's limit for all memstores (%(default)s)")
    parser.add_argument("--runs", type=_positive(int), default=3, metavar="N",
                        help="runs of which each figure is the median (%(default)s)")
    parser.add_argument("--seconds", type=_positive(float), default=2, metavar="S",
                        help="the length of a run (%(default)s)")
    parser.add_argument("--warm-up-limit", type=_positive(float), default=50, metavar="S",
                        help="the longest that stock HBase warms up for one load (%(default)s)")
    parser.add_argument("--plot", type=_new_file, default=ROOT / "build" / "latency.svg",
                        metavar="FILE", help="where `latency` draws its curves (build/latency.svg)")
    return parser.parse_args()


def _compare(plan: Plan, rows: Sequence[Row], with_stock: bool) -> bool:
    """Prints the table. False if any measurement failed."""
    notes = [table.describe_hardware(), table.describe_plan(plan)]
    stock = Stock(plan)
    scan_rate = None
    if with_stock:
        # It goes first, since its top rate sets the pace of Dorsal's scans too.
        scenes = Scenes(stock, {row.work for row in rows} - {PEAK_OF_TENTH, PEAK_OF_WHOLE}, None)
        scenes.play()
        scan_rate = scenes.scan_rate

    ours = {row.transport: Dorsal(plan, row.transport) for row in rows}
    skipped: set[Transport] = set()
    for transport, dorsal in ours.items():
        works = [row.work for row in rows if row.transport is transport]
        try:
            Scenes(dorsal, works, scan_rate or _SCAN_RATE_WITHOUT_STOCK).play()
        except Unavailable as lack:
            skipped.add(transport)
            notes.append(f"Skipped {transport.value}: {lack}.")

    outcomes = [table.Outcome(row, ours[row.transport].figures.get(row.work),
                              stock.figures.get(row.work), row.transport in skipped,
                              ours[row.transport].limits.get(row.work))
                for row in rows]
    subjects: list[Subject] = [*ours.values(), stock]
    remarks = "\n".join(f"- {note}" for subject in subjects for note in subject.notes)
    paragraphs = [table.render(outcomes), table.name_furthest(outcomes), *notes, remarks]
    print("\n\n".join(filter(None, paragraphs)))
    return not any(subject.has_failed for subject in subjects)


def _try_cases(plan: Plan, cases: Sequence[Case], with_stock: bool) -> bool:
    """Prints their table. False if any measurement failed."""
    trials = [Trial(plan, case, with_stock) for case in cases]
    for trial in trials:
        trial.play()
    remarks = "\n".join(f"- {note}" for trial in trials for note in trial.notes)
    print("\n\n".join([render_findings(trials), table.describe_hardware(), remarks]).strip())
    return not any(trial.has_failed for trial in trials)


def _run(arguments: argparse.Namespace) -> None:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise Unavailable("two CPUs are needed, one for the server and one for the load")
    if not arguments.dorsal_only:
        stock_jars()  # So that a failure to fetch HBase comes before the measuring.
    server_cpu, load_cpu = cpus[0], cpus[1]
    os.sched_setaffinity(0, {load_cpu})

    rows = [row for row in ROWS if row.name in arguments.rows or not arguments.rows]
    cases = [case for case in CASES if case.name in arguments.rows or not arguments.rows]
    # The system's temporary directory may be in memory, where a WAL would cost too little.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as scratch:
        plan = Plan(Path(scratch), server_cpu, load_cpu, arguments.table_rows,
                    arguments.large_rows, arguments.wal_mib,
                    Budget(arguments.cache_mib, arguments.memstore_mib), arguments.runs,
                    arguments.seconds, arguments.warm_up_limit, dict(arguments.settings),
                    arguments.plot)
        with_stock = not arguments.dorsal_only
        are_rows_whole = not rows or _compare(plan, rows, with_stock)
        print(end="\n" if rows and cases else "", flush=True)
        are_cases_whole = not cases or _try_cases(plan, cases, with_stock)
        if not (are_rows_whole and are_cases_whole):
            sys.exit("tools/bench: some measurements failed")


def main() -> None:
    arguments = _parse_arguments()
    # Either signal unwinds the stack, which stops the servers and removes their files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(arguments)
    except Unavailable as error:
        sys.exit(f"tools/bench: {error}")
    except KeyboardInterrupt:
        sys.exit("tools/bench: interrupted")


if __name__ == "__main__":
    main()
