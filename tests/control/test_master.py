"""The master's calls, with the requests that a stock client would not let through too."""

from pathlib import Path
from typing import Any, Iterator

import pytest

from harness.dorsald import Dorsald
from support.admin import ask, name
from support.messages import pb
from support.rpc_connection import Call, RpcError
from support.rpc_table import Table, connect, create_table, find_table

FINISHED = pb.GetProcedureResultResponse.FINISHED


def schema(table: dict[str, bytes], **fields: Any) -> Any:
    return pb.TableSchema(**{"table_name": table, "column_families": [{"name": b"f"}], **fields})


def drop(server: Dorsald, table: str) -> None:
    ask(server, "DisableTable", table_name=name(table))
    ask(server, "DeleteTable", table_name=name(table))


def listed(server: Dorsald, **fields: Any) -> list[str]:
    return [table.qualifier.decode()
            for table in ask(server, "GetTableNames", **fields).table_names]


@pytest.fixture(scope="module")
def shared(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    """For tests that leave its tables as they are."""
    with Dorsald(tmp_path_factory.mktemp("master"), lcores=2) as server:
        for table in ("logs", "a" * 40, "logs.2", "таблица"):
            create_table(server, table)
        yield server


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Dorsald]:
    with Dorsald(tmp_path, lcores=2, settings={"dorsal.memory.budget": "16m"}) as running:
        yield running


@pytest.mark.parametrize("expression, expected", [
    ("log", []), ("logs", ["logs"]), ("logs|logs.2", ["logs", "logs.2"]),
    ("default:l.*", ["logs", "logs.2"]), (r"\Qlogs.\E\d", ["logs.2"]), ("(?i)LOGS", ["logs"]),
    (".{7}", ["таблица"]), (r"[\[l]ogs", ["logs"]), ("", []), (".*meta", []),
    (r"\p{Lower}+\.\p{Digit}", ["logs.2"]), (r"l[\p{Alnum}.]+", ["logs", "logs.2"]),
    (r"\P{Alpha}+", ["таблица"]), (r"\Q\p{Digit}[[", []),
])
def test_expression_must_match_the_whole_name(shared: Dorsald, expression: str,
                                              expected: list[str]) -> None:
    assert listed(shared, regex=expression) == expected


@pytest.mark.parametrize("expression, cause", [
    ("(", "cannot be compiled"), ("(a|aa)*(?=b)", "too costly"), ("[a-z&&[^l]]+", "&&"),
    (r"(?iU)\w+", "flag U"), ("logs\\", "cannot be compiled"),
    pytest.param("a?" * 20000, "longer than", id="long"),
])
def test_unusable_expression_is_refused(shared: Dorsald, expression: str, cause: str) -> None:
    with pytest.raises(RpcError, match=f"DoNotRetryIOException.*{cause}"):
        listed(shared, regex=expression)


def test_system_tables_are_listed_only_on_request(shared: Dorsald) -> None:
    assert listed(shared) == ["a" * 40, "logs", "logs.2", "таблица"]
    assert listed(shared, include_sys_tables=True) == [*listed(shared), "meta", "namespace"]
    system = ask(shared, "ListTableNamesByNamespace", namespaceName="hbase").tableName
    assert [table.qualifier for table in system] == [b"meta", b"namespace"]
    with pytest.raises(RpcError, match="NamespaceNotFoundException"):
        listed(shared, namespace="other")


@pytest.mark.parametrize("qualifier", [b"", b"..", b"../x", b"a/b", b"a,b", b"-a", b"a\0b", b"a\n",
                                       b"\xff", b"hbase:meta", b"zookeeper", b"x" * 256])
def test_illegal_table_name_is_refused(shared: Dorsald, qualifier: bytes) -> None:
    with pytest.raises(RpcError, match="DoNotRetryIOException.*Illegal table name"):
        ask(shared, "CreateTable", table_schema=schema(name(qualifier)))


@pytest.mark.parametrize("keys, cause", [
    ([b""], "empty"), ([b"a", b"a"], "repeated"), ([b"b", b"a"], "out of order"),
    ([b"k" * 32767], "bytes in a split key"),
    ([b"%04d" % i for i in range(4096)], "4096 regions in a table"),
    ([b"%032000d" % i for i in range(132)], "bytes of split keys"),
])
def test_bad_split_keys_are_refused_and_leave_nothing(shared: Dorsald, keys: list[bytes],
                                                      cause: str) -> None:
    with pytest.raises(RpcError, match=f"DoNotRetryIOException.*{cause}"):
        ask(shared, "CreateTable", table_schema=schema(name("bad")), split_keys=keys)
    assert not (shared.data_dir / "data/default/bad").exists()


def test_oversized_schema_is_refused(shared: Dorsald) -> None:
    wide = schema(name("bad"), column_families=[{"name": b"%d" % i} for i in range(1024)])
    with pytest.raises(RpcError, match="131072 stores"):
        ask(shared, "CreateTable", table_schema=wide, split_keys=[b"%03d" % i for i in range(127)])
    long = schema(name("bad"), attributes=[{"first": b"note", "second": bytes(1 << 20)}])
    with pytest.raises(RpcError, match="1048576 bytes in a descriptor"):
        ask(shared, "CreateTable", table_schema=long)


@pytest.mark.parametrize("method, table, exception", [
    ("DisableTable", name("none"), "TableNotFoundException"),
    ("GetTableState", name("none"), "TableNotFoundException"),
    ("DeleteTable", name("logs"), "TableNotDisabledException"),
    ("EnableTable", name("logs"), "TableNotDisabledException"),
    ("DisableTable", name("meta", "hbase"), "ConstraintException"),
    ("DisableTable", name("namespace", "hbase"), "ConstraintException"),
    ("DeleteTable", name("meta", "hbase"), "TableNotDisabledException"),
])
def test_change_needs_a_table_in_the_right_state(shared: Dorsald, method: str,
                                                 table: dict[str, bytes], exception: str) -> None:
    with pytest.raises(RpcError, match=exception):
        ask(shared, method, table_name=table)


