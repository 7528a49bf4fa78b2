"""Flushes, compactions, splits and merges of a running server."""

import os
import random
import threading
import time
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from support.admin import (ask, content_of, flush, locate, merge, meta_rows, name, region_info,
                           split, store_files)
from support.load import under_load, wait_until
from support.messages import pb
from support.rpc_connection import RpcError
from support.rpc_table import Columns, Table, check_actions, connect, create_table, find_table

POLICY = "org.apache.hadoop.hbase.regionserver.{}RegionSplitPolicy"
SMALL = {"hbase.table.sanity.checks": "false", "MEMSTORE_FLUSHSIZE": 100_000}


def fill(server: Dorsald, table: str, count: int, first: int = 0, *,
         is_atomic: bool = False) -> dict[bytes, Columns]:
    content = {b"%05d" % i: {b"f:q": os.urandom(1000)} for i in range(first, first + count)}
    with connect(server) as connection:
        call = find_table(connection, table).multi(content)
        call.request.regionAction[0].atomic = is_atomic
        check_actions(connection.call(call))
    return content


def has_no_parents(server: Dorsald, table: str) -> bool:
    rows = meta_rows(server, table)
    directories = {path.name for path in server.data_dir.glob(f"data/default/{table}/[!.]*")}
    return (directories == {row[-33:-1].decode() for row in rows}
            and not any(b"info:splitA" in row or b"info:merge0000" in row for row in rows.values()))


