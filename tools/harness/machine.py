"""What the harness takes from this checkout and this machine."""

import os
import socket
from contextlib import ExitStack
from pathlib import Path
from typing import Iterable

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"


class Unavailable(Exception):
    """The machine lacks something that a suite needs. The message names it."""


def built(program: str) -> Path:
    """The path of one of Dorsal's programs, in $DORSAL_BUILD or else in build/."""
    return ROOT / os.environ.get("DORSAL_BUILD", "build") / program


def free_ports(count: int) -> list[int]:
    """Distinct TCP ports on which nothing listens just now."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server((LOOPBACK, 0)))
                     for _ in range(count)]
        ports = [listener.getsockname()[1] for listener in listeners]
    return ports


def cpu_list(cpus: Iterable[int] | None = None) -> str:
    """CPUs as taskset and the EAL spell them; by default, all that we may run on."""
    return ",".join(map(str, sorted(os.sched_getaffinity(0) if cpus is None else cpus)))
