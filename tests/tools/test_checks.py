"""The checks behind tools/lint and tools/test can fail."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from checks.layers import violations
from checks.tally import Tally
from harness.machine import ROOT


@pytest.mark.parametrize("path, include", [
    ("base/a.c", '"dataplane/loop.h"'),
    ("base/a.c", "<dataplane/loop.h>"),
    ("base/a.c", '"base/../rpc/server.h"'),
    ("base/a.c", '"span.h"'),
    ("dataplane/tcp/a.h", '"regionstore/region.h"'),
    ("regionstore/wal/a.c", '"dataplane/loop.h"'),
    ("rpc/a.c", '"control/catalog.h"'),
    ("rpc/client/a.c", '"rpc/server.h"'),
    ("rpc/client/a.c", '"dataplane/stream.h"'),
    ("control/a.c", '"tests/support/unit.h"'),
    ("elsewhere/a.c", '"base/span.h"'),
])
def test_an_include_against_the_layers_is_found(path: str, include: str) -> None:
    assert len(list(violations(path, f"#include {include}\n"))) == 1


@pytest.mark.parametrize("path, include", [
    ("base/a.c", "<sys/socket.h>"),
    ("regionstore/a.c", '"regionstore/wal/wal.h"'),
    ("rpc/a.c", '"dataplane/loop.h"'),
    ("rpc/client/a.c", '"base/proto/rpc.pb-c.h"'),
    ("tests/base/a.c", '"control/catalog.h"'),
])
def test_an_include_along_the_layers_is_allowed(path: str, include: str) -> None:
    assert not list(violations(path, f"#include {include}\n"))


def test_the_layer_check_fails_and_names_the_line(tmp_path: Path) -> None:
    (tmp_path / "base").mkdir()
    (tmp_path / "base/a.c").write_text('\n#include "rpc/server.h"\n')
    result = subprocess.run([sys.executable, ROOT / "tools/checks/layers.py", "base/a.c"],
                            cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stdout.startswith("base/a.c:2: includes rpc/server.h")


def test_clang_tidy_checks_our_headers_and_not_generated_ones(tmp_path: Path) -> None:
    shutil.copy(ROOT / ".clang-tidy", tmp_path)
    for name, text in {
        "base/ours.h": "#define OURS(x) x * 2\n",
        "build/base/proto/generated.h": "#define GENERATED(x) x * 2\n",
        "base/a.c": '#include "base/ours.h"\n#include "base/proto/generated.h"\n',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    # The directory and the include paths are those of meson's compile commands.
    result = subprocess.run(["clang-tidy", "../base/a.c", "--", "-I.", "-I.."],
                            cwd=tmp_path / "build", capture_output=True, text=True)
    assert result.returncode != 0
    assert "ours.h" in result.stdout and "generated.h" not in result.stdout


def _tally_of(tmp_path: Path, cases: str, status: int = 0) -> Tally:
    report = tmp_path / "report.xml"
    report.write_text(f"<testsuites><testsuite>{cases}</testsuite></testsuites>")
    tally = Tally()
    tally.add_report("stage", report, status)
    return tally


def test_the_summary_names_skips_and_failures_and_ends_with_the_counts(tmp_path: Path) -> None:
    tally = _tally_of(tmp_path, """
        <testcase name="a"/>
        <testcase name="b"><system-out>[       OK ] x\n[       OK ] y</system-out></testcase>
        <testcase name="c"><failure/></testcase>
        <testcase name="d"><error/></testcase>
        <testcase name="e"><skipped message="no Maven"/></testcase>""", status=1)
    assert tally.summary().splitlines() == ["SKIPPED stage: e: no Maven", "FAILED stage: c",
                                            "FAILED stage: d", "3 passed, 2 failed, 1 skipped"]
    assert not tally.is_success(allows_skips=True)


def test_a_skip_is_a_failure_where_none_is_allowed(tmp_path: Path) -> None:
    tally = _tally_of(tmp_path, '<testcase name="a"><skipped/></testcase>')
    assert tally.is_success(allows_skips=True) and not tally.is_success(allows_skips=False)


@pytest.mark.parametrize("cases, status", [("", 0), ('<testcase name="a"/>', 2)])
def test_an_empty_or_interrupted_stage_fails(tmp_path: Path, cases: str, status: int) -> None:
    assert not _tally_of(tmp_path, cases, status).is_success(allows_skips=True)
