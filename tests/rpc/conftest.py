from contextlib import ExitStack
from pathlib import Path
from typing import Callable, Iterator

import pytest

from harness.dorsald import Dorsald


@pytest.fixture
def start(tmp_path: Path) -> Iterator[Callable[..., Dorsald]]:
    """Starts a Dorsald on the test's one data directory. Unless killed, it must stop cleanly."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(Dorsald(tmp_path, **options))
