"""Runs stages in lanes, side by side, since many tests spend their time waiting for a server."""

import os
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Collection, Mapping, Sequence

from checks.tally import Tally

_TSAN_SUPPRESSIONS = Path(__file__).with_name("tsan.supp")

# A report ends the process, so it fails a test even if that test would have killed the server.
_SANITIZER_OPTIONS = {
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"halt_on_error=1:atexit_sleep_ms=0:suppressions='{_TSAN_SUPPRESSIONS}'",
}

_build_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)


@dataclass
class StageRun:
    """One stage's results and output. They belong to its lane's thread until it ends."""

    stage: str
    takes_spare_time: bool
    tally: Tally = field(default_factory=Tally)
    output: list[str] = field(default_factory=list)

    def command(self, *words: str | Path, environment: Mapping[str, str] | None = None,
                is_quiet: bool = False) -> int:
        """Of a quiet command only the end of the output is kept, and only if it fails."""
        return self._run([*(["nice", "-n", "19"] if self.takes_spare_time else []), *words],
                         environment or {}, is_quiet)

    def build(self, variant: str, *targets: str) -> Path | None:
        """Returns the build's directory, unless it failed."""
        with _build_locks[variant]:
            status = self._run(["tools/build", variant, *targets], {}, is_quiet=True)
        if status != 0:
            self.tally.failed.append(f"{self.stage}: the {variant} build")
            return None
        return Path("build" if variant == "plain" else f"build-{variant}")

    def _run(self, words: Sequence[str | Path], environment: Mapping[str, str],
             is_quiet: bool) -> int:
        result = subprocess.run(words, env={**_SANITIZER_OPTIONS, **os.environ, **environment},
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, errors="replace")
        if not is_quiet:
            self.output.append(result.stdout)
        elif result.returncode != 0:
            self.output.append(result.stdout[-20_000:])
        return result.returncode


@dataclass(frozen=True)
class Lane:
    """Stages that run one after another."""

    stages: Mapping[str, Callable[[StageRun], None]]
    takes_spare_time: bool = False

    def run(self, wanted: Collection[str]) -> list[Tally]:
        return [self._run_stage(stage) for stage in self.stages if stage in wanted]

    def _run_stage(self, stage: str) -> Tally:
        print(f"== {stage} began\n", end="")
        started = time.monotonic()
        run = StageRun(stage, self.takes_spare_time)
        self.stages[stage](run)
        print(f"== {stage} took {time.monotonic() - started:.0f} s\n{''.join(run.output)}", end="")
        return run.tally


def run_lanes(lanes: Sequence[Lane], wanted: Collection[str]) -> Tally:
    """Prints each stage's output when it ends."""
    total = Tally()
    with ThreadPoolExecutor(len(lanes)) as pool:
        for running in [pool.submit(lane.run, wanted) for lane in lanes]:
            for tally in running.result():
                total.passed += tally.passed
                total.failed += tally.failed
                total.skipped += tally.skipped
    return total
