"""One root directory goes back and forth between stock HBase and dorsald."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import jvm
from harness.dorsald import Dorsald
from harness.server import Server
from harness.stock_hbase import StockHBase
from junit import run_packages

# These tests share one run, so they must share a process.
pytestmark = pytest.mark.xdist_group("hand-over")

# The directories that handover/HandOverTest.java has stock HBase make, and what a refusal names.
REFUSED = {
    "mob": ["IS_MOB", "with_mob"],
    "coprocessor": ["coprocessor", "with_coprocessor"],
    "tracker": ["tracker", "with_tracker"],
    "table_in_transition": ["DISABLING", "coded"],
    "region_in_transition": ["CLOSING", "coded"],
}


@pytest.fixture(scope="module")
def relay(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, AssertionError | None]:
    """Runs the Java test once. Gives its directory, and its failure if it failed."""
    directory = tmp_path_factory.mktemp("hand-over")
    loadable = directory / "loadable"
    loadable.mkdir()
    quotas = {"hbase.quota.enabled": "true"}
    stock = StockHBase(directory, settings=quotas, jvm_flags=jvm.SHORT_LIVED)
    dorsal = Dorsald(directory, lcores=2, lookup_port=stock.lookup_port,
                     settings={**quotas, "dorsal.bulkload.directories": loadable})
    servers: dict[str, Server] = {"stock": stock, "dorsal": dorsal}

    def copy_as_if_killed(name: str) -> None:
        stock.process.send_signal(signal.SIGSTOP)
        shutil.copytree(stock.data_dir, directory / name / stock.data_dir.name)
        stock.process.send_signal(signal.SIGCONT)

    actions = {"start": lambda name: servers[name].start(),
               "kill": lambda name: servers[name].kill(),
               "stop": dorsal.stop, "await-shutdown": stock.wait_until_shut_down,
               "copy": copy_as_if_killed}
    try:
        run_packages(["handover"], directory, stock, {"loadable": loadable}, actions=actions)
    except AssertionError as failure:
        return directory, failure
    finally:
        for server in servers.values():
            server.kill()
    return directory, None


def test_every_cell_survives_each_hand_over(relay: tuple[Path, AssertionError | None]) -> None:
    _, failure = relay
    if failure:
        raise failure


def contents(root: Path) -> dict[Path, tuple[int, bytes | None]]:
    return {path: (path.stat().st_mtime_ns, path.read_bytes() if path.is_file() else None)
            for path in [root, *root.rglob("*")]}


@pytest.mark.parametrize("name", REFUSED)
def test_directory_is_refused_by_name_and_left_untouched(
        relay: tuple[Path, AssertionError | None], name: str) -> None:
    server = Dorsald(relay[0] / name)
    before = contents(server.data_dir)

    ended = subprocess.run(server.command, env=server.environment, capture_output=True, text=True,
                           timeout=30)

    assert (ended.returncode, ended.stdout) == (1, "")
    for word in REFUSED[name]:
        assert word in ended.stderr
    assert contents(server.data_dir) == before
