"""libdorsal in a process of its own, which obeys the commands of tests/rpc/client/driver.c."""

import subprocess
import threading
from typing import NamedTuple

from harness.machine import built

NONE = 2**32 - 1  # DORSAL_NONE
_LIFETIME_S = 300


class Error(NamedTuple):
    kind: str
    server: str
    exception: str
    message: str


class Outcome(NamedTuple):
    lines: list[list[str]]
    error: Error | None


class Driver:
    """As a context manager it must end cleanly, having written nothing to its stderr."""

    def __init__(self, **options: object) -> None:
        self.process = subprocess.Popen(
            [built("tests/rpc/client/libdorsal_driver"),
             *(f"{name}={value}" for name, value in options.items())],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self._watchdog = threading.Timer(_LIFETIME_S, self.process.kill)
        self._watchdog.start()

    def start(self, *commands: str) -> None:
        """Sends commands, and waits for none."""
        assert self.process.stdin is not None
        self.process.stdin.writelines(f"{command}\n" for command in commands)
        self.process.stdin.flush()

    def outcome(self) -> Outcome:
        """Waits for the oldest command's."""
        assert self.process.stdout is not None
        lines = []
        for line in self.process.stdout:
            fields = line.removesuffix("\n").split("\t")
            if fields[0] in ("ok", "error"):
                return Outcome(lines, Error(*fields[1:]) if fields[1:] else None)
            lines.append(fields)
        raise AssertionError(f"the driver ended: {self.process.communicate()[1]}")

    def succeeded(self, count: int = 1) -> list[list[str]]:
        """The lines of that many commands, none of which may fail."""
        outcomes = [self.outcome() for _ in range(count)]
        assert [outcome.error for outcome in outcomes] == [None] * count
        return [line for outcome in outcomes for line in outcome.lines]

    def failed(self) -> Error:
        error = self.outcome().error
        assert error is not None
        return error

    def run(self, *commands: str) -> list[list[str]]:
        self.start(*commands)
        return self.succeeded(len(commands))

    def failures(self) -> list[tuple[int, str, Error]]:
        """Takes the mutator's: sequence, row and error."""
        return [(int(sequence), row, Error(*error))
                for sequence, row, *error in self.run("failures")]

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind is not None:
            self.process.kill()
        complaints = self.process.communicate()[1]
        self._watchdog.cancel()
        assert complaints == "" and (kind is not None or self.process.returncode == 0), complaints
