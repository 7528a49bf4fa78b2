"""Waiting on dorsald's counters, which its cores change in their own time."""

import time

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
