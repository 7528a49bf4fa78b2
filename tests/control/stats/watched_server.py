"""A dorsald with --http, and what the tests of its statistics have in common."""

import json
import subprocess
import time
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any, Callable, NamedTuple, TypeVar

from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, built, free_ports
from support.rpc_connection import Connection, greeting
from support.rpc_table import connect

Found = TypeVar("Found")

HOSTILE = b'</td><img src=x onerror=alert(1)>"},\\ %s%n\n\r\x1b]0;x\x07\x00\xff\xc3\xa9'
HOSTILE_SHOWN = (r'</td><img src=x onerror=alert(1)>"},\x5C %s%n'
                 r"\x0A\x0D\x1B]0;x\x07\x00\xFF\xC3\xA9")
# A user's name ends at a NUL, and at a slash as a Kerberos principal's does.
HOSTILE_USER = HOSTILE.replace(b"\x00", b"").replace(b"/", b"")
HOSTILE_USER_SHOWN = HOSTILE_SHOWN.replace(r"\x00", "").replace("/", "")

CROWD = [f"crowd{number:03}" for number in range(230)]
LONG_KEYS = [bytes([number]) + b'"\xfe' * (60 * number) for number in range(1, 13)]
LARGE_REPLY_BYTES = 100_000


class Page(NamedTuple):
    status: int
    headers: HTTPMessage
    text: str


class Watched(Dorsald):
    def __init__(self, directory: Path, **options: Any) -> None:
        super().__init__(directory, **options)
        [self.http_port] = free_ports(1)
        self.command += ["--http", f"{LOOPBACK}:{self.http_port}"]

    def get(self, path: str, method: str = "GET") -> Page:
        connection = HTTPConnection(LOOPBACK, self.http_port, timeout=60)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return Page(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def connect_as(self, user: bytes) -> Connection:
        """The name need not be UTF-8, which Python's protobuf would insist on."""
        stand_in = "~" * len(user)
        return connect(self, opening=greeting(user=stand_in).replace(stand_in.encode(), user))

    def dorsalctl(self, *words: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([built("dorsalctl"), *words], env=self.environment, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=60)

    def stats(self, *words: str) -> Any:
        ended = self.dorsalctl("stats", "--json", *words)
        assert (ended.returncode, ended.stderr) == (0, "")
        return json.loads(ended.stdout)


def eventually(find: Callable[[], Found]) -> Found:
    """The first result that is true. A snapshot may be half a second old, and a rate older."""
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def shown(name: bytes) -> str:
    text = "".join(chr(byte) if 0x20 <= byte <= 0x7E and byte != 0x5C else f"\\x{byte:02X}"
                   for byte in name[:512])
    return text + "\\..." * (len(name) > 512)
