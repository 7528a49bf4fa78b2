"""One network namespace for a whole cluster, in which a member can serve on a DPDK port.

It holds both ends of a veth pair: the kernel has an address on one, and the DPDK port is the other.
"""

import ctypes
import os
from contextlib import contextmanager
from typing import IO, Iterator

from harness.veth import Namespace, veth_network

CLONE_NEWNET = 0x40000000


def _enter(namespace_file: IO[str]) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace_file.fileno(), CLONE_NEWNET) != 0:
        raise OSError(os.strerror(ctypes.get_errno()))


@contextmanager
def _inside(namespace: Namespace) -> Iterator[None]:
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{namespace.name}") as away:
        _enter(away)
        try:
            yield
        finally:
            _enter(home)


@contextmanager
def dpdk_wire() -> Iterator[list[str]]:
    """Yields the port's devices. Meanwhile this thread, and all that it starts, is inside."""
    with veth_network() as network:
        network.server.run("ip", "link", "set", "s0", "netns", network.client.name)
        network.client.run("ip", "link", "set", "s0", "up")
        with _inside(network.client):
            yield network.af_packet_vdevs()
