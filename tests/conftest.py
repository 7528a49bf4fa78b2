"""Rules for every Python suite.

A test that needs something the machine lacks is skipped, with a reason that names it. Under CI
every skip is a failure, so that a green run means that everything ran.
"""

import os
from typing import Any, Generator

import pytest

from harness.machine import Unavailable


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item,
                              call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if call.excinfo is None or not call.excinfo.errisinstance((Unavailable,
                                                               pytest.skip.Exception)):
        return
    reason = str(call.excinfo.value)
    if os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips: {reason}"
    else:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), None, reason)
