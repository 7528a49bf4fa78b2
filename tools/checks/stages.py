"""The stages of tools/test. A failed stage does not stop the later ones."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable

from checks.tally import Tally

_FUZZ_SECONDS = os.environ.get("DORSAL_FUZZ_SECONDS", "10")
_TSAN_SUPPRESSIONS = Path(__file__).with_name("tsan.supp")

# A report ends the process, so it fails a test even if that test would have killed the server.
_SANITIZER_OPTIONS = {
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"halt_on_error=1:atexit_sleep_ms=0:suppressions='{_TSAN_SUPPRESSIONS}'",
}


def _directory(variant: str) -> Path:
    return Path("build" if variant == "plain" else f"build-{variant}")


def _run(*command: str | Path, **environment: str) -> int:
    return subprocess.run(command, env={**_SANITIZER_OPTIONS, **os.environ, **environment},
                          stdin=subprocess.DEVNULL).returncode


def _run_quietly(*command: str | Path) -> bool:
    """Shows the end of the output, and only if the command fails."""
    result = subprocess.run(command, env={**_SANITIZER_OPTIONS, **os.environ},
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, errors="replace")
    if result.returncode != 0:
        print(result.stdout[-20_000:])
    return result.returncode == 0


def _build(tally: Tally, variant: str, *targets: str) -> bool:
    is_built = _run_quietly("tools/build", variant, *targets)
    if not is_built:
        tally.failed.append(f"the {variant} build")
    return is_built


def _lint(stage: str, tally: Tally) -> None:
    tally.add(stage, _run("tools/lint") == 0)


def _unit(variant: str, suite: str, stage: str, tally: Tally) -> None:
    if not _build(tally, variant):
        return
    report = _directory(variant) / "meson-logs" / "testlog.junit.xml"
    report.unlink(missing_ok=True)
    status = _run("meson", "test", "-C", _directory(variant), "--suite", suite,
                  "--print-errorlogs")
    tally.add_report(stage, report, status)


def _fuzz(stage: str, tally: Tally) -> None:
    directory = _directory("fuzz")
    if not _build(tally, "fuzz", "build.ninja"):
        return
    targets = json.loads((directory / "meson-info" / "intro-targets.json").read_text())
    names = [target["name"] for target in targets if target["name"].endswith("_fuzz")]
    if not names:
        tally.failed.append(f"{stage}: there is no target")
    elif _build(tally, "fuzz", *(f"tests/{name}" for name in names)):
        for name in names:
            print(name)
            corpus = directory / "corpus" / name
            corpus.mkdir(parents=True, exist_ok=True)
            tally.add(f"{stage}: {name}", _run_quietly(
                directory / "tests" / name, corpus, f"-max_total_time={_FUZZ_SECONDS}",
                "-timeout=20", "-close_fd_mask=2", f"-artifact_prefix={directory}/{name}-"))


def _pytest(variant: str, arguments: list[str], stage: str, tally: Tally) -> None:
    if not _build(tally, variant):
        return
    report = _directory(variant) / f"{stage}.junit.xml"
    report.unlink(missing_ok=True)
    status = _run(sys.executable, "-m", "pytest", "--quiet", f"--junitxml={report}", *arguments,
                  DORSAL_BUILD=str(_directory(variant)))
    tally.add_report(stage, report, status)


_SANITIZED_SUITES = ["tests/rpc", "tests/control", "-m", "not plain_build_only"]

_STAGES: dict[str, Callable[[str, Tally], None]] = {
    "lint": _lint,
    "unit": partial(_unit, "plain", "unit"),
    "unit-asan": partial(_unit, "asan", "unit"),
    "unit-tsan": partial(_unit, "tsan", "threaded"),
    "fuzz": _fuzz,
    "system": partial(_pytest, "plain", ["tests", "--ignore=tests/interop"]),
    "system-asan": partial(_pytest, "asan", _SANITIZED_SUITES),
    "system-tsan": partial(_pytest, "tsan", _SANITIZED_SUITES),
    "interop": partial(_pytest, "plain", ["tests/interop"]),
}


def main(stages: list[str]) -> int:
    if not set(stages) <= set(_STAGES):
        print(f"usage: tools/test [STAGE...], from: {' '.join(_STAGES)}", file=sys.stderr)
        return 2
    tally = Tally()
    for stage in stages or _STAGES:
        print(f"== {stage}")
        started = time.monotonic()
        _STAGES[stage](stage, tally)
        print(f"== {stage} took {time.monotonic() - started:.0f} s")
    print(tally.summary())
    return 0 if tally.is_success(allows_skips=not os.environ.get("CI")) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
