"""Dorsal servers beside a stock RegionServer, under a stock master.

The tests share one cluster and run in order: the later ones take its servers away, one by one.
"""

import json
import random
import re
import select
import shutil
import signal
import struct
import subprocess
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from harness.server import Server
from replicated import create_znode, peer_fields, queues
from running_cluster import PATIENCE_S, RunningCluster, eventually, running_cluster
from support import admin
from support.messages import pb
from support.rpc_connection import Call, Cell, RpcError, encode_cell
from support.rpc_table import Columns, Table, columns, connect, create_table
from support.shipping import Entry, connect_as_source, shipment
from support.zookeeper_session import DELETE

STATUS_SERVICE = "RegionServerStatusService"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[RunningCluster]:
    """The stock server joins last, and must get the system tables without anybody's help."""
    settings = {"hbase.table.sanity.checks": "false"}
    with running_cluster(tmp_path_factory.mktemp("mixed"), settings) as cluster:
        cluster.add_member()
        cluster.add_member()
        cluster.master.wait_until_initialized()
        cluster.stock = cluster.parts.stock_server()
        cluster.stock.start()
        eventually(lambda: cluster.meta_host() is cluster.stock
                   and cluster.regions("hbase:namespace")[0].is_on(cluster.stock))
        yield cluster


def some_rows(seed: int, count: int = 200) -> dict[bytes, Columns]:
    source = random.Random(seed)
    return {b"%03d-%d" % (source.randrange(1000), seed): {b"f:q": source.randbytes(200)}
            for _ in range(count)}


def ask(server: Server, service: str, method: str, **fields: Any) -> Any:
    return admin.ask(server, method, service, **fields)


def exit_status(member: Dorsald) -> int:
    status = member.process.wait(PATIENCE_S)
    member.kill()
    return status


def stop_members(cluster: RunningCluster) -> None:
    """Leaves the stock server alone in the cluster, whichever tests have run before."""
    for member in cluster.members:
        member.stop()
    eventually(lambda: set(cluster.live_servers()) == {cluster.stock.port})


def await_recovery(cluster: RunningCluster, table: str, lost: Server) -> None:
    eventually(lambda: all(region.is_open and not region.is_on(lost)
                           for region in cluster.regions(table)))


def test_the_master_gets_the_load_and_only_the_ids_that_are_flushed(mixed: RunningCluster) -> None:
    member = mixed.members[0]
    [region] = mixed.create_table("load", on=member)

    def reported_writes() -> int:
        loads = mixed.live_servers()[member.port].server_load.region_loads
        return sum(load.write_requests_count for load in loads
                   if load.region_specifier.value == region.name)

    def flushed_id() -> int:
        return ask(mixed.master, STATUS_SERVICE, "GetLastFlushedSequenceId",
                   region_name=region.encoded_name).last_flushed_sequence_id

    mixed.write("load", {b"a": {b"f:q": b"1"}})
    eventually(lambda: reported_writes() == 1)
    before = flushed_id()
    mixed.write("load", {b"b": {b"f:q": b"2"}})
    eventually(lambda: reported_writes() == 2)
    assert flushed_id() == before
    mixed.run("FlushTable", table_name=admin.name("load"))
    eventually(lambda: flushed_id() >= before + 2)


def test_the_registry_names_the_real_master_and_meta_stays_on_stock(mixed: RunningCluster) -> None:
    def registry(method: str) -> Any:
        return ask(mixed.members[0], "ClientMetaService", method)

    assert registry("GetActiveMaster").server_name.port == mixed.master.port
    assert registry("GetClusterId").cluster_id.encode() in (
        mixed.parts.root / "hbase.id").read_bytes()
    eventually(lambda: {name.port for name in registry("GetBootstrapNodes").server_name}
               == {server.port for server in (mixed.stock, *mixed.members)})
    mixed.ask_to_move(b"1588230740", mixed.members[0])
    [meta] = registry("GetMetaRegionLocations").meta_locations
    assert meta.server_name.port == mixed.stock.port


