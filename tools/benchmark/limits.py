"""The servers that show how far a transport can go: a bare echo, and Redis."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from benchmark import method, process
from benchmark.client import Client, memif_arguments
from benchmark.method import CONNECTIONS, Plan
from benchmark.rows import Quantity, Transport, Work
from harness import veth
from harness.machine import LOOPBACK, Unavailable, built, free_ports
from harness.server import Program

# Like Dorsal, Redis then calls write(2) before it replies, and syncs in the background.
_REDIS_SETTINGS = {"appendonly": "yes", "appendfsync": "everysec", "save": "",
                   "auto-aof-rewrite-percentage": "0"}


class _PinnedProgram(Program):
    """A server on one CPU and one port."""

    def __init__(self, directory: Path, cpu: int, ready_text: str) -> None:
        [port] = free_ports(1)
        super().__init__(directory, port, port)
        self.command = ["taskset", "--cpu-list", str(cpu)]
        self.ready_text = ready_text


@contextmanager
def _echo(plan: Plan, transport: Transport) -> Iterator[Client]:
    # Not in the plan's scratch, since the path of a Unix socket holds only 107 bytes.
    with tempfile.TemporaryDirectory() as directory:
        server = _PinnedProgram(Path(directory), plan.server_cpu, "echoing on")
        server.command.append(str(built("dorsal-bench")))
        memif_socket = None
        if transport is Transport.MEMIF:
            memif_socket = Path(directory, "memif")
            server.host = veth.SERVER_IP
            server.command += memif_arguments("server", memif_socket, [plan.server_cpu])
        server.command += ["stream-echo-server", f"--server={server.host}:{server.port}"]
        with server:
            yield Client(server, memif_socket)
            process.require_pinned(server.pid, {plan.server_cpu})


def echo_figure(plan: Plan, transport: Transport, work: Work, served: Any, seconds: float) -> float:
    """The figure that work would have if the server only answered.

    served is dorsal-bench's result of that work, and gives the sizes of requests and replies.
    """
    _, *options = work.arguments
    with _echo(plan, transport) as client:
        echoed = client.run("stream-echo", *options, f"--connections={CONNECTIONS}",
                            f"--request-bytes={round(served['request_bytes'])}",
                            f"--reply-bytes={round(served['reply_bytes'])}", *plan.timing(seconds))
    rows_per_call: float = served["rows"] / served["calls"] if work.quantity is Quantity.RATE else 1
    return method.figure_of(work, echoed) * rows_per_call


@contextmanager
def redis(plan: Plan) -> Iterator[Client]:
    # Debian's one binary is a server unless it is called by the name of a checker.
    binary = shutil.which("redis-check-rdb")
    if binary is None:
        raise Unavailable("Debian's package redis-tools is not installed")
    with tempfile.TemporaryDirectory(dir=plan.scratch) as directory:
        link = Path(directory, "redis-server")
        link.symlink_to(binary)
        server = _PinnedProgram(Path(directory), plan.server_cpu, "Ready to accept connections")
        server.command.append(str(link))
        place = {"bind": LOOPBACK, "port": str(server.port), "dir": directory}
        for name, value in (_REDIS_SETTINGS | place).items():
            server.command += [f"--{name}", value]
        with server:
            yield Client(server)
            process.require_pinned(server.pid, {plan.server_cpu})
