"""The rows of the table: what is measured, over which transport, and the target."""

from dataclasses import dataclass
from enum import Enum

MEMORY_BUDGET_MIB = 512  # Dorsal's, in the rows that hold its memory against the budget.


class Transport(Enum):
    SOCKETS = "kernel sockets"
    MEMIF = "memif"
    AF_XDP = "AF_XDP, kernel client"


class Quantity(Enum):
    RATE = "rows a second"
    SCAN_RATE = "scans a second"
    P99 = "microseconds"
    MEMORY = "MiB"
    START = "seconds"

    def advantage(self, figure: float, other: float) -> float:
        """How many times better figure is than other."""
        return figure / other if self in (Quantity.RATE, Quantity.SCAN_RATE) else other / figure


@dataclass(frozen=True)
class Work:
    label: str
    quantity: Quantity
    arguments: tuple[str, ...] = ()  # For dorsal-bench; none if the work is not a load.


_GETS_16 = ("get", "--in-flight=16")
_SCANS_16 = ("scan", "--in-flight=16", "--scan-rows=29")

START = Work("From start to the first reply, empty", Quantity.START)
MEMORY = Work("Resident memory with the small table loaded", Quantity.MEMORY)
GETS_1 = Work("Gets, 1 in flight per connection", Quantity.RATE, ("get",))
GETS_16 = Work("Gets, 16 in flight", Quantity.RATE, _GETS_16)
GET_LATENCY = Work("p99 of Gets at 5,000 a second", Quantity.P99, (*_GETS_16, "--rate=5000"))

CACHED_GETS = Work("Gets from cached store files, 16 in flight", Quantity.RATE, _GETS_16)
PUTS_16 = Work("Puts, 16 in flight", Quantity.RATE, ("put", "--in-flight=16"))
MULTIS = Work("Multis of 100 Puts, in rows", Quantity.RATE, ("multi", "--batch=100"))
INCREMENTS = Work("Increments on one row, 16 in flight", Quantity.RATE,
                  ("increment", "--in-flight=16"))

LOAD = Work("Loading the large table, with flushes and compactions", Quantity.RATE)
SCANS_16 = Work("29-row scans of the large table, 16 in flight", Quantity.SCAN_RATE, _SCANS_16)
SCAN_LATENCY = Work("p99 of those scans at half of stock's top rate", Quantity.P99, _SCANS_16)
FULL_SCAN = Work("Full scan of the large table, in rows", Quantity.RATE,
                 ("full-scan", "--connections=4"))
SIFT = Work("Scan of the large table with a value filter, in rows read", Quantity.RATE,
            ("sift", "--connections=4"))
COLD_GETS = Work("Gets with a cache a tenth of the data, 16 in flight", Quantity.RATE, _GETS_16)

RESTART = Work("From a restart after kill -9 to the first read", Quantity.START)
PEAK_OF_TENTH = Work(f"Peak memory on a budget of {MEMORY_BUDGET_MIB} MiB, a tenth of the large "
                     "table", Quantity.MEMORY)
PEAK_OF_WHOLE = Work(f"Peak memory on a budget of {MEMORY_BUDGET_MIB} MiB, the large table",
                     Quantity.MEMORY)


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
    Row("increment", INCREMENTS, Transport.SOCKETS, least_ratio=20),
    Row("memif-get1", GETS_1, Transport.MEMIF, least_ratio=50),
    Row("memif-get16", GETS_16, Transport.MEMIF, least_ratio=100),
    Row("xdp-get1", GETS_1, Transport.AF_XDP),
    Row("p99", GET_LATENCY, Transport.SOCKETS, least_ratio=20),
    Row("memif-p99", GET_LATENCY, Transport.MEMIF, least_ratio=20),
    Row("memory", MEMORY, Transport.SOCKETS, under=300),
    Row("start", START, Transport.SOCKETS, least_ratio=20),
    Row("load", LOAD, Transport.SOCKETS, least_ratio=5),
    Row("scan16", SCANS_16, Transport.SOCKETS, least_ratio=8),
    Row("scan-p99", SCAN_LATENCY, Transport.SOCKETS, least_ratio=10),
    Row("cached-get", CACHED_GETS, Transport.SOCKETS, least_ratio=15),
    Row("cold-get", COLD_GETS, Transport.SOCKETS, least_ratio=3),
    Row("full-scan", FULL_SCAN, Transport.SOCKETS, least_ratio=5),
    Row("sift", SIFT, Transport.SOCKETS, least_ratio=5),
    Row("restart", RESTART, Transport.SOCKETS, least_ratio=10),
    Row("budget-tenth", PEAK_OF_TENTH, Transport.SOCKETS, under=1.25 * MEMORY_BUDGET_MIB),
    Row("budget", PEAK_OF_WHOLE, Transport.SOCKETS, under=1.25 * MEMORY_BUDGET_MIB),
)
