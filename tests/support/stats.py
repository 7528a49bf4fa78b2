"""Reading dorsald's statistics, which its cores change in their own time."""

import time
from typing import Any, Callable

from harness.dorsald import Dorsald


def wait_for_stats(server: Dorsald, **expected: int) -> dict[str, int]:
    """Returns all of /dorsal/stats once the named counters have those values."""
    deadline = time.monotonic() + 30
    while True:
        stats = server.telemetry()
        seen = {name: stats[name] for name in expected}
        if seen == expected:
            return stats
        assert time.monotonic() < deadline, f"the counters stayed {seen}, not {expected}"
        time.sleep(0.01)


def read_list(server: Dorsald, name: str) -> list[dict[str, Any]]:
    """All pages of /dorsal/NAME. Each has its own connection, so a busy list may shift."""
    entries: list[dict[str, Any]] = []
    while True:
        page = server.telemetry(f"/dorsal/{name},{len(entries)}")
        entries += [{field: "".join(value) if isinstance(value, list) else value
                     for field, value in entry.items()} for entry in page["entries"].values()]
        if "next" not in page:
            return entries


def wait_until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)
