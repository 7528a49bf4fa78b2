"""The soak: its rule of flatness, its verdict, and a run of two seconds."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import Callable

import pytest

from soaking.flatness import DESCRIPTORS, GAUGES, RESIDENT_MIB, Gauge
from soaking.report import report
from soaking.run import Outcome, soak


def verdict(gauge: Gauge, level: Callable[[float], float]) -> tuple[str, bool]:
    """Of 30 minutes in which the gauge follows level(minute), with noise and tall peaks."""
    random = Random(1)
    samples = [level(index / 120) + random.uniform(-3, 3) + 50 * (random.random() < 0.1)
               for index in range(3600)]
    return report(Outcome(is_long=True, samples={("source", gauge): samples}))


@pytest.mark.parametrize("level", [
    pytest.param(lambda minute: 80, id="level"),
    pytest.param(lambda minute: min(20 + 10 * minute, 100), id="a cache that fills"),
    pytest.param(lambda minute: 80 + 30 * (minute % 1), id="a memstore that is flushed"),
    pytest.param(lambda minute: 200 - minute, id="falling"),
])
def test_memory_that_settles_is_flat(level: Callable[[float], float]) -> None:
    text, has_passed = verdict(RESIDENT_MIB, level)
    assert has_passed and text.endswith("every gauge is flat.")


@pytest.mark.parametrize("gauge, level", [
    pytest.param(RESIDENT_MIB, lambda minute: 80 + minute / 2, id="half a MiB a minute"),
    pytest.param(RESIDENT_MIB, lambda minute: 80 + minute / 2 + 30 * (minute % 1),
                 id="the same under flushes"),
    pytest.param(RESIDENT_MIB, lambda minute: 80 + 10 * (minute > 22), id="a late step"),
    pytest.param(DESCRIPTORS, lambda minute: 60 + int(minute), id="a descriptor a minute"),
])
def test_a_slow_leak_fails(gauge: Gauge, level: Callable[[float], float]) -> None:
    text, has_passed = verdict(gauge, level)
    assert not has_passed and f"Failed: the source's {gauge.name} rose by" in text


def test_an_ingredient_that_never_happened_fails() -> None:
    text, has_passed = report(Outcome(is_long=False, counts=Counter(splits=3, merges=0)))
    assert not has_passed and text.endswith("\n\nFailed: there were no merges.")


def test_a_short_soak_has_every_ingredient(tmp_path: Path) -> None:
    outcome = soak(tmp_path, minutes=0.03, seed=1, steady_rows=1000)
    text, has_passed = report(outcome)
    assert has_passed, text
    assert {"merges", "calls refused by the quota", "cells replicated"} <= set(outcome.counts)
    assert len(outcome.samples) == 2 * len(GAUGES)
    assert all(min(samples) > 0 for samples in outcome.samples.values())
