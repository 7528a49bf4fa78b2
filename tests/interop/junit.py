"""Compiles the Java suites and runs them against a server."""

import os
import subprocess
from pathlib import Path
from typing import Callable, Mapping

from harness import jvm
from harness.server import Server
from harness.stock_hbase import StockHBase
from harness.veth import Namespace

_HERE = Path(__file__).resolve().parent

Actions = Mapping[str, Callable[..., None]]


def run_packages(packages: list[str], scratch: Path, server: Server | None = None,
                 properties: Mapping[str, object] | None = None,
                 namespace: Namespace | None = None, actions: Actions | None = None) -> None:
    """Runs the packages' test classes in one JVM, and fails if any test does.

    $DORSAL_JUNIT narrows the run to tests that match it, as in 'ScanTest.reversed'.
    """
    classes = [f"{package}.{source.stem}" for package in packages
               for source in sorted((_HERE / "java" / package).glob("*Test.java"))]
    run_main(["support.Main", os.environ.get("DORSAL_JUNIT", ""), *classes], scratch, server,
             properties, namespace, actions)


def run_main(arguments: list[str], scratch: Path, server: Server | None = None,
             properties: Mapping[str, object] | None = None,
             namespace: Namespace | None = None, actions: Actions | None = None) -> None:
    """Runs a Java class, and does to the server what it asks for (see support/Server.java).

    actions, if given, serve its requests instead.
    """
    properties = {**(_describe(server) if server else {}), **(properties or {})}
    class_path = jvm.compiled(_HERE / "pom.xml", "interop")
    command = [*jvm.java_command(class_path, scratch), *jvm.SHORT_LIVED,
               *(f"-Dinterop.{name}={value}" for name, value in properties.items()), *arguments]
    client_log = scratch / "client.log"
    with client_log.open("w") as log, subprocess.Popen(
            namespace.command(*command) if namespace else command, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as java:
        try:
            _converse(java, server, actions)
        except BaseException:
            java.kill()
            raise
    assert java.returncode == 0, f"see the captured output, and {client_log}"


def _describe(server: Server) -> dict[str, object]:
    return {"host": server.host, "port": server.port, "masterPort": server.master_port,
            "lookupPort": server.lookup_port, "root": server.data_dir,
            "isStock": isinstance(server, StockHBase)}


def _converse(java: "subprocess.Popen[str]", server: Server | None,
              actions: Actions | None) -> None:
    assert java.stdin and java.stdout
    for line in java.stdout:
        print(line, end="")
        if server is None:
            continue
        if line.startswith("REQUEST "):
            usual = {"stop": server.stop, "kill": server.kill, "start": server.start}
            _, name, *arguments = line.split()
            (actions or usual)[name](*arguments)
            print("done", file=java.stdin, flush=True)
        elif line.startswith("FAILED "):
            assert not server.has_died(), f"the server died:\n{server.log()[-8000:]}"
