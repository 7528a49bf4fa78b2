"""The unmodified Java client against stock HBase, and against dorsald on each transport."""

from pathlib import Path
from typing import Callable, Iterator

import pytest

from harness.dorsald import Dorsald
from harness.stock_hbase import StockHBase
from harness.veth import NIC_ADDRESS, VethNetwork, veth_network
from junit import SHORT_LIVED_JVM, run_main, run_packages

LEASE_MS = 2000
SETTINGS = {"hbase.client.scanner.timeout.period": LEASE_MS}
BUDGET_BYTES = 64 << 20
ON_DORSAL = ["everyserver", "dorsalonly"]

Properties = dict[str, object]


@pytest.fixture(scope="module")
def stock(tmp_path_factory: pytest.TempPathFactory) -> Iterator[StockHBase]:
    # By default HBase looks for expired leases only every ten seconds.
    settings = {**SETTINGS, "hbase.server.thread.wakefrequency": 200}
    with StockHBase(tmp_path_factory.mktemp("stock"), settings=settings,
                    jvm_flags=SHORT_LIVED_JVM) as server:
        yield server


@pytest.fixture(scope="module")
def properties(stock: StockHBase) -> Properties:
    """What the suites need besides a server, such as stock's answers to the random workload."""
    transcript = stock.directory / "transcript"
    run_main(["support.RandomWorkload", str(transcript)], stock.directory, stock)
    return {"transcript": transcript, "leaseMs": LEASE_MS}


def test_stock_hbase(stock: StockHBase, properties: Properties, tmp_path: Path) -> None:
    run_packages(["everyserver"], tmp_path, stock, properties)


@pytest.mark.parametrize("lcores", [1, 8])
def test_dorsald_on_kernel_sockets(lcores: int, properties: Properties, tmp_path: Path) -> None:
    with Dorsald(tmp_path, lcores=lcores, settings=SETTINGS) as server:
        run_packages(ON_DORSAL, tmp_path, server, properties)


@pytest.mark.parametrize("vdevs", [VethNetwork.af_xdp_vdevs, VethNetwork.af_packet_vdevs],
                         ids=["af_xdp", "af_packet"])
def test_dorsald_through_its_own_tcp(vdevs: Callable[[VethNetwork], list[str]],
                                     properties: Properties, tmp_path: Path) -> None:
    with veth_network(queues=2) as network, Dorsald(
            tmp_path, lcores=2, settings=SETTINGS, namespace=network.server,
            vdevs=vdevs(network), nic_address=NIC_ADDRESS) as server:
        run_packages(ON_DORSAL, tmp_path, server, properties, network.client)


def test_dorsald_at_its_memory_budget(tmp_path: Path) -> None:
    with Dorsald(tmp_path, lcores=2, settings={"dorsal.memory.budget": BUDGET_BYTES}) as server:
        run_packages(["smallbudget"], tmp_path, server, {"budgetBytes": BUDGET_BYTES})
