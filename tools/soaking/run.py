"""One soak from start to end: the loads side by side, the sampling, and the closing checks."""

import time
from collections import Counter, defaultdict
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from soaking.chores import CHORES, Chore
from soaking.flatness import GAUGES, JUDGED_FROM_MINUTES, Gauge
from soaking.site import PEER_ID, TABLES, Node, Site, require, start_site, wait_until
from soaking.streams import Streams

_SAMPLE_PERIOD_S = 0.5
_LEASE_S = 5


@dataclass
class Outcome:
    """What happened how often, and the samples of each gauge on each server."""

    is_long: bool
    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[tuple[str, Gauge], list[float]] = field(default_factory=lambda: defaultdict(list))


def soak(directory: Path, minutes: float, seed: int, steady_rows: int) -> Outcome:
    """Raises an exception at the first wrong reply."""
    seconds = minutes * 60
    outcome = Outcome(is_long=minutes >= JUDGED_FROM_MINUTES)
    with ExitStack() as stack:
        site = start_site(stack, directory, steady_rows, min(_LEASE_S, seconds))
        chores = [chore(site, seed) for chore in CHORES]
        counts_before = _server_counts(site, outcome.is_long)
        streams = Streams(stack, site, seconds, seed)
        _sample_under_load(site, streams, chores, seconds, outcome)
        outcome.counts.update(streams.finish())
        for chore in chores:
            chore.finish()
            outcome.counts.update(chore.done)

        site.wait_for_peer()
        outcome.counts.update(_server_counts(site, outcome.is_long))
        outcome.counts.subtract(counts_before)
        outcome.counts["rows equal in both clusters"] = sum(
            site.source.control("verify", table, PEER_ID)[0]["equal"] for table in TABLES)
        for name, node in site.nodes.items():
            _require_rest(name, node)
    return outcome


def _repeat(chore: Chore, ending: Event) -> None:
    chore.step()
    # Uneven pauses keep the chores from falling into step with each other, or with the samples.
    while not ending.wait(chore.pause_s * chore.random.uniform(0.5, 1.5)):
        chore.step()


def _sample_under_load(site: Site, streams: Streams, chores: list[Chore], seconds: float,
                       outcome: Outcome) -> None:
    deadline = time.monotonic() + seconds
    ending = Event()
    with ThreadPoolExecutor(len(chores)) as threads:
        try:
            repeats = [threads.submit(_repeat, chore, ending) for chore in chores]
            while time.monotonic() < deadline:
                streams.check()
                for name, node in site.nodes.items():
                    for gauge in GAUGES:
                        outcome.samples[name, gauge].append(gauge.read(node))
                for failed in wait(repeats, _SAMPLE_PERIOD_S, FIRST_EXCEPTION).done:
                    failed.result()
        finally:
            ending.set()
    for repeat in repeats:
        repeat.result()


def _server_counts(site: Site, is_long: bool) -> Counter[str]:
    source = site.source.telemetry()
    counts = Counter({"calls refused by the quota": source["calls_throttled"],
                      "flushes": source["flushes"], "compactions": source["compactions"],
                      "cells replicated": site.peer.telemetry("/dorsal/sink")["applied_cells"]})
    if is_long:
        counts["blocks evicted from a full cache"] = source["cache_blocks_evicted"]
    return counts


def _require_rest(name: str, node: Node) -> None:
    for counter in ("calls_open", "scanners_open"):
        wait_until(lambda: node.telemetry()[counter] == 0, f"the {name}'s {counter} was 0")
    for counter in ("flush_failures", "compaction_failures"):
        require(node.telemetry()[counter] == 0, f"the {name} has had {counter}")
