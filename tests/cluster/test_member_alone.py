"""A cluster whose only RegionServers are Dorsal's, one of them on a DPDK port."""

from pathlib import Path
from typing import Iterator

import pytest

from dpdk_wire import dpdk_wire
from harness.veth import NIC_ADDRESS, SERVER_IP
from running_cluster import PATIENCE_S, RunningCluster, eventually, running_cluster
from support import admin


@pytest.fixture
def wired(tmp_path: Path) -> Iterator[tuple[RunningCluster, list[str]]]:
    with dpdk_wire() as vdevs, running_cluster(tmp_path, starts_master=False) as cluster:
        yield cluster, vdevs


def test_dorsal_alone_serves_a_cluster(wired: tuple[RunningCluster, list[str]]) -> None:
    cluster, vdevs = wired
    impatient = cluster.parts.dorsal_server()
    on_port = cluster.parts.dorsal_server(vdevs=vdevs, nic_address=NIC_ADDRESS)
    for member in (impatient, on_port):
        member.launch()
        member.wait_for_log("waiting for a master")
    impatient.stop()

    cluster.master.launch()
    on_port.wait_until_ready()
    cluster.master.wait_until_initialized()
    assert on_port.host == SERVER_IP and cluster.meta_host() is on_port

    on_sockets = cluster.add_member()
    [parent] = cluster.create_table("t", on=on_port)
    expected = {b"%03d" % row: {b"f:q": b"%d" % row} for row in range(1000)}
    cluster.write("t", expected)
    cluster.run("SplitRegion", region_info=parent.info, split_row=b"5")
    cluster.open_regions("t", 2)
    assert cluster.read("t") == expected
    assert on_port.telemetry("/dorsal/tcp")["tcp_connections"] > 0

    # Its successor on the same port tells the master of its death, and splits its WALs.
    cluster.move_table("t", on_port)
    expected[b"unflushed"] = {b"f:q": b"1"}
    cluster.write("t", expected)
    on_sockets.stop()
    former = cluster.regions("t")[0].server
    on_port.kill()
    on_port.start()
    eventually(lambda: all(region.server != former for region in cluster.open_regions("t", 2)))
    assert cluster.read("t") == expected

    # The master hears of a later server at a member's address, and disowns the member.
    disowned = cluster.add_member()
    name = cluster.live_servers()[disowned.port].server
    # With a file in the way of the master's rename, only its answer can end the member.
    (cluster.parts.root / f"WALs/{name.host_name},{name.port},{name.start_code}-splitting").touch()
    admin.ask(cluster.master, "RegionServerStartup", "RegionServerStatusService", port=name.port,
              server_start_code=name.start_code + 1, server_current_time=name.start_code,
              use_this_hostname_instead=name.host_name)
    assert disowned.process.wait(PATIENCE_S) == 1
    assert "the master takes this server for dead: " in disowned.log()
