"""What a member does for administrators, under a stock master and with no stock RegionServer.

So hbase:meta, hbase:namespace and hbase:quota are on members too.
"""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, Iterator
from urllib.request import urlopen

import pytest

from harness.machine import free_ports
from harness.server import Server
from interop.junit import run_packages
from running_cluster import PATIENCE_S, Region, RunningCluster, eventually, running_cluster
from support import admin
from support.messages import pb
from support.rpc_connection import Call, RpcError
from support.rpc_table import Columns, Table, connect, next_rows
from support.stats import read_list

CONTENT: dict[bytes, Columns] = {b"a": {b"f:q": b"1"}, b"x": {b"f:q": b"2"}}


@pytest.fixture(scope="module")
def http_port() -> int:
    return free_ports(1)[0]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory, http_port: int) -> Iterator[RunningCluster]:
    directory = tmp_path_factory.mktemp("services")
    settings = {"hbase.quota.enabled": "true", "hbase.snapshot.remote.verify.threshold": 1,
                "dorsal.bulkload.directories": directory}
    with running_cluster(directory, settings) as running:
        watched = running.parts.dorsal_server()
        watched.command += ["--http", f"{watched.host}:{http_port}"]
        watched.start()
        running.members.append(watched)
        running.add_member()
        running.master.wait_until_initialized()
        running.open_regions("hbase:quota", 1)
        yield running


def ask(server: Server, method: str, **fields: Any) -> Any:
    return admin.ask(server, method, "AdminService", **fields)


def specifier(region: Region) -> dict[str, Any]:
    return {"type": "REGION_NAME", "value": region.name}


def calls_of(region: Region) -> Table:
    return Table({region.info.start_key: region.name})


def spread_table(cluster: RunningCluster, table: str) -> list[Region]:
    """With CONTENT, of which each member has one row."""
    for region, member in zip(cluster.create_table(table, split_keys=[b"m"]), cluster.members):
        if not region.is_on(member):
            cluster.ask_to_move(region.encoded_name, member)
    eventually(lambda: all(map(Region.is_on, cluster.regions(table), cluster.members)))
    cluster.write(table, CONTENT)
    return cluster.regions(table)


def files_of(member: Server, region: Region) -> list[Path]:
    return [Path(uri.removeprefix("file:"))
            for uri in ask(member, "GetStoreFile", region=specifier(region)).store_file]


def test_a_table_on_two_members_is_flushed_compacted_and_altered(cluster: RunningCluster) -> None:
    places = list(zip(cluster.members, spread_table(cluster, "kept")))
    for count in (1, 2):
        cluster.write("kept", CONTENT)
        cluster.dorsalctl("flush", "kept")
        assert [len(files_of(*place)) for place in places] == [count, count]
    cluster.dorsalctl("compact", "kept", "--major")
    eventually(lambda: all(len(files_of(*place)) == 1 for place in places))

    cluster.dorsalctl("alter", "kept", "g")
    added = {row: {b"g:q": b"new"} for row in CONTENT}
    cluster.write("kept", added)
    assert cluster.read("kept") == {row: {**CONTENT[row], **added[row]} for row in CONTENT}


def test_a_snapshot_is_taken_verified_cloned_and_restored(cluster: RunningCluster) -> None:
    spread_table(cluster, "pictured")
    cluster.dorsalctl("snapshot", "pictured", "picture")
    assert any(b"SnapshotVerifyProcedure" in log.read_bytes()
               for log in cluster.parts.root.glob("MasterData/WALs/*/*"))
    cluster.write("pictured", {b"a": {}, b"later": {b"f:q": b"3"}})
    cluster.dorsalctl("clone-snapshot", "picture", "cloned")
    assert cluster.read("cloned") == CONTENT
    cluster.dorsalctl("disable", "pictured")
    cluster.dorsalctl("restore-snapshot", "picture")
    cluster.dorsalctl("enable", "pictured")
    assert cluster.read("pictured") == CONTENT


def test_the_master_splits_at_the_row_that_a_member_names(cluster: RunningCluster) -> None:
    [parent] = cluster.create_table("halved")
    content = {b"%03d" % number: {b"f:q": bytes(1000)} for number in range(500)}
    cluster.write("halved", content)
    cluster.run("SplitRegion", region_info=parent.info)
    assert b"150" < cluster.open_regions("halved", 2)[1].info.start_key < b"350"
    assert cluster.read("halved") == content


def test_a_moved_region_names_its_new_server_and_ends_its_scanners(cluster: RunningCluster) -> None:
    former, heir = cluster.members
    [region] = cluster.create_table("moving", on=former)
    cluster.write("moving", CONTENT)
    with connect(former) as connection:
        scanner = connection.call(calls_of(region).open_scanner(b"", 1)).response.scanner_id
        cluster.move_table("moving", heir)
        with pytest.raises(RpcError, match=f"RegionMovedException.* port={heir.port} startCode="):
            connection.call(calls_of(region).get(b"a"))
        # A client reopens its scan after either.
        with pytest.raises(RpcError, match="(NotServingRegion|UnknownScanner)Exception"):
            connection.call(next_rows(scanner, 1))
        cluster.move_table("moving", former)
        assert connection.call(calls_of(region).get(b"a")).cells
        cluster.dorsalctl("disable", "moving")
        with pytest.raises(RpcError, match="NotServingRegionException"):
            connection.call(calls_of(region).get(b"a"))