@pytest.fixture(scope="module")
def shared(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    """For tests that each make a table of their own."""
    with Dorsald(tmp_path_factory.mktemp("regions"), lcores=2) as running:
        yield running


def test_splits_and_merges_under_load_lose_nothing(server: Dorsald) -> None:
    create_table(server, "t")
    with under_load(server) as writer:
        for _ in range(3):
            for row in (b"500", b"250", b"750"):
                writer.await_progress()
                split(server, "t", row)
            assert locate(server, "t").start_keys == [b"", b"250", b"500", b"750"]
            merge(server, "t", b"600", b"100", b"300")
            writer.await_progress()
            merge(server, "t", b"100", b"800")
            assert locate(server, "t").start_keys == [b""]
    wait_until(lambda: has_no_parents(server, "t"))


def test_kills_during_splits_and_merges_lose_nothing(server: Dorsald) -> None:
    def reshape_until_killed() -> None:
        try:
            while True:
                if len(locate(server, "t").start_keys) == 1:
                    split(server, "t", b"500")
                merge(server, "t", b"100", b"900")
        except ConnectionError:
            killed.set()

    create_table(server, "t")
    delays = random.Random(3)
    with under_load(server) as writer:
        for _ in range(8):
            killed = threading.Event()
            writer.await_progress()
            threading.Thread(target=reshape_until_killed).start()
            time.sleep(delays.uniform(0.02, 0.15))
            server.kill()
            assert killed.wait(30)
            server.start()
    wait_until(lambda: has_no_parents(server, "t"))


def test_meta_records_parents_as_hbase_does(shared: Dorsald) -> None:
    create_table(shared, "kept", split_keys=[b"00010", b"00020"],
                 options={"COMPACTION_ENABLED": "false"})
    content = fill(shared, "kept", 40)
    before = [region_info(row) for row in meta_rows(shared, "kept").values()]
    merge(shared, "kept", b"00010", b"00000")
    split(shared, "kept", b"00030")
    merged, parent, lower, upper = meta_rows(shared, "kept").values()
    assert [region_info(merged, b"info:merge%04d" % i) for i in (0, 1)] == before[:2]
    assert region_info(parent).split and region_info(parent).offline
    assert [region_info(parent, column) for column in (b"info:splitA", b"info:splitB")] == [
        region_info(lower), region_info(upper)]
    assert [row[b"info:state"] for row in (merged, parent, lower, upper)] == [
        b"OPEN", b"CLOSED", b"OPEN", b"OPEN"]
    assert content_of(shared, "kept") == content


def test_split_without_a_row_takes_the_middle(shared: Dorsald) -> None:
    create_table(shared, "middle")
    with pytest.raises(RpcError, match="DoNotRetryIOException.*bestSplitPoint = null"):
        split(shared, "middle", b"0", at_middle=True)
    content = fill(shared, "middle", 1000)
    split(shared, "middle", b"0", at_middle=True)
    assert b"00400" < locate(shared, "middle").start_keys[1] < b"00600"
    assert content_of(shared, "middle") == content


def test_retried_split_happens_once(shared: Dorsald) -> None:
    create_table(shared, "once")
    [row] = meta_rows(shared, "once").values()
    request = {"region_info": region_info(row), "split_row": b"m", "nonce": 7}
    first = ask(shared, "SplitRegion", **request)
    assert ask(shared, "SplitRegion", **request) == first
    assert ask(shared, "getProcedureResult",
               proc_id=first.proc_id).state == pb.GetProcedureResultResponse.FINISHED
    with pytest.raises(RpcError, match="UnknownRegionException"):
        ask(shared, "SplitRegion", nonce_group=1, **request)


def test_regions_split_by_size_as_their_table_says(shared: Dorsald) -> None:
    tables = {
        "stepping": SMALL,
        "constant": {**SMALL, "SPLIT_POLICY": POLICY.format("ConstantSize"),
                     "MAX_FILESIZE": 400_000},
        "roomy": {**SMALL, "SPLIT_POLICY": POLICY.format("ConstantSize")},
        "disabled": {**SMALL, "SPLIT_POLICY": POLICY.format("Disabled"), "MAX_FILESIZE": 400_000},
        "switched": {**SMALL, "SPLIT_ENABLED": "false", "MAX_FILESIZE": 400_000},
    }
    contents = {}
    for table, options in reversed(tables.items()):
        create_table(shared, table, options=options)
        # In one piece, and so one file: a region splits in the middle of its largest.
        contents[table] = fill(shared, table, 1200, is_atomic=True)
        wait_until(lambda: store_files(shared, table))
    wait_until(lambda: len(locate(shared, "constant").start_keys) >= 4
               and has_no_parents(shared, "constant") and has_no_parents(shared, "stepping")
               and len(locate(shared, "stepping").start_keys) > 1)
    assert [len(locate(shared, table).start_keys) for table in tables] == [2, 4, 1, 1, 1]
    assert {table: content_of(shared, table) for table in tables} == contents


def test_preconditions_of_split_and_merge(shared: Dorsald) -> None:
    table = create_table(shared, "three", split_keys=[b"g", b"p"])
    other = create_table(shared, "fixed", split_keys=[b"g"],
                         options={"SPLIT_ENABLED": "false", "MERGE_ENABLED": "false"})
    first = region_info(next(iter(meta_rows(shared, "three").values())))
    meta = pb.RegionInfo(region_id=1, table_name=name("meta", "hbase"))

    def refused(cause: str) -> Any:
        return pytest.raises(RpcError, match=cause)

    with refused("DoNotRetryIOException.*split is disabled"):
        split(shared, "fixed", b"c")
    with refused("DoNotRetryIOException.*merge is disabled"):
        merge(shared, "fixed", b"a", b"z")
    with refused("equal to startkey"):
        split(shared, "three", b"g")
    with refused("not inside region key range"):
        ask(shared, "SplitRegion", region_info=first, split_row=b"g")
    with refused("bytes in a split key"):
        split(shared, "three", b"a" * 32767)
    with refused("NOT splittable"):
        ask(shared, "SplitRegion", region_info=meta, split_row=b"g")
    with refused("MergeRegionException.*non-adjacent"):
        merge(shared, "three", b"a", b"z")
    with refused("forcing that is not implemented"):
        merge(shared, "three", b"a", b"z", forcible=True)
    with refused("MergeRegionException.*Duplicate"):
        merge(shared, "three", b"a", b"b")
    with refused("MergeRegionException.*two Regions"):
        merge(shared, "three", b"a")
    with refused("MergeRegionException.*different tables"):
        ask(shared, "MergeTableRegions", region=[table.region(b"a"), other.region(b"h")])
    ask(shared, "DisableTable", table_name=name("three"))
    with refused("TableNotEnabledException"):
        split(shared, "three", b"c")
    with refused("MergeRegionException.*not OPEN"):
        merge(shared, "three", b"a", b"h")
    assert locate(shared, "three").start_keys == table.start_keys


def test_each_kind_of_flush_writes_a_file_and_major_compaction_joins_them(shared: Dorsald) -> None:
    region = create_table(shared, "files", options={"SPLIT_ENABLED": "false"}).region(b"0")
    legacy = {"signature": "flush-table-proc", "instance": "files",
              "configuration": [{"name": "family", "value": "f"}]}

    def compact() -> None:
        assert len(store_files(shared, "files")) == 2
        ask(shared, "CompactRegion", "AdminService", region=region, major=True)
        wait_until(lambda: not ask(shared, "GetRegionInfo", "AdminService",
                                   region=region).compaction_state)
        [load] = ask(shared, "GetRegionLoad", "AdminService", table_name=name("files")).region_loads
        assert load.storefiles == 1

    content = fill(shared, "files", 5)
    flush(shared, "files")
    content |= fill(shared, "files", 5, first=3)
    ask(shared, "FlushRegion", "AdminService", region=region, family=b"f")
    compact()
    content |= fill(shared, "files", 5, first=6)
    ask(shared, "ExecProcedure", procedure=legacy)
    assert ask(shared, "IsProcedureDone", procedure=legacy).done
    compact()
    assert content_of(shared, "files") == content


def test_preconditions_of_flush_and_compaction(shared: Dorsald) -> None:
    region = create_table(shared, "picky").region(b"0")
    for method in ("FlushRegion", "CompactRegion"):
        with pytest.raises(RpcError, match="NoSuchColumnFamilyException"):
            ask(shared, method, "AdminService", region=region, family=b"g")
    with pytest.raises(RpcError, match="NoSuchColumnFamilyException"):
        ask(shared, "FlushTable", table_name=name("picky"), column_family=[b"f", b"g"])
    with pytest.raises(RpcError, match="TableNotFoundException"):
        flush(shared, "none")
    with pytest.raises(RpcError, match="'online-snapshot' is not implemented"):
        ask(shared, "ExecProcedure", procedure={"signature": "online-snapshot"})
    ask(shared, "DisableTable", table_name=name("picky"))
    with pytest.raises(RpcError, match="TableNotEnabledException"):
        flush(shared, "picky")
    for method in ("FlushRegion", "CompactRegion", "GetRegionInfo"):
        for absent in (region, Table({b"": b"no name"}).region(b"0")):
            with pytest.raises(RpcError, match="NotServingRegionException"):
                ask(shared, method, "AdminService", region=absent)


@pytest.mark.parametrize("length", [189, 255], ids=["longest in a link", "longest"])
def test_table_with_a_long_name_splits_and_leaves_nothing_behind(tmp_path: Path,
                                                                 length: int) -> None:
    table = "t" * length
    with Dorsald(tmp_path, settings={"hbase.master.hfilecleaner.ttl": 0}) as server:
        create_table(server, table)
        content = fill(server, table, 2)
        flush(server, table)
        content |= fill(server, table, 2, first=5)
        split(server, table, b"00004")
        assert content_of(server, table) == content
        wait_until(lambda: ask(server, "RunCleanerChore") and has_no_parents(server, table)
                   and not any(server.data_dir.glob("archive/data/*")))
        assert content_of(server, table) == content
