"""One server for all of these tests. DORSAL_SERVER=stock makes it stock HBase."""

import itertools
import os
from typing import Iterator

import pytest

from dorsalctl_runner import Dorsalctl
from harness.dorsald import Dorsald
from harness.server import Server
from harness.stock_hbase import StockHBase

_table_numbers = itertools.count()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    kind = StockHBase if os.environ.get("DORSAL_SERVER") == "stock" else Dorsald
    with kind(tmp_path_factory.mktemp("dorsalctl"),
              settings={"hbase.quota.enabled": "true"}) as server:
        yield server


@pytest.fixture
def ctl(cluster: Server) -> Dorsalctl:
    return Dorsalctl("--bootstrap", f"{cluster.host}:{cluster.port}")


@pytest.fixture
def table(ctl: Dorsalctl) -> str:
    """A new table, with the families f and g."""
    name = f"table{next(_table_numbers)}"
    ctl("create", name, "f", "g")
    return name
