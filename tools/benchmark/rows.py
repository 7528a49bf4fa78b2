"""The rows of the table: what is measured, over which transport, and the target."""

from dataclasses import dataclass
from enum import Enum


class Transport(Enum):
    SOCKETS = "kernel sockets"
    MEMIF = "memif"
    AF_XDP = "AF_XDP, kernel client"


class Quantity(Enum):
    RATE = "rows a second"
    P99 = "microseconds"
    MEMORY = "MiB"
    START = "seconds"

    def advantage(self, figure: float, other: float) -> float:
        """How many times better figure is than other."""
        return figure / other if self is Quantity.RATE else other / figure


@dataclass(frozen=True)
class Work:
    label: str
    quantity: Quantity
    arguments: tuple[str, ...] = ()  # For dorsal-bench; none if the work is not a load.


GETS_1 = Work("Gets, 1 in flight per connection", Quantity.RATE, ("get",))
GETS_16 = Work("Gets, 16 in flight", Quantity.RATE, ("get", "--in-flight=16"))
GET_LATENCY = Work("p99 of Gets at 5,000 a second", Quantity.P99,
                   ("get", "--in-flight=16", "--rate=5000"))
PUTS_16 = Work("Puts, 16 in flight", Quantity.RATE, ("put", "--in-flight=16"))
MULTIS = Work("Multis of 100 Puts, in rows", Quantity.RATE, ("multi", "--batch=100"))
MEMORY = Work("Resident memory with the table loaded", Quantity.MEMORY)
START = Work("From start to the first reply, empty", Quantity.START)

# Reads come first, since writes leave old versions, flushes and compactions behind.
LOADS_IN_ORDER = (GETS_16, GETS_1, GET_LATENCY, PUTS_16, MULTIS)


@dataclass(frozen=True)
class Row:
    name: str
    work: Work
    transport: Transport  # Dorsal's. Stock HBase is always on kernel sockets.
    least_ratio: float | None = None
    under: float | None = None  # A target for Dorsal's own figure.


ROWS = (
    Row("get1", GETS_1, Transport.SOCKETS, least_ratio=3),
    Row("get16", GETS_16, Transport.SOCKETS, least_ratio=15),
    Row("put16", PUTS_16, Transport.SOCKETS, least_ratio=12),
    Row("multi", MULTIS, Transport.SOCKETS, least_ratio=8),
    Row("memif-get1", GETS_1, Transport.MEMIF, least_ratio=30),
    Row("memif-get16", GETS_16, Transport.MEMIF, least_ratio=50),
    Row("xdp-get1", GETS_1, Transport.AF_XDP),
    Row("p99", GET_LATENCY, Transport.SOCKETS, least_ratio=20),
    Row("memif-p99", GET_LATENCY, Transport.MEMIF, least_ratio=20),
    Row("memory", MEMORY, Transport.SOCKETS, under=300),
    Row("start", START, Transport.SOCKETS, least_ratio=20),
)