def test_regions_move_among_both_kinds_with_their_rows(mixed: RunningCluster) -> None:
    mixed.create_table("moved", split_keys=[b"3", b"6,with,commas"])
    expected: dict[bytes, Columns] = {}
    for seed, server in enumerate((mixed.stock, *mixed.members, mixed.stock, mixed.members[0])):
        mixed.move_table("moved", server)
        assert mixed.read("moved") == expected
        changes = {**some_rows(seed), **{row: {} for row in list(expected)[:20]}}
        mixed.write("moved", changes)
        expected = {row: cells for row, cells in {**expected, **changes}.items() if cells}
    assert mixed.read("moved") == expected


def test_the_master_splits_and_merges_a_members_regions(mixed: RunningCluster) -> None:
    member = mixed.members[0]
    [parent] = mixed.create_table("reshaped", on=member)
    expected = some_rows(1)
    mixed.write("reshaped", expected)
    mixed.run("SplitRegion", region_info=parent.info, split_row=b"5")
    daughters = mixed.open_regions("reshaped", 2)
    assert [region.info.start_key for region in daughters] == [b"", b"5"]
    assert mixed.read("reshaped") == expected

    mixed.move_table("reshaped", member)
    expected.update(some_rows(2))
    mixed.write("reshaped", expected)

    def merge() -> bool:
        """It is refused until the daughters have compacted their references away."""
        if len(mixed.regions("reshaped")) > 1:
            mixed.run("MergeTableRegions", region=[
                {"type": "ENCODED_REGION_NAME", "value": region.encoded_name}
                for region in daughters])
        return len(mixed.regions("reshaped")) == 1
    eventually(merge)
    assert mixed.read("reshaped") == expected


def test_a_region_that_outgrows_its_policy_is_split(mixed: RunningCluster) -> None:
    # The default policy has another limit for a table's only region on a server.
    mixed.create_table("grown", mixed.members[1], [b"z"], {"MAX_FILESIZE": 150_000})
    expected = some_rows(3, 2000)
    mixed.write("grown", expected)
    mixed.run("FlushTable", table_name=admin.name("grown"))
    eventually(lambda: len(mixed.regions("grown")) > 2)
    assert mixed.read("grown") == expected


def test_older_clients_flush_and_take_snapshots_through_zookeeper(mixed: RunningCluster) -> None:
    mixed.create_table("barred", mixed.members[0], [b"3", b"6"])
    expected: dict[bytes, Columns] = {}
    for flush_count in (1, 2):
        expected.update(some_rows(flush_count))
        mixed.write("barred", expected)
        flush = {"signature": "flush-table-proc", "instance": "barred"}
        mixed.ask("ExecProcedure", procedure=flush)
        assert len(admin.store_files(mixed.master, "barred")) == 3 * flush_count

    expected.update(some_rows(3))
    mixed.write("barred", expected)
    snapshot = {"name": "barred-snapshot", "table": "barred"}
    mixed.ask("Snapshot", snapshot=snapshot)  # Without a nonce.
    eventually(lambda: mixed.ask("IsSnapshotDone", snapshot=snapshot).done)
    mixed.dorsalctl("clone-snapshot", "barred-snapshot", "barred-clone")
    assert mixed.read("barred-clone") == expected


def test_the_master_gets_the_load_of_replication(mixed: RunningCluster, tmp_path: Path) -> None:
    member = mixed.members[0]
    with Dorsald(tmp_path, zookeeper=mixed.parts.zookeeper, parent="/peer") as peer:
        create_table(peer, "shipped")
        mixed.dorsalctl("add-peer", "abroad", peer.cluster_key)
        mixed.create_table("shipped", on=member, family_options={"REPLICATION_SCOPE": 1})
        mixed.write("shipped", {b"row": {b"f:q": b"1"}})
        eventually(lambda: [(load.peerID, load.oPsShipped) for load in mixed.live_servers()[
            member.port].server_load.replLoadSource] == [("abroad", 1)])
        mixed.dorsalctl("remove-peer", "abroad")


