"""Alterations, namespaces, snapshots and switches, where Java's client cannot show it."""

import time
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from support.admin import ask, content_of, flush, locate, name, split, store_files
from support.load import under_load, wait_until
from support.messages import pb
from support.rpc_connection import Call, RpcError
from support.rpc_table import connect, create_table

QUOTA = "hbase.namespace.quota."


@pytest.fixture(scope="module")
def shared(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    """For tests that leave its table, kept, as it is."""
    with Dorsald(tmp_path_factory.mktemp("administration"), lcores=2,
                 settings={"hbase.master.cleaner.interval": 100}) as running:
        create_table(running, "kept")
        yield running


def namespace(title: str, **properties: object) -> dict[str, Any]:
    return {"name": title.encode(), "configuration": [{"name": QUOTA + key, "value": str(value)}
                                                      for key, value in properties.items()]}


def schema(table: dict[str, bytes], *families: bytes, **options: str) -> dict[str, Any]:
    return {"table_name": table, "column_families": [{"name": family} for family in families],
            "attributes": [{"first": key.encode(), "second": value.encode()}
                           for key, value in options.items()]}


def snapshots(server: Dorsald) -> list[str]:
    return [each.name for each in ask(server, "GetCompletedSnapshots").snapshots]


def test_alterations_and_snapshots_under_load_lose_nothing(server: Dorsald) -> None:
    create_table(server, "t", split_keys=[b"300", b"600"])
    with under_load(server) as writer:
        for turn in range(3):
            ask(server, "AddColumn", table_name=name("t"), column_families={"name": b"g"})
            writer.await_progress()
            ask(server, "Snapshot", snapshot={"name": f"s{turn}", "table": "t"})
            ask(server, "DeleteColumn", table_name=name("t"), column_name=b"g")
            writer.await_progress()
    ask(server, "RestoreSnapshot", snapshot={"name": "s2", "table": "default:clone"})
    assert content_of(server, "clone")


def test_retry_of_an_alteration_or_a_snapshot_gets_the_first_outcome(shared: Dorsald) -> None:
    create_table(shared, "retried")
    calls: list[tuple[str, dict[str, Any]]] = [
        ("AddColumn", {"table_name": name("retried"), "column_families": {"name": b"g"}}),
        ("CreateNamespace", {"namespaceDescriptor": namespace("retried")}),
        ("Snapshot", {"snapshot": {"name": "retried", "table": "retried"}}),
        ("RestoreSnapshot", {"snapshot": {"name": "retried", "table": "retried:clone"}}),
    ]
    for nonce, (method, fields) in enumerate(calls, 1):
        first, second = (ask(shared, method, nonce_group=7, nonce=nonce, **fields) for _ in "12")
        assert first.proc_id == second.proc_id != 0
        with pytest.raises(RpcError, match="Exist|InvalidFamily"):
            ask(shared, method, **fields)


@pytest.mark.parametrize("method, fields, cause", [
    ("ModifyTable", {"table_name": name("kept"), "table_schema": schema(name("other"), b"f")},
     "is of table other"),
    ("ModifyTable", {"table_name": name("kept"), "table_schema": schema(name("kept"))},
     "at least one column family"),
    ("ModifyTable", {"table_name": name("kept"),
                     "table_schema": schema(name("kept"), b"f", REGION_REPLICATION="2")},
     "REGION_REPLICATION"),
    ("ModifyTable", {"table_name": name("kept"), "reopen_regions": False,
                     "table_schema": schema(name("kept"), b"f", b"g")}, "won't reopen"),
    ("AddColumn", {"table_name": name("kept"), "column_families": {"name": b"../g"}}, "Illegal"),
    ("DeleteColumn", {"table_name": name("meta", "hbase"), "column_name": b"table"}, "Altering"),
    ("CreateNamespace", {"namespaceDescriptor": namespace("..")}, "Illegal namespace name"),
    ("CreateNamespace", {"namespaceDescriptor": namespace("a", maxtables="x")}, "whole number"),
    ("CreateNamespace", {"namespaceDescriptor": namespace("a", note="x" * 20000)}, "16384 bytes"),
    ("DeleteNamespace", {"namespaceName": "../data"}, "NamespaceNotFound"),
    ("Snapshot", {"snapshot": {"name": "../s", "table": "kept"}}, "Illegal snapshot name"),
    ("Snapshot", {"snapshot": {"name": "s"}}, "Illegal table name"),
    ("Snapshot", {"snapshot": {"name": "s", "table": "hbase:meta"}}, "System table"),
    ("Snapshot", {"snapshot": {"name": "s", "table": "kept", "version": 0}}, "layout"),
    ("DeleteSnapshot", {"snapshot": {"name": "../data"}}, "SnapshotDoesNotExist"),
    ("RestoreSnapshot", {"snapshot": {"name": "s", "table": "../t"}}, "Illegal table name"),
    ("RestoreSnapshot", {"snapshot": {"name": "s", "table": "t"}, "customSFT": "FILE"}, "tracker"),
    ("SetNormalizerRunning", {"on": True}, "normalizer is not implemented"),
])
def test_bad_request_is_refused_and_changes_nothing(shared: Dorsald, method: str,
                                                    fields: dict[str, Any], cause: str) -> None:
    def state() -> list[Any]:
        return [ask(shared, "GetTableDescriptors", include_sys_tables=True),
                ask(shared, "ListNamespaceDescriptors"), snapshots(shared)]

    before = state()
    with pytest.raises(RpcError, match=cause):
        ask(shared, method, **fields)
    assert state() == before


def test_quotas_of_a_namespace_hold_for_creates_clones_and_splits(shared: Dorsald) -> None:
    def create(table: str, *split_keys: bytes) -> None:
        ask(shared, "CreateTable", table_schema=schema(name(table, "small"), b"f"),
            split_keys=split_keys)

    ask(shared, "CreateNamespace",
        namespaceDescriptor=namespace("small", maxtables=1, maxregions=2))
    with pytest.raises(RpcError, match="QuotaExceededException.*regions permitted is 2"):
        create("a", b"g", b"m")
    create("a", b"m")
    with pytest.raises(RpcError, match="QuotaExceededException.*regions permitted is 2"):
        split(shared, "small:a", b"g")
    ask(shared, "Snapshot", snapshot={"name": "small", "table": "small:a"})
    with pytest.raises(RpcError, match="QuotaExceededException.*tables permitted is 1"):
        ask(shared, "RestoreSnapshot", snapshot={"name": "small", "table": "small:b"})
    ask(shared, "ModifyNamespace", namespaceDescriptor=namespace("small"))
    create("b", b"g", b"m")


def test_expired_snapshot_cannot_be_cloned_and_is_cleaned_up(shared: Dorsald) -> None:
    assert ask(shared, "SwitchSnapshotCleanup", enabled=False).prev_snapshot_cleanup
    ask(shared, "Snapshot", snapshot={"name": "lasting", "table": "kept"})
    ask(shared, "Snapshot", snapshot={"name": "brief", "table": "kept", "ttl": 1})
    [brief] = (each for each in ask(shared, "GetCompletedSnapshots").snapshots if each.ttl)
    wait_until(lambda: time.time() * 1000 > brief.creation_time + 1002)
    with pytest.raises(RpcError, match="SnapshotTTLExpiredException"):
        ask(shared, "RestoreSnapshot", snapshot={"name": "brief", "table": "late"})
    ask(shared, "SwitchSnapshotCleanup", enabled=True)
    wait_until(lambda: "brief" not in snapshots(shared))
    assert "lasting" in snapshots(shared)


def test_old_clients_split_and_merge_by_methods_of_their_own(shared: Dorsald) -> None:
    table = create_table(shared, "old")
    with connect(shared, "AdminService") as admin:
        for row in (None, b"m"):
            request = pb.DorsalSplitRegionRequest(region=table.region(b""), split_point=row)
            admin.call(Call("SplitRegion", request))
    table = locate(shared, "old")
    assert table.start_keys == [b"", b"m"]
    ask(shared, "DispatchMergingRegions", region_a=table.region(b""), region_b=table.region(b"m"))
    assert locate(shared, "old").start_keys == [b""]


def test_switches_and_namespaces_outlast_a_kill(server: Dorsald) -> None:
    create_table(server, "t")
    ask(server, "CreateNamespace", namespaceDescriptor=namespace("sales", maxtables=3))
    ask(server, "SetBalancerRunning", on=False)
    ask(server, "SetSplitOrMergeEnabled", enabled=False, switch_types=["SPLIT"])
    server.kill()
    server.start()

    found = ask(server, "GetNamespaceDescriptor", namespaceName="sales").namespaceDescriptor
    assert found == pb.NamespaceDescriptor(**namespace("sales", maxtables=3))
    assert not ask(server, "IsBalancerEnabled").enabled
    assert ask(server, "IsSplitOrMergeEnabled", switch_type="MERGE").enabled
    with pytest.raises(RpcError, match="split switch off"):
        split(server, "t", b"m")


def test_no_client_can_create_a_table_that_would_stop_the_next_start(shared: Dorsald) -> None:
    for table in "acl", "labels", "quota":
        with pytest.raises(RpcError, match=f"DoNotRetryIOException.*hbase:{table} is reserved"):
            ask(shared, "CreateTable", table_schema=schema(name(table, "hbase"), b"q"))


def test_stray_files_among_the_snapshots_are_passed_over(shared: Dorsald) -> None:
    ask(shared, "Snapshot", snapshot={"name": "before", "table": "kept"})
    for stray in "before.tar", ".DS_Store", ".tmp/notes":
        (shared.data_dir / ".hbase-snapshot" / stray).write_text("no snapshot")
    ask(shared, "Snapshot", snapshot={"name": "after", "table": "kept"})
    assert {"before", "after"} <= set(snapshots(shared))
    assert ask(shared, "RunCleanerChore").cleaner_chore_ran


def test_a_tables_own_max_filesize_beats_its_snapshots(shared: Dorsald) -> None:
    ask(shared, "CreateTable", table_schema=schema(name("sized"), b"f", MAX_FILESIZE="7000000"))
    ask(shared, "Snapshot", snapshot={"name": "sized", "table": "sized", "max_file_size": 5000000})
    ask(shared, "RestoreSnapshot", snapshot={"name": "sized", "table": "sized2"})
    [clone] = ask(shared, "GetTableDescriptors", table_names=[name("sized2")]).table_schema
    assert clone == pb.TableSchema(**schema(name("sized2"), b"f", MAX_FILESIZE="7000000"))


def ask_server(server: Dorsald, method: str, **fields: Any) -> Any:
    return ask(server, method, "AdminService", **fields)


def test_compactions_wait_while_they_are_switched_off(shared: Dorsald) -> None:
    table = create_table(shared, "paused", families=[b"f", b"g"])
    region = table.region(b"")

    def files(*families: bytes) -> list[str]:
        return sorted(ask_server(shared, "GetStoreFile", region=region, family=families).store_file)

    assert ask_server(shared, "CompactionSwitch", enabled=False).prev_state
    with connect(shared) as connection:
        for _ in range(4):
            connection.call(table.put(b"row", {b"f:q": b"value"}))
            flush(shared, "paused")
    ask_server(shared, "CompactRegion", region=region, major=True)
    assert ask_server(shared, "GetRegionInfo", region=region).compaction_state == 0
    assert files() == files(b"f") == [f"file:{path}" for path in store_files(shared, "paused")]
    assert (len(files()), files(b"g")) == (4, [])
    with pytest.raises(RpcError, match="NoSuchColumnFamilyException"):
        files(b"h")

    assert not ask_server(shared, "CompactionSwitch", enabled=True).prev_state
    ask_server(shared, "ClearCompactionQueues", queue_name=["long", "short"])
    with pytest.raises(RpcError, match="Unknown queue name tall"):
        ask_server(shared, "ClearCompactionQueues", queue_name=["tall"])
    ask_server(shared, "CompactRegion", region=region, major=True)
    wait_until(lambda: len(files()) == 1)


def test_cache_is_cleared_and_wal_rolled_on_request(shared: Dorsald) -> None:
    table = create_table(shared, "cached")
    with connect(shared) as connection:
        connection.call(table.put(b"row", {b"f:q": b"value"}))
    wals = set(shared.data_dir.glob("WALs/*/*"))
    ask_server(shared, "RollWALWriter")
    assert set(shared.data_dir.glob("WALs/*/*")) - wals

    flush(shared, "cached")
    absent = {"type": "ENCODED_REGION_NAME", "value": b"absent"}

    def clear() -> Any:
        return ask_server(shared, "ClearRegionBlockCache", region=[absent, table.region(b"")]).stats

    for _ in range(2):
        assert content_of(shared, "cached") == {b"row": {b"f:q": b"value"}}
        stats = clear()
        assert stats.evicted_blocks > 0 and 0 < stats.bytes_evicted < stats.max_cache_size
        assert [failure.region.value for failure in stats.exception] == [b"absent"]
        assert clear().evicted_blocks == 0
