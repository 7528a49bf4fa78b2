"""What a soak does over and over beside its streams. Each chore has a thread of its own."""

import json
import socket
import struct
from abc import ABC, abstractmethod
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from random import Random

from soaking import wire
from soaking.site import (DESERTED_TABLE, PEER_ID, SHIFTING_TABLE, TABLES, Node, Site, require)


def _row(number: int) -> str:
    return f"row{number:05}"


class Chore(ABC):
    """done counts what it has done, and starts with 0 for all that it must do."""

    pause_s: float
    duties: tuple[str, ...]

    def __init__(self, site: Site, seed: int) -> None:
        self.site = site
        self.source = site.source
        self.random = Random(f"{type(self).__name__} {seed}")
        self.done = Counter(dict.fromkeys(self.duties, 0))
        self.prepare()

    def prepare(self) -> None:
        """Runs before any chore's first step."""

    @abstractmethod
    def step(self) -> None:
        """Raises an exception if a reply is wrong."""

    def finish(self) -> None:
        """Runs after every chore's last step."""

    def region_names(self, table: str) -> list[str]:
        return [region["region"] for region in self.source.control("regions", table)]


class Rewrite(Chore):
    """Gives rows new values and deletes one, so that a lost write or a stale read shows."""

    ROW_COUNT = 2000
    pause_s = 0.5
    duties = ("rewrites read back",)

    def prepare(self) -> None:
        self._values = {_row(number): "first" for number in range(self.ROW_COUNT)}
        self.source.write(SHIFTING_TABLE, self._values)

    def step(self) -> None:
        changes = {_row(number): self.random.randbytes(40).hex()
                   for number in self.random.sample(range(self.ROW_COUNT), 300)}
        self.source.write(SHIFTING_TABLE, changes)
        self._values.update(changes)
        deleted = self.random.choice(list(self._values))
        self.source.control("delete", SHIFTING_TABLE, deleted)
        del self._values[deleted]
        self._read_back()
        self.done["rewrites read back"] += 1

    def finish(self) -> None:
        self._read_back()

    def _read_back(self) -> None:
        found = [(row["row"], cell["value"]) for row in self.source.control("scan", SHIFTING_TABLE)
                 for cell in row["cells"]]
        written = sorted(self._values.items())
        require(found == written, f"a scan of {SHIFTING_TABLE} gave {len(found)} cells for "
                f"{len(written)}, and differs in {sorted({*found} ^ {*written})[:4]}")


class Reshape(Chore):
    """Splits the table that is being rewritten and merges it again, under open scanners."""

    pause_s = 2
    duties = ("splits", "merges")

    def step(self) -> None:
        [whole] = self._settle()
        middle = _row(self.random.randrange(100, Rewrite.ROW_COUNT - 100))
        self.source.control("split", SHIFTING_TABLE, middle)
        halves = self._settle()
        require(len(halves) == 2 and whole not in halves, f"a split left the regions {halves}")
        self.done["splits"] += 1
        wire.merge(self.source, *halves)
        merged = self.region_names(SHIFTING_TABLE)
        require(len(merged) == 1 and merged[0] not in halves, f"a merge left the regions {merged}")
        self.done["merges"] += 1

    def _settle(self) -> list[str]:
        """A region that still refers to its parent's files neither splits nor merges."""
        self.source.bench.run("settle", f"--table={SHIFTING_TABLE}", "--sleep")
        regions = self.region_names(SHIFTING_TABLE)
        first_rows = wire.abandon_scanner(self.source, regions[0], "", 2)
        require(len(first_rows) == 2, f"a scanner gave {first_rows} for two rows")
        return regions


