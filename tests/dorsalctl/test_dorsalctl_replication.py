"""Peers, verify, and the commands about servers."""

from pathlib import Path
from typing import Any, Iterator

import pytest

from dorsalctl_runner import DIFFERENT, FAILED, NOT_FOUND, UNREACHABLE, USAGE, Dorsalctl
from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, free_ports
from harness.server import Server
from harness.stock_hbase import StockHBase
from harness.zookeeper import ZooKeeper
from support.stats import wait_until


@pytest.fixture(scope="module")
def second(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """Another cluster, which unlike an embedded dorsald can have peers."""
    with (ZooKeeper(tmp_path_factory.mktemp("zookeeper")) as zookeeper,
          Dorsald(tmp_path_factory.mktemp("second"), zookeeper=zookeeper,
                  parent="/second") as server):
        yield server


@pytest.fixture
def there(second: Server) -> Dorsalctl:
    return Dorsalctl("--zookeeper", second.cluster_key)


def test_a_peer_from_adding_to_removal(cluster: Server, second: Server) -> None:
    source, target = (cluster, second) if isinstance(cluster, StockHBase) else (second, cluster)
    ctl = Dorsalctl("--zookeeper", source.cluster_key)
    peer: dict[str, Any] = {"peer": "backup", "cluster_key": target.cluster_key, "enabled": False}

    ctl("add-peer", "backup", target.cluster_key.replace(":/", "/"), "--disabled",
        "--namespace", "sales", "--table", "shop:orders/f,g", "--bandwidth", "1000")
    lists = {"replicate_all": False, "namespaces": ["sales"],
             "tables": [{"table": "shop:orders", "families": ["f", "g"]}]}
    assert ctl.json("list-peers") == [{**peer, **lists, "bandwidth": 1000}]
    assert ctl("list-peers").splitlines()[1].split()[2:] == [
        "disabled", "1000", "only", "sales:*", "shop:orders/f,g"]
    assert "already exists" in ctl.error(FAILED, "add-peer", "backup", target.cluster_key)

    ctl("alter-peer", "backup", "--bandwidth", "7")
    assert ctl.json("list-peers") == [{**peer, **lists, "bandwidth": 7}]
    ctl("alter-peer", "backup", "--exclude-table", "t", "--exclude-namespace", "scratch")
    assert ctl.json("list-peers") == [{
        **peer, "replicate_all": True, "exclude_namespaces": ["scratch"],
        "exclude_tables": [{"table": "t", "families": []}], "bandwidth": 7}]
    ctl("alter-peer", "backup", "--all", "--bandwidth", "0")
    for command, state in [("enable", "enabled")] * 2 + [("disable", "disabled")] * 2:
        ctl(f"{command}-peer", "backup")
        assert ctl("list-peers").splitlines()[1].split()[2:] == [state, "-", "all"]

    ctl("remove-peer", "backup")
    assert ctl("list-peers") == ""
    for words in (["remove-peer"], ["enable-peer"], ["alter-peer", "--all"], ["verify", "t"]):
        assert "list-peers" in ctl.error(NOT_FOUND, *words, "backup")
    assert "hyphen" in ctl.error(USAGE, "add-peer", "a-b", target.cluster_key)
    assert "HOST:PORT" in ctl.error(USAGE, "add-peer", "a", "host:port")
    assert "family needs a name" in ctl.error(USAGE, "add-peer", "a", "h:1", "--table", "t/")


def test_the_scope_is_set_at_creation_or_later(ctl: Dorsalctl) -> None:
    def scopes() -> list[str]:
        return [family["settings"].get("REPLICATION_SCOPE", "0")
                for family in ctl.json("describe", "scoped")[0]["families"]]

    ctl("create", "scoped", "f:REPLICATION_SCOPE=1", "g")
    assert scopes() == ["1", "0"]
    ctl("alter", "scoped", "f:replication_scope=0", "g:REPLICATION_SCOPE=1")
    assert scopes() == ["0", "1"]


def test_verify_counts_and_names_what_differs(ctl: Dorsalctl, there: Dorsalctl,
                                              second: Server) -> None:
    def verify(*options: str, status: int = DIFFERENT) -> Any:
        return ctl.json("verify", "v", second.cluster_key, *options, status=status)[0]

    def counts(*options: str, status: int = DIFFERENT) -> list[int]:
        return list(verify(*options, status=status).values())[:5]

    ours = ["a 5 1", "b 5 1", "c 5 1", "d 4 0", "d 5 1", "e 5 1", "\\x1B 5 1"]
    theirs = ["a 5 1", "b 5 2", "bb 5 1", "c 6 1", "d 5 1", "e 5 1", "z 9 1"]
    for side, cells, split in ((ctl, ours, "c"), (there, theirs, "e")):
        side("create", "v", "f:VERSIONS=2", "--split", split)
        for row, timestamp, value in map(str.split, cells):
            side("put", "v", row, "f:q", value, "--timestamp", timestamp)
    there("delete", "v", "e", "f:other")

    assert verify() == {
        "rows": 8, "equal": 3, "different": 2, "only_here": 1, "only_in_peer": 2, "differences": [
            {"row": "\\x1B", "kind": "only_here", "detail": "the row is only here"},
            {"row": "b", "kind": "different", "detail": "f:q at 5 has another value"},
            {"row": "bb", "kind": "only_in_peer", "detail": "the row is only in the peer"},
            {"row": "c", "kind": "different", "detail": "f:q at 6 is only in the peer"},
            {"row": "z", "kind": "only_in_peer", "detail": "the row is only in the peer"}]}
    assert counts("--start", "d", "--stop", "y", status=0) == [2, 2, 0, 0, 0]
    assert counts("--start", "d", "--before", "9", status=0) == [2, 2, 0, 0, 0]
    assert counts("--start", "a", "--limit", "3") == [3, 1, 1, 0, 1]
    assert verify("--prefix", "d", "--versions", "2")["differences"][0]["detail"] == (
        "f:q at 4 is only here")
    assert counts("--prefix", "e", "--raw") == [1, 0, 1, 0, 0]
    shown = ctl.run("verify", "v", second.cluster_key, "--show", "1", status=DIFFERENT).stdout
    assert shown.split("\n\n")[0] == "ROW   DIFFERENCE\n\\x1B  the row is only here"


def test_verify_streams_many_rows_and_takes_a_peers_id(
        ctl: Dorsalctl, there: Dorsalctl, cluster: Server, tmp_path: Path) -> None:
    rows = tmp_path / "rows.csv"
    rows.write_text("row,f:q\n" + "".join(f"{i},{'x' * 1000}\n" for i in range(5000)))
    for side in (ctl, there):
        side("create", "many", "f:REPLICATION_SCOPE=1")
    there("add-peer", "copy", cluster.cluster_key)
    there("import", "many", rows)
    wait_until(lambda: ctl.json("count", "many") == [{"rows": 5000}])
    assert there.json("verify", "many", "copy")[0]["equal"] == 5000
    there("remove-peer", "copy")


def test_verify_says_which_cluster_fails(ctl: Dorsalctl, table: str, second: Server) -> None:
    assert f"cannot read none in the cluster at {second.cluster_key}" in ctl.error(
        NOT_FOUND, "verify", table, second.cluster_key, "--peer-table", "none")
    assert "cannot read" not in ctl.error(NOT_FOUND, "verify", "none", second.cluster_key)
    closed = f"{LOOPBACK}:{free_ports(1)[0]}"
    assert f"cluster at {closed}" in ctl.error(UNREACHABLE, "verify", table, closed)


def test_verify_says_when_it_would_prove_nothing(ctl: Dorsalctl, there: Dorsalctl, table: str,
                                                 cluster: Server, second: Server) -> None:
    ctl("put", table, "a", "f:q", "1")
    assert "with itself" in ctl.error(USAGE, "verify", table, cluster.cluster_key)
    assert "with itself" in ctl.error(USAGE, "verify", table, cluster.cluster_key,
                                      "--peer-table", f"default:{table}")
    there("create", "empty", "f")
    ctl("create", "empty", "f")
    for key in (second.cluster_key, cluster.cluster_key):
        words = ["verify", table, key, "--peer-table", "empty"]
        assert ctl.run(*words, status=DIFFERENT).stderr == ""
        assert "no row" in ctl.run(*words, "--column", "f:mistyped").stderr


def test_regions_stay_on_the_only_server(ctl: Dorsalctl, table: str) -> None:
    [server] = ctl.json("servers")
    address = server["server"]
    assert server["name"] == f"{address.replace(':', ',')},{server['started']}"
    assert ctl("servers").splitlines()[1].startswith(f"{address} ")
    [region] = [each["region"] for each in ctl.json("regions", table)]
    hosted = [each["region"] for each in ctl.json("regions", "--server", address)]
    assert hosted[0] == "hbase:meta,,1" and region in hosted
    assert ctl.json("regions", "--server", "other:1") == []

    ctl("move", region, address)
    ctl("move", region.split(".")[1], server["name"])
    assert "no other server" in ctl.error(FAILED, "move", region)
    assert "no other server" in ctl.error(FAILED, "drain", address)
    assert "--to" in ctl.error(USAGE, "drain", address, "--to", address)
    assert "dorsalctl regions" in ctl.error(NOT_FOUND, "move", "0" * 32)
    for words in (["move", region], ["drain"]):
        assert "dorsalctl servers" in ctl.error(NOT_FOUND, *words, "other:1")
