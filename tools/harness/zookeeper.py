"""Debian's ZooKeeper on loopback, for dorsald's --zookeeper."""

from pathlib import Path

from harness import jvm
from harness.machine import LOOPBACK, Unavailable, free_ports
from harness.server import Program
from harness.veth import Namespace

_JARS = [Path("/usr/share/java", name) for name in ("zookeeper.jar", "slf4j-simple.jar")]


class ZooKeeper(Program):
    """One server, which grants sessions of 200 ms to 90 s. Both of its ports are the same."""

    # The last part that it starts, once it takes requests, says this.
    ready_text = "Using checkIntervalMs"

    def __init__(self, directory: Path, namespace: Namespace | None = None) -> None:
        if not all(jar.exists() for jar in _JARS):
            raise Unavailable("Debian's package zookeeper is not installed")
        [port] = free_ports(1)
        super().__init__(directory, port, port)
        settings = {"dataDir": self.data_dir, "clientPort": port, "clientPortAddress": LOOPBACK,
                    "tickTime": 100, "maxSessionTimeout": 90000, "maxClientCnxns": 0,
                    "admin.enableServer": "false", "preAllocSize": 1024, "forceSync": "no"}
        config = self.directory / "zoo.cfg"
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        command = [*jvm.java_command(_JARS, self.directory), *jvm.SHORT_LIVED,
                   "org.apache.zookeeper.server.ZooKeeperServerMain", str(config)]
        self.command = namespace.command(*command) if namespace else command
