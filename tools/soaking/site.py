"""The two servers of a soak, their tables, and dorsalctl pointed at either."""

import json
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from benchmark.client import Client
from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, built, free_ports
from harness.zookeeper import ZooKeeper

PEER_ID = "copy"
THROTTLED_USER = "throttled"
THROTTLE_PER_SECOND = 20

# dorsal-bench does not follow a split, and its Increments spoil a row for its reads.
STEADY_TABLE = "steady"
COUNTER_TABLE = "counter"
SHIFTING_TABLE = "shifting"  # Split and merged, while its values change.
DESERTED_TABLE = "deserted"  # For clients that leave without a word.
TABLES = (STEADY_TABLE, COUNTER_TABLE, SHIFTING_TABLE, DESERTED_TABLE)

_PATIENCE_S = 120

# All that fills up or ages out must do so within the warm-up.
_SETTINGS = {
    "dorsal.memory.budget": "16m",
    "dorsal.nonces.memory": "256k",
    "dorsal.idle.spin.us": 0,
    "dorsal.wal.roll.size": "2m",
    "hbase.regionserver.maxlogs": 4,
    "hbase.regionserver.logroll.period": 5000,
    "hbase.regionserver.optionalcacheflushinterval": 10000,
    "hbase.hregion.majorcompaction": 20000,
    "hbase.regionserver.compaction.check.period": 2000,
    "hbase.master.logcleaner.ttl": 1000,
    "hbase.master.hfilecleaner.ttl": 1000,
    "hbase.master.cleaner.interval": 1000,
    "hbase.regionserver.region.split.policy":
        "org.apache.hadoop.hbase.regionserver.ConstantSizeRegionSplitPolicy",
    "hbase.quota.enabled": "true",
    "hbase.quota.refresh.period": 5000,
    "replication.source.size.capacity": "512k",
}


class SoakError(Exception):
    """A reply was wrong, or something that should have happened did not."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SoakError(complaint)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        require(time.monotonic() < deadline, f"waited {_PATIENCE_S} s in vain until {what}")
        time.sleep(0.1)


class Node(Dorsald):
    """A dorsald with the soak's settings. Any thread may use it."""

    def __init__(self, directory: Path, lease_s: float, zookeeper: ZooKeeper | None = None) -> None:
        lease = {"hbase.client.scanner.timeout.period": round(lease_s * 1000)}
        super().__init__(directory, lcores=2, zookeeper=zookeeper, settings={**_SETTINGS, **lease})
        [self.http_port] = free_ports(1)
        self.command += ["--http", f"{LOOPBACK}:{self.http_port}"]
        self.bench = Client(self)

    def control(self, *words: str, given: str = "") -> list[Any]:
        """Runs dorsalctl, and returns the objects that it prints."""
        # stats finds the server by the environment.
        address = [] if words[0] == "stats" else ["--bootstrap", f"{self.host}:{self.port}"]
        ended = subprocess.run([str(built("dorsalctl")), "--json", *address, *words], input=given,
                               capture_output=True, text=True, env=self.environment)
        require(ended.returncode == 0, f"dorsalctl {' '.join(words)} ended with status "
                f"{ended.returncode}: {ended.stderr.strip() or ended.stdout[-2000:]}")
        return [json.loads(line) for line in ended.stdout.splitlines()]

    def write(self, table: str, values: dict[str, str]) -> None:
        """Gives each row its value in f:q."""
        lines = "".join(f"{row},{value}\n" for row, value in values.items())
        self.control("import", table, "-", given="row,f:q\n" + lines)


@dataclass(frozen=True)
class Site:
    source: Node
    peer: Node
    steady_rows: int

    @property
    def nodes(self) -> dict[str, Node]:
        return {"source": self.source, "peer": self.peer}

    @property
    def steady_options(self) -> list[str]:
        return [f"--table={STEADY_TABLE}", f"--rows={self.steady_rows}", "--sleep"]

    def wait_for_peer(self) -> None:
        """Returns when the peer has all that was written before the call."""
        def has_caught_up() -> bool:
            answer = self.source.telemetry("/dorsal/peers")
            return bool(answer["taken_at_ms"] > asked_at_ms
                        and answer["entries"]["0"]["backlog_bytes"] == 0
                        and answer["entries"]["0"]["lag_ms"] == 0)

        asked_at_ms = time.time() * 1000
        wait_until(has_caught_up, "the peer had caught up")


def start_site(stack: ExitStack, directory: Path, steady_rows: int, lease_s: float) -> Site:
    """The servers run until the stack is closed."""
    zookeeper = stack.enter_context(ZooKeeper(directory / "zookeeper"))
    peer = stack.enter_context(Node(directory / "peer", lease_s))
    source = stack.enter_context(Node(directory / "source", lease_s, zookeeper))
    site = Site(source, peer, steady_rows)
    for node in (source, peer):
        for table in TABLES:
            node.control("create", table, "f:REPLICATION_SCOPE=1")
        node.control("split", STEADY_TABLE, "8")
    source.control("add-peer", PEER_ID, peer.cluster_key)
    source.control("set-quota", f"{THROTTLE_PER_SECOND}req/sec", "--user", THROTTLED_USER)
    source.bench.run("load", *site.steady_options, "--connections=2")
    site.wait_for_peer()
    return site
