"""Standalone HBase on loopback: the oracle of the tests and the peer in benchmarks."""

import shutil
from pathlib import Path
from typing import Iterable, Mapping, Sequence
from xml.etree import ElementTree

from harness import jvm
from harness.machine import LOOPBACK, cpu_list, free_ports
from harness.server import Server
from harness.veth import Namespace

MASTER_CLASS = "org.apache.hadoop.hbase.master.HMaster"
INITIALIZED_TEXT = "Master has completed initialization"
_START_TIMEOUT_S = 180


def stock_jars() -> list[Path]:
    """HBase's server and all that it needs. Raises Unavailable without Maven Central."""
    return jvm.dependencies(Path(__file__).with_name("pom.xml"))


class StockHBase(Server):
    """One JVM that holds ZooKeeper, a master and a RegionServer.

    settings add to, or override, those of hbase-site.xml. cpus pins the process from its start.
    """

    def __init__(self, directory: Path, *, settings: Mapping[str, object] | None = None,
                 jvm_flags: Sequence[str] = (), cpus: Iterable[int] | None = None,
                 more_jars: Sequence[Path] = (), namespace: Namespace | None = None) -> None:
        port, master_port, lookup_port = free_ports(3)
        super().__init__(directory, port, lookup_port)
        self.master_port = master_port
        site = loopback_settings(self)
        site["hbase.zookeeper.property.clientPortAddress"] = LOOPBACK
        site["hbase.localcluster.assign.random.ports"] = "false"
        site.update(settings or {})
        command = stock_command(self, MASTER_CLASS, site, jvm_flags, cpus, more_jars)
        self.command = namespace.command(*command) if namespace else command

    def launch(self) -> None:
        # The znodes of a killed run would hold this one up until their session expired.
        shutil.rmtree(self.directory / "tmp" / "zookeeper", ignore_errors=True)
        self._spawn(self.command)

    def wait_until_ready(self) -> None:
        self.wait_for_log(INITIALIZED_TEXT, _START_TIMEOUT_S)

    def stop(self) -> None:
        """HBase's own shutdown takes many seconds, to flush data that few tests read again."""
        self.kill()

    def wait_until_shut_down(self) -> None:
        """Waits for the orderly end that a client has asked for with Admin.shutdown."""
        try:
            self.process.wait(_START_TIMEOUT_S)
        finally:
            self.kill()


def loopback_settings(server: Server) -> dict[str, object]:
    """What puts any of HBase's processes on that server's ports and directories."""
    return {
        "hbase.rootdir": f"file://{server.data_dir}",
        "hbase.tmp.dir": server.directory / "tmp",
        "hbase.unsafe.stream.capability.enforce": "false",
        "hbase.zookeeper.quorum": LOOPBACK,
        "hbase.zookeeper.property.clientPort": server.lookup_port,
        "zookeeper.znode.parent": server.parent,
        "hbase.master.hostname": "localhost",
        "hbase.master.ipc.address": LOOPBACK,
        "hbase.master.port": server.master_port,
        "hbase.master.info.port": -1,
        "hbase.unsafe.regionserver.hostname": "localhost",
        "hbase.regionserver.ipc.address": LOOPBACK,
        "hbase.regionserver.port": server.port,
        "hbase.regionserver.info.port": -1,
        # The master need not wait for more than the first RegionServer.
        "hbase.master.wait.on.regionservers.maxtostart": 1,
        # The master would wait 150 ms, twice, for other regions to assign with each one.
        "hbase.assignment.dispatch.wait.msec": 1,
        "hbase.procedure.remote.dispatcher.delay.msec": 1,
    }


def stock_command(server: Server, main_class: str, site: Mapping[str, object],
                  jvm_flags: Sequence[str], cpus: Iterable[int] | None = None,
                  more_jars: Sequence[Path] = ()) -> list[str]:
    """Writes the server's hbase-site.xml, and returns the command that starts it."""
    conf = server.directory / "conf"
    conf.mkdir(exist_ok=True)
    write_site(conf / "hbase-site.xml", site)
    return ["taskset", "--cpu-list", cpu_list(cpus),
            *jvm.java_command([conf, *stock_jars(), *more_jars], server.directory),
            *jvm_flags, main_class, "start"]


def write_site(path: Path, settings: Mapping[str, object]) -> None:
    configuration = ElementTree.Element("configuration")
    for name, value in settings.items():
        entry = ElementTree.SubElement(configuration, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = str(value)
    ElementTree.ElementTree(configuration).write(path)