def test_a_queue_is_claimed_from_a_host_whose_name_has_capitals(mixed: RunningCluster) -> None:
    """The master's order keeps the capitals, and the znodes do not."""
    member = mixed.members[0]
    nowhere = mixed.master.cluster_key.replace(":/hbase", ":/nowhere")
    mixed.run("AddReplicationPeer", **peer_fields("idle", nowhere, is_enabled=False))
    with mixed.znodes() as session:
        for path in "", "/idle", "/idle/wal.1":
            create_znode(session, f"/hbase/replication/rs/gone,1,2{path}")
    order = pb.ClaimReplicationQueueRemoteParameter(
        crashed_server={"host_name": "Gone", "port": 1, "start_code": 2}, queue="idle")
    ask(member, "AdminService", "ExecuteProcedures", proc=[{
        "proc_id": 3 * 10**9, "proc_data": order.SerializeToString(), "proc_class":
        "org.apache.hadoop.hbase.replication.regionserver.ClaimReplicationQueueCallable"}])
    member.wait_for_log("claimed the queue idle-gone,1,2", PATIENCE_S)
    assert [(f",{member.port}," in server, queue)
            for (server, queue), logs in queues(mixed.parts.zookeeper, "/hbase").items()
            if "wal.1" in logs] == [(True, "idle-gone,1,2")]
    mixed.run("RemoveReplicationPeer", peer_id="idle")


def test_a_members_sink_reaches_every_server_and_follows_a_drain(mixed: RunningCluster) -> None:
    def listed(*words: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in mixed.dorsalctl(*words, "--json").splitlines()]

    def ship(value: bytes) -> None:
        cells = [Cell(row, b"f", b"q", value, 5) for row in (b"a", b"b", b"c")]
        ttl_tag = struct.pack(">HBq", 9, 8, 1)
        expired = b"".join(encode_cell(cell._replace(qualifier=b"ttl"), ttl_tag) for cell in cells)
        call = shipment(Entry("sunk", cells), Entry("sunk", cells))
        source.call(call._replace(cells=cells, raw_cells=expired))
        assert mixed.read("sunk") == {cell.row: {b"f:q": value} for cell in cells}

    servers = [mixed.members[0], mixed.members[1], mixed.stock]
    by_port = {int(each["server"].split(":")[1]): each["server"] for each in listed("servers")}
    addresses = [by_port[server.port] for server in servers]
    for region, address in zip(mixed.create_table("sunk", split_keys=[b"b", b"c"]), addresses):
        mixed.dorsalctl("move", region.encoded_name.decode(), address)
    assert [each["server"] for each in listed("regions", "sunk")] == addresses
    with connect_as_source(servers[0]) as source:
        ship(b"first")
        with pytest.raises(RpcError, match=r"^[a-z.]*NoSuchColumnFamilyException"):
            source.call(shipment(Entry("sunk", [Cell(b"c", b"none", b"", b"", 5)] * 2)))
        mixed.dorsalctl("drain", addresses[0], "--to", addresses[2])
        assert listed("regions", "--server", addresses[0]) == []
        ship(b"second")
    eventually(lambda: mixed.live_servers()[
        servers[0].port].server_load.replLoadSink.totalOpsProcessed == 4)


