"""The built-in ZooKeeper lookups, and the RPC registry."""

import struct
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from support.messages import pb
from support.rpc_connection import Call, framed
from support.rpc_table import connect, create_table
from support.zookeeper_session import (CLOSE, CREATE, DELETE, EXISTS, GET_ACL, GET_CHILDREN,
                                       GET_DATA, MULTI, NO_NODE, NOT_READ_ONLY, PING, SET_DATA,
                                       UNIMPLEMENTED, Session, request)


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    with Dorsald(tmp_path_factory.mktemp("lookups"), lcores=2) as running:
        yield running


def test_znodes_and_registry_name_the_same_server(server: Dorsald) -> None:
    session = Session(server)
    name = session.read("/hbase/master", pb.Master).master
    meta = session.read("/hbase/meta-region-server", pb.MetaRegionServer)
    cluster_id = session.read("/hbase/hbaseid", pb.ClusterId).cluster_id
    assert (name.host_name, name.port) == (server.host, server.port)
    assert (meta.server, meta.state) == (name, 3)
    assert session.children("/hbase/rs") == [f"{server.host},{server.port},{name.start_code}"]
    assert session.children("/hbase") == ["hbaseid", "master", "meta-region-server", "rs", "table"]
    assert cluster_id.encode() in (server.data_dir / "hbase.id").read_bytes()

    with connect(server, "ClientMetaService") as registry:
        def ask(method: str) -> Any:
            return registry.call(Call(method, getattr(pb, f"{method}Request")())).response

        assert ask("GetClusterId").cluster_id == cluster_id
        assert ask("GetActiveMaster").server_name == name
        assert list(ask("GetBootstrapNodes").server_name) == [name]
        [master] = ask("GetMasters").master_servers
        assert (master.server_name, master.is_active) == (name, True)
        [location] = ask("GetMetaRegionLocations").meta_locations
        assert (location.server_name, location.region_info.region_id) == (name, 1)


@pytest.mark.parametrize("path", ["/hbase/root-region-server", "/hbase/", "", "hbase",
                                  "/hbase/table/", "/hbase/tablehbase:meta", "/hbase/table/none"])
def test_absent_znode_gets_no_node(server: Dorsald, path: str) -> None:
    session = Session(server)
    for operation in (EXISTS, GET_DATA, GET_CHILDREN):
        assert session.ask(operation, path) == (NO_NODE, b"")


def test_table_znode_follows_the_table(server: Dorsald) -> None:
    session = Session(server)
    create_table(server, "t")
    assert session.children("/hbase/table") == ["hbase:meta", "hbase:namespace", "t"]
    assert session.read("/hbase/table/t", pb.TableState).state == pb.TableState.ENABLED
    name = {"namespace": b"default", "qualifier": b"t"}
    with connect(server, "MasterService") as master:
        master.call(Call("DisableTable", pb.DisableTableRequest(table_name=name)))
        assert session.read("/hbase/table/t", pb.TableState).state == pb.TableState.DISABLED
        master.call(Call("DeleteTable", pb.DeleteTableRequest(table_name=name)))
    assert session.ask(EXISTS, "/hbase/table/t") == (NO_NODE, b"")


def test_writes_get_an_error_and_the_session_goes_on(server: Dorsald) -> None:
    session = Session(server)
    for operation in (CREATE, DELETE, SET_DATA, MULTI):
        assert session.ask(operation, "/hbase/master") == (NOT_READ_ONLY, b"")
    assert session.ask(GET_ACL, "/hbase") == (UNIMPLEMENTED, b"")
    assert session.ask(PING) == (0, b"")
    assert session.ask(CLOSE) == (0, b"")
    assert session.is_closed_by_server()


def test_connect_reply_suits_the_client(server: Dorsald) -> None:
    java, go = Session(server), Session(server, read_only_flag=b"")
    assert (java.greeting[36:], len(go.greeting)) == (b"\0", 36)
    assert len({0, java.id, go.id}) == 3
    assert Session(server, session_id=1234).id == 1234
    assert Session(server, timeout_ms=10**9).timeout_ms == 90000


@pytest.mark.parametrize("frame", [struct.pack(">I", 65537), b"ruok", framed(b"\0"),
                                   framed(struct.pack(">iiI", 1, GET_DATA, 100))])
def test_bad_frame_costs_only_its_connection(server: Dorsald, frame: bytes) -> None:
    bystander, offender = Session(server), Session(server)
    offender.socket.sendall(frame)
    assert offender.is_closed_by_server()
    assert bystander.ask(PING) == (0, b"")


def test_session_that_stops_in_mid_frame_times_out(server: Dorsald) -> None:
    session = Session(server, timeout_ms=1000)
    session.socket.sendall(request(PING)[:-1])
    assert session.is_closed_by_server()


def test_client_that_does_not_read_is_held_back_and_loses_no_reply(server: Dorsald) -> None:
    session = Session(server)
    one = request(GET_DATA, "/hbase/master")
    burst = one * 10000
    session.socket.settimeout(1)
    sent_bytes = 0
    with pytest.raises(TimeoutError):
        while sent_bytes < 64 << 20:
            sent_bytes += session.socket.send(burst[sent_bytes % len(burst):])
    assert Session(server).ask(PING) == (0, b"")
    session.socket.settimeout(30)
    assert len({session.receive() for _ in range(sent_bytes // len(one))}) == 1


def test_parent_and_hostname_can_be_set_and_the_cluster_id_outlives_a_kill(tmp_path: Path) -> None:
    settings = {"zookeeper.znode.parent": "/a/b", "hbase.unsafe.regionserver.hostname": "localhost"}
    with Dorsald(tmp_path, settings=settings) as server:
        session = Session(server)
        assert (session.children("/"), session.children("/a")) == (["a"], ["b"])
        assert session.read("/a/b/master", pb.Master).master.host_name == "localhost"
        cluster_id = session.read("/a/b/hbaseid", pb.ClusterId)
        server.kill()
        server.start()
        assert Session(server).read("/a/b/hbaseid", pb.ClusterId) == cluster_id
