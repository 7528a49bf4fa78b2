"""The command line of tools/soak."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from benchmark.client import BenchmarkError
from harness.machine import Unavailable
from harness.server import ServerError
from soaking.flatness import JUDGED_FROM_MINUTES
from soaking.report import report
from soaking.run import soak
from soaking.site import SoakError


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/soak", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Puts mixed load on a dorsald that replicates to another. Fails on a wrong "
        "reply, on copies that differ, and on memory, descriptors, threads or files that grow. "
        "See docs/testing.md.")
    parser.add_argument("--minutes", type=float, default=30,
                        help=f"how long; under {JUDGED_FROM_MINUTES}, growth is not judged")
    parser.add_argument("--seed", type=int, default=1, help="fixes the calls, but not their timing")
    parser.add_argument("--rows", type=int, default=100_000,
                        help="of the largest table, which should outgrow a cache of 8 MiB")
    options = parser.parse_args()
    if not 0.01 <= options.minutes <= 1440:
        parser.error("--minutes takes a number from 0.01 to 1440")
    if not 1000 <= options.rows <= 1_000_000:
        parser.error("--rows takes a number from 1000 to 1000000")
    return options


def main() -> int:
    options = _parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Soaking for {options.minutes:g} minutes, with the seed {options.seed}.\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="dorsal-soak-") as directory:
        try:
            outcome = soak(Path(directory), options.minutes, options.seed, options.rows)
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            return 130
        except (SoakError, BenchmarkError, ServerError, Unavailable, OSError) as error:
            for log in sorted(Path(directory).glob("*/server.log")):
                ending = log.read_text(errors="replace").splitlines()[-10:]
                print(f"The {log.parent.name}'s log ends:", *ending, sep="\n  ", file=sys.stderr)
            print(f"Failed: {error}", file=sys.stderr)
            return 1
    text, has_passed = report(outcome)
    print(text)
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