def test_orders_are_checked_and_carried_out_once(mixed: RunningCluster) -> None:
    member = mixed.members[0]
    start_code = mixed.live_servers()[member.port].server.start_code

    def order_open(table: str, procedure: int, **fields: Any) -> None:
        region = {"region_id": 1, "table_name": admin.name(table, "hbase")}
        ask(member, "AdminService", "ExecuteProcedures", open_region=[{
            "open_info": [{"region": region, "open_proc_id": procedure}],
            "serverStartCode": start_code, **fields}])

    mixed.create_table("ordered", on=member)  # So it has heard from the master.
    with pytest.raises(RpcError, match="DoNotRetryIOException.*different server with startCode"):
        order_open("misdirected", 10**9, serverStartCode=start_code - 1)
    with pytest.raises(RpcError, match="from a master that became active at 1, and another has"):
        order_open("outdated", 10**9, initiating_master_active_time=1)
    order_open("twice", 10**9)
    order_open("twice", 10**9)
    order_open("last", 10**9 + 1)  # System tables have one worker, so this comes after.
    member.wait_for_log("cannot open hbase:last,")
    assert [member.log().count(f"cannot open hbase:{table},")
            for table in ("misdirected", "outdated", "twice")] == [0, 0, 1]

    # There are two workers, so the third runs only once the master has taken a failure.
    ask(member, "AdminService", "ExecuteProcedures", proc=[
        {"proc_id": 2 * 10**9 + number, "proc_class": "org.example.Unknown"}
        for number in range(3)])
    eventually(lambda: member.log().count("failed: org.example.Unknown is not implemented") == 3)


def test_a_directory_that_is_not_the_clusters_root_is_refused(mixed: RunningCluster,
                                                              tmp_path: Path) -> None:
    def refusal(root: Path) -> str:
        member = Dorsald(tmp_path / "member", zookeeper=mixed.parts.zookeeper, shared_root=root)
        member.launch()
        assert exit_status(member) == 1
        eventually(lambda: member.port not in mixed.live_servers())
        return member.log()

    assert "which cannot be on hdfs://" in refusal(tmp_path / "missing")
    assert not (tmp_path / "missing").exists()
    with Dorsald(tmp_path / "single") as single:
        pass
    assert "is the root directory of another cluster" in refusal(single.data_dir)

    copy = tmp_path / "copy"
    copy.mkdir()
    for name in ("hbase.id", "hbase.version"):
        shutil.copy(mixed.parts.root / name, copy)
    assert "--data is only a copy of its root directory" in refusal(copy)
    shutil.copytree(mixed.parts.root / "MasterData/WALs", copy / "MasterData/WALs")
    assert f"but the master's hbase.rootdir is file://{mixed.parts.root}" in refusal(copy)
    assert not (copy / "WALs").exists()


@pytest.mark.parametrize("setting, cause", [
    ("hbase.rootdir=hdfs://namenode/hbase", "other than file:/PATH is not implemented"),
    ("hbase.wal.dir=/elsewhere", "a separate WAL directory"),
    ("hbase.split.wal.zk.coordinated=true", "splitting WALs through ZooKeeper"),
    ("hbase.wal.split.to.hfile=true", "splitting WALs into HFiles"),
    ("hbase.regionserver.wal.enablecompression=true", "WAL compression"),
    ("hbase.meta.replica.count=3", "a region replica"),
    ("hbase.replication.bulkload.enabled=true", "replicating bulk loads"),
    ("hbase.replication.peer.storage.impl=filesystem", "keeping peers outside ZooKeeper"),
    ("dorsal.member.version=1.4.0", "a version from 2.0 up"),
    ("dorsal.member.version=2.6.99999999999", "a version from 2.0 up"),
])
def test_a_setting_is_refused_by_name(mixed: RunningCluster, tmp_path: Path, setting: str,
                                      cause: str) -> None:
    member = Dorsald(tmp_path, zookeeper=mixed.parts.zookeeper, shared_root=mixed.parts.root)
    run = subprocess.run([*member.command, "-D", setting], capture_output=True, text=True,
                         timeout=PATIENCE_S)
    assert run.returncode == 1 and f"cannot use {setting}: " in run.stderr and cause in run.stderr


def test_a_higher_version_gets_meta_and_gives_it_back(mixed: RunningCluster) -> None:
    expected = mixed.read("moved")
    newest = mixed.add_member({"dorsal.member.version": "2.7.0"})
    eventually(lambda: mixed.meta_host() is newest or not mixed.ask_to_move(b"1588230740", newest))
    mixed.create_table("catalogued")
    newest.stop()
    eventually(lambda: mixed.meta_host() is mixed.stock)
    assert len(mixed.regions("catalogued")) == 1 and mixed.read("moved") == expected


