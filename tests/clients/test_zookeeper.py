"""dorsald --zookeeper, against Debian's ZooKeeper."""

import shutil
import signal
import struct
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

import pytest

from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, free_ports
from harness.server import Server, ServerError
from harness.zookeeper import ZooKeeper
from support.admin import ask, name
from support.messages import pb
from support.rpc_connection import framed
from support.rpc_table import create_table
from support.zookeeper_session import CLOSE, CREATE, DELETE, EXISTS, NO_NODE, Session

ENABLED, DISABLED = pb.TableState.ENABLED, pb.TableState.DISABLED
READ, ALL = 1, 31
PATIENCE_S = 60


@pytest.fixture(scope="module")
def zookeeper(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ZooKeeper]:
    with ZooKeeper(tmp_path_factory.mktemp("zookeeper")) as running:
        yield running


def node(directory: Path, zookeeper: ZooKeeper, parent: str, timeout_ms: int = 90000) -> Dorsald:
    server = Dorsald(directory, zookeeper=zookeeper,
                     settings={"zookeeper.session.timeout": timeout_ms})
    server.command[server.command.index("--zookeeper") + 1] += f":{parent}"
    return server


def create(session: Session, path: str, *, is_ephemeral: bool = False, rights: int = ALL) -> None:
    acl = struct.pack(">ii", 1, rights) + framed(b"world") + framed(b"anyone")
    assert session.ask(CREATE, path, framed(b"") + acl + struct.pack(">i", is_ephemeral))[0] == 0


def check_published(server: Dorsald, parent: str, tables: dict[str, int]) -> None:
    session = Session(server)
    master = ask(server, "GetActiveMaster", "ClientMetaService").server_name
    assert session.children(parent) == ["hbaseid", "master", "meta-region-server", "rs", "table"]
    assert session.read(f"{parent}/master", pb.Master).master == master
    meta = session.read(f"{parent}/meta-region-server", pb.MetaRegionServer)
    assert (meta.server, meta.state) == (master, 3)
    assert session.read(f"{parent}/hbaseid", pb.ClusterId).cluster_id == ask(
        server, "GetClusterId", "ClientMetaService").cluster_id
    assert session.children(f"{parent}/rs") == [f"{server.host},{server.port},{master.start_code}"]
    states = {table: session.read(f"{parent}/table/{table}", pb.TableState).state
              for table in session.children(f"{parent}/table")}
    assert states["hbase:meta"] == ENABLED
    assert {table: states[table] for table in states if not table.startswith("hbase:")} == tables


