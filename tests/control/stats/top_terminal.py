"""dorsalctl top on a terminal that a test reads and types on."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import contextmanager
from typing import Iterator, NamedTuple

from harness.machine import built
from watched_server import Watched


class Terminal(NamedTuple):
    descriptor: int

    def press(self, keys: bytes) -> None:
        os.write(self.descriptor, keys)

    def await_text(self, *texts: str) -> None:
        """Fails if a hostile name's raw bytes are drawn meanwhile."""
        drawn = b""
        deadline = time.monotonic() + 30
        while not all(text.encode() in drawn for text in texts):
            assert time.monotonic() < deadline, drawn
            assert select.select([self.descriptor], [], [], 60)[0], drawn
            drawn += os.read(self.descriptor, 65536)
            assert b"\x1b]0;" not in drawn and b"\xff" not in drawn


@contextmanager
def running_top(server: Watched) -> Iterator[Terminal]:
    """At the end it must quit on q."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 40, 200, 0, 0))
    with subprocess.Popen([built("dorsalctl"), "top"], stdin=theirs, stdout=theirs,
                          env={**server.environment, "TERM": "vt100"}) as top:
        try:
            yield Terminal(ours)
            os.write(ours, b"q")
            assert top.wait(60) == 0
        finally:
            top.kill()
            os.close(ours)
            os.close(theirs)