class Desert(Chore):
    """Leaves scanners open, and drops connections with calls unanswered and a frame half sent."""

    _VALUES = {_row(number): f"value of {number} " * 10 for number in range(500)}
    pause_s = 0.1
    duties = ("scanners abandoned", "connections dropped in mid-call")

    def prepare(self) -> None:
        self.source.write(DESERTED_TABLE, self._VALUES)
        [self._region] = self.region_names(DESERTED_TABLE)

    def step(self) -> None:
        first = self.random.randrange(len(self._VALUES) - 50)
        rows = [_row(first + offset) for offset in range(10)]
        found = wire.abandon_scanner(self.source, self._region, rows[0], len(rows))
        require(list(found.items()) == [(row, self._VALUES[row]) for row in rows],
                f"a scan from {rows[0]} gave {found}")
        self.done["scanners abandoned"] += 1

        calls = [wire.scan_call(self._region, rows[0], 40)]
        for row in rows:
            calls += [wire.get_call(self._region, row),
                      wire.put_call(self._region, row, self._VALUES[row])]
        self.random.shuffle(calls)
        calls[-1] = calls[-1][:self.random.randrange(1, len(calls[-1]))]
        with wire.connect(self.source) as connection:
            resets = self.random.randrange(2)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.sendall(b"".join(calls))
        self.done["connections dropped in mid-call"] += 1


class Visit(Chore):
    """Bursts of short connections, to both servers. The peer's own port answers its lookups."""

    _COMMANDS = {"Gets on a socket each": "socket-get", "queries on a connection each": "template"}
    pause_s = 1
    duties = tuple(_COMMANDS)

    def step(self) -> None:
        for node in self.site.nodes.values():
            for duty, command in self._COMMANDS.items():
                self.done[duty] += node.bench.run(
                    command, *self.site.steady_options, "--connections=4", "--warm-up=0",
                    "--duration=0.05", f"--zookeeper={node.host}:{node.lookup_port}",
                    f"--seed={self.random.getrandbits(32)}")["calls"]


class Compact(Chore):
    pause_s = 3
    duties = ("flushes and compactions asked for",)

    def step(self) -> None:
        for node in self.site.nodes.values():
            table = self.random.choice(TABLES)
            node.control("flush", table)
            node.control("compact", table)
            self.done["flushes and compactions asked for"] += 1


class CreateAndDrop(Chore):
    """Each table has a new name and a quota, so that whatever is kept of it adds up."""

    pause_s = 1
    duties = ("tables created and dropped",)

    def step(self) -> None:
        table = f"brief{self.done['tables created and dropped']}"
        value = self.random.randbytes(8).hex()
        self.source.control("create", table, "f")
        self.source.control("set-quota", "1000req/sec", "--table", table)
        self.source.control("put", table, "row", "f:q", value)
        [row] = self.source.control("get", table, "row")
        require([cell["value"] for cell in row["cells"]] == [value], f"{table} gave {row}")
        self.source.control("drop", table)
        self.done["tables created and dropped"] += 1


class PausePeer(Chore):
    """The peer is disabled for one pause in four."""

    pause_s = 2
    duties = ("peer disabled and enabled",)

    def prepare(self) -> None:
        self._step_count = 0
        self._is_enabled = True

    def step(self) -> None:
        self._switch(self._step_count % 4 != 0)
        self._step_count += 1

    def finish(self) -> None:
        self._switch(True)

    def _switch(self, is_enabled: bool) -> None:
        if is_enabled == self._is_enabled:
            return
        self.source.control("enable-peer" if is_enabled else "disable-peer", PEER_ID)
        [peer] = self.source.control("list-peers")
        require(peer["enabled"] == is_enabled, f"a switch left the peer as {peer}")
        self._is_enabled = is_enabled
        self.done["peer disabled and enabled"] += is_enabled


class Monitor(Chore):
    pause_s = 1
    duties = ("readings of stats and pages",)

    def step(self) -> None:
        for node in self.site.nodes.values():
            [stats] = node.control("stats")
            require(stats["server"]["health"] == "ok", f"health: {stats['server']['health']}")
            require("\ndorsal_requests_total " in self._page(node, "/metrics"),
                    "/metrics lacks the count of requests")
            require(json.loads(self._page(node, "/jmx"))["beans"], "/jmx has no beans")
            self.done["readings of stats and pages"] += 1

    @staticmethod
    def _page(node: Node, path: str) -> str:
        with closing(HTTPConnection(node.host, node.http_port, timeout=60)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            require(response.status == 200, f"{path} gave the status {response.status}")
            return response.read().decode()


CHORES: tuple[type[Chore], ...] = (Rewrite, Reshape, Desert, Visit, Compact, CreateAndDrop,
                                   PausePeer, Monitor)
