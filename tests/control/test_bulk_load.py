"""BulkLoadHFile, and the paths that it must not follow. The HFiles are the server's own."""

import os
import shutil
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import quote

import pytest

from harness.dorsald import Dorsald
from support.admin import ask, content_of, flush, locate, store_files
from support.rpc_connection import RpcError
from support.rpc_table import connect, create_table

CONTENT = {b"a": {b"f:q": b"1", b"g:q": b"2"}, b"x": {b"f:q": b"3"}}
FAMILIES = (b"f", b"g")
OUT_OF_BOUNDS = "DoNotRetryIOException.*dorsal.bulkload.directories"


def write_source_table(server: Dorsald) -> None:
    table = create_table(server, "source", FAMILIES)
    with connect(server) as connection:
        connection.call(table.multi(CONTENT))
    flush(server, "source")


def hfile(server: Dorsald, path: Path, family: str = "f") -> Path:
    """That of f has the rows a and x, and that of g only a."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(store_files(server, "source", family)[0], path))


def load(server: Dorsald, table: str, copy_file: bool = False, **paths: Path | str) -> Any:
    files = [{"family": family.encode(), "path": f"file:{path}" if isinstance(path, Path) else path}
             for family, path in paths.items()]
    return ask(server, "BulkLoadHFile", "ClientService", region=locate(server, table).region(b"a"),
               family_path=files, copy_file=copy_file).loaded


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    """It may load from anywhere in its own directory, which has the root directory in it too."""
    directory = tmp_path_factory.mktemp("bulk") / "allowed"
    settings = {"dorsal.bulkload.directories": f"{directory}/missing,{directory}"}
    with Dorsald(directory, settings=settings) as running:
        write_source_table(running)
        create_table(running, "empty", FAMILIES)
        yield running


def test_load_moves_the_files_in_and_survives_a_kill(server: Dorsald) -> None:
    create_table(server, "moved", FAMILIES)
    f, g = hfile(server, server.directory / "in/f"), hfile(server, server.directory / "in/g", "g")
    assert load(server, "moved", f=f, g=g)
    assert content_of(server, "moved") == CONTENT and not f.exists() and not g.exists()
    server.kill()
    server.start()
    assert content_of(server, "moved") == CONTENT


def test_copy_keeps_the_source_however_its_path_is_spelled(server: Dorsald) -> None:
    create_table(server, "copied", FAMILIES)
    path = hfile(server, server.directory / "a b%41é/g", "g")
    for uri in (f"file:{path}", f"file://{path}", f"file:{quote(str(path))}"):
        assert load(server, "copied", copy_file=True, g=uri) and path.exists()
    assert content_of(server, "copied") == {b"a": {b"g:q": b"2"}}


def test_file_across_the_boundary_loads_nothing(server: Dorsald) -> None:
    create_table(server, "halves", FAMILIES, split_keys=[b"m"])
    f, g = hfile(server, server.directory / "f"), hfile(server, server.directory / "g", "g")
    assert not load(server, "halves", g=g, f=f)
    assert content_of(server, "halves") == {} and f.exists() and g.exists()
    assert not list(server.data_dir.glob("data/default/halves/*/.tmp/*"))


def test_bad_file_is_named_and_loads_nothing(server: Dorsald) -> None:
    g = hfile(server, server.directory / "g", "g")
    damaged = hfile(server, server.directory / "damaged")
    damaged.write_bytes(damaged.read_bytes().replace(b"DATABLK*", b"DATABLK?"))
    with pytest.raises(RpcError, match=f"DoNotRetryIOException.*{damaged}"):
        load(server, "empty", g=g, f=damaged)
    with pytest.raises(RpcError, match="NoSuchColumnFamilyException"):
        load(server, "empty", h=g)
    assert content_of(server, "empty") == {} and g.exists() and damaged.exists()


def test_path_cannot_leave_the_configured_directories(server: Dorsald) -> None:
    inside = server.directory
    outside = hfile(server, inside.parent / "allowed-not/f")
    [live] = store_files(server, "source")
    (inside / "to-file").symlink_to(outside)
    (inside / "to-directory").symlink_to(outside.parent)
    (inside / "to-live").symlink_to(live)
    os.mkfifo(inside / "pipe")
    for path in (outside, inside / "../allowed-not/f", inside / "%2e%2e/allowed-not/f",
                 inside / "to-file", inside / "to-directory/f", live, inside / "to-live",
                 inside / "pipe", inside, inside / "absent", Path("/"),
                 Path(f"{hfile(server, inside / 'cut')}%00.hfile")):
        with pytest.raises(RpcError, match=OUT_OF_BOUNDS):
            load(server, "empty", f=path)
    for uri in (f"{inside}/cut", f"hdfs:{inside}/cut", f"file://localhost{inside}/cut", "file:cut"):
        with pytest.raises(RpcError, match="anything but file:/PATH"):
            load(server, "empty", f=uri)
    assert content_of(server, "empty") == {} and outside.exists() and live.exists()


def test_cleanup_deletes_nothing_that_a_token_names(server: Dorsald) -> None:
    path = hfile(server, server.directory / "token/f")
    ask(server, "CleanupBulkLoad", "ClientService", bulk_token=f"file:{path.parent}")
    assert path.exists()


def test_by_default_no_directory_is_allowed(tmp_path: Path) -> None:
    with Dorsald(tmp_path) as plain:
        write_source_table(plain)
        with pytest.raises(RpcError, match=f"{OUT_OF_BOUNDS} .which is not set"):
            load(plain, "source", f=hfile(plain, tmp_path / "f"))
