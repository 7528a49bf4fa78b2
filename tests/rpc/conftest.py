from contextlib import ExitStack
from pathlib import Path
from typing import Callable, Iterator

import pytest

from harness.dorsald import Dorsald


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "plain_build_only: means nothing under a sanitizer")


@pytest.fixture
def start(tmp_path: Path) -> Iterator[Callable[..., Dorsald]]:
    """Starts a Dorsald on the test's one data directory. Unless killed, it must stop cleanly."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(Dorsald(tmp_path, **options))
