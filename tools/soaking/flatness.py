"""What is sampled of a server, and the rule by which it counts as flat.

The first third of the samples is the warm-up. A gauge is flat if its median over the last third
is at most its allowance above that over the middle third. Medians pass over the peaks of flushes
and bursts, while a steady leak moves them apart by a third of all that it loses.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Callable, Sequence

from benchmark import process
from harness.server import Server

# malloc's arenas take about three minutes to reach their sizes, and the warm-up must cover that.
JUDGED_FROM_MINUTES = 10


@dataclass(frozen=True)
class Gauge:
    name: str
    read: Callable[[Server], float]
    allowance: float


@dataclass(frozen=True)
class Trend:
    middle: float
    last: float
    is_flat: bool


def trend(samples: Sequence[float], allowance: float) -> Trend:
    """Takes at least three samples, at even intervals."""
    third = len(samples) // 3
    middle, last = median(samples[-2 * third:-third]), median(samples[-third:])
    return Trend(middle, last, last - middle <= allowance)


def _resident_mib(server: Server) -> float:
    """Without the pages of program files: the kernel drops those at will, which can hide a leak."""
    status = Path(f"/proc/{server.pid}/status").read_text()
    return sum(map(int, re.findall(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB", status))) / 1024


def _file_sizes(*directories: Path) -> list[int]:
    """The server deletes files and directories meanwhile."""
    sizes = []
    for directory in directories:
        for parent, _, names in os.walk(directory):
            for name in names:
                with suppress(FileNotFoundError):
                    sizes.append(os.path.getsize(os.path.join(parent, name)))
    return sizes


def _wal_count(server: Server) -> int:
    return len(_file_sizes(server.data_dir / "WALs", server.data_dir / "oldWALs"))


RESIDENT_MIB = Gauge("resident MiB", _resident_mib, 4)
DESCRIPTORS = Gauge("descriptors", lambda server: process.descriptor_count(server.pid), 6)
GAUGES = (
    RESIDENT_MIB,
    DESCRIPTORS,
    Gauge("threads", lambda server: len(os.listdir(f"/proc/{server.pid}/task")), 0),
    Gauge("WAL files", _wal_count, 4),
    Gauge("disk MiB", lambda server: sum(_file_sizes(server.data_dir)) / 2**20, 32),
)
