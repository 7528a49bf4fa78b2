"""The unmodified Java client against stock HBase, and against dorsald on each transport."""

from pathlib import Path
from typing import Callable

import pytest

from harness import jvm
from harness.dorsald import Dorsald
from harness.stock_hbase import StockHBase
from harness.veth import NIC_ADDRESS, VethNetwork, veth_network
from junit import run_packages
from support.libdorsal_contract import check_libdorsal

LEASE_MS = 2000
# Tests keep under five store files where no compaction may start unasked.
SETTINGS = {"hbase.client.scanner.timeout.period": LEASE_MS, "hbase.hstore.compaction.min": 5}
BUDGET_BYTES = 64 << 20
PROPERTIES = {"leaseMs": LEASE_MS}
ON_STOCK = ["everyserver", "reads", "storefiles", "writes", "administration", "quotas"]
QUOTAS = {"hbase.quota.enabled": "true"}
ON_DORSAL = ["everyserver", "dorsalonly"]


def test_stock_hbase(tmp_path: Path) -> None:
    # By default HBase looks for expired leases only every ten seconds, and for files that
    # compactions have replaced every two minutes.
    settings = {**SETTINGS, **QUOTAS, "hbase.server.thread.wakefrequency": 200,
                "hbase.hfile.compaction.discharger.interval": 200}
    with StockHBase(tmp_path, settings=settings, jvm_flags=jvm.SHORT_LIVED) as server:
        run_packages(ON_STOCK, tmp_path, server, {**PROPERTIES, "loadable": tmp_path / "loadable"})
        check_libdorsal(server)


@pytest.mark.parametrize("lcores", [1, 8])
def test_dorsald_on_kernel_sockets(lcores: int, tmp_path: Path) -> None:
    with Dorsald(tmp_path, lcores=lcores, settings=SETTINGS) as server:
        run_packages(ON_DORSAL, tmp_path, server, PROPERTIES)


@pytest.mark.parametrize("vdevs", [VethNetwork.af_xdp_vdevs, VethNetwork.af_packet_vdevs],
                         ids=["af_xdp", "af_packet"])
def test_dorsald_through_its_own_tcp(vdevs: Callable[[VethNetwork], list[str]],
                                     tmp_path: Path) -> None:
    with veth_network(queues=2) as network, Dorsald(
            tmp_path, lcores=2, settings=SETTINGS, namespace=network.server,
            vdevs=vdevs(network), nic_address=NIC_ADDRESS) as server:
        run_packages(ON_DORSAL, tmp_path, server, PROPERTIES, network.client)


def test_dorsald_with_store_files(tmp_path: Path) -> None:
    loadable = tmp_path / "loadable"
    loadable.mkdir()
    settings = {**SETTINGS, **QUOTAS, "dorsal.memory.budget": BUDGET_BYTES,
                "dorsal.bulkload.directories": loadable}
    with Dorsald(tmp_path, lcores=3, settings=settings) as server:
        run_packages(["reads", "dorsalreads", "storefiles", "dorsalfiles", "writes",
                      "administration", "quotas"], tmp_path, server,
                     {**PROPERTIES, "loadable": loadable, "budgetBytes": BUDGET_BYTES})
