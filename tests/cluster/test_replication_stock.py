"""Replication between Dorsal and stock HBase, and the queues that they claim from each other.

The tests share a cluster and run in order: at first its only RegionServer is a stock one, and in
the end it has none.
"""

import sys
from pathlib import Path
from typing import Iterator

import pytest

from harness.dorsald import Dorsald
from harness.machine import ROOT
from harness.server import Server
from harness.zookeeper import ZooKeeper
from replicated import (DROP_DELETED, QUICK_RETRIES, Copy, add_peer, await_drained, create_on,
                        create_znode, delete_table, paused, peer_fields, peer_reports, puts,
                        queues, schema, single_node, writing, znodes)
from running_cluster import RunningCluster, eventually, running_cluster
from support.admin import ask, name
from support.rpc_connection import Cell
from support.rpc_table import Table
from support.zookeeper_session import DELETE, GET_DATA, STAT_BYTES

sys.path.append(str(ROOT / "tests" / "interop"))
from junit import run_packages  # noqa: E402

SETTINGS = {**QUICK_RETRIES, "replication.sleep.before.failover": 1,
            "replication.source.sleepforretries": 100, "dorsal.wal.roll.size": "16k"}
ANY_VERSION = b"\xff" * 4


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[RunningCluster]:
    with running_cluster(tmp_path_factory.mktemp("cluster"), SETTINGS) as running:
        running.stock = running.parts.stock_server()
        running.stock.start()
        running.master.wait_until_initialized()
        yield running


@pytest.fixture(scope="module")
def zookeeper(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ZooKeeper]:
    """The single node's."""
    with ZooKeeper(tmp_path_factory.mktemp("zookeeper")) as running:
        yield running