def test_members_wait_out_an_outage_of_zookeeper(mixed: RunningCluster) -> None:
    """One to answer, and one to give up its znode, without which its regions would stay closed."""
    leaver = mixed.add_member()
    member = mixed.add_member({"zookeeper.session.timeout": 6000})
    [region] = mixed.create_table("outage", on=member)
    mixed.write("outage", {b"row": {b"f:q": b"1"}})
    with connect(member) as connection:
        mixed.parts.zookeeper.kill()
        leaver.wait_for_log("lost the connection to ZooKeeper")
        leaver.process.terminate()
        leaver.wait_for_log("to end the session")
        leaver.process.send_signal(signal.SIGSTOP)  # However long ZooKeeper takes to start.
        member.wait_for_log("answering nothing until it does")
        connection.send([Table({b"": region.name}).get(b"row")])
        assert select.select([connection.socket], [], [], 0.3)[0] == []
        mixed.parts.zookeeper.start()
        leaver.process.send_signal(signal.SIGCONT)
        assert columns(connection.receive().checked().cells) == {b"f:q": b"1"}
    member.wait_for_log("ZooKeeper has confirmed this server again")
    member.stop()
    assert exit_status(leaver) == 0
    with mixed.znodes() as session:
        assert not any(f",{leaver.port}," in name for name in session.children("/hbase/rs"))
    # Until the master is connected again too, it would miss a server that came and went.
    eventually(lambda: {member.port, leaver.port}.isdisjoint(mixed.live_servers()))


def test_a_member_ends_when_its_znode_is_deleted(mixed: RunningCluster) -> None:
    member = mixed.add_member()
    with mixed.znodes() as session:
        [name] = [name for name in session.children("/hbase/rs") if f",{member.port}," in name]
        assert session.ask(DELETE, f"/hbase/rs/{name}", struct.pack(">i", -1))[0] == 0
    assert exit_status(member) == 1
    assert re.search("znode .* has gone|this server is fenced", member.log())


@pytest.mark.parametrize("way", ["SIGTERM", "StopServer"])
def test_an_orderly_stop_leaves_no_edits_to_recover(mixed: RunningCluster, way: str) -> None:
    member = mixed.members[way == "StopServer"]
    mixed.create_table(way, on=member, split_keys=[b"5"])
    mixed.write(way, some_rows(4))
    if way == "SIGTERM":
        member.process.terminate()
    else:
        ask(member, "AdminService", "StopServer", reason="a test")
    assert exit_status(member) == 0
    assert not list(mixed.parts.root.glob(f"WALs/*,{member.port},*/*"))
    await_recovery(mixed, way, member)
    assert mixed.read(way) == some_rows(4)


def test_a_paused_member_answers_nothing_and_stock_splits_its_wals(mixed: RunningCluster) -> None:
    stop_members(mixed)
    # The master looks for the WALs under the name in lower case.
    member = mixed.add_member({"zookeeper.session.timeout": 4000,
                               "hbase.unsafe.regionserver.hostname": "LocalHost"}, lcores=2)
    with mixed.znodes() as session:
        assert {int(name.split(",")[1]) for name in session.children("/hbase/rs")} == {
            mixed.stock.port, member.port}
    regions = mixed.create_table("paused", on=member, split_keys=[b"5"])
    calls = Table({region.info.start_key: region.name for region in regions})
    expected = {**some_rows(5), b"row": {b"f:q": b"old"}}
    mixed.write("paused", expected)
    with connect(member) as reader, connect(member) as writer:
        for connection in (reader, writer):
            connection.call(calls.get(b"row"))
        member.process.send_signal(signal.SIGSTOP)
        await_recovery(mixed, "paused", member)
        assert mixed.read("paused") == expected
        mixed.write("paused", {b"row": {b"f:q": b"new"}})
        reader.send([calls.get(b"row")])
        writer.send([calls.put(b"late", {b"f:q": b"lost"})])
        member.process.send_signal(signal.SIGCONT)
        assert reader.receive_until_closed() == [] == writer.receive_until_closed()
    assert exit_status(member) == 1
    assert mixed.read("paused") == {**expected, b"row": {b"f:q": b"new"}}


