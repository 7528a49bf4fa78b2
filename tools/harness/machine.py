"""What the harness takes from this checkout and this machine."""

import fcntl
import os
import socket
import tempfile
from pathlib import Path
from typing import Iterable

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"
# Above HBase's own ports, and below those that Linux gives to outgoing connections.
_SERVER_PORTS = range(17000, 32768)


class Unavailable(Exception):
    """The machine lacks something that a suite needs. The message names it."""


def built(program: str) -> Path:
    """The path of one of Dorsal's programs, in $DORSAL_BUILD or else in build/."""
    return ROOT / os.environ.get("DORSAL_BUILD", "build") / program


def free_ports(count: int) -> list[int]:
    """Distinct TCP ports that stay free while a server starts, or is down between two runs.

    The kernel gives none of them to a client, and this user's processes take them in turn.
    """
    ports: list[int] = []
    with Path(tempfile.gettempdir(), f"dorsal-ports-{os.getuid()}").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        first = int(record.read() or 0)
        for turn in range(first, first + len(_SERVER_PORTS)):
            port = _SERVER_PORTS[turn % len(_SERVER_PORTS)]
            if _can_listen_on(port):
                ports.append(port)
            if len(ports) == count:
                record.truncate(0)
                record.write(str(turn + 1))
                return ports
    raise Unavailable(f"fewer than {count} ports are free on loopback")


def _can_listen_on(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def cpu_list(cpus: Iterable[int] | None = None) -> str:
    """CPUs as taskset and the EAL spell them; by default, all that we may run on."""
    return ",".join(map(str, sorted(os.sched_getaffinity(0) if cpus is None else cpus)))