@pytest.fixture(scope="module")
def node(zookeeper: ZooKeeper, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    with single_node(tmp_path_factory.mktemp("node"), zookeeper, "/hbase",
                     {**DROP_DELETED, "dorsal.wal.roll.size": "16k",
                      "zookeeper.session.timeout": 4000}) as running:
        yield running


def create_in(cluster: RunningCluster, table: str) -> Copy:
    def placement() -> list[tuple[Server, Table]]:
        regions = cluster.regions(table)
        if not all(region.is_open for region in regions):
            return []
        return [(cluster.server_at(int(region.server.split(",")[1])),
                 Table({region.info.start_key: region.name})) for region in regions]
    cluster.run("CreateTable", table_schema=schema(table), split_keys=[b"400"])
    return Copy(placement)


def kill(cluster: RunningCluster, server: Server) -> None:
    """Also spares the master the wait for the end of the server's session."""
    server.kill()
    with cluster.znodes() as session:
        for child in session.children("/hbase/rs"):
            if f",{server.port}," in child:
                session.ask(DELETE, f"/hbase/rs/{child}", ANY_VERSION)


def claims_by(cluster: RunningCluster, server: Server) -> list[int] | None:
    """How often each queue has changed hands, if that server has them all."""
    held = queues(cluster.parts.zookeeper, "/hbase")
    if all(f",{server.port}," in holder for holder, _ in held):
        return sorted(queue.count("-") for _, queue in held)
    return None


def test_admin_manages_peers_alike_on_both(cluster: RunningCluster, node: Dorsald,
                                           tmp_path: Path) -> None:
    for server, peer in (cluster.master, node), (node, cluster.master):
        run_packages(["replication"], tmp_path, server, {"peerKey": peer.cluster_key})


def test_both_ways_with_hbase_through_outages(cluster: RunningCluster, zookeeper: ZooKeeper,
                                              node: Dorsald) -> None:
    copies = [create_on(node, "t"), create_in(cluster, "t")]
    only_t = {"replicate_all": False, "table_cfs": [{"table_name": schema("t")["table_name"]}]}
    add_peer(node, cluster.master.cluster_key, **only_t)
    cluster.run("AddReplicationPeer", **peer_fields("1", node.cluster_key, **only_t))
    written: set[Cell] = set()

    def check_equal() -> None:
        for copy in copies:
            copy.await_cells(written)

    with writing(copies, written):
        node.kill()
        written |= copies[1].write(puts(10))
        node.start()
    check_equal()
    with writing(copies, written):
        zookeeper.kill()
        node.wait_for_log("lost the connection to ZooKeeper")
        zookeeper.start()
        with paused(node), znodes(zookeeper) as session:
            eventually(lambda: not session.children("/hbase/rs"))
        node.wait_for_log("session has expired")
    check_equal()

    # Stock ships its log in order, so an echo of the node's edit would come before its own next.
    def counts_after(origin: Copy) -> tuple[int, int]:
        written.update(origin.write(puts(1)))
        check_equal()
        entries = await_drained(node)["shipped_entries"]
        eventually(lambda: not node.telemetry("/dorsal/sink")["open_batches"])
        return entries, node.telemetry("/dorsal/sink")["applied_cells"]
    counts_after(copies[1])
    shipped, applied = counts_after(copies[1])
    counts_after(copies[0])
    assert counts_after(copies[1]) == (shipped + 1, applied + 1)
    cluster.run("RemoveReplicationPeer", peer_id="1")


def test_what_hbase_lacks_is_dropped_once_it_is_deleted(cluster: RunningCluster,
                                                        node: Dorsald) -> None:
    origin, doomed = create_on(node, "w"), create_on(node, "doomed")
    narrow = schema("w")
    del narrow["column_families"][1]
    cluster.run("CreateTable", table_schema=narrow)
    ask(node, "UpdateReplicationPeerConfig", peer_id="1", peer_config={
        "clusterkey": cluster.master.cluster_key, "replicate_all": False,
        "table_cfs": [{"table_name": name(table)} for table in ("w", "doomed")]})
    doomed.write(puts(1))
    origin.write(puts(1, family=b"g"))
    [cell] = origin.write(puts(1))
    delete_table(node, "doomed")
    ask(node, "DeleteColumn", table_name=name("w"), column_name=b"g")
    await_drained(node)
    assert cluster.read("w") == {cell.row: {b"f:q": cell.value}}


def test_stock_claims_and_ships_a_members_queue(cluster: RunningCluster, node: Dorsald) -> None:
    member = cluster.add_member()
    origin, copy = create_in(cluster, "u"), create_on(node, "u")
    cluster.move_table("u", member)
    cluster.run("AddReplicationPeer", **peer_fields("1", node.cluster_key))
    written = origin.write(puts(20))
    copy.await_cells(written)

    cluster.run("DisableReplicationPeer", peer_id="1")
    with writing([origin], written):
        written |= origin.write(puts(40, 1000))
    kill(cluster, member)
    eventually(lambda: claims_by(cluster, cluster.stock) == [0, 1])
    assert copy.cells() < written
    cluster.run("EnableReplicationPeer", peer_id="1")
    copy.await_cells(written)
    eventually(lambda: claims_by(cluster, cluster.stock) == [0])


def test_member_queues_for_a_serial_peer_and_ships_nothing(cluster: RunningCluster,
                                                           node: Dorsald) -> None:
    member = cluster.add_member()
    cluster.run("AddReplicationPeer",
                **peer_fields("2", node.cluster_key, serial=True, replicate_all=False))
    assert "queued and not shipped: Serial replication is not implemented" in member.log()
    assert [peer["state"] for peer in peer_reports(member)] == ["enabled", "unsupported"]
    assert any(f",{member.port}," in server and queue == "2" and logs
               for (server, queue), logs in queues(cluster.parts.zookeeper, "/hbase").items())
    cluster.run("RemoveReplicationPeer", peer_id="2")
    assert {queue for _, queue in queues(cluster.parts.zookeeper, "/hbase")} == {"1"}


def test_stocks_queue_is_shipped_although_its_claimer_dies(cluster: RunningCluster,
                                                           node: Dorsald) -> None:
    """Meanwhile the node ships to the cluster, and so loses one sink after another."""
    claimer = cluster.members[-1]
    copies = [create_in(cluster, "v"), create_on(node, "v")]
    ask(node, "UpdateReplicationPeerConfig", peer_id="1", peer_config={
        "clusterkey": cluster.master.cluster_key, "replicate_all": False,
        "table_cfs": [{"table_name": schema("v")["table_name"]}]})
    cluster.move_table("v", cluster.stock)
    cluster.run("DisableReplicationPeer", peer_id="1")
    written: set[Cell] = set()
    with writing(copies, written):
        kill(cluster, cluster.stock)
        eventually(lambda: claims_by(cluster, claimer) == [0, 1])
    survivor = cluster.add_member()
    with writing(copies, written):
        kill(cluster, claimer)
        eventually(lambda: claims_by(cluster, survivor) == [0, 1, 2])
    cluster.run("EnableReplicationPeer", peer_id="1")
    for copy in copies:
        copy.await_cells(written)
    eventually(lambda: claims_by(cluster, survivor) == [0])


def test_member_ships_both_ways_through_a_restart_of_its_zookeeper(cluster: RunningCluster,
                                                                   node: Dorsald) -> None:
    regions = eventually(create_in(cluster, "x").placement)  # Finding them takes ZooKeeper.
    copies = [Copy(lambda: regions), create_on(node, "x")]
    ask(node, "UpdateReplicationPeerConfig", peer_id="1", peer_config={
        "clusterkey": cluster.master.cluster_key, "replicate_all": False,
        "table_cfs": [{"table_name": name("x")}]})
    written: set[Cell] = set()
    with writing(copies, written):
        cluster.parts.zookeeper.kill()
        cluster.members[-1].wait_for_log("lost the connection to ZooKeeper")
        cluster.parts.zookeeper.start()
    for copy in copies:
        copy.await_cells(written)


def test_member_ships_nothing_to_a_peer_with_its_own_id(cluster: RunningCluster) -> None:
    """The master would refuse such a peer, so this one gets the id once it has been added."""
    member = cluster.members[-1]
    key = cluster.master.cluster_key.replace(":/hbase", ":/twin")
    cluster.run("AddReplicationPeer", **peer_fields("twin", key))
    with cluster.znodes() as session:
        identity = session.ask(GET_DATA, "/hbase/hbaseid")[1][4:-STAT_BYTES]
        [server] = session.children("/hbase/rs")
        for path, data in [("", b""), ("/rs", b""), (f"/rs/{server}", b""), ("/hbaseid", identity)]:
            create_znode(session, f"/twin{path}", data)
    cluster.write("x", {b"row": {b"f:q": b"1"}})
    eventually(lambda: "this cluster's own id" in peer_reports(member)[-1]["last_error"])
    twin = peer_reports(member)[-1]
    assert twin["shipped_entries"] == 0 and twin["backlog_bytes"] > 0
