"""A distributed HBase on loopback: stock masters, and RegionServers of either kind."""

from pathlib import Path
from typing import Any, Mapping, TypeVar

from harness import jvm
from harness.dorsald import Dorsald
from harness.machine import free_ports
from harness.server import Program, Server
from harness.stock_hbase import INITIALIZED_TEXT, MASTER_CLASS, loopback_settings, stock_command
from harness.veth import Namespace

_Member = TypeVar("_Member", bound=Server)


class _StockProcess(Program):
    """A RegionServer's orderly end would only add the time of a flush."""

    main_class: str

    def __init__(self, directory: Path, cluster: "Cluster", settings: Mapping[str, object]) -> None:
        [port] = free_ports(1)
        super().__init__(directory, port, cluster.zookeeper.port)
        self.data_dir = cluster.root
        self.parent = cluster.parent
        site = loopback_settings(self)
        site["hbase.cluster.distributed"] = "true"
        site.update(settings)
        command = stock_command(self, self.main_class, site, jvm.SHORT_LIVED)
        self.command = cluster.namespace.command(*command) if cluster.namespace else command


class StockMaster(_StockProcess):
    """Ready once it is the active master, which is when RegionServers can register."""

    main_class = MASTER_CLASS
    ready_text = "Active/primary master="

    def wait_until_initialized(self) -> None:
        """It gets there only once a RegionServer has joined."""
        self.wait_for_log(INITIALIZED_TEXT)


class StockRegionServer(_StockProcess):
    main_class = "org.apache.hadoop.hbase.regionserver.HRegionServer"
    ready_text = "Serving as "


class Cluster:
    """The servers that share a root directory, and a parent znode in a running ZooKeeper.

    It makes servers and starts none. As a context manager it kills them all at the end.
    settings are for every server. With a namespace, ZooKeeper must be in it too.
    """

    def __init__(self, directory: Path, zookeeper: Server, *, parent: str = "/hbase",
                 settings: Mapping[str, object] | None = None,
                 namespace: Namespace | None = None) -> None:
        self.directory = directory.resolve()
        self.root = self.directory / "root"
        self.zookeeper = zookeeper
        self.parent = parent
        self.settings = dict(settings or {})
        self.namespace = namespace
        self.servers: list[Server] = []

    def master(self, settings: Mapping[str, object] | None = None) -> StockMaster:
        return self._add(StockMaster(self._place("master"), self, self._with(settings)))

    def stock_server(self, settings: Mapping[str, object] | None = None) -> StockRegionServer:
        return self._add(StockRegionServer(self._place("stock"), self, self._with(settings)))

    def dorsal_server(self, settings: Mapping[str, object] | None = None,
                      **options: Any) -> Dorsald:
        """options are Dorsald's."""
        options.setdefault("namespace", self.namespace)
        return self._add(Dorsald(self._place("dorsal"), settings=self._with(settings),
                                 zookeeper=self.zookeeper, parent=self.parent,
                                 shared_root=self.root, **options))

    def _place(self, kind: str) -> Path:
        return self.directory / f"{len(self.servers)}-{kind}"

    def _with(self, settings: Mapping[str, object] | None) -> dict[str, object]:
        return {**self.settings, **(settings or {})}

    def _add(self, server: _Member) -> _Member:
        self.servers.append(server)
        return server

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *exception: object) -> None:
        for server in self.servers:
            server.kill()
