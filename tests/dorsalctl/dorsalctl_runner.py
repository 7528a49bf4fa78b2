"""Runs build/dorsalctl, and holds it to the exit status that a test expects."""

import json
import os
import pty
import subprocess
from pathlib import Path
from typing import Any

from harness.machine import built

FAILED, USAGE, UNREACHABLE, NOT_FOUND, LEFT_OUT, DAMAGED, DIFFERENT = range(1, 8)

Cells = dict[tuple[str, str], str]


def escaped(data: bytes) -> str:
    return "".join(f"\\x{byte:02X}" for byte in data)


class Dorsalctl:
    def __init__(self, *options: str) -> None:
        self.command = [str(built("dorsalctl")), *options]

    def run(self, *words: str | Path, status: int = 0,
            **options: Any) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run([*self.command, *words], capture_output=True, encoding="utf-8",
                              timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    def __call__(self, *words: str | Path) -> str:
        return self.run(*words).stdout

    def error(self, status: int, *words: str | Path) -> str:
        return self.run(*words, status=status).stderr

    def json(self, *words: str | Path, status: int = 0) -> list[Any]:
        lines = self.run(*words, "--json", status=status).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def rows(self, table: str, *options: str) -> list[str]:
        return [row["row"] for row in self.json("scan", table, *options)]

    def cells(self, table: str) -> Cells:
        return {(row["row"], f"{cell['family']}:{cell['qualifier']}"): cell["value"]
                for row in self.json("scan", table) for cell in row["cells"]}

    def on_terminal(self, *words: str | Path) -> bytes:
        """All that it shows there, which must fit in the terminal's buffer."""
        ours, theirs = pty.openpty()
        try:
            subprocess.run([*self.command, *words], stdout=theirs, stderr=theirs, timeout=120,
                           check=True)
            os.write(theirs, b"\0")
            shown = b""
            while not shown.endswith(b"\0"):
                shown += os.read(ours, 4096)
            return shown[:-1]
        finally:
            os.close(ours)
            os.close(theirs)
