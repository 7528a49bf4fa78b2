"""A cluster under a stock master, and what an administrator and a client do to it.

Every method returns once its effect can be seen. The balancer never runs, so regions stay where a
test has put them until their server dies.
"""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence, TypeVar

from harness.cluster import Cluster, StockMaster, StockRegionServer
from harness.dorsald import Dorsald
from harness.machine import built
from harness.server import Server
from harness.zookeeper import ZooKeeper
from support import admin
from support.messages import pb
from support.rpc_connection import RpcError
from support.rpc_table import Columns, Table, check_actions, connect
from support.zookeeper_session import CLOSE, Session

PATIENCE_S = 120
SETTINGS = {
    "hbase.regionserver.msginterval": 300,
    "hbase.master.wait.on.regionservers.interval": 100,
    "hbase.master.wait.on.regionservers.timeout": 100,
    "hbase.master.event.waiting.time": 20,
    "hbase.balancer.period": 86400000,
    "hbase.client.pause": 20,
    "hbase.client.retries.number": 100,
}

_Result = TypeVar("_Result")


class Region(NamedTuple):
    name: bytes
    info: Any
    server: str  # host,port,startcode
    is_open: bool

    @property
    def encoded_name(self) -> bytes:
        return self.name.rsplit(b".", 2)[1]

    def is_on(self, server: Server) -> bool:
        return self.is_open and f",{server.port}," in self.server


def eventually(attempt: Callable[[], _Result]) -> _Result:
    """Repeats the attempt until it neither is refused by a server nor gives something false."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            result = attempt()
            if result:
                return result
            assert time.monotonic() < deadline, "the condition never held"
        except (RpcError, ConnectionError):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def _attributes(options: Mapping[str, object] | None) -> list[dict[str, bytes]]:
    return [{"first": key.encode(), "second": str(value).encode()}
            for key, value in (options or {}).items()]


class RunningCluster:
    stock: StockRegionServer

    def __init__(self, parts: Cluster, master: StockMaster) -> None:
        self.parts = parts
        self.master = master
        self.members: list[Dorsald] = []

    def add_member(self, settings: Mapping[str, object] | None = None, **options: Any) -> Dorsald:
        """Returns once the master has had its first report, and so will give it regions."""
        member = self.parts.dorsal_server(settings, **options)
        member.start()
        self.members.append(member)
        eventually(lambda: member.port in (live := self.live_servers())
                   and live[member.port].server_load.report_start_time)
        return member

    def ask(self, method: str, **fields: Any) -> Any:
        """One call to the master."""
        return admin.ask(self.master, method, **fields)

    def run(self, method: str, **fields: Any) -> None:
        """A call that starts one of the master's procedures, which it then waits for."""
        procedure = self.ask(method, **fields).proc_id
        eventually(lambda: self.ask("getProcedureResult", proc_id=procedure).state
                   == pb.GetProcedureResultResponse.FINISHED)

    def dorsalctl(self, *arguments: str) -> str:
        return subprocess.run([built("dorsalctl"), "--zookeeper", self.master.cluster_key,
                               *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    @contextmanager
    def znodes(self) -> Iterator[Session]:
        session = Session(self.parts.zookeeper)
        try:
            yield session
        finally:
            session.ask(CLOSE)
            session.input.close()
            session.socket.close()

    def live_servers(self) -> dict[int, Any]:
        """What the master has of each server that it takes for alive, by port."""
        status = self.ask("GetClusterStatus").cluster_status
        return {live.server.port: live for live in status.live_servers}

    def server_at(self, port: int) -> Server:
        return next(server for server in self.parts.servers if server.port == port)

    def meta_host(self) -> Server:
        with self.znodes() as session:
            meta = session.read(f"{self.parts.parent}/meta-region-server", pb.MetaRegionServer)
        return self.server_at(meta.server.port)

    def regions(self, table: str) -> list[Region]:
        """As hbase:meta has them now, in order, without split parents."""
        def read() -> list[dict[bytes, Columns]]:
            return [admin.meta_rows(self.meta_host(), table)]
        regions = [Region(name, admin.region_info(row), row.get(b"info:sn", b"").decode(),
                          row.get(b"info:state") == b"OPEN")
                   for name, row in eventually(read)[0].items() if b"info:regioninfo" in row]
        return [region for region in regions if not region.info.split]

    def open_regions(self, table: str, count: int) -> list[Region]:
        """Waits until the table has that many, and all are open."""
        def settled() -> list[Region]:
            regions = self.regions(table)
            return regions if len(regions) == count and all(r.is_open for r in regions) else []
        return eventually(settled)

    def create_table(self, table: str, on: Server | None = None, split_keys: Sequence[bytes] = (),
                     options: Mapping[str, object] | None = None,
                     family_options: Mapping[str, object] | None = None) -> list[Region]:
        """With the family f, and with all its regions on one server if that is given."""
        self.run("CreateTable", split_keys=split_keys, table_schema={
            "table_name": admin.name(table), "attributes": _attributes(options),
            "column_families": [{"name": b"f", "attributes": _attributes(family_options)}]})
        if on is not None:
            self.move_table(table, on)
        return self.open_regions(table, len(split_keys) + 1)

    def ask_to_move(self, encoded_name: bytes, to: Server) -> Any:
        return self.ask("MoveRegion", dest_server_name=self.live_servers()[to.port].server,
                        region={"type": "ENCODED_REGION_NAME", "value": encoded_name})

    def move_table(self, table: str, to: Server) -> None:
        def has_moved() -> bool:
            strays = [region for region in self.regions(table) if not region.is_on(to)]
            for region in strays:
                self.ask_to_move(region.encoded_name, to)
            return not strays
        eventually(has_moved)

    def _by_region(self, table: str, work: Callable[[Region, Table, Any], None]) -> None:
        def attempt() -> bool:
            regions = self.regions(table)
            if not all(region.is_open for region in regions):
                return False
            for region in regions:
                with connect(self.server_at(int(region.server.split(",")[1]))) as connection:
                    work(region, Table({region.info.start_key: region.name}), connection)
            return True
        eventually(attempt)

    def write(self, table: str, content: Mapping[bytes, Columns]) -> None:
        def put(region: Region, calls: Table, connection: Any) -> None:
            start, end = region.info.start_key, region.info.end_key
            own = {row: content[row] for row in content if start <= row and (not end or row < end)}
            if own:
                check_actions(connection.call(calls.multi(own)))
        self._by_region(table, put)

    def read(self, table: str) -> dict[bytes, Columns]:
        content: dict[bytes, Columns] = {}
        self._by_region(table, lambda _, calls, connection: content.update(
            calls.read_all(connection)))
        return content


@contextmanager
def running_cluster(directory: Path, settings: Mapping[str, object] | None = None,
                    starts_master: bool = True) -> Iterator[RunningCluster]:
    """ZooKeeper and a master, which waits for a first RegionServer. All is killed at the end."""
    with (ZooKeeper(directory / "zookeeper") as zookeeper,
          Cluster(directory, zookeeper, settings={**SETTINGS, **(settings or {})}) as parts):
        cluster = RunningCluster(parts, parts.master())
        if starts_master:
            cluster.master.launch()
        yield cluster
