"""A dorsald on kernel sockets, or on DPDK ports in a network namespace."""

import json
import os
import re
import select
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from harness.machine import LOOPBACK, built, cpu_list, free_ports
from harness.server import Server
from harness.veth import Namespace

_READY_LINE = re.compile(rb"dorsald ready on (\S+):(\d+)\n")
_TIMEOUT_S = 60


class Dorsald(Server):
    """A dorsald whose root directory is data_dir, inside directory.

    Its lcores share cpus, by default all that we may run on. settings become -D options.
    With nic_address (IP/PREFIX) it serves on the ports that vdevs describe. With zookeeper
    it publishes itself there, under parent; with shared_root too, it joins the cluster that is
    there. command may be changed before a start, or run by a test that expects it to fail.
    """

    def __init__(self, directory: Path, *, lcores: int = 1, cpus: Iterable[int] | None = None,
                 settings: Mapping[str, object] | None = None, eal_memory_mib: int = 256,
                 namespace: Namespace | None = None, vdevs: Sequence[str] = (),
                 nic_address: str | None = None, lookup_port: int | None = None,
                 zookeeper: Server | None = None, parent: str | None = None,
                 shared_root: Path | None = None) -> None:
        port, free_port = free_ports(2)
        lookup_port = zookeeper.port if zookeeper else lookup_port
        super().__init__(directory, port, lookup_port or free_port)
        self.data_dir = shared_root or self.data_dir
        # Not inside directory, since the path of a Unix socket holds only 107 bytes.
        self._runtime_dir = tempfile.TemporaryDirectory(prefix="dorsal-")
        self.environment = {**os.environ, "RUNTIME_DIRECTORY": self._runtime_dir.name}

        allowed = cpu_list(cpus)
        command = ["taskset", "--cpu-list", allowed, str(built("dorsald")),
                   "--no-pci", "--no-huge", "--no-shconf", "-m", str(eal_memory_mib),
                   "--lcores", f"(0-{lcores - 1})@({allowed})",
                   *(f"--vdev={vdev}" for vdev in vdevs), "--",
                   "--data", str(self.data_dir), "--listen", f"{LOOPBACK}:{self.port}"]
        if zookeeper is not None:
            self.parent = parent or self.parent
            command += ["--zookeeper", self.cluster_key if parent else f"{LOOPBACK}:{lookup_port}"]
            command += ["--join"] if shared_root else []
        else:
            command += ["--lookup-port", str(self.lookup_port)]
        if nic_address is not None:
            command += ["--nic-address", nic_address]
        for key, value in (settings or {}).items():
            command += ["-D", f"{key}={value}"]
        self.command = namespace.command(*command) if namespace else command

    def launch(self) -> None:
        self._spawn(self.command, self.environment, stdout=subprocess.PIPE)

    def wait_until_ready(self) -> None:
        stdout = self.process.stdout
        assert stdout is not None
        printed = b""
        while (ready := _READY_LINE.search(printed)) is None:
            if not select.select([stdout], [], [], _TIMEOUT_S)[0]:
                raise self._error(f"dorsald was not ready after {_TIMEOUT_S} s")
            more = os.read(stdout.fileno(), 4096)
            if not more:
                raise self._error(f"dorsald exited with status {self.process.wait()}")
            printed += more
        self.host = ready[1].decode()

    def stop(self) -> None:
        """Sends SIGTERM. Raises ServerError unless dorsald then exits with status 0."""
        if self._process is None:
            return
        self.process.terminate()
        try:
            status = self.process.wait(_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            raise self._error(f"dorsald still ran {_TIMEOUT_S} s after SIGTERM") from None
        finally:
            self.kill()
        if status != 0:
            raise self._error(f"dorsald exited with status {status}")

    def telemetry(self, command: str = "/dorsal/stats") -> Any:
        """The answer to a command on DPDK's telemetry socket; None if it is unknown."""
        [path] = Path(self._runtime_dir.name).glob("dpdk/*/dpdk_telemetry.v2")
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.settimeout(_TIMEOUT_S)
            connection.connect(str(path))
            greeting = json.loads(connection.recv(1024))
            connection.send(command.encode())
            [answer] = json.loads(connection.recv(greeting["max_output_len"])).values()
        return answer
