"""What stock HBase, ZooKeeper and dorsald have in common: one process, two ports and a log."""

import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TypeVar

from harness.machine import LOOPBACK

AnyServer = TypeVar("AnyServer", bound="Server")


class ServerError(Exception):
    """A server did not start or stop as it should. The message ends with its log."""


class Server(ABC):
    """A server that keeps its ports and files from one start to the next.

    As a context manager it runs for the length of the block.
    """

    def __init__(self, directory: Path, port: int, lookup_port: int) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory.resolve()
        self.data_dir = self.directory / "data"
        self.log_path = self.directory / "server.log"
        self.host = LOOPBACK
        self.port = port  # Serves regions.
        self.master_port = port
        self.lookup_port = lookup_port  # Speaks ZooKeeper's protocol.
        self.parent = "/hbase"  # Of its znodes.
        self._process: subprocess.Popen[bytes] | None = None
        self._log_offset = 0

    @abstractmethod
    def launch(self) -> None:
        """Creates the process and returns at once."""

    @abstractmethod
    def wait_until_ready(self) -> None:
        """Returns when the launched server serves, or raises ServerError."""

    @abstractmethod
    def stop(self) -> None:
        """Ends the process in the orderly way. Does nothing if it was stopped or killed."""

    def start(self) -> None:
        self.launch()
        try:
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        """Sends SIGKILL and waits for the end. Does nothing if it was stopped or killed."""
        if self._process is not None:
            with self._process:
                self._process.kill()
            self._process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    @property
    def process(self) -> "subprocess.Popen[bytes]":
        assert self._process is not None, "the server is not running"
        return self._process

    @property
    def cluster_key(self) -> str:
        """How a replication peer names this server's cluster."""
        return f"{LOOPBACK}:{self.lookup_port}:{self.parent}"

    @property
    def pid(self) -> int:
        return self.process.pid

    def has_died(self) -> bool:
        """Whether the process has ended without being told to."""
        return self._process is not None and self._process.poll() is not None

    def log(self) -> str:
        """What the server has logged since its latest launch."""
        with self.log_path.open("rb") as file:
            file.seek(self._log_offset)
            return file.read().decode(errors="replace")

    def wait_for_log(self, text: str, timeout_s: float = 180) -> None:
        """Returns once log() has the text. Raises ServerError if it does not come."""
        deadline = time.monotonic() + timeout_s
        while text not in self.log():
            if self.has_died():
                raise self._error(f"the server exited with status {self.process.returncode}")
            if time.monotonic() > deadline:
                raise self._error(f"the server had not logged {text!r} after {timeout_s} s")
            time.sleep(0.05)

    def _spawn(self, command: list[str], environment: dict[str, str] | None = None,
               stdout: int | None = None) -> None:
        assert self._process is None, "the server is already running"
        with self.log_path.open("ab") as log:
            self._log_offset = log.tell()
            self._process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL,
                                             stdout=stdout or log, stderr=log)

    def _error(self, what: str) -> ServerError:
        return ServerError(f"{what}; {self.log_path} ends:\n{self.log()[-8000:]}")

    def __enter__(self: AnyServer) -> AnyServer:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


class Program(Server):
    """A server that says in its log when it is ready, and gains nothing by an orderly end."""

    command: list[str]
    ready_text: str

    def launch(self) -> None:
        self._spawn(self.command)

    def wait_until_ready(self) -> None:
        self.wait_for_log(self.ready_text)

    def stop(self) -> None:
        self.kill()
