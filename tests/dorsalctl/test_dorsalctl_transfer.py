"""import and export."""

import csv
import os
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from dorsalctl_runner import FAILED, LEFT_OUT, NOT_FOUND, Dorsalctl, escaped

CLEAN = 'id,f:a,g:b\nr1, x ,"two\nlines"\nr2,,"say ""é"""\n'
CLEAN_CELLS = {("r1", "f:a"): " x ", ("r1", "g:b"): "two\\x0Alines", ("r2", "g:b"): 'say "é"'}


def lines_named(messages: str) -> list[int]:
    return [int(number) for number in re.findall(r", line (\d+)", messages)]


def test_files_as_people_save_them(ctl: Dorsalctl, table: str, tmp_path: Path) -> None:
    texts = [
        CLEAN, "\ufeff" + CLEAN, CLEAN.rstrip("\n"), CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"), "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\r\n").replace("two\r", "two"),
        CLEAN.replace("\n", "\r").replace("two\r", "two\n"),
        "\n,,\n" + CLEAN.replace("r2", "\n,,\n \nr2") + "\n",
        CLEAN.replace("id,f:a,g:b", '"key: name, first", f:a , g:b,'),
        CLEAN.replace(",", ";").replace("id", "name, first"),
        CLEAN.replace("r2,,", '"r2","",') + "r3,,\n"]
    for text in texts:
        (tmp_path / "in").write_bytes(text.encode())
        notes = ctl.run("import", table, tmp_path / "in").stderr
        assert ("values keep theirs" in notes) == (" f:a " in text)
        assert ctl.cells(table) == CLEAN_CELLS, text
        ctl("delete", table, "r1")
        ctl("delete", table, "r2")


def test_bad_lines_are_numbered_and_the_rest_is_imported(ctl: Dorsalctl, table: str,
                                                         tmp_path: Path) -> None:
    lines = [b"row,f:a,f:b", b'2,"two', b'lines",x', b"4,short", b"5,a,b,long", b",no,key", b"",
             b'8,"a"b,c', b'9,5" pipe,x', b'10,"open,x', b"11,a,b", b'12,"a",b', b"13,caf\xe9,x",
             b"k" * 32768 + b",a,b", b'15,"open,x', b"16,a,b"]
    (tmp_path / "in").write_bytes(b"\r\n".join(lines))
    done = ctl.run("import", table, tmp_path / "in", status=LEFT_OUT)
    assert lines_named(done.stderr) == [4, 5, 6, 8, 10, 13, 14, 15]
    assert "8 rows were left out" in done.stderr and "Imported 5 rows" in done.stdout
    assert ctl.rows(table) == ["11", "12", "16", "2", "9"]
    assert ctl.cells(table)["9", "f:a"] == '5" pipe'


def test_lines_are_read_again_only_once(ctl: Dorsalctl, table: str) -> None:
    """Each of these opens a quote that no later one closes."""
    done = ctl.run("import", table, "-", input="row,f:a\n" + 'a","b\n' * 1000, status=LEFT_OUT)
    assert "line 3 (to 1001)" in done.stderr and "on 1000 lines were left out" in done.stderr


def test_what_may_be_a_mistake_gets_a_note(ctl: Dorsalctl, table: str) -> None:
    notes = ctl.run("import", table, "-", input='f:id,f:a\nr1,"open\nr2,b\nr3,5"\nr4,x\n').stderr
    assert "f:id, is the row key" in notes
    assert "line 2 (to 4): note: quotes make these lines one row" in notes
    assert ctl.rows(table) == ["r1", "r4"]


def test_a_repeated_header_is_no_row_unless_it_was_exported(ctl: Dorsalctl, table: str) -> None:
    joined = "\ufeffrow,f:a\r\nr1,a\r\n" + "\ufeffrow,f:a\r\nr2,b\r\n" + "row,f:a\n"
    assert lines_named(ctl.run("import", table, "-", input=joined).stderr) == [3, 5]
    assert ctl.rows(table) == ["r1", "r2"]
    ctl("put", table, "row", "f:a", "f:a")
    exported = ctl("export", table, "-")
    assert "Imported 3 rows" in ctl.run("import", table, "-", input=exported).stdout
    assert ctl.rows(table) == ["r1", "r2", "row"]


