"""HBase and Dorsal read each other's HFiles, in every encoding, codec and bloom filter.

Both sides write from, and are held to, the lists of cells that are made here. A file's
directory tells its list and format: <list>-<encoding>-<codec>-<bloom>.
"""

import itertools
import random
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from harness.machine import built
from junit import run_main

SEED = 4
# In the order of the enums in regionstore/hfile/hfile_options.h.
ENCODINGS = ("NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1")
CODECS = ("NONE", "GZ", "SNAPPY", "LZ4", "ZSTD")
BLOOMS = ("NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH")

PUT = 4
COLUMN_MARKERS = (8, 12)
FAMILY_MARKERS = (10, 14)


class Cell(NamedTuple):
    row: bytes
    qualifier: bytes
    timestamp: int
    type: int
    sequence_id: int
    value: bytes
    tags: bytes

    def packed(self) -> bytes:
        key = (struct.pack(">H", len(self.row)) + self.row + b"\x03fam" + self.qualifier
               + struct.pack(">qB", self.timestamp, self.type))
        body = struct.pack(">II", len(key), len(self.value)) + key + self.value
        if self.tags:
            body += struct.pack(">H", len(self.tags)) + self.tags
        return struct.pack(">QI", self.sequence_id, len(body)) + body


class Format(NamedTuple):
    cells: str
    encoding: str
    codec: str
    bloom: str

    def path(self, directory: Path) -> Path:
        """HBase opens only store files whose names are hexadecimal."""
        return directory / "-".join(self) / "f11e"


FORMATS = [
    *(Format(("tagged", "plain")[number % 2], encoding, codec, BLOOMS[number // 2 % len(BLOOMS)])
      for number, (encoding, codec) in enumerate(itertools.product(ENCODINGS, CODECS))),
    *(Format("empty", "NONE", codec, "ROW") for codec in CODECS),
    Format("meta", "ROW_INDEX_V1", "NONE", "ROWCOL"),
    Format("meta", "NONE", "NONE", "NONE"),
]


def row_cells(rng: random.Random, row: bytes, count: int, has_tags: bool) -> list[Cell]:
    cells = []
    for _ in range(count):
        kind = rng.choice((PUT,) * 20 + COLUMN_MARKERS + FAMILY_MARKERS)
        tag = rng.randbytes(rng.randrange(1, 150))
        cells.append(Cell(
            row, b"" if kind in FAMILY_MARKERS else rng.choice((b"q", rng.randbytes(3))),
            rng.choice((7, 1_700_000_000_000 + rng.randrange(999), 1 + rng.getrandbits(62))), kind,
            rng.getrandbits(rng.randrange(1, 63)), rng.choice((b"", b"same", rng.randbytes(130))),
            struct.pack(">H", len(tag)) + tag if has_tags and rng.random() < 0.3 else b""))
    return sorted(cells, key=lambda cell: (cell.qualifier, -cell.timestamp, -cell.type,
                                           -cell.sequence_id))


def write_list(path: Path, rng: random.Random, rows: list[bytes]) -> None:
    cells = [cell for number, row in enumerate(rows) for cell in row_cells(
        rng, row, 60 if number % 100 == 50 else rng.randint(1, 3), path.stem == "tagged")]
    if cells:
        # It spans several of a codec's chunks.
        cells[100] = cells[100]._replace(value=rng.randbytes(600_000))
    path.write_bytes(bytes([path.stem == "meta"]) + b"".join(cell.packed() for cell in cells))


@pytest.fixture
def directory(tmp_path: Path) -> Path:
    print(f"seed {SEED}")
    rng = random.Random(SEED)
    rows = sorted({bytes(rng.choices(b"\x00\x01a\x7f\x80\xfe\xff", k=rng.randint(1, 11)))
                   for _ in range(600)})
    write_list(tmp_path / "tagged.cells", rng, rows)
    write_list(tmp_path / "plain.cells", rng, rows)
    write_list(tmp_path / "empty.cells", rng, [])
    write_list(tmp_path / "meta.cells", rng, [b"%s,%s,1" % (table, start)
                                              for table in (b"t", b"t!") for start in rows[::2]])
    for file in FORMATS:
        file.path(tmp_path).parent.mkdir()
    return tmp_path


def run_dorsal(action: str, directory: Path, file: Format) -> None:
    numbers = ENCODINGS.index(file.encoding), CODECS.index(file.codec), BLOOMS.index(file.bloom)
    subprocess.run([built("tests/regionstore/hfile/hfile_peer"), action,
                    directory / f"{file.cells}.cells", file.path(directory),
                    *map(str, numbers)], check=True)


def run_hbase(main_class: str, directory: Path) -> None:
    run_main([main_class, *(str(file.path(directory)) for file in FORMATS)], directory)


def test_hbase_reads_dorsals_files(directory: Path) -> None:
    for file in FORMATS:
        run_dorsal("write", directory, file)
    run_hbase("hfiles.CheckFiles", directory)


def test_dorsal_reads_hbases_files(directory: Path) -> None:
    run_hbase("hfiles.WriteFiles", directory)
    for file in FORMATS:
        run_dorsal("check", directory, file)
