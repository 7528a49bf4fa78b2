"""A buffered load through a split and restarts. DORSAL_SERVER=stock runs it against stock HBase."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Callable

import pytest
from google.protobuf.empty_pb2 import Empty

from harness import jvm
from harness.dorsald import Dorsald
from harness.stock_hbase import StockHBase
from support import admin
from support.libdorsal_driver import Driver
from support.rpc_connection import Call
from support.rpc_table import connect

ROWS = 800


class Load:
    """Each round gives every row a column of its own, and overwrites the row's "last"."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._rounds: list[str] = []
        self._log = ""

    def _start_round(self, appends: bool) -> None:
        name = f"{len(self._rounds):03}."
        self._rounds.append(name)
        self._log += name if appends else ""
        self._driver.start(f"load {name} {ROWS} {'log' if appends else ''}")

    def run_across(self, event: Callable[[], object], *, appends: bool) -> None:
        """Rounds come until the event is over, ever less often, so a slow one needs few."""
        first = len(self._rounds)
        for _ in range(4):
            self._start_round(appends)
        self._driver.succeeded()
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(event)
            pause_s = 0.005
            while wait([outcome], pause_s).not_done:
                self._start_round(appends)
                pause_s *= 1.4
            outcome.result()
        self._start_round(appends)
        self._driver.start("flush")
        self._driver.succeeded(len(self._rounds) - first)

    def content(self) -> dict[bytes, dict[bytes, bytes]]:
        every_row = {b"f:last": self._rounds[-1].encode(),
                     **{f"f:{name}".encode(): b"" for name in self._rounds}}
        log = {b"f:log": self._log.encode()}
        return {b"%04d" % row: {**every_row, **(log if row % 10 == 0 else {})}
                for row in range(ROWS)}


def restart_cleanly(server: Dorsald | StockHBase) -> None:
    if isinstance(server, StockHBase):
        with connect(server, "MasterService") as master:
            master.send([Call("Shutdown", Empty())])
            server.wait_until_shut_down()
    else:
        server.stop()
    server.start()


@pytest.mark.plain_build_only
def test_a_load_across_a_split_and_restarts_keeps_every_row_in_order(tmp_path: Path) -> None:
    server = (StockHBase(tmp_path, jvm_flags=jvm.SHORT_LIVED)
              if os.environ.get("DORSAL_SERVER") == "stock" else Dorsald(tmp_path, lcores=2))
    options = {"zookeeper": f"{server.host}:{server.lookup_port}", "pause_ms": 2, "retries": 10_000}
    with server, Driver(**options, buffer_bytes=32 << 10) as driver, Driver(**options) as operator:
        operator.run("create")
        load = Load(driver)
        load.run_across(lambda: operator.run("split 0400"), appends=True)
        # HBase on a local file system does not promise to survive a kill.
        if isinstance(server, Dorsald):
            load.run_across(lambda: (server.kill(), server.start()), appends=True)
            assert admin.content_of(server, "t") == load.content()
        # A clean stop forgets the nonces, so no Append may be in flight during this one.
        load.run_across(lambda: restart_cleanly(server), appends=False)
        assert len(admin.meta_rows(server, "t")) >= 2
        assert admin.content_of(server, "t") == load.content()
