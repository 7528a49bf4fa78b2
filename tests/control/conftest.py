from pathlib import Path
from typing import Iterator

import pytest

from harness.dorsald import Dorsald


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Dorsald]:
    with Dorsald(tmp_path, lcores=2) as running:
        yield running
