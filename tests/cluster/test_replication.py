"""Single nodes that replicate to each other."""

import os
import shutil
import socket
import time
import uuid
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from harness.machine import LOOPBACK
from harness.server import ServerError
from harness.zookeeper import ZooKeeper
from replicated import (DROP_DELETED, add_peer, await_drained, create_on, create_znode,
                        delete_table, paused, peer_fields, peer_reports, puts, queues, report,
                        single_node, writing, znodes)
from running_cluster import eventually
from support.admin import ask, content_of, flush, name
from support.messages import pb
from support.rpc_connection import Cell, RpcError
from support.zookeeper_session import GET_DATA, STAT_BYTES

SMALL_LOGS = {"dorsal.wal.roll.size": "16k"}
NO_OLD_LOGS = {**SMALL_LOGS, "hbase.master.logcleaner.ttl": 0, "hbase.master.cleaner.interval": 50}


@pytest.fixture(scope="module")
def zookeeper(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ZooKeeper]:
    with ZooKeeper(tmp_path_factory.mktemp("zookeeper")) as running:
        yield running


@pytest.fixture(scope="module")
def sink(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    """An embedded server. It takes no request of over 200 KB."""
    with Dorsald(tmp_path_factory.mktemp("sink"),
                 settings={"hbase.ipc.max.request.size": 200000}) as running:
        yield running


@pytest.fixture
def parent(request: pytest.FixtureRequest) -> str:
    return f"/{request.node.name}"


def logs_of(server: Dorsald, directory: str = "*WALs") -> set[str]:
    return {path.name for path in server.data_dir.glob(f"{directory}/**/*regiongroup*")}


def queued_logs(zookeeper: ZooKeeper, parent: str) -> set[str]:
    return {log for logs in queues(zookeeper, parent).values() for log in logs}


def creation_zxid(zookeeper: ZooKeeper, path: str) -> int:
    with znodes(zookeeper) as session:
        status, reply = session.ask(GET_DATA, path)
    assert status == 0
    return int.from_bytes(reply[-STAT_BYTES:][:8], "big")


def test_two_way_replication_survives_every_outage(tmp_path: Path) -> None:
    settings = {**NO_OLD_LOGS, "zookeeper.session.timeout": 3000}
    with (ZooKeeper(tmp_path / "zookeeper") as zookeeper,
          single_node(tmp_path / "a", zookeeper, "/a", settings, lcores=2) as a,
          single_node(tmp_path / "b", zookeeper, "/b", NO_OLD_LOGS) as b):
        copies = [create_on(a, "t"), create_on(b, "t", split_keys=[b"300", b"600"])]
        written: set[Cell] = set()

        def check_equal() -> None:
            for copy in copies:
                copy.await_cells(written)

        add_peer(a, b.cluster_key)
        add_peer(b, a.cluster_key)
        for victim, survivor, origin in (a, b, copies[1]), (b, a, copies[0]):
            with writing(copies, written):
                victim.kill()
                written |= origin.write(puts(1))
                survivor.wait_for_log("cannot ship to the peer 1")
                victim.start()
            check_equal()

        with writing(copies, written):
            zookeeper.kill()
            a.wait_for_log("lost the connection to ZooKeeper")
            written |= copies[0].write(puts(40, 1000))
            zookeeper.start()
        check_equal()

        # A change that ZooKeeper does not take must not make the shippers pass anything over.
        nothing = {"clusterkey": b.cluster_key, "replicate_all": False}
        for method, fields in [("UpdateReplicationPeerConfig", {"peer_config": nothing}),
                               ("RemoveReplicationPeer", {})]:
            eventually(lambda: ask(a, "UpdateReplicationPeerConfig", peer_id="1",
                                   peer_config={"clusterkey": b.cluster_key}))
            with (writing(copies, written), paused(zookeeper),
                  pytest.raises(RpcError, match="ZooKeeper")):
                ask(a, method, peer_id="1", **fields)
            check_equal()
        assert (a.data_dir / ".replication-peers").read_text() == "1\n"

        with writing(copies, written):
            with paused(a), znodes(zookeeper) as session:
                eventually(lambda: not session.children("/a/rs"))
                expiries = a.log().count("session has expired")
            eventually(lambda: a.log().count("session has expired") > expiries)
        check_equal()

        # With a loop, each would go on shipping what the other sends it.
        def shipped() -> list[int]:
            return [await_drained(server)["shipped_entries"] for server in (a, b)]
        eventually(lambda: shipped() == shipped())
        before = shipped()
        copies[0].write(puts(1))
        eventually(lambda: shipped() == [before[0] + 1, before[1]])
        eventually(lambda: sorted(map(len, queues(zookeeper, "/a").values())) == [2])


def test_peer_added_under_load_misses_nothing_written_afterwards(
        zookeeper: ZooKeeper, sink: Dorsald, parent: str, tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent, NO_OLD_LOGS, lcores=2) as source:
        origin, copy = create_on(source, "added"), create_on(sink, "added")
        before: set[Cell] = set()
        after: set[Cell] = set()
        with writing([origin], before):
            add_peer(source, sink.cluster_key)
            with writing([origin], after):
                after |= origin.write(puts(50, 1000))
        await_drained(source)
        assert after <= copy.cells() <= before | after


def test_filters_follow_the_peers_configuration(zookeeper: ZooKeeper, sink: Dorsald, parent: str,
                                                tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent) as source:
        for server in source, sink:
            ask(server, "CreateNamespace", namespaceDescriptor={"name": b"sales"})
        tables = {table: (create_on(source, table, namespace), create_on(sink, table, namespace))
                  for namespace, table in [("default", "one"), ("default", "two"), ("sales", "s")]}
        add_peer(source, sink.cluster_key)

        def arrivals(**config: Any) -> set[str]:
            ask(source, "UpdateReplicationPeerConfig", peer_id="1",
                peer_config={"clusterkey": sink.cluster_key, **config})
            sent = {table: origin.write([puts(1, family=f)[0] for f in (b"f", b"local", b"g")])
                    for table, (origin, _) in tables.items()}
            await_drained(source)
            return {f"{table}:{cell.family.decode()}" for table, (_, copy) in tables.items()
                    for cell in sent[table] & copy.cells()}

        one_g = {"table_name": name("one"), "families": [b"g"]}
        assert arrivals() == {"one:f", "one:g", "two:f", "two:g", "s:f", "s:g"}
        assert arrivals(exclude_namespaces=[b"sales"],
                        exclude_table_cfs=[one_g]) == {"one:f", "two:f", "two:g"}
        assert arrivals(replicate_all=False, namespaces=[b"sales"],
                        table_cfs=[one_g]) == {"one:g", "s:f", "s:g"}
        assert arrivals(replicate_all=False) == set()

        many = [b"namespace_%d" % number for number in range(1000)]
        assert arrivals(replicate_all=False, namespaces=[*many, b"sales"]) == {"s:f", "s:g"}
        source.restart()  # Which reads the long znode.
        [peer] = ask(source, "ListReplicationPeers").peer_desc
        assert set(peer.config.namespaces) == {*many, b"sales"}


def test_missing_table_holds_the_queue_until_it_is_made_or_excluded(
        zookeeper: ZooKeeper, sink: Dorsald, parent: str, tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent) as source:
        late, never = create_on(source, "late"), create_on(source, "never")
        add_peer(source, sink.cluster_key)
        written = late.write(puts(5))
        eventually(lambda: "late" in report(source)["last_error"])
        assert report(source)["lag_ms"] > 0
        copy = create_on(sink, "late")
        copy.await_cells(written)

        never.write(puts(5))
        written |= late.write(puts(5))
        delete_table(source, "never")
        failures = report(source)["failures"]
        eventually(lambda: report(source)["failures"] > failures + 1)
        assert "never" in report(source)["last_error"]
        ask(source, "UpdateReplicationPeerConfig", peer_id="1", peer_config={
            "clusterkey": sink.cluster_key, "exclude_table_cfs": [{"table_name": name("never")}]})
        copy.await_cells(written)
        drained = await_drained(source)
        assert (drained["last_error"], drained["lag_ms"]) == ("", 0)


def test_edits_are_dropped_on_request_once_both_clusters_lack_their_place(
        zookeeper: ZooKeeper, sink: Dorsald, parent: str, tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent,
                     {**DROP_DELETED, "replication.source.nb.capacity": 4}) as source:
        for server in source, sink:
            ask(server, "CreateNamespace", namespaceDescriptor={"name": b"n"})
        origin, copy = create_on(source, "narrow", "n"), create_on(sink, "narrow", "n")
        doomed = create_on(source, "doomed")
        ask(sink, "DeleteColumn", table_name=name("narrow", "n"), column_name=b"g")
        add_peer(source, sink.cluster_key, is_enabled=False)
        doomed.write(puts(1))
        written: set[Cell] = set()
        for _ in range(5):
            written |= origin.write(puts(1))
            origin.write(puts(1, family=b"g"))
            doomed.write(puts(1))
        ask(source, "EnableReplicationPeer", peer_id="1")
        eventually(lambda: report(source)["failures"] > 2)
        assert "dropping" not in source.log()

        delete_table(source, "doomed")
        eventually(lambda: "NoSuchColumnFamily" in report(source)["last_error"])
        ask(source, "DeleteColumn", table_name=name("narrow", "n"), column_name=b"g")
        await_drained(source)
        assert copy.cells() == written
        assert "dropping edits of the deleted table doomed" in source.log()


def test_backlog_is_cut_to_the_sinks_limit(zookeeper: ZooKeeper, sink: Dorsald, parent: str,
                                           tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent) as source:
        origin, copy = create_on(source, "big"), create_on(sink, "big")
        add_peer(source, sink.cluster_key, is_enabled=False)
        written = {cell for _ in range(20) for cell in origin.write(puts(1, 150000))}
        eventually(lambda: report(source)["lag_ms"] > 0)
        assert report(source)["backlog_bytes"] > 3000000 and not copy.cells()
        ask(source, "EnableReplicationPeer", peer_id="1")
        copy.await_cells(written)


def test_bandwidth_is_shared_by_all_cores(zookeeper: ZooKeeper, sink: Dorsald, parent: str,
                                          tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent, lcores=2) as source:
        origin, copy = create_on(source, "slow"), create_on(sink, "slow")
        add_peer(source, sink.cluster_key, is_enabled=False, bandwidth=100000)
        written = {cell for _ in range(10) for cell in origin.write(puts(20, 1000))}
        start = time.monotonic()
        ask(source, "EnableReplicationPeer", peer_id="1")
        assert await_drained(source)["shipped_bytes"] > 200000
        assert time.monotonic() - start > 1.7  # The last batch is not waited for.
        assert copy.cells() == written


def test_failing_sink_is_replaced_and_regions_are_spread(zookeeper: ZooKeeper, sink: Dorsald,
                                                         parent: str, tmp_path: Path) -> None:
    peer = f"{parent}_peer"
    with (socket.socket() as deaf, znodes(zookeeper) as session,
          single_node(tmp_path, zookeeper, parent) as source):
        deaf.bind((LOOPBACK, 0))
        dead_port = deaf.getsockname()[1]
        identity = pb.ClusterId(cluster_id=str(uuid.uuid4())).SerializeToString()
        for path, data in [("", b""), ("/hbaseid", b"PBUF" + identity), ("/rs", b""),
                           (f"/rs/{LOOPBACK},{dead_port},1", b"")]:
            create_znode(session, peer + path, data)
        split_keys = [b"%03d" % key for key in range(50, 1000, 50)]
        origin, copy = create_on(source, "moved", split_keys=split_keys), create_on(sink, "moved")
        add_peer(source, f"{LOOPBACK}:{zookeeper.port}:{peer}")
        written = origin.write(puts(50))
        eventually(lambda: f":{dead_port}" in report(source)["last_error"])
        create_znode(session, f"{peer}/rs/{LOOPBACK},{sink.port},1")
        copy.await_cells(written)

        # Half of three servers is two, so each batch now goes in two calls.
        create_znode(session, f"{peer}/rs/localhost,{sink.port},1")
        source.restart()
        written |= origin.write(puts(200))
        copy.await_cells(written)


def test_queued_logs_outlive_the_cleaner_and_restarts(zookeeper: ZooKeeper, sink: Dorsald,
                                                      parent: str, tmp_path: Path) -> None:
    source = single_node(tmp_path / "source", zookeeper, parent, NO_OLD_LOGS)
    with source:
        origin, copy = create_on(source, "kept"), create_on(sink, "kept")
        add_peer(source, sink.cluster_key, is_enabled=False)
        [cell] = puts(1)
        written: set[Cell] = set()
        for version, end in enumerate([source.stop, source.kill, source.stop]):
            origin.write([cell._replace(family=b"g", value=b"%d" % version)])
            written |= origin.write(puts(20, 1000))
            eventually(lambda: len(queued_logs(zookeeper, parent)) >= 2 * version + 2)
            flush(source, "kept")
            end()
            source.start()
        ask(source, "RunCleanerChore")
        eventually(lambda: sorted(queue.count("-") for _, queue in queues(zookeeper, parent))
                   == [0, 1, 2, 3])
        assert logs_of(source, "oldWALs") and queued_logs(zookeeper, parent) <= logs_of(source)

        ask(source, "EnableReplicationPeer", peer_id="1")
        eventually(lambda: len(queues(zookeeper, parent)) == 1)
        assert written <= copy.cells()
        # The three have one key, so the last to arrive is the one that a reader gets.
        assert content_of(sink, "kept")[cell.row][b"g:q"] == b"2"
        eventually(lambda: not logs_of(source, "oldWALs"))


def test_deleted_or_damaged_log_holds_the_queue_until_it_is_given_up(
        zookeeper: ZooKeeper, sink: Dorsald, parent: str, tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent,
                     {"replication.source.sleepforretries": 1}) as source:
        origin, copy = create_on(source, "harmed"), create_on(sink, "harmed")
        add_peer(source, sink.cluster_key, is_enabled=False)
        mislaid = origin.write(puts(1))
        ask(source, "RollWALWriter", service="AdminService")
        before, [damaged], after = (origin.write(puts(1)) for _ in range(3))
        ask(source, "RollWALWriter", service="AdminService")
        origin.write(puts(1))
        source.restart()
        first, second, third = sorted(source.data_dir.glob("oldWALs/*regiongroup*"))
        source.stop()
        first.rename(tmp_path / "aside")
        second.write_bytes(second.read_bytes().replace(damaged.value, bytes(len(damaged.value))))
        third.unlink()
        source.start()
        latest = origin.write(puts(1))
        ask(source, "EnableReplicationPeer", peer_id="1")
        eventually(lambda: report(source)["failures"] > 30)
        held = report(source)
        assert first.name in held["last_error"] and held["lag_ms"] > 0 and not copy.cells()

        (tmp_path / "aside").rename(first)
        copy.await_cells(mislaid | before)
        eventually(lambda: f"{second.name} is damaged" in report(source)["last_error"])

    with single_node(tmp_path, zookeeper, parent,
                     {"replication.source.sleepforretries": 1,
                      "hbase.hlog.split.skip.errors": "true"}) as source:
        copy.await_cells(mislaid | before | after | latest)
        assert f"the WAL {third.name} is gone" in source.log()
        assert await_drained(source)["last_error"] == ""


def test_peer_that_is_added_again_starts_afresh(zookeeper: ZooKeeper, sink: Dorsald, parent: str,
                                                tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent) as source:
        origin, copy = create_on(source, "again"), create_on(sink, "again")
        add_peer(source, sink.cluster_key, is_enabled=False)
        origin.write(puts(5))
        source.restart()
        ask(source, "RemoveReplicationPeer", peer_id="1")
        add_peer(source, sink.cluster_key, is_enabled=False)
        written = origin.write(puts(5))
        source.kill()
        source.start()
        ask(source, "EnableReplicationPeer", peer_id="1")
        await_drained(source)
        assert copy.cells() == written


def test_position_is_saved_so_a_successor_ships_nothing_again(
        zookeeper: ZooKeeper, sink: Dorsald, parent: str, tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent) as source:
        origin, _ = create_on(source, "saved"), create_on(sink, "saved")
        add_peer(source, sink.cluster_key)
        for _ in range(5):
            origin.write(puts(5))
        [log] = source.data_dir.glob("WALs/*/*regiongroup*")
        eventually(lambda: list(queues(zookeeper, parent).values())
                   == [{log.name: log.stat().st_size}])
        source.kill()
        source.start()
        eventually(lambda: [queue for _, queue in queues(zookeeper, parent)] == ["1"])
        assert report(source)["shipped_entries"] == 0

        ask(source, "RemoveReplicationPeer", peer_id="1")
        assert not queues(zookeeper, parent) and not peer_reports(source)


def test_queue_too_big_for_one_transaction_is_claimed(zookeeper: ZooKeeper, sink: Dorsald,
                                                      parent: str, tmp_path: Path) -> None:
    with single_node(tmp_path, zookeeper, parent) as source:
        origin, copy = create_on(source, "many"), create_on(sink, "many")
        written = origin.write(puts(1))
        source.restart()
        add_peer(source, sink.cluster_key, is_enabled=False)
        [log] = source.data_dir.glob("oldWALs/*regiongroup*")
        queue = f"{parent}/replication/rs/{'h' * 5000},1,1"
        with znodes(zookeeper) as session:
            create_znode(session, queue)
            create_znode(session, f"{queue}/1")
            for i in range(150):  # Each takes 10 KB of the claim.
                os.link(log, log.with_name(f"old.{i}"))
                create_znode(session, f"{queue}/1/old.{i}")
        source.restart()
        assert report(source)["queue_length"] >= 151
        ask(source, "EnableReplicationPeer", peer_id="1")
        eventually(lambda: len(queues(zookeeper, parent)) == 1)
        assert report(source)["shipped_entries"] == 150 and copy.cells() == written


def test_start_that_would_strand_a_peer_is_refused(zookeeper: ZooKeeper, sink: Dorsald,
                                                   parent: str, tmp_path: Path) -> None:
    source = single_node(tmp_path / "source", zookeeper, parent, NO_OLD_LOGS)
    with source:
        origin, copy = create_on(source, "stranded"), create_on(sink, "stranded")
        add_peer(source, sink.cluster_key, is_enabled=False)
        written = origin.write(puts(5))

    embedded = Dorsald(source.directory)
    with pytest.raises(ServerError, match="replicates to the peer 1, which needs ZooKeeper"):
        embedded.start()
    with pytest.raises(ServerError, match="replicates to the peer 1, which this ZooKeeper lacks"):
        single_node(source.directory, zookeeper, f"{parent}_other").start()
    with single_node(tmp_path / "stranger", zookeeper, parent) as stranger:
        assert "leaving the queue 1 of" in stranger.log()

    with source:
        ask(source, "EnableReplicationPeer", peer_id="1")
        copy.await_cells(written)
        ask(source, "RemoveReplicationPeer", peer_id="1")
        assert not queues(zookeeper, parent)
    with embedded, pytest.raises(RpcError, match="DoNotRetry.*start dorsald with --zookeeper"):
        add_peer(embedded, sink.cluster_key)


def test_zookeeper_that_lost_its_data_is_given_the_queues_again(sink: Dorsald,
                                                                tmp_path: Path) -> None:
    with (ZooKeeper(tmp_path / "zookeeper") as zookeeper,
          single_node(tmp_path / "source", zookeeper, "/a",
                      {**SMALL_LOGS, "zookeeper.session.timeout": 2000}) as source):
        origin, copy = create_on(source, "amnesia"), create_on(sink, "amnesia")
        add_peer(source, sink.cluster_key, is_enabled=False)
        zookeeper.kill()
        source.wait_for_log("lost the connection to ZooKeeper")
        with pytest.raises(RpcError, match="while ZooKeeper does not answer"):
            ask(source, "EnableReplicationPeer", peer_id="1")
        [current] = source.data_dir.glob("WALs/*/*regiongroup*")
        written = origin.write(puts(40, 1000))
        eventually(lambda: len(logs_of(source)) == 2)
        size = current.stat().st_size
        written |= origin.write(puts(1))
        assert current.stat().st_size > size, "the next file must wait until it is queued"

        shutil.rmtree(zookeeper.data_dir)
        zookeeper.start()
        with znodes(zookeeper) as session:
            eventually(lambda: session.ask(GET_DATA, "/a/replication/peers/1")[0] == 0)
        [((server, queue), logs)] = queues(zookeeper, "/a").items()
        assert len(logs) == 2
        # Or a crash in between would have left a peer with only a part of its queue.
        assert creation_zxid(zookeeper, "/a/replication/peers/1") > max(
            creation_zxid(zookeeper, f"/a/replication/rs/{server}/{queue}/{log}") for log in logs)
        source.kill()
        source.start()
        ask(source, "EnableReplicationPeer", peer_id="1")
        copy.await_cells(written)


def test_unsupported_peers_are_refused_by_name(zookeeper: ZooKeeper, sink: Dorsald, parent: str,
                                               tmp_path: Path) -> None:
    filters = {"name": "hbase.replication.source.custom.walentryfilters", "value": "com.x.Sieve"}
    with single_node(tmp_path, zookeeper, parent) as source:
        for config, cause in [({"serial": True}, "Serial replication"),
                              ({"replicationEndpointImpl": "com.x.Pipe"}, "endpoint com.x.Pipe"),
                              ({"configuration": [filters]}, "WALEntryFilter com.x.Sieve")]:
            with pytest.raises(RpcError, match=f"DoNotRetry.*{cause} is not implemented"):
                ask(source, "AddReplicationPeer", **peer_fields("1", sink.cluster_key, **config))
        assert not ask(source, "ListReplicationPeers").peer_desc