def test_the_java_client_follows_a_move(cluster: RunningCluster, tmp_path: Path) -> None:
    cluster.create_table("followed")
    run_packages(["membership"], tmp_path, cluster.master, {"table": "followed"})


def test_quotas_are_divided_enforced_and_switched(cluster: RunningCluster) -> None:
    cluster.dorsalctl("create-namespace", "shared")
    [region] = cluster.create_table("limited", on=cluster.members[0])

    def limit(amount: int, **subject: Any) -> None:
        cluster.ask("SetQuota", **subject, throttle={"type": "REQUEST_NUMBER", "timed_quota": {
            "time_unit": "DAYS", "soft_limit": amount, "scope": "CLUSTER"}})

    def limits() -> list[list[int]]:
        return [sorted(quota["limit"] for quota in read_list(member, "quotas"))
                for member in cluster.members]

    limit(100, namespace="shared")
    limit(3, table_name=admin.name("limited"))
    eventually(lambda: limits() == [[3, 50], [1, 50]])
    with connect(cluster.members[0]) as connection:
        get = calls_of(region).get(b"a")
        for _ in range(3):
            connection.call(get)
        with pytest.raises(RpcError, match="RpcThrottlingException"):
            connection.call(get)
        cluster.ask("SwitchRpcThrottle", rpc_throttle_enabled=False)
        connection.call(get)
        cluster.ask("SwitchRpcThrottle", rpc_throttle_enabled=True)
        with pytest.raises(RpcError, match="RpcThrottlingException"):
            connection.call(get)
    cluster.move_table("limited", cluster.members[1])
    eventually(lambda: limits() == [[1, 50], [3, 50]])


def test_a_file_is_bulk_loaded(cluster: RunningCluster) -> None:
    member = cluster.members[0]
    [source] = cluster.create_table("source", on=member)
    [target] = cluster.create_table("loaded", on=member)
    cluster.write("source", CONTENT)
    ask(member, "FlushRegion", region=specifier(source))
    copy = shutil.copy(files_of(member, source)[0], cluster.parts.directory / "hfile")
    assert admin.ask(member, "BulkLoadHFile", "ClientService", region=specifier(target),
                     family_path=[{"family": b"f", "path": f"file:{copy}"}]).loaded
    cluster.move_table("loaded", cluster.members[1])
    assert cluster.read("loaded") == CONTENT


def test_the_stats_show_the_regions_that_are_here(cluster: RunningCluster, http_port: int) -> None:
    member = cluster.members[0]

    def page(path: str) -> str:
        with urlopen(f"http://{member.host}:{http_port}{path}", timeout=PATIENCE_S) as response:
            return str(response.read().decode())

    here, _ = spread_table(cluster, "watched")
    eventually(lambda: [(region["region"], region["rows_written"])
                        for region in read_list(member, "regions") if region["table"] == "watched"]
               == [(here.encoded_name.decode(), 1)])
    assert member.telemetry()["regions"] == len(ask(member, "GetOnlineRegion").region_info)
    assert page("/health").strip() == "ok"
    assert 'table="watched"' in page("/metrics")
    beans = [bean["modelerType"] for bean in json.loads(page("/jmx"))["beans"]]
    assert "RegionServer,sub=Server" in beans and "Master,sub=Server" not in beans


def test_a_region_is_closed_and_the_server_stopped_on_request(cluster: RunningCluster) -> None:
    member = cluster.members[1]
    [region] = cluster.create_table("stray", on=member)
    cluster.write("stray", CONTENT)
    with pytest.raises(RpcError, match="intended for a different server"):
        ask(member, "CloseRegion", region=specifier(region), serverStartCode=1)
    assert ask(member, "CloseRegion", region=specifier(region)).closed
    with pytest.raises(RpcError, match="NotServingRegionException"):
        ask(member, "GetRegionInfo", region=specifier(region))

    with connect(member, "AdminService") as connection:
        connection.send([Call("StopServer", pb.StopServerRequest(reason="asked"))])
        assert member.process.wait(PATIENCE_S) == 0
    member.kill()
    assert cluster.read("stray") == CONTENT


def test_a_drain_goes_on_past_a_region_that_is_refused(cluster: RunningCluster) -> None:
    drained = cluster.add_member()
    older = cluster.add_member({"dorsal.member.version": "2.5.0"})
    cluster.move_table("hbase:quota", drained)
    cluster.create_table("later", on=drained)
    with pytest.raises(subprocess.CalledProcessError):
        cluster.dorsalctl("drain", f"{drained.host}:{drained.port}",
                          "--to", f"{older.host}:{older.port}")
    assert cluster.regions("later")[0].is_on(older)
