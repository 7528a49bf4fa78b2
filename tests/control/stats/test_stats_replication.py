"""A source's peers and a sink's counters, in every view."""

import json
import re
from typing import Any, Iterator

import pytest

from harness.zookeeper import ZooKeeper
from support.admin import ask, name
from support.rpc_connection import Cell, encode_cell
from support.rpc_table import connect, create_table
from support.shipping import Entry, connect_as_source, shipment
from top_terminal import running_top
from watched_server import Watched, eventually

pytestmark = pytest.mark.plain_build_only

ODD_ID = '<img src=x>"\\%s{x}'
ODD_ID_SHOWN = r'<img src=x>"\x5C%s{x}'
BEAN = "/jmx?qry=Hadoop:service=HBase,name=RegionServer,sub=Replication"
VALUE_BYTES = 5000


def peers_of(server: Watched) -> dict[str, dict[str, Any]]:
    return {peer["peer"]: peer for peer in server.stats("peers")["peers"]}


@pytest.fixture(scope="module")
def sink(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Watched]:
    with Watched(tmp_path_factory.mktemp("sink")) as server:
        create_table(server, "t")
        yield server


@pytest.fixture(scope="module")
def source(tmp_path_factory: pytest.TempPathFactory, sink: Watched) -> Iterator[Watched]:
    """One peer has had a row, one is disabled, and one is to get a table that it lacks."""
    with (ZooKeeper(tmp_path_factory.mktemp("zookeeper")) as zookeeper,
          Watched(tmp_path_factory.mktemp("source"), zookeeper=zookeeper) as server):
        for peer, table, state in (("live", "t", "ENABLED"), ("paused", "t", "DISABLED"),
                                   (ODD_ID, "lacking", "ENABLED")):
            ask(server, "AddReplicationPeer", peer_id=peer, peer_state={"state": state},
                peer_config={"clusterkey": sink.cluster_key, "replicate_all": False,
                             "table_cfs": [{"table_name": name(table)}]})
        with connect(server) as connection:
            for table in ("lacking", "t"):
                connection.call(create_table(server, table, scope=1).put(
                    b"row", {b"f:q": bytes(VALUE_BYTES)}))
        eventually(lambda: (peers := peers_of(server))["live"]["shipped_entries"]
                   and not peers["live"]["backlog_bytes"]
                   and peers[ODD_ID_SHOWN]["is_failing"] and peers["paused"]["lag_ms"])
        yield server


def test_each_peer_has_its_lag_queue_and_bytes(source: Watched, sink: Watched) -> None:
    odd, live, paused = peers_of(source).values()
    assert (live["cluster_key"], live["state"], live["lag_ms"], live["last_error"]) == (
        sink.cluster_key, "enabled", 0, "")
    assert VALUE_BYTES < live["shipped_bytes"] < 2 * VALUE_BYTES and live["queue_length"] >= 1
    assert (paused["state"], paused["shipped_bytes"], paused["last_shipped_at_ms"]) == (
        "disabled", 0, 0)
    assert paused["backlog_bytes"] > VALUE_BYTES
    assert "TableNotFoundException" in odd["last_error"] and odd["shipped_entries"] == 0
    status = json.loads(source.get("/status.json").text)
    assert [peer["peer"] for peer in status["peers"]["entries"]] == [ODD_ID_SHOWN, "live", "paused"]


def test_metrics_and_the_bean_have_the_peers(source: Watched) -> None:
    before = peers_of(source)
    shipped = before["live"]["shipped_bytes"]
    metrics = source.get("/metrics").text
    [bean] = json.loads(source.get(BEAN).text)["beans"]
    after = peers_of(source)
    assert f'\ndorsal_peer_shipped_bytes_total{{peer="live"}} {shipped}\n' in metrics
    assert f"\ndorsal_peer_failing{{peer={json.dumps(ODD_ID_SHOWN)}}} 1\n" in metrics
    [lag_s] = re.findall(r'dorsal_peer_lag_seconds\{peer="paused"\} (.*)', metrics)
    assert before["paused"]["lag_ms"] <= round(float(lag_s) * 1000) <= after["paused"]["lag_ms"]
    assert bean["source.live.shippedBytes"] == bean["source.shippedBytes"] == shipped
    assert bean["source.sizeOfLogQueue"] == sum(peer["queue_length"] for peer in after.values())
    assert bean["source.ageOfLastShippedOp"] >= before["paused"]["lag_ms"]
    assert bean[f"source.{ODD_ID_SHOWN}.shippedOps"] == 0


def test_stats_for_people_names_a_failing_peer(source: Watched) -> None:
    text = source.dorsalctl("stats").stdout
    assert f"\nPeer {ODD_ID_SHOWN} gets no edits: " in text and "Sink:" not in text
    assert re.search(r"^live +enabled +0 ms +\d+ +0 B +[\d.]+ KiB +1 ", text, re.MULTILINE)


def test_top_has_the_peers(source: Watched) -> None:
    shipped = peers_of(source)["live"]["shipped_bytes"]
    with running_top(source) as top:
        top.await_text("LAG", "WALS", "SHIPPED", "paused", f"{shipped / 1024:.1f} KiB",
                       f"Peer {ODD_ID_SHOWN} gets no edits")


def test_the_sink_counts_what_it_applied_and_what_failed(source: Watched, sink: Watched) -> None:
    cell = Cell(b"row", b"f", b"q", b"", 5)
    with connect_as_source(sink) as connection:
        connection.call(shipment(Entry("t", [cell] * 2), Entry("t", [cell], write_time=1000)))
    counts = eventually(lambda: (found := sink.stats("sink")["sink"])["applied_batches"] == 2
                        and not found["open_batches"] and found)
    assert counts.pop("failed_batches") > 0
    assert counts.pop("last_applied_at_ms") - counts.pop("last_applied_age_ms") == 1000
    assert counts == {"applied_batches": 2, "applied_entries": 3, "applied_cells": 4,
                      "applied_bytes": VALUE_BYTES + 4 * len(encode_cell(cell)),
                      "open_batches": 0}
    assert "\ndorsal_sink_applied_cells_total 4\n" in sink.get("/metrics").text
    assert json.loads(sink.get(BEAN).text)["beans"][0]["sink.appliedOps"] == 3
    assert "\nSink:    3 entries with 5.0 KiB" in sink.dorsalctl("stats").stdout
