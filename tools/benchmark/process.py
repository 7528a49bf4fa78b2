"""What the kernel says of a server's process, and where it lets that process run."""

import ctypes
import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from benchmark.client import BenchmarkError
from harness.machine import cpu_list

_IDLE_PERIOD_S = 0.5
_IDLE_SHARE = 0.1


def resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmRSS")


def peak_resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmHWM")


def reset_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def descriptor_count(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def cpu_seconds(pid: int) -> float:
    """Of all its threads, in the kernel too. /proc has this only in ticks."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise BenchmarkError("the server has died")
    return time.clock_gettime(clock.value)


def pin(pid: int, cpus: set[int]) -> None:
    # taskset gives up if a thread ends under it, and misses one that starts behind it.
    for _ in range(3):
        subprocess.run(["taskset", "--all-tasks", "--cpu-list", "--pid", cpu_list(cpus), str(pid)],
                       capture_output=True)
    require_pinned(pid, cpus)


def require_pinned(pid: int, cpus: set[int]) -> None:
    for thread in map(int, os.listdir(f"/proc/{pid}/task")):
        with suppress(ProcessLookupError):
            if os.sched_getaffinity(thread) != cpus:
                raise BenchmarkError(f"the server's thread {thread} is not held to CPU "
                                     f"{cpu_list(cpus)}")


def wait_until_idle(pid: int, limit_s: float) -> None:
    """Gives a process up to limit_s to finish what it does in the background."""
    deadline = time.monotonic() + limit_s
    while True:
        before_s = cpu_seconds(pid)
        time.sleep(_IDLE_PERIOD_S)
        is_idle = cpu_seconds(pid) - before_s < _IDLE_SHARE * _IDLE_PERIOD_S
        if is_idle or time.monotonic() > deadline:
            return


def _status_mib(pid: int, name: str) -> float:
    found = re.search(rf"^{name}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(),
                      re.MULTILINE)
    if found is None:
        raise BenchmarkError("the server has died")
    return int(found[1]) / 1024
