"""put, get, scan, count, delete, incr and append."""

import subprocess

from dorsalctl_runner import FAILED, NOT_FOUND, USAGE, Dorsalctl, escaped
from harness.server import Server


def test_output_is_aligned_for_people_and_json_for_programs(ctl: Dorsalctl, table: str) -> None:
    ctl("put", table, "日本", "f:long", "café", "g:", "-5", "--timestamp", "7")
    ctl("put", table, "\\x00\\xff", "--timestamp=1000", "--", "f:q", "--a\\b\x1b[2J")
    assert ctl("scan", table) == ("ROW       COLUMN  TIMESTAMP  VALUE\n"
                                  "\\x00\\xFF  f:q     1000       --a\\x5Cb\\x1B[2J\n"
                                  "日本      f:long  7          café\n"
                                  "日本      g:      7          -5\n")
    assert ctl.json("get", table, "日本", "g") == [{"row": "日本", "cells": [
        {"family": "g", "qualifier": "", "timestamp": 7, "value": "-5"}]}]


def test_every_byte_comes_back_and_none_reaches_a_terminal(ctl: Dorsalctl, table: str) -> None:
    data = bytes(range(256))
    ctl("put", table, escaped(data), "f:q", escaped(data))
    [((key, _), value)] = ctl.cells(table).items()
    assert key == value and key.isascii() and key.isprintable()
    raw = subprocess.run([*ctl.command, "get", table, key, "--raw"], capture_output=True)
    assert raw.stdout == data
    assert ctl.on_terminal("get", table, key, "--raw") == value.encode() + b"\r\n"

    ctl("put", table, "r", "f:c1", "\u009b2J", "f:reversal", "a\u202eb")
    assert [cell["value"] for cell in ctl.json("get", table, "r")[0]["cells"]] == [
        "\\xC2\\x9B2J", "a\\xE2\\x80\\xAEb"]


def test_scans_and_counts_cross_regions(ctl: Dorsalctl) -> None:
    ctl("create", "ranges", "f", "g", "--split", "c", "--split", "b2")
    for time, row in enumerate(["a", "b1", "b2", "b\\xFF", "c"]):
        ctl("put", "ranges", row, "f:n", str(time), "--timestamp", str(time))
    ctl("put", "ranges", "c", "g:x", "late")
    for options, rows in [
            ((), ["a", "b1", "b2", "b\\xFF", "c"]),
            (("--start", "b1", "--stop", "b\\xFF"), ["b1", "b2"]),
            (("--prefix", "b", "--limit", "2"), ["b1", "b2"]),
            (("--column", "g"), ["c"]),
            (("--since", "1", "--before", "3"), ["b1", "b2"]),
            (("--filter", "ValueFilter(=, 'substring:AT') OR PrefixFilter('b\\xFF')"),
             ["b\\xFF", "c"]),
            (("--filter", "SingleColumnValueFilter('g', 'x', =, 'binary:late', true, true)"),
             ["c"])]:
        assert ctl.rows("ranges", *options) == rows
        assert ctl("count", "ranges", *options) == f"{len(rows)}\n"
    assert ctl.rows("ranges", "--reverse", "--start", "b2") == ["b2", "b1", "a"]
    assert "position 14" in ctl.error(USAGE, "scan", "ranges", "--filter", "PrefixFilter(a)")


def test_versions_and_deletes(ctl: Dorsalctl) -> None:
    ctl("create", "versions", "f:versions=3", "g")
    for time in "123":
        ctl("put", "versions", "r", "f:a", time, "f:b", time, "g:c", time, "--timestamp", time)

    def values() -> str:
        [row] = ctl.json("get", "versions", "r", "--versions", "9")
        return "".join(cell["value"] for cell in row["cells"])

    assert values() == "3213213"
    ctl("delete", "versions", "r", "f:a", "--timestamp", "2")
    assert values() == "33213"
    ctl("delete", "versions", "r", "f:b", "g")
    assert values() == "3"
    assert ctl.json("delete", "versions", "r") == [{"ok": True}]
    assert "has no row 'r'" in ctl.error(NOT_FOUND, "get", "versions", "r")


def test_counters_and_appends(ctl: Dorsalctl, table: str) -> None:
    assert ctl("incr", table, "r", "f:n") == "1\n"
    assert ctl.json("incr", table, "r", "f:n", "-5") == [{"value": -4}]
    assert ctl("append", table, "r", "f:t", "a") == "a\n"
    assert ctl.json("append", table, "r", "f:t", "\\x00") == [{"value": "a\\x00"}]
    assert "not a long" in ctl.error(FAILED, "incr", table, "r", "f:t")


def test_the_hint_follows_what_is_missing_and_not_its_name(ctl: Dorsalctl, table: str) -> None:
    name = "family_namespace_snapshot_table"
    for words, hint in [
            (("get", name, "r"), "list"), (("describe", name), "list"), (("regions", name), "list"),
            (("flush", name), "list"), (("put", table, "r", f"{name}:q", "v"), "describe TABLE"),
            (("list", name), "list-namespaces"), (("restore-snapshot", name), "list-snapshots"),
            (("delete-snapshot", name), "list-snapshots")]:
        assert f"hint: 'dorsalctl {hint}'" in ctl.error(NOT_FOUND, *words), words


def test_zookeeper_finds_the_same_cluster(ctl: Dorsalctl, table: str, cluster: Server) -> None:
    ctl("put", table, "r", "f:q", "v")
    assert Dorsalctl()("count", table, "--zookeeper",
                       f"{cluster.host}:{cluster.lookup_port}") == "1\n"