def test_the_later_of_two_lines_wins(ctl: Dorsalctl, table: str) -> None:
    """They fill several of the mutator's buffers."""
    lines = "".join(f"r{number % 3},{number:0200}\n" for number in range(30000))
    ctl.run("import", table, "-", input="row,f:a\n" + lines)
    assert [int(value) for value in ctl.cells(table).values()] == [29997, 29998, 29999]


def test_rows_from_a_slow_pipe_are_not_held_back(ctl: Dorsalctl, table: str) -> None:
    with subprocess.Popen([*ctl.command, "import", table, "-"], stdin=subprocess.PIPE,
                          bufsize=0) as importer:
        importer.stdin.write(b"row,f:a\nr,1\n")
        deadline = time.monotonic() + 60
        while ctl.rows(table) != ["r"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert importer.returncode == 0


def test_a_row_that_the_server_refuses_is_numbered(ctl: Dorsalctl, table: str) -> None:
    text = f'row,f:a\n2,"two\nlines"\n\n5,a\n6,{"x" * (11 << 20)}\n7,a\n'
    done = ctl.run("import", table, "-", input=text, status=LEFT_OUT)
    assert lines_named(done.stderr) == [6]
    assert ctl.rows(table) == ["2", "5", "7"]


def test_a_bad_header_imports_nothing(ctl: Dorsalctl, table: str, tmp_path: Path) -> None:
    for data, status, cause in [
            (b"", FAILED, "empty"),
            (b"row,f:a,name\nr,1,2\n", FAILED, "column 3 is 'name'"),
            (b"row,f:a,f:a\nr,1,2\n", FAILED, "f:a twice"),
            (b"row,f:a,h:b\nr,1,2\n", NOT_FOUND, "has only: f, g"),
            (b"A title\nrow,f:a\nr,1\n", FAILED, "line 1: the header names no columns"),
            (b"a file of one line\n", FAILED, "the header names no columns"),
            (CLEAN.encode("utf-16"), FAILED, "UTF-16")]:
        (tmp_path / "in").write_bytes(data)
        assert cause in ctl.error(status, "import", table, tmp_path / "in")
    assert ctl.cells(table) == {}
    ctl("alter", table, "--set", "READONLY=true")
    assert "is read-only" in ctl.run("import", table, "-", input=CLEAN, status=FAILED).stderr
    ctl("alter", table, "--set", "READONLY=")
    ctl("disable", table)
    done = ctl.run("import", table, "-", input=CLEAN, status=FAILED)
    assert "from line 2 on" in done.stderr and "Imported 0 rows" in done.stdout


@pytest.mark.parametrize("extension", ["csv", "TSV"])
def test_an_export_imports_back(ctl: Dorsalctl, extension: str, tmp_path: Path) -> None:
    rng = random.Random(1)
    pieces = [b",", b";", b"\t", b'"', b"\n", b"\r", b" ", b"\\", b"x", b"\\x41", b":", b"a",
              b"\0", b"\xff", "é".encode(), "\ufeff".encode(), b"sep="]

    def text(least: int) -> bytes:
        return b"".join(rng.choices(pieces, k=rng.randint(least, 4)))

    families = [" a,b;c", "f"]
    columns = sorted({f"{escaped(rng.choice(families).encode())}:{escaped(text(0))}"
                      for _ in range(40)})
    keys = sorted({text(1) for _ in range(1500)})
    seed = [",".join(["row", *columns])]
    for key in keys:
        seed.append(",".join([escaped(key), *(rng.choice(["", escaped(text(0)) or "\\x"])
                                              for _ in columns)]))
    source, copy = f"source_{extension}", f"copy_{extension}"
    ctl("create", source, *families, "--split", "a")
    ctl("create", copy, *families)
    ctl.run("import", source, "-", input="\n".join(seed))
    ctl("put", source, "\\xFF" * 9, "f:only in the last row", "")
    cells = ctl.cells(source)
    assert len({row for row, _ in cells}) == len(keys) + 1

    path = tmp_path / f"out.{extension}"
    assert ctl.json("export", source, path) == [
        {"rows": len(keys) + 1, "columns": len(columns) + 1, "left_out": 0}]
    with path.open(encoding="utf-8", newline="") as file:
        records = list(csv.reader(file, delimiter="," if extension == "csv" else "\t"))
    assert [len(record) for record in records] == [len(columns) + 2] * (len(keys) + 2)
    ctl("import", copy, path)
    assert ctl.cells(copy) == cells


def test_an_export_is_plain_where_it_can_be(ctl: Dorsalctl, table: str) -> None:
    assert ctl("export", table, "-") == "row\n"
    assert "Imported 0 rows" in ctl.run("import", table, "-", input="row\n").stdout
    ctl("put", table, "a", "g:x", "C:\\dir é")
    ctl("put", table, "b\\x00", "f:y", "1,2", "g:x", "")
    assert ctl("export", table, "-") == 'row,f:y,g:x\na,,C:\\dir é\nb\\x00,"1,2",\\x\n'
    assert ctl("export", table, "-", "--stop", "b") == "row,g:x\na,C:\\dir é\n"
    ctl("alter", table, "g:VERSIONS=2")
    assert "only the newest" in ctl.run("export", table, "-").stderr


def test_an_export_holds_nothing_that_import_would_refuse(ctl: Dorsalctl, table: str) -> None:
    """Each of these bytes is exported as four."""
    large = "\x01" * (17 << 19)
    ctl.run("import", table, "-",
            input=f"row,f:a,f:b,f:c,f:d\nlarge,{large},{large},{large},{large}\nsmall,,1,,\n")
    done = ctl.run("export", table, "-", status=LEFT_OUT)
    assert done.stdout == "row,f:b\nsmall,1\n" and "row large would be over" in done.stderr
    ctl("truncate", table)

    numbers = range(100000)
    header = "row," + ",".join(f"f:{number:05}" for number in numbers)
    widest = f"{header}\nr,{','.join(map(str, numbers))}\n"
    ctl.run("import", table, "-", input=widest)
    assert ctl("export", table, "-") == widest
    ctl("put", table, "s", "g:more", "v")
    assert "over 100000 columns" in ctl.error(FAILED, "export", table, "-")
    assert "over 100000 columns" in ctl.run("import", table, "-", input=f"{header},g:more\n",
                                            status=FAILED).stderr


def test_an_export_to_standard_output(ctl: Dorsalctl, table: str, tmp_path: Path) -> None:
    assert "scratch file" in ctl.run("export", table, "-", status=FAILED,
                                     env={**os.environ, "TMPDIR": f"{tmp_path}/absent"}).stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([*ctl.command, "export", table, "-"], stdout=full,
                              stderr=subprocess.PIPE, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (
        FAILED, "dorsalctl: cannot write to standard output: No space left on device\n")


def test_a_failed_export_keeps_the_old_file(ctl: Dorsalctl, table: str, tmp_path: Path) -> None:
    def limit_files() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def fill_the_disk() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        limit_files()

    old = tmp_path / "old.csv"
    old.write_text("kept")
    old.chmod(0o640)
    # The first is too large for the scratch file, and the second only as a header.
    ctl("put", table, "a", "f:q", "v" * 2000)
    ctl("put", table, "b", "f:" + "q" * 2000, "v")
    for row in "ab":
        assert "File too large" in ctl.run("export", table, old, "--prefix", row, status=FAILED,
                                           preexec_fn=fill_the_disk).stderr
    # Unless it is ignored, the signal ends the export as Ctrl-C does.
    ctl.run("export", table, old, status=-signal.SIGXFSZ, preexec_fn=limit_files)
    ctl.error(FAILED, "export", table, old, "--filter", "RowFilter(=, 'regexstring:(')")
    assert old.read_text() == "kept" and list(tmp_path.iterdir()) == [old]

    (tmp_path / "link.csv").symlink_to(old)
    ctl("export", table, tmp_path / "link.csv")
    assert old.read_text().startswith("row,f:q,") and old.stat().st_mode & 0o777 == 0o640


def test_only_a_terminal_gets_a_progress_bar(ctl: Dorsalctl, table: str, tmp_path: Path) -> None:
    path = tmp_path / "file.csv"
    path.write_text(CLEAN, encoding="utf-8")
    for command in ("import", "export"):
        assert b"#####] 100%  2 rows" in ctl.on_terminal(command, table, path)
        assert ctl.run(command, table, path).stderr == ""
