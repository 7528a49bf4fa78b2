"""A cluster and its peer lose no write while a seeded script moves, splits, kills and pauses.

The script and the load are tests/interop/java/chaos/. This starts the servers, and does to them
what the script asks for.
"""

import os
import re
import signal
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from dpdk_wire import dpdk_wire
from harness import jvm
from harness.cluster import Cluster
from harness.dorsald import Dorsald
from harness.server import Server
from harness.stock_hbase import StockHBase
from harness.veth import NIC_ADDRESS
from harness.zookeeper import ZooKeeper
from interop.junit import run_packages
from support import zookeeper_session

ROUNDS = int(os.environ.get("DORSAL_ROUNDS", "1"))
STOCK_SERVER_COUNT = int(os.environ.get("DORSAL_STOCK_SERVERS", "1"))
IS_PEER_STOCK = os.environ.get("DORSAL_PEER") == "stock"

# Only waits are shortened, and the files made small, so that a round sees flushes and rolls.
SHARED_SETTINGS = {"hbase.regionserver.msginterval": 300,
                   "hbase.regionserver.logroll.period": 3000,
                   "replication.source.sleepforretries": 100,
                   "replication.source.maxretriesmultiplier": 10}
STOCK_SETTINGS = {"hbase.hfile.compaction.discharger.interval": 250,
                  "hbase.client.pause": 20,
                  # The master's calls to a paused server that has meta hold up its recovery.
                  "hbase.rpc.timeout": 10000,
                  "hbase.ipc.client.failed.servers.expiry": 100,
                  "hbase.master.cleaner.interval": 1000,
                  "hbase.master.logcleaner.ttl": 1000,
                  "hbase.thread.wakefrequency": 1000,
                  "replication.sleep.before.failover": 100,
                  # A killed stock server can leave an empty WAL, at which its claimer would stall.
                  "replication.source.eof.autorecovery": "true"}
DORSAL_SETTINGS = {"zookeeper.session.timeout": 6000}


# Stock's shippers of one queue's WAL groups share a map of metrics, without a lock.
STOCKS_OWN_ABORT = re.compile(
    r"ConcurrentModificationException\s+at \S+\s+at \S+\.MetricsSource\.[\s\S]*"
    r"ABORTING region server \S+ Failed to operate on replication queue")


class Stagehand:
    """Does what the script asks, and each time checks that no other server has died."""

    def __init__(self, cluster: Cluster, peer: Server) -> None:
        self._cluster = cluster
        self._peer = peer
        self._by_port = {str(server.port): server for server in cluster.servers}
        self._lock = threading.Lock()
        self.actions = {name: partial(self._alone, action) for name, action in {
            "kill": self._kill, "pause": self._pause, "resume": self._resume,
            "start": self._start, "remove-znode": self._remove_znode}.items()}

    @contextmanager
    def supervising(self) -> Iterator[None]:
        """The script may be waiting for the very server that has aborted."""
        is_over = threading.Event()

        def supervise() -> None:
            while not is_over.wait(0.5):
                self._alone(self._revive_stock)

        with ThreadPoolExecutor(1) as pool:
            supervisor = pool.submit(supervise)
            try:
                yield
            finally:
                is_over.set()
            supervisor.result()

    def require_no_death(self) -> None:
        self._revive_stock()
        for server in [*self._cluster.servers, self._peer]:
            assert not server.has_died(), f"{server.directory} died:\n{server.log()[-8000:]}"

    def _alone(self, action: Callable[..., None], *arguments: str) -> None:
        with self._lock:
            action(*arguments)

    def _revive_stock(self) -> None:
        for server in self._cluster.servers:
            if server.has_died() and STOCKS_OWN_ABORT.search(server.log()):
                print(f"stock's server on port {server.port} aborted by its own fault")
                server.kill()
                server.start()

    def _kill(self, port: str) -> None:
        self.require_no_death()
        self._by_port[port].kill()

    def _pause(self, port: str) -> None:
        self.require_no_death()
        self._by_port[port].process.send_signal(signal.SIGSTOP)

    def _resume(self, port: str) -> None:
        server = self._by_port[port]
        server.process.send_signal(signal.SIGCONT)
        assert server.process.wait(60) == 1, server.log()[-8000:]
        server.kill()

    def _start(self, port: str) -> None:
        self.require_no_death()
        self._by_port[port].start()

    def _remove_znode(self, server_name: str) -> None:
        """As HBase's start scripts do after a crash, so that the master need not wait."""
        session = zookeeper_session.Session(self._cluster.zookeeper)
        error, _ = session.ask(zookeeper_session.DELETE, f"/hbase/rs/{server_name}",
                               rest=struct.pack(">i", -1))
        session.ask(zookeeper_session.CLOSE)
        assert error in (0, zookeeper_session.NO_NODE)


def ports_of(servers: list[Server]) -> str:
    return ",".join(str(server.port) for server in servers)


def test_no_acknowledged_write_is_lost(tmp_path: Path) -> None:
    with ExitStack() as stack:
        on_port = {} if STOCK_SERVER_COUNT > 0 else {"vdevs": stack.enter_context(dpdk_wire()),
                                                     "nic_address": NIC_ADDRESS}
        zookeeper = stack.enter_context(ZooKeeper(tmp_path / "zookeeper"))
        peer = stack.enter_context(
            StockHBase(tmp_path / "peer", jvm_flags=jvm.SHORT_LIVED) if IS_PEER_STOCK
            else Dorsald(tmp_path / "peer", zookeeper=zookeeper, parent="/peer"))
        cluster = stack.enter_context(Cluster(tmp_path, zookeeper, settings=SHARED_SETTINGS))
        master = cluster.master(STOCK_SETTINGS)
        stock = [cluster.stock_server(STOCK_SETTINGS) for _ in range(STOCK_SERVER_COUNT)]
        dorsal = [cluster.dorsal_server(DORSAL_SETTINGS, lcores=2, **transport)
                  for transport in (on_port, {})]
        for server in stock:
            server.launch()
        master.start()
        for server in stock:
            server.wait_until_ready()
        for server in dorsal:
            server.start()
        master.wait_until_initialized()

        stagehand = Stagehand(cluster, peer)
        with stagehand.supervising():
            run_packages(["chaos"], tmp_path, master,
                         {"rounds": ROUNDS, "cluster": master.cluster_key, "peer": peer.cluster_key,
                          "stockPorts": ports_of(stock), "dorsalPorts": ports_of(dorsal)},
                         actions=stagehand.actions)
        stagehand.require_no_death()
