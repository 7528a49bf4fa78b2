"""Runs nic_echo, the echo program on Dorsal's TCP, and reads what it prints."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Iterator, Sequence

from harness.machine import built, cpu_list
from harness.veth import Namespace

PROGRAM = str(built("tests/dataplane/nic_echo"))
PORT = 7
TIMEOUT_S = 90


@dataclass
class Served:
    """counters is filled in when the server has stopped."""
    counters: dict[str, int] = field(default_factory=dict)


def command(vdevs: Sequence[str], *arguments: object, lcores: int = 1,
            namespace: Namespace | None = None) -> list[str]:
    words = [PROGRAM, "--no-pci", "--no-huge", "--no-shconf", "-m", "256", "--no-telemetry",
             "--lcores", f"(0-{lcores - 1})@({cpu_list()})",
             *(f"--vdev={vdev}" for vdev in vdevs), "--", *map(str, arguments)]
    return namespace.command(*words) if namespace else words


def _counters(output: str) -> dict[str, int]:
    return {name: int(value) for name, value in map(str.split, output.splitlines())}


def run(words: list[str]) -> "subprocess.CompletedProcess[str]":
    with tempfile.TemporaryDirectory() as runtime_dir:
        return subprocess.run(words, env={**os.environ, "RUNTIME_DIRECTORY": runtime_dir},
                              capture_output=True, text=True, timeout=TIMEOUT_S)


def send(words: list[str]) -> dict[str, int]:
    """Runs a sender, which must succeed in silence, and returns its counters."""
    result = run(words)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return _counters(result.stdout)


@contextmanager
def serving(words: list[str], may_warn: bool = False) -> Iterator[Served]:
    """Runs a server for the length of a block. It must stop cleanly."""
    served = Served()
    with tempfile.TemporaryDirectory() as runtime_dir, subprocess.Popen(
            words, env={**os.environ, "RUNTIME_DIRECTORY": runtime_dir}, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stderr
            assert process.stdout.readline().startswith("ready"), process.stderr.read()
            yield served
            process.terminate()
            output, errors = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    assert process.returncode == 0 and (may_warn or errors == ""), errors
    served.counters = _counters(output)
