"""Runs dorsal-bench against one server, over kernel sockets or memif."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

from harness import veth
from harness.machine import built, cpu_list
from harness.server import Server


class BenchmarkError(Exception):
    """A measurement failed, or would have been wrong."""


def memif_vdev(role: str, socket_path: Path) -> str:
    return f"net_memif0,role={role},socket={socket_path},socket-abstract=no"


def memif_arguments(role: str, socket_path: Path, cpus: Iterable[int] | None = None) -> list[str]:
    """What puts dorsal-bench on one end of a memif port."""
    address = veth.SERVER_IP if role == "server" else veth.CLIENT_IP
    return ["--no-pci", "--no-huge", "--no-shconf", "--no-telemetry", "-m", "256",
            "--lcores", f"0@({cpu_list(cpus)})", "--vdev", memif_vdev(role, socket_path), "--",
            f"--nic-address={address}/24"]


@dataclass(frozen=True)
class Client:
    """dorsal-bench runs on the CPUs that we may run on."""

    server: Server
    memif_socket: Path | None = None
    namespace: veth.Namespace | None = None

    def command(self, *arguments: str) -> list[str]:
        command = [str(built("dorsal-bench"))]
        if self.memif_socket is not None:
            command += memif_arguments("client", self.memif_socket)
        command += [f"--server={self.server.host}:{self.server.port}", "--json", *arguments]
        return self.namespace.command(*command) if self.namespace else command

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(self.command(*arguments), stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def result(self, process: "subprocess.Popen[str]") -> Any:
        """Waits for a run, which bounds its own time. Raises BenchmarkError if it failed."""
        printed, complaint = process.communicate()
        if process.returncode != 0:
            raise BenchmarkError(f"{complaint.strip()} (status {process.returncode})\n"
                                 f"The server's log ends:\n{self.server.log()[-2000:]}")
        return json.loads(printed)

    def run(self, *arguments: str) -> Any:
        with self.start(*arguments) as process:
            return self.result(process)
