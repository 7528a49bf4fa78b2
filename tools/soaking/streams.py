"""The loads that run at a fixed rate from start to end, each on connections that last."""

import time
from collections import Counter
from contextlib import ExitStack

from soaking.site import COUNTER_TABLE, THROTTLE_PER_SECOND, THROTTLED_USER, Site, require

_INCREMENTS = "Increments"
_THROTTLED = "Gets of the throttled user"
_STREAMS = {
    "Gets": ["get", "--rate=1500"],
    "Puts": ["put", "--rate=500"],
    "Multis": ["multi", "--rate=50", "--batch=40"],
    "scans": ["scan", "--rate=100"],
    "filtered scans": ["scan", "--rate=10", "--filter", "--scan-rows=500"],
    _INCREMENTS: ["increment", "--rate=300", f"--table={COUNTER_TABLE}"],
    _THROTTLED: ["get", "--rate=200", f"--user={THROTTLED_USER}", "--count-refusals"],
}


class Streams:
    """A dorsal-bench for each, which checks every reply. Closing the stack ends them."""

    def __init__(self, stack: ExitStack, site: Site, seconds: float, seed: int) -> None:
        self._source = site.source
        self._started_at = time.monotonic()
        self._processes = {}
        for place, (name, words) in enumerate(_STREAMS.items()):
            process = stack.enter_context(site.source.bench.start(
                *site.steady_options, *words, "--connections=4", "--in-flight=4", "--warm-up=0",
                f"--duration={seconds}", f"--seed={(seed * len(_STREAMS) + place) % 2**32}"))
            stack.callback(process.kill)
            self._processes[name] = process

    def check(self) -> None:
        """Raises BenchmarkError if one has failed."""
        for process in self._processes.values():
            if process.poll():
                self._source.bench.result(process)

    def finish(self) -> Counter[str]:
        """Waits for their ends, and returns how many calls of each were served."""
        served = Counter({name: self._source.bench.result(process)["calls"]
                          for name, process in self._processes.items()})
        # The bucket starts full, and lends a call that is almost due.
        allowed = THROTTLE_PER_SECOND * (time.monotonic() - self._started_at + 1) + 1
        require(served[_THROTTLED] <= allowed,
                f"a quota of {allowed:.0f} calls admitted {served[_THROTTLED]}")
        [row] = self._source.control("scan", COUNTER_TABLE)
        [counter] = self._source.control("incr", COUNTER_TABLE, row["row"], "f:count", "0")
        require(counter["value"] == served[_INCREMENTS],
                f"{served[_INCREMENTS]} Increments left the counter at {counter['value']}")
        return served
