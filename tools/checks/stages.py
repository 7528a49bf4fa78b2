"""The stages of tools/test, and their order. A failed stage does not stop the others."""

import json
import os
import sys
from functools import partial
from pathlib import Path

from checks.lanes import Lane, StageRun, run_lanes

_FUZZ_SECONDS = os.environ.get("DORSAL_FUZZ_SECONDS", "5")


def _lint(run: StageRun) -> None:
    if run.build("plain"):
        run.tally.add(run.stage, run.command("tools/lint") == 0)


def _unit(variant: str, suite: str, run: StageRun) -> None:
    if directory := run.build(variant):
        report = directory / "meson-logs" / "testlog.junit.xml"
        report.unlink(missing_ok=True)
        status = run.command("meson", "test", "-C", directory, "--no-rebuild", "--suite", suite,
                             "--print-errorlogs")
        run.tally.add_report(run.stage, report, status)


def _fuzz(run: StageRun) -> None:
    if not (directory := run.build("fuzz", "build.ninja")):
        return
    targets = json.loads((directory / "meson-info" / "intro-targets.json").read_text())
    names = [target["name"] for target in targets if target["name"].endswith("_fuzz")]
    if not names:
        run.tally.failed.append(f"{run.stage}: there is no target")
    elif run.build("fuzz", *(f"tests/{name}" for name in names)):
        for name in names:
            run.output.append(f"{name}\n")
            corpus = directory / "corpus" / name
            corpus.mkdir(parents=True, exist_ok=True)
            status = run.command(directory / "tests" / name, corpus,
                                 f"-max_total_time={_FUZZ_SECONDS}", "-timeout=60",
                                 "-close_fd_mask=2", f"-artifact_prefix={directory}/{name}-",
                                 is_quiet=True)
            run.tally.add(f"{run.stage}: {name}", status == 0)


def _pytest(variant: str, arguments: list[str], run: StageRun) -> None:
    if directory := run.build(variant):
        report = Path(directory, f"{run.stage}.junit.xml")
        report.unlink(missing_ok=True)
        status = run.command(sys.executable, "-m", "pytest", "--quiet", "--durations=5",
                             f"--junitxml={report}", *arguments,
                             environment={"DORSAL_BUILD": str(directory)})
        run.tally.add_report(run.stage, report, status)


_JAVA_SUITES = ["tests/interop", "tests/clients", "tests/cluster"]
_SANITIZED_SUITES = ["tests/rpc", "tests/control", "-m", "not plain_build_only"]
# These start many servers, which is slow under ThreadSanitizer, and hand little between threads.
_NOT_ABOUT_THREADS = [f"--ignore=tests/{name}.py" for name in (
    "control/test_start", "rpc/test_client_versions", "rpc/test_scheduler", "rpc/test_wal_damage")]

_LANES = [
    Lane({
        "unit": partial(_unit, "plain", "unit"),
        "system": partial(_pytest, "plain",
                          ["tests", *(f"--ignore={suite}" for suite in _JAVA_SUITES)]),
        "unit-asan": partial(_unit, "asan", "unit"),
        "system-asan": partial(_pytest, "asan", _SANITIZED_SUITES),
    }),
    Lane({
        # Its tests spend much of their time waiting, for servers to start and leases to end.
        "interop": partial(_pytest, "plain", ["tests/interop", "-n", "4", "--dist", "loadgroup"]),
        "clients": partial(_pytest, "plain", ["tests/clients"]),
        "cluster": partial(_pytest, "plain", ["tests/cluster", "-n", "3", "--dist", "loadfile"]),
        "unit-tsan": partial(_unit, "tsan", "threaded"),
        "system-tsan": partial(_pytest, "tsan", _SANITIZED_SUITES + _NOT_ABOUT_THREADS),
    }),
    Lane({"lint": _lint, "fuzz": _fuzz}, takes_spare_time=True),
]


def main(stages: list[str]) -> int:
    known = [stage for lane in _LANES for stage in lane.stages]
    if not set(stages) <= set(known):
        print(f"usage: tools/test [STAGE...], from: {' '.join(known)}", file=sys.stderr)
        return 2
    tally = run_lanes(_LANES, stages or known)
    print(tally.summary())
    return 0 if tally.is_success(allows_skips=not os.environ.get("CI")) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
