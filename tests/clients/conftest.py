"""The servers that the clients share: dorsald, or stock HBase with DORSAL_SERVER=stock."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Iterator

import pytest

from client_process import Site, jars_of
from harness import jvm
from harness.dorsald import Dorsald
from harness.machine import Unavailable
from harness.stock_hbase import StockHBase
from harness.veth import Namespace, loopback_namespace
from harness.zookeeper import ZooKeeper

IS_ON_STOCK = os.environ.get("DORSAL_SERVER") == "stock"
# Spinning lcores would take the CPUs from the clients.
SETTINGS = {"dorsal.idle.spin.us": 0, "dorsal.memory.budget": "512m"}
QUOTAS = {"hbase.quota.enabled": "true"}


def codec_jars() -> list[Path]:
    return [jar for jar in jars_of("tools")
            if jar.name.startswith(("hbase-compression-", "lz4-java-", "zstd-jni-"))]


@pytest.fixture(scope="session")
def namespace() -> Iterator[Namespace | None]:
    """Where servers and clients run, if the machine allows: it has only loopback."""
    with ExitStack() as stack:
        try:
            made = stack.enter_context(loopback_namespace("clients"))
        except Unavailable:
            made = None
        yield made


@pytest.fixture(scope="session")
def site(namespace: Namespace | None, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    directory = tmp_path_factory.mktemp("server")
    loadable = {"dorsal.bulkload.directories": tmp_path_factory.getbasetemp()}
    with (StockHBase(directory, jvm_flags=jvm.SHORT_LIVED, more_jars=codec_jars(),
                     settings=QUOTAS, namespace=namespace) if IS_ON_STOCK else
          Dorsald(directory, lcores=2, settings={**SETTINGS, **QUOTAS, **loadable},
                  namespace=namespace)) as server:
        yield Site(server, namespace)


@pytest.fixture(scope="session", params=["stock"] if IS_ON_STOCK else ["lookups", "zookeeper"])
def each_site(request: pytest.FixtureRequest, namespace: Namespace | None,
              tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    """site, and then a dorsald that is published in a real ZooKeeper."""
    if request.param != "zookeeper":
        yield request.getfixturevalue("site")
        return
    with ZooKeeper(tmp_path_factory.mktemp("zookeeper"), namespace) as zookeeper, Dorsald(
            tmp_path_factory.mktemp("published"), lcores=2, settings=SETTINGS,
            namespace=namespace, zookeeper=zookeeper) as server:
        yield Site(server, namespace)