def test_a_member_splits_a_stock_servers_wals_and_takes_meta(mixed: RunningCluster) -> None:
    stop_members(mixed)
    member = mixed.add_member()
    mixed.create_table("orphaned", on=mixed.stock, split_keys=[b"5"])
    mixed.write("orphaned", some_rows(6))
    mixed.run("FlushTable", table_name=admin.name("orphaned"))
    mixed.write("orphaned", some_rows(7))
    name = mixed.live_servers()[mixed.stock.port].server
    mixed.stock.kill()
    with mixed.znodes() as session:  # Sooner than its session would end.
        session.ask(DELETE, f"/hbase/rs/{name.host_name},{name.port},{name.start_code}",
                    struct.pack(">i", -1))
    eventually(lambda: mixed.meta_host() is member)
    await_recovery(mixed, "orphaned", mixed.stock)
    assert mixed.read("orphaned") == {**some_rows(6), **some_rows(7)}
    splits = re.findall(r"split the WAL (\S+): \d+ entries", member.log())
    assert {path.endswith(".meta") for path in splits} == {True, False}
    assert member.log().count("split the WAL") == len(set(splits))


def test_members_follow_a_new_master(mixed: RunningCluster) -> None:
    veteran = mixed.members[-1]
    other = mixed.add_member()
    expected = mixed.read("orphaned")
    mixed.master.kill()
    with mixed.znodes() as session:
        session.ask(DELETE, "/hbase/master", struct.pack(">i", -1))
    veteran.wait_for_log("the cluster has no active master")
    assert mixed.read("orphaned") == expected
    ask(veteran, "AdminService", "ExecuteProcedures", open_region=[{"open_info": [
        {"region": {"region_id": 1, "table_name": admin.name("unknown")}, "open_proc_id": 10**9}]}])
    veteran.wait_for_log("no master has taken a ReportRegionStateTransition yet")

    mixed.master = mixed.parts.master({"hbase.master.maxclockskew": -1})  # For the next test.
    mixed.master.launch()
    mixed.master.wait_until_initialized()
    assert ask(veteran, "ClientMetaService",
               "GetActiveMaster").server_name.port == mixed.master.port
    veteran.wait_for_log("the master refused the report on unknown,")
    mixed.move_table("orphaned", other)
    assert mixed.read("orphaned") == expected


def test_a_clock_that_the_master_refuses_ends_the_start(mixed: RunningCluster) -> None:
    member = mixed.parts.dorsal_server()
    member.launch()
    assert exit_status(member) == 1
    assert re.search("the master refuses this server: .*too far out of sync", member.log())
    assert not list(mixed.parts.root.glob(f"WALs/*,{member.port},*"))


def test_the_cluster_shuts_down_and_starts_again(mixed: RunningCluster) -> None:
    mixed.write("orphaned", some_rows(8))
    expected = mixed.read("orphaned")
    with connect(mixed.master, "MasterService") as connection:
        connection.send([Call("Shutdown", pb.IsMasterRunningRequest())])  # Both are empty.
        for member in mixed.members[-2:]:
            assert exit_status(member) == 0 and "the cluster is shutting down" in member.log()
    mixed.master.process.wait(PATIENCE_S)

    mixed.master = mixed.parts.master({"hbase.master.hostname": "LocalHost"})
    mixed.master.launch()
    member = mixed.add_member()
    mixed.master.wait_until_initialized()
    eventually(lambda: all(region.is_on(member) for region in mixed.regions("orphaned")))
    assert mixed.read("orphaned") == expected
