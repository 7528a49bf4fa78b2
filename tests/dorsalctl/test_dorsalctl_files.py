"""hfile and wal, on what a server wrote."""

import os
import subprocess
import time
from pathlib import Path

from dorsalctl_runner import DAMAGED, FAILED, Dorsalctl
from harness.dorsald import Dorsald
from harness.server import Server


def damaged_copy(path: Path, text: bytes, copy: Path) -> Path:
    data = path.read_bytes()
    assert text in data
    copy.write_bytes(data.replace(text, text.upper(), 1))
    return copy


def far_down(directory: Path) -> Path:
    """A path that leaves no room for a cause in a struct error."""
    directory = directory.joinpath(*["d" * 200] * 3)
    directory.mkdir(parents=True)
    return directory / "file"


def test_hfiles(ctl: Dorsalctl, table: str, cluster: Server, tmp_path: Path) -> None:
    def files() -> set[Path]:
        return set(cluster.data_dir.glob(f"data/default/{table}/*/f/*"))

    ctl("put", table, "a\\x00", "f:q", "first", "--timestamp", "5")
    ctl("delete", table, "b", "f:q", "--timestamp", "6")
    ctl("flush", table)
    [flushed] = files()
    *cells, summary = ctl.json("hfile", flushed)
    assert [(cell["row"], cell["timestamp"], cell["type"], cell["value"]) for cell in cells] == [
        ("a\\x00", 5, "Put", "first"), ("b", 6, "DeleteColumn", "")]
    assert summary.items() >= {"rows": 2, "cells": 2, "family": "f", "sound": True,
                               "compression": "NONE", "bloom_filter": "ROW"}.items()
    assert "Put" not in ctl("hfile", flushed, "--verify")
    assert "a\\x00  f:q" in ctl("hfile", flushed)

    bad = damaged_copy(flushed, b"first", tmp_path / "bad")
    assert "checksum" in ctl.error(DAMAGED, "hfile", bad)
    assert [each["sound"] for each in ctl.json("hfile", "--verify", bad, flushed,
                                               status=DAMAGED)] == [False, True]
    bad.write_bytes(flushed.read_bytes()[:-100])
    ctl.error(DAMAGED, "hfile", bad)
    bad.write_bytes(flushed.read_bytes()[:-1] + b"\x02")
    assert "version 2 is not implemented" in ctl.error(FAILED, "hfile", bad)
    assert "No such file" in ctl.error(FAILED, "hfile", tmp_path / "absent")

    far = far_down(tmp_path)
    far.write_bytes(bad.read_bytes())
    ctl.error(FAILED, "hfile", far)
    far.write_bytes(flushed.read_bytes()[:-100])
    ctl.error(DAMAGED, "hfile", far)
    ctl.error(DAMAGED, "hfile", damaged_copy(flushed, b"first", far))
    misleading = far.rename(tmp_path / "is not implemented")
    misleading.write_bytes(b"short")
    ctl.error(DAMAGED, "hfile", misleading)

    ctl("compact", table, "--major")
    deadline = time.monotonic() + 60
    while files() <= {flushed} and time.monotonic() < deadline:
        time.sleep(0.02)
    [compacted] = files() - {flushed}
    [summary] = ctl.json("hfile", "--verify", compacted)
    assert summary.items() >= {"cells": 1, "major_compaction": True}.items()


def test_links_and_references_are_not_damaged_hfiles(ctl: Dorsalctl, cluster: Server,
                                                     tmp_path: Path) -> None:
    ctl("create", "lender", "f", "--set", "COMPACTION_ENABLED=false")
    for row in "abc":
        ctl("put", "lender", row, "f:q", "value")
    ctl("snapshot", "lender", "lent")
    [hfile] = cluster.data_dir.glob("data/default/lender/*/f/*")
    ctl("clone-snapshot", "lent", "borrower")
    ctl("split", "lender", "b")
    [link] = cluster.data_dir.glob("data/default/borrower/*/f/*")
    references = list(cluster.data_dir.glob(f"data/default/lender/*/f/{hfile.name}.*"))
    linked, lower, upper = ctl.json("hfile", link, *references)
    assert linked["link_to"] == lower["reference_to"] == upper["reference_to"] == hfile.name
    assert linked["in_region"] == lower["in_region"] == hfile.parent.parent.name

    for name, content in {link.name: b"x", references[0].name: references[0].read_bytes()[:-1],
                          hfile.name: b""}.items():
        (tmp_path / name).write_bytes(content)
        ctl.error(DAMAGED, "hfile", tmp_path / name)


def test_wals(tmp_path: Path) -> None:
    with Dorsald(tmp_path) as server:
        ctl = Dorsalctl("--bootstrap", f"{server.host}:{server.port}")
        ctl("create", "logged", "f")
        for value in ("first", "second", "third"):
            ctl("put", "logged", "r", "f:q", value)
        [live] = [path for path in server.data_dir.glob("WALs/*/*")
                  if b"second" in path.read_bytes()]
        wal = tmp_path / "wal"
        wal.write_bytes(live.read_bytes())

    def values(*words: str | Path, status: int = 0) -> list[str]:
        *entries, summary = ctl.json("wal", *words, status=status)
        assert summary["sound"] == (status == 0)
        return [entry["cells"][0]["value"] for entry in entries if entry["table"] == "logged"]

    assert values(wal) == ["first", "second", "third"]
    assert "second" in ctl("wal", wal) and "second" not in ctl("wal", wal, "--verify")
    bad = damaged_copy(wal, b"second", tmp_path / "bad")
    assert values(bad, status=DAMAGED) == ["first"]
    assert "fails its checksum; --skip-damage" in ctl.error(DAMAGED, "wal", bad)
    far = damaged_copy(wal, b"second", far_down(tmp_path))
    assert "fails its checksum; --skip-damage" in ctl.error(DAMAGED, "wal", far)
    assert values(bad, "--skip-damage", status=DAMAGED) == ["first", "third"]
    bad.write_bytes(wal.read_bytes()[:-2])
    assert values(bad, status=DAMAGED) == ["first", "second"]
    assert "cut short" in ctl.error(DAMAGED, "wal", bad)


def test_a_failed_read_gives_no_verdict(tmp_path: Path) -> None:
    rows = "".join(f"{number:05},{'v' * 200}\n" for number in range(10_000))
    source = tmp_path / "rows.csv"
    source.write_text("row,f:q\n" + rows)
    with Dorsald(tmp_path) as server:
        ctl = Dorsalctl("--bootstrap", f"{server.host}:{server.port}")
        ctl("create", "long", "f")
        ctl("import", "long", source)
        wal = max(server.data_dir.glob("WALs/*/*"), key=lambda path: path.stat().st_size)
        (tmp_path / "wal").write_bytes(wal.read_bytes())
        ctl("flush", "long")
        [hfile] = server.data_dir.glob("data/default/long/*/f/*")
        (tmp_path / "hfile").write_bytes(hfile.read_bytes())

    for kind in ("hfile", "wal"):
        with subprocess.Popen([*ctl.command, kind, tmp_path / kind, "--json"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            # The full pipe holds it near the file's start.
            assert process.stdout is not None and process.stdout.read(1) == "{"
            os.truncate(tmp_path / kind, 0)
            printed, complaint = process.communicate(timeout=120)
        assert process.returncode == FAILED and "it ends too soon" in complaint
        assert '"sound"' not in printed
