"""Class paths from Maven, and the JVM command line that HBase's code needs."""

import fcntl
import hashlib
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Iterable

from harness.machine import LOOPBACK, ROOT, Unavailable

_OPENED_PACKAGES = ("java.io", "java.nio", "java.lang", "java.lang.reflect", "java.util",
                    "java.util.concurrent", "sun.nio.ch", "jdk.internal.ref", "jdk.internal.misc")
# For JVMs that live for seconds, and share few cores: the optimising compiler would not pay back.
SHORT_LIVED = ("-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
_FETCH_FAILURES = ("Could not transfer", "failed to transfer", "in offline mode")


def maven(pom: Path, *arguments: str) -> None:
    """Runs Maven. Raises Unavailable if it is missing or cannot fetch what it needs."""
    if shutil.which("mvn") is None:
        raise Unavailable("Maven is not installed, so HBase cannot be had from Maven Central")
    result = subprocess.run(["mvn", "--batch-mode", "--quiet", "--file", str(pom), *arguments],
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode == 0:
        return
    for line in result.stdout.splitlines():
        if any(failure in line for failure in _FETCH_FAILURES):
            raise Unavailable(f"Maven Central is out of reach: {line}")
    raise RuntimeError(f"Maven failed on {pom}:\n{result.stdout}")


def dependencies(pom: Path) -> list[Path]:
    """The jars that a POM depends on. The list is kept under build/ until the POM changes."""
    cache = ROOT / "build" / "java" / f"{hashlib.sha256(pom.read_bytes()).hexdigest()}.classpath"
    if not (cache.exists() and all(jar.exists() for jar in _read_class_path(cache))):
        cache.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache.parent) as scratch:
            listing = Path(scratch, "classpath")
            maven(pom, "dependency:build-classpath", f"-Dmdep.outputFile={listing}")
            listing.replace(cache)
    return _read_class_path(cache)


def compiled(pom: Path, name: str) -> list[Path]:
    """The class path of the Java sources in a POM's folder: their classes, then its jars.

    The classes are kept in build/java/name until a source changes.
    """
    jars = dependencies(pom)
    built = ROOT / "build" / "java" / name
    built.mkdir(parents=True, exist_ok=True)
    sources = sorted(pom.parent.rglob("*.java"))
    version = repr([(path, path.stat().st_mtime_ns) for path in [pom, *sources]])
    # Tests in other processes wait here while the first compiles.
    with (built / "sources").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read() != version:
            record.truncate(0)
            # The two kinds that are left out warn of HBase's jars, not of these sources.
            subprocess.run(["javac", *(f"-J{flag}" for flag in SHORT_LIVED), "-proc:none",
                            "-encoding", "UTF-8", "-Xlint:all,-classfile,-path", "-Werror",
                            "-cp", ":".join(map(str, jars)), "-d", built / "classes", *sources],
                           check=True)
            record.write(version)
    return [built / "classes", *jars]


def java_command(class_path: Iterable[Path], scratch: Path) -> list[str]:
    """The start of a command line; flags and the main class follow it.

    The JVM gets a hosts file of its own, in scratch, so it never asks a name server.
    """
    hosts = scratch / "hosts"
    hosts.write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n")
    return ["java", "-cp", ":".join(map(str, class_path)),
            f"-Djdk.net.hosts.file={hosts}",
            f"-Dlog4j.configuration={Path(__file__).with_name('log4j.properties').as_uri()}",
            "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_PACKAGES)]


def _read_class_path(listing: Path) -> list[Path]:
    return [Path(entry) for entry in listing.read_text().strip().split(":")]