def test_longest_names_and_odd_split_keys_survive_a_restart(server: Dorsald) -> None:
    table = "t" * 255
    keys = [b"\0", b" ", b",", b",,", b"a", b"a,", b"a,1", b"k" * (32767 - 255 - 49), b"\xff"]
    create_table(server, table, split_keys=keys)
    create_table(server, "t")
    server.restart()
    with connect(server) as connection:
        assert find_table(connection, table).start_keys == [b"", *keys]


def test_descriptor_comes_back_whole_after_a_kill(server: Dorsald) -> None:
    family = {"name": b"f", "attributes": [{"first": b"\xff", "second": b"\0"}],
              "configuration": [{"name": "a", "value": "b"}]}
    given = schema(name("t"), column_families=[family],
                   attributes=[{"first": b"SPLIT_ENABLED", "second": b"false"}])
    ask(server, "CreateTable", table_schema=given)
    server.kill()
    server.start()
    found = ask(server, "GetTableDescriptors", table_names=[name("t"), name("none")])
    assert list(found.table_schema) == [given]
    [file] = (server.data_dir / "data/default/t/.tabledesc").iterdir()
    assert file.read_bytes() == b"PBUF" + given.SerializeToString()
    assert file.name == f".tableinfo.0000000001.{file.stat().st_size}"


def test_retry_with_the_same_nonce_gets_the_first_outcome(server: Dorsald) -> None:
    create = {"table_schema": schema(name("t")), "nonce": 5}
    first = ask(server, "CreateTable", nonce_group=1, **create)
    assert ask(server, "CreateTable", nonce_group=1, **create) == first
    with pytest.raises(RpcError, match="TableExistsException"):
        ask(server, "CreateTable", nonce_group=2, **create)
    disabled = ask(server, "DisableTable", table_name=name("t"), nonce=6)
    ask(server, "EnableTable", table_name=name("t"))
    assert ask(server, "DisableTable", table_name=name("t"), nonce=6) == disabled
    assert ask(server, "GetTableState", table_name=name("t")).table_state.state == 0


def test_procedure_ids_outlive_a_kill_and_never_repeat(server: Dorsald) -> None:
    ids = [ask(server, "CreateTable", table_schema=schema(name("t"))).proc_id]
    for _ in range(2):
        ids += [ask(server, method, table_name=name("t")).proc_id
                for method in ("DisableTable", "EnableTable") * 5]
        server.kill()
        server.start()
    assert len(set(ids)) == len(ids)
    assert {ask(server, "getProcedureResult", proc_id=each).state for each in ids} == {FINISHED}
    for unknown in (0, 1, 2**63):
        assert ask(server, "getProcedureResult", proc_id=unknown).state != FINISHED


def test_meta_names_the_new_address_after_a_restart(tmp_path: Path) -> None:
    with Dorsald(tmp_path) as former:
        create_table(former, "t", split_keys=[b"m"])
    with Dorsald(tmp_path) as server, connect(server) as connection:
        rows = Table({b"": b"hbase:meta,,1"}).read_all(connection).values()
        assert [row[b"info:server"].decode() for row in rows if b"info:server" in row] == [
            f"{server.host}:{server.port}"] * 3


def test_disabling_flushes_and_deleting_archives(server: Dorsald) -> None:
    table = create_table(server, "t")
    with connect(server) as connection:
        connection.call(table.put(b"row", {b"f:q": b"value"}))
    ask(server, "DisableTable", table_name=name("t"))
    [file] = server.data_dir.glob("data/default/t/*/f/*")
    ask(server, "DeleteTable", table_name=name("t"))
    assert not (server.data_dir / "data/default/t").exists()
    assert (server.data_dir / "archive" / file.relative_to(server.data_dir)).exists()


def test_master_data_names_each_start_and_its_wal_directory(server: Dorsald) -> None:
    for end in (server.kill, server.stop):
        master = ask(server, "GetClusterStatus").cluster_status.master
        server_name = f"{master.host_name},{master.port},{master.start_code}"
        end()
        [file] = server.data_dir.glob("MasterData/data/master/store/1595e783*/info/*")
        assert server_name.encode() in file.read_bytes()
        assert [each.name for each in (server.data_dir / "WALs").iterdir()] == [server_name]
        server.start()


def test_clients_cannot_write_to_meta(server: Dorsald) -> None:
    create_table(server, "t")
    meta = Table({b"": b"hbase:meta,,1"})
    with connect(server) as connection, pytest.raises(RpcError, match="DoNotRetryIOException"):
        connection.call(meta.delete(b"t"))


def test_status_and_admin_service_list_the_open_regions(server: Dorsald) -> None:
    create_table(server, "on", split_keys=[b"m"])
    create_table(server, "off")
    ask(server, "DisableTable", table_name=name("off"))
    status = ask(server, "GetClusterStatus").cluster_status
    [live] = status.live_servers
    assert (live.server, live.server.port) == (status.master, server.port)
    assert len(live.server_load.region_loads) == server.telemetry()["regions"] == 4
    with connect(server, "AdminService") as admin:
        online = admin.call(Call("GetOnlineRegion", pb.GetOnlineRegionRequest())).response
    assert [info.table_name.qualifier for info in online.region_info] == [
        b"on", b"on", b"meta", b"namespace"]
    [disabled] = ask(server, "ListTableNamesByState", is_enabled=False).table_names
    assert disabled.qualifier == b"off"
