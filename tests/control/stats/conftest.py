"""One server for most of these tests, which change nothing that another one counts."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator

import pytest

from support.admin import flush
from support.rpc_table import Table, create_table
from support.stats import read_list
from watched_server import (CROWD, HOSTILE, HOSTILE_USER, LARGE_REPLY_BYTES, LONG_KEYS, Watched,
                            eventually)


def pester(server: Watched, table: Table, has_ended: threading.Event) -> None:
    """Reads one row, on a new connection each time."""
    while not has_ended.wait(0.02):
        with server.connect_as(HOSTILE_USER) as connection:
            connection.pipeline([table.get(HOSTILE)] * 4)


@pytest.fixture(scope="module")
def watched(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Watched]:
    settings = {"hbase.ipc.warn.response.size": LARGE_REPLY_BYTES, "hbase.quota.enabled": "true"}
    has_ended = threading.Event()
    with (Watched(tmp_path_factory.mktemp("stats"), lcores=2, settings=settings) as server,
          ThreadPoolExecutor(1) as background):
        pestered = create_table(server, "pestered")
        pestering = background.submit(pester, server, pestered, has_ended)
        try:
            create_table(server, "long_keys", split_keys=LONG_KEYS)
            counted = create_table(server, "counted", split_keys=[b"m"])
            with server.connect_as(b"alice") as connection:
                connection.pipeline([counted.put(b"a%d" % i, {b"f:q": b"v"}) for i in range(7)])
                connection.call(counted.put(b"z", {b"f:q": bytes(LARGE_REPLY_BYTES)}))
                connection.pipeline([counted.get(row) for row in (b"a1", b"a2", b"z")])
            flush(server, "counted")
            for user in CROWD:
                with server.connect_as(user.encode()) as connection:
                    connection.call(pestered.get(user.encode()))
            eventually(lambda: any(user["user"] == CROWD[-1] and user["request_count"]
                                   for user in read_list(server, "users")))
            eventually(lambda: read_list(server, "hot_rows")
                       and server.telemetry("/dorsal/server")["clients_connecting_per_query"])
            yield server
        finally:
            has_ended.set()
            pestering.result()
