from contextlib import ExitStack
from typing import Callable, Iterator, Mapping

import pytest

from support.libdorsal_driver import Driver
from support.scripted_cluster import ScriptedCluster


@pytest.fixture
def script() -> Iterator[Callable[..., tuple[ScriptedCluster, Driver]]]:
    """Starts scripted servers with those regions, and a driver with those options."""
    with ExitStack() as stack:
        def start(regions: Mapping[str, int] | None = None, servers: int = 1,
                  **options: object) -> tuple[ScriptedCluster, Driver]:
            cluster = stack.enter_context(ScriptedCluster(regions or {"": 0}, servers))
            # A test that fails leaves calls unanswered, and the driver must still end.
            usual = {"bootstrap": cluster.address(), "pause_ms": 1, "operation_timeout_ms": 30000}
            return cluster, stack.enter_context(Driver(**{**usual, **options}))

        yield start
