"""Tables, regions, namespaces, snapshots and quotas."""

from dorsalctl_runner import FAILED, NOT_FOUND, Dorsalctl


def test_a_table_from_creation_to_drop(ctl: Dorsalctl) -> None:
    ctl("create-namespace", "shop")
    assert {"namespace": "shop"} in ctl.json("list-namespaces")
    ctl("create", "shop:orders", "f:VERSIONS=3,compression=GZ", "g", "--split", "\\x80")
    assert "exists already" in ctl.error(FAILED, "create", "shop:orders", "f")
    assert ctl("list", "shop") == "shop:orders\n"

    ctl("alter", "shop:orders", "f:TTL=600", "h", "--drop-family", "g",
        "--set", "MAX_FILESIZE=1073741824")
    [schema] = ctl.json("describe", "shop:orders")
    assert [family["name"] for family in schema["families"]] == ["f", "h"]
    assert schema["settings"]["MAX_FILESIZE"] == "1073741824"
    assert schema["families"][0]["settings"].items() >= {
        "VERSIONS": "3", "COMPRESSION": "GZ", "TTL": "600"}.items()

    ctl("put", "shop:orders", "r", "f:q", "v")
    ctl("disable", "shop:orders")
    assert "(disabled)" in ctl("describe", "shop:orders")
    assert "dorsalctl enable" in ctl.error(FAILED, "get", "shop:orders", "r")
    ctl("enable", "shop:orders")
    assert ctl.rows("shop:orders") == ["r"]
    ctl("truncate", "shop:orders", "--keep-splits")
    assert ctl.rows("shop:orders") == []
    assert [region["end"] for region in ctl.json("regions", "shop:orders")] == ["\\x80", ""]

    ctl.error(FAILED, "drop-namespace", "shop")
    ctl("drop", "shop:orders")
    ctl.error(NOT_FOUND, "describe", "shop:orders")
    ctl("drop-namespace", "shop")
    assert "shop" not in ctl("list-namespaces")


def test_a_faulty_alter_drops_no_family(ctl: Dorsalctl, table: str) -> None:
    ctl("put", table, "r", "f:q", "v")
    ctl.error(NOT_FOUND, "alter", table, "--drop-family", "f", "--drop-family", "absent")
    ctl.error(FAILED, "alter", table, "--drop-family", "f", "--drop-family", "g")
    assert ctl.rows(table) == ["r"]
    ctl("alter", table, "h", "--drop-family", "f", "--drop-family", "g")
    assert ctl.rows(table) == []


def test_a_split_keeps_the_rows(ctl: Dorsalctl, table: str) -> None:
    for row in "az":
        ctl("put", table, row, "f:q", "v")
    assert "has 2 regions" in ctl("split", table, "m")
    assert [region["start"] for region in ctl.json("regions", table)] == ["", "m"]
    assert ctl.rows(table) == ["a", "z"]


def test_snapshots(ctl: Dorsalctl, table: str) -> None:
    ctl("put", table, "before", "f:q", "v")
    ctl.error(NOT_FOUND, "snapshot", "absent", "monday")
    ctl("snapshot", table, "monday")
    ctl("put", table, "after", "f:q", "v")
    assert [(each["snapshot"], each["table"]) for each in ctl.json("list-snapshots")] == [
        ("monday", table)]
    ctl("clone-snapshot", "monday", "cloned")
    assert ctl.rows("cloned") == ["before"]

    assert "dorsalctl disable" in ctl.error(FAILED, "restore-snapshot", "monday")
    ctl("disable", table)
    ctl("restore-snapshot", "monday")
    ctl("enable", table)
    assert ctl.rows(table) == ["before"]
    ctl("delete-snapshot", "monday")
    ctl.error(NOT_FOUND, "delete-snapshot", "monday")


def test_quotas(ctl: Dorsalctl, table: str) -> None:
    ctl("set-quota", "100req/sec", "--user", "ada")
    ctl("set-quota", "10m/min", "--table", table, "--write")
    ctl("set-quota", "7CU/hour", "--table", table, "--read", "--cluster")
    assert sorted(line.split() for line in ctl("list-quotas").splitlines()[1:]) == [
        ["-", "-", table, "-", "READ_CAPACITY_UNIT", "7CU/hour", "cluster"],
        ["-", "-", table, "-", "WRITE_SIZE", "10M/min", "machine"],
        ["ada", "-", "-", "-", "REQUEST_NUMBER", "100req/sec", "machine"]]
    ctl("remove-quota", "--user", "ada")
    ctl("remove-quota", "--table", table, "--type", "read_capacity_unit")
    assert ctl.json("list-quotas") == [{
        "user": None, "namespace": None, "table": table, "region_server": None,
        "type": "WRITE_SIZE", "limit": 10 << 20, "period": "min", "scope": "machine"}]
    ctl("remove-quota", "--table", table)
