"""Standalone HBase on loopback: the oracle of the tests and the peer in benchmarks."""

import shutil
from pathlib import Path
from typing import Iterable, Mapping, Sequence
from xml.etree import ElementTree

from harness import jvm
from harness.machine import LOOPBACK, cpu_list, free_ports
from harness.server import Server
from harness.veth import Namespace

_READY_TEXT = "Master has completed initialization"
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
        conf = self.directory / "conf"
        conf.mkdir(exist_ok=True)
        write_site(conf / "hbase-site.xml", {**self._standalone_settings(), **(settings or {})})
        command = ["taskset", "--cpu-list", cpu_list(cpus),
                   *jvm.java_command([conf, *stock_jars(), *more_jars], self.directory),
                   *jvm_flags, "org.apache.hadoop.hbase.master.HMaster", "start"]
        self.command = namespace.command(*command) if namespace else command

    def launch(self) -> None:
        # The znodes of a killed run would hold this one up until their session expired.
        shutil.rmtree(self.directory / "tmp" / "zookeeper", ignore_errors=True)
        self._spawn(self.command)

    def wait_until_ready(self) -> None:
        self.wait_for_log(_READY_TEXT, _START_TIMEOUT_S)

    def stop(self) -> None:
        """HBase's own shutdown takes many seconds, to flush data that few tests read again."""
        self.kill()

    def wait_until_shut_down(self) -> None:
        """Waits for the orderly end that a client has asked for with Admin.shutdown."""
        try:
            self.process.wait(_START_TIMEOUT_S)
        finally:
            self.kill()

    def _standalone_settings(self) -> dict[str, object]:
        return {
            "hbase.rootdir": f"file://{self.data_dir}",
            "hbase.tmp.dir": self.directory / "tmp",
            "hbase.unsafe.stream.capability.enforce": "false",
            "hbase.zookeeper.quorum": LOOPBACK,
            "hbase.zookeeper.property.clientPort": self.lookup_port,
            "hbase.zookeeper.property.clientPortAddress": LOOPBACK,
            "hbase.localcluster.assign.random.ports": "false",
            "hbase.master.hostname": "localhost",
            "hbase.master.ipc.address": LOOPBACK,
            "hbase.master.port": self.master_port,
            "hbase.master.info.port": -1,
            "hbase.unsafe.regionserver.hostname": "localhost",
            "hbase.regionserver.ipc.address": LOOPBACK,
            "hbase.regionserver.port": self.port,
            "hbase.regionserver.info.port": -1,
            # There is only one RegionServer to wait for.
            "hbase.master.wait.on.regionservers.maxtostart": 1,
            # The master would wait 150 ms, twice, for other regions to assign with each one.
            "hbase.assignment.dispatch.wait.msec": 1,
            "hbase.procedure.remote.dispatcher.delay.msec": 1,
        }


def write_site(path: Path, settings: Mapping[str, object]) -> None:
    configuration = ElementTree.Element("configuration")
    for name, value in settings.items():
        entry = ElementTree.SubElement(configuration, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = str(value)
    ElementTree.ElementTree(configuration).write(path)
