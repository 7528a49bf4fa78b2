"""The results of a test run, gathered from cmocka, pytest and plain exit statuses."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

_CMOCKA_PASS = re.compile(r"^\[ +OK \] ", re.MULTILINE)


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, name: str, has_passed: bool) -> None:
        if has_passed:
            self.passed += 1
        else:
            self.failed.append(name)

    def add_report(self, stage: str, report: Path, status: int) -> None:
        """Adds the JUnit report of meson or pytest, which exited with that status."""
        failed_before = len(self.failed)
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
        for case in cases:
            name = f"{stage}: {case.get('name')}"
            if case.find("failure") is not None or case.find("error") is not None:
                self.failed.append(name)
            elif (skip := case.find("skipped")) is not None:
                self.skipped.append(f"{name}: {skip.get('message')}")
            else:
                # To meson, a program of cmocka tests is one case.
                self.passed += len(_CMOCKA_PASS.findall(case.findtext("system-out", ""))) or 1
        if not cases:
            self.failed.append(f"{stage}: no test ran")
        elif status != 0 and len(self.failed) == failed_before:
            self.failed.append(f"{stage}: exit status {status}")

    def is_success(self, allows_skips: bool) -> bool:
        return not self.failed and (allows_skips or not self.skipped)

    def summary(self) -> str:
        return "\n".join([
            *(f"SKIPPED {name}" for name in self.skipped),
            *(f"FAILED {name}" for name in self.failed),
            f"{self.passed} passed, {len(self.failed)} failed, {len(self.skipped)} skipped",
        ])