def await_published(server: Dorsald, parent: str, tables: dict[str, int]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        try:
            return check_published(server, parent, tables)
        except (AssertionError, KeyError):
            time.sleep(0.05)
    check_published(server, parent, tables)


def await_absence(session: Session, path: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while session.ask(EXISTS, path)[0] != NO_NODE:
        assert time.monotonic() < deadline, f"{path} is still there"
        time.sleep(0.05)


@contextmanager
def paused(server: Server) -> Iterator[None]:
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def refusal(server: Dorsald) -> str:
    with pytest.raises(ServerError, match="exited with status 1"):
        server.start()
    [line] = server.log().splitlines()
    return line


def test_znodes_follow_the_node_and_its_tables(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    with node(tmp_path, zookeeper, "/deep/er") as server:
        check_published(server, "/deep/er", {})
        create_table(server, "t")
        create_table(server, "größe")
        check_published(server, "/deep/er", {"t": ENABLED, "größe": ENABLED})
        ask(server, "DisableTable", table_name=name("t"))
        check_published(server, "/deep/er", {"t": DISABLED, "größe": ENABLED})
        ask(server, "DeleteTable", table_name=name("t"))
        check_published(server, "/deep/er", {"größe": ENABLED})
    session = Session(zookeeper)
    await_absence(session, "/deep/er/master")
    assert session.children("/deep/er/rs") == []


def test_deleted_znodes_come_back(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    with node(tmp_path, zookeeper, "/deleted") as server:
        session = Session(zookeeper)
        [server_name] = session.children("/deleted/rs")
        for znode in "master", "hbaseid", "meta-region-server", f"rs/{server_name}":
            assert session.ask(DELETE, f"/deleted/{znode}", struct.pack(">i", -1))[0] == 0
            await_published(server, "/deleted", {})


def test_killed_node_takes_over_its_own_znodes_at_once(zookeeper: ZooKeeper,
                                                       tmp_path: Path) -> None:
    with node(tmp_path, zookeeper, "/killed") as server:
        create_table(server, "t")
        server.kill()
        server.start()
        check_published(server, "/killed", {"t": ENABLED})
        server.kill()
    # At the same address, but with other data, it is another cluster.
    shutil.rmtree(server.data_dir)
    assert "belongs to another live cluster" in refusal(server)


def test_parent_is_refused_until_its_cluster_has_gone(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    second = node(tmp_path / "second", zookeeper, "/taken")
    with node(tmp_path / "first", zookeeper, "/taken") as first:
        create_table(first, "t")
        assert ("/taken belongs to another live cluster, with the master "
                f"{first.host},{first.port},") in refusal(second)
        check_published(first, "/taken", {"t": ENABLED})

    other = Session(zookeeper)
    await_absence(other, "/taken/master")
    create(other, "/taken/rs/stock,16020,1", is_ephemeral=True)
    assert "with the RegionServer stock,16020,1" in refusal(second)
    create(other, "/taken/master", is_ephemeral=True)
    assert "its znode master names no server" in refusal(second)
    assert not second.data_dir.exists()
    assert other.ask(CLOSE)[0] == 0
    with second:
        check_published(second, "/taken", {})


def test_parent_that_may_not_be_written_is_refused(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    create(Session(zookeeper), "/closed", rights=READ)
    assert "cannot write /closed/master in ZooKeeper: not authenticated" in refusal(
        node(tmp_path, zookeeper, "/closed"))


def test_unreachable_zookeeper_is_refused(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    server = node(tmp_path, zookeeper, "/none", timeout_ms=300)
    key = server.command.index("--zookeeper") + 1
    server.command[key] = nobody = f"{LOOPBACK}:{free_ports(1)[0]}"
    assert f"no ZooKeeper answered at {nobody} within 300 ms" in refusal(server)
    server.command[key] = LOOPBACK
    assert "--zookeeper: '127.0.0.1' is not HOST:PORT" in refusal(server)
    assert not server.data_dir.exists()


def test_one_live_server_of_the_quorum_is_enough(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    server = Dorsald(tmp_path, zookeeper=zookeeper, settings={"zookeeper.znode.parent": "/set"})
    server.command[server.command.index("--zookeeper") + 1] += f",{LOOPBACK}:{free_ports(1)[0]}"
    with server:
        check_published(server, "/set", {})


def test_lost_session_is_replaced_but_takes_nothing_from_a_successor(zookeeper: ZooKeeper,
                                                                     tmp_path: Path) -> None:
    session = Session(zookeeper, timeout_ms=90000)
    successor = node(tmp_path / "successor", zookeeper, "/lost")
    with node(tmp_path / "first", zookeeper, "/lost", timeout_ms=3000) as server:
        create_table(server, "t")
        with paused(server):
            await_absence(session, "/lost/master")
            successor.start()
        try:
            server.wait_for_log("/lost belongs to another live cluster", PATIENCE_S)
            assert "session has expired" in server.log()
            create_table(server, "u")
            check_published(successor, "/lost", {})
        finally:
            successor.stop()
        await_published(server, "/lost", {"t": ENABLED, "u": ENABLED})


def test_hung_zookeeper_stops_no_call(zookeeper: ZooKeeper, tmp_path: Path) -> None:
    with node(tmp_path, zookeeper, "/hung") as server:
        with paused(zookeeper):
            create_table(server, "t")
            assert server.telemetry()["lcores"] == 1
        await_published(server, "/hung", {"t": ENABLED})


@pytest.mark.parametrize("keeps_data", [True, False], ids=["with its data", "empty"])
def test_restarted_zookeeper_learns_what_it_missed(zookeeper: ZooKeeper, tmp_path: Path,
                                                   keeps_data: bool) -> None:
    with node(tmp_path, zookeeper, "/restarted") as server:
        for table in "kept", "disabled", "deleted":
            create_table(server, table)
        zookeeper.kill()
        try:
            server.wait_for_log("lost the connection to ZooKeeper", PATIENCE_S)
            create_table(server, "new")
            ask(server, "DisableTable", table_name=name("disabled"))
            ask(server, "DisableTable", table_name=name("deleted"))
            ask(server, "DeleteTable", table_name=name("deleted"))
            if not keeps_data:
                shutil.rmtree(zookeeper.data_dir)
        finally:
            zookeeper.start()
        await_published(server, "/restarted",
                        {"kept": ENABLED, "disabled": DISABLED, "new": ENABLED})
