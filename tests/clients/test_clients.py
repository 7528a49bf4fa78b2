"""Old and foreign client libraries, and HBase's own tools. Each folder has their checks."""

import subprocess
from pathlib import Path

import pytest

from client_process import HERE, Site
from harness.machine import ROOT, Unavailable

GO = Path("/usr/bin/go")


@pytest.fixture(scope="module")
def gohbase_tests() -> Path:
    if not GO.exists():
        raise Unavailable("Debian's package golang-go is not installed")
    module = HERE / "gohbase"
    fetched = subprocess.run([GO, "mod", "download"], cwd=module, capture_output=True, text=True)
    if fetched.returncode != 0:
        raise Unavailable(f"the Go module proxy is out of reach: {fetched.stderr.strip()}")
    program = ROOT / "build/go/gohbase.test"
    subprocess.run([GO, "test", "-c", "-vet=off", "-o", program], cwd=module, check=True)
    return program


def test_gohbase(gohbase_tests: Path, each_site: Site, tmp_path: Path) -> None:
    printed = each_site.run([str(gohbase_tests), "-test.v", "-quorum", each_site.quorum], tmp_path)
    assert "--- PASS" in printed


def test_java_client_1_1_spring_and_asynchbase(each_site: Site, tmp_path: Path) -> None:
    each_site.run_junit("libraries", tmp_path)


def test_hbase_tools_and_ycsb(site: Site, tmp_path: Path) -> None:
    if site.namespace is None:
        raise Unavailable("network namespaces cannot be made, and MapReduce would query DNS")
    site.run_junit("tools", tmp_path)
