"""A private Ethernet between a DPDK server and clients that use the kernel's TCP.

    server namespace                            client namespace
    s0, no address  <------------------------>  c0, 192.0.2.2

With packet loss a third namespace sits in the middle, because nftables sees the frames of
both directions only on a bridge:

    s0  <---->  s1 [bridge] c1  <---->  c0
"""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Iterator

from harness.machine import Unavailable

SERVER_IP = "192.0.2.1"
NIC_ADDRESS = f"{SERVER_IP}/24"
CLIENT_IP = "192.0.2.2"
_PARTS_PER_MILLION = 1_000_000


@dataclass(frozen=True)
class Namespace:
    name: str

    def command(self, *arguments: str) -> list[str]:
        """A command line that runs arguments in here, with the same process id."""
        return ["ip", "netns", "exec", self.name, *arguments]

    def run(self, *arguments: str) -> str:
        """Runs a command in here to its successful end, and returns what it printed."""
        return subprocess.run(self.command(*arguments), check=True, stdout=subprocess.PIPE,
                              text=True).stdout


@dataclass(frozen=True)
class VethNetwork:
    server: Namespace
    client: Namespace
    bridge: Namespace | None
    queues: int

    def af_xdp_vdevs(self) -> list[str]:
        """A port for each queue, since the driver refuses queue_count on a veth."""
        return [f"net_af_xdp{queue},iface=s0,start_queue={queue}" for queue in range(self.queues)]

    def af_packet_vdevs(self) -> list[str]:
        return [f"net_af_packet0,iface=s0,qpairs={self.queues}"]

    def dropped_frames(self) -> int:
        """How many frames the bridge has dropped so far."""
        assert self.bridge is not None, "this network was made without loss"
        listing = self.bridge.run("nft", "--json", "list", "counter", "bridge", "loss", "dropped")
        return int(json.loads(listing)["nftables"][-1]["counter"]["packets"])


def require_namespaces() -> None:
    """Raises Unavailable unless this process may make network namespaces."""
    with loopback_namespace("probe"):
        pass


@contextmanager
def veth_network(queues: int = 1, loss: float = 0.0) -> Iterator[VethNetwork]:
    """Makes the network for the length of a block. Raises Unavailable without namespaces.

    loss is the chance that a frame is dropped, in either direction.
    """
    with ExitStack() as stack:
        server = stack.enter_context(loopback_namespace("server"))
        client = stack.enter_context(loopback_namespace("client"))
        bridge = stack.enter_context(loopback_namespace("bridge")) if loss else None
        if bridge:
            _join(server, "s0", bridge, "s1", queues)
            _join(client, "c0", bridge, "c1", queues)
            _bridge_with_loss(bridge, loss)
        else:
            _join(server, "s0", client, "c0", queues)
        client.run("ip", "address", "add", f"{CLIENT_IP}/24", "dev", "c0")
        yield VethNetwork(server, client, bridge, queues)


@contextmanager
def loopback_namespace(role: str) -> Iterator[Namespace]:
    """A namespace with only loopback, for the length of a block. May raise Unavailable."""
    namespace = Namespace(f"dorsal-{role}-{secrets.token_hex(4)}")
    added = subprocess.run(["ip", "netns", "add", namespace.name], capture_output=True, text=True)
    if added.returncode != 0:
        raise Unavailable(f"network namespaces cannot be made: {added.stderr.strip()}")
    try:
        namespace.run("ip", "link", "set", "lo", "up")
        yield namespace
    finally:
        subprocess.run(["ip", "netns", "delete", namespace.name], check=True)


def _join(near: Namespace, near_end: str, far: Namespace, far_end: str, queues: int) -> None:
    counts = ("numrxqueues", str(queues), "numtxqueues", str(queues))
    near.run("ip", "link", "add", near_end, *counts, "type", "veth",
             "peer", "name", far_end, *counts, "netns", far.name)
    for namespace, end in ((near, near_end), (far, far_end)):
        # With the offload on, frames cross a veth with unfinished checksums, and above the MTU.
        namespace.run("ethtool", "--offload", end, "tx", "off")
        namespace.run("ip", "link", "set", end, "up")


def _bridge_with_loss(bridge: Namespace, loss: float) -> None:
    bridge.run("ip", "link", "add", "br0", "up", "type", "bridge")
    for end in ("s1", "c1"):
        bridge.run("ip", "link", "set", end, "master", "br0")
    bridge.run("nft", f"""
        table bridge loss {{
            counter dropped {{ }}
            chain forward {{
                type filter hook forward priority 0
                numgen random mod {_PARTS_PER_MILLION} < {round(loss * _PARTS_PER_MILLION)} \
                    counter name dropped drop
            }}
        }}""")
