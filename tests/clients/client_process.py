"""Builds the clients in the folders beside this file, and runs them against a server."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from harness import jvm
from harness.server import Server
from harness.stock_hbase import write_site
from harness.veth import Namespace

HERE = Path(__file__).resolve().parent
# Multiplies the load tools' row counts.
SCALE = int(os.environ.get("DORSAL_SCALE", "1"))
# Verifying the classes of released jars is a large part of these JVMs' work.
_JVM_FLAGS = (*jvm.SHORT_LIVED, "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote")
_TIMEOUT_S = 600 * SCALE


def jars_of(folder: str) -> list[Path]:
    return jvm.dependencies(HERE / folder / "pom.xml")


@dataclass(frozen=True)
class Site:
    """A running server, and the namespace in which its clients must run too."""

    server: Server
    namespace: Namespace | None

    @property
    def quorum(self) -> str:
        return f"{self.server.host}:{self.server.lookup_port}"

    def run(self, command: Sequence[str], scratch: Path) -> str:
        """Runs a client to its successful end, and returns its standard output."""
        log = scratch / "client.log"
        with log.open("w") as errors:
            ended = subprocess.run(self.namespace.command(*command) if self.namespace else command,
                                   cwd=scratch, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=errors, errors="replace", timeout=_TIMEOUT_S)
        print(ended.stdout)
        assert not self.server.has_died(), f"the server died:\n{self.server.log()[-8000:]}"
        assert ended.returncode == 0, f"{log} ends:\n{log.read_text(errors='replace')[-3000:]}"
        return ended.stdout

    def run_java(self, class_path: Sequence[Path], arguments: Sequence[str], scratch: Path) -> str:
        conf = scratch / "conf"
        conf.mkdir()
        write_site(conf / "hbase-site.xml", {
            "hbase.zookeeper.quorum": self.server.host,
            "hbase.zookeeper.property.clientPort": self.server.lookup_port,
            "hbase.client.pause": 20,
            "hbase.fs.tmp.dir": scratch / "staging",
            "hbase.tmp.dir": scratch / "tmp",
        })
        return self.run([*jvm.java_command([conf, *class_path], scratch), *_JVM_FLAGS,
                         f"-Djava.io.tmpdir={scratch}", f"-Duser.home={scratch}", *arguments],
                        scratch)

    def run_junit(self, folder: str, scratch: Path) -> None:
        """Runs a folder's test classes in one JVM: those that match $DORSAL_JUNIT, if it is set."""
        classes = [source.stem for source in sorted((HERE / folder).glob("*Test.java"))
                   if re.search(os.environ.get("DORSAL_JUNIT", ""), source.stem)]
        arguments = [f"-Dclients.scale={SCALE}", "org.junit.runner.JUnitCore", *classes]
        class_path = jvm.compiled(HERE / folder / "pom.xml", f"client-{folder}")
        printed = self.run_java(class_path, arguments, scratch)
        assert re.search(r"^OK \([1-9]\d* tests?\)$", printed, re.MULTILINE)
