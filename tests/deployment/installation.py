"""The Debian package, installed under a root of its own, and its unit run as systemd would.

A private mount namespace shows that root at /run/package, takes /var/lib and the accounts from
it, has an empty /run and a /sys/fs/bpf for root alone, as systemd mounts it, and hides the
checkout. The machine's own system is not touched.
"""

import os
import re
import shlex
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness.machine import ROOT, Unavailable
from harness.veth import Namespace

PREFIX = "/run/package"
_TIMEOUT_S = 60
_MOUNTS = f"""
    mount -t tmpfs -o mode=755 none /run && mkdir {PREFIX} && mount --bind "$1" {PREFIX} &&
    mount -t bpf -o mode=700 none /sys/fs/bpf &&
    mount --bind {PREFIX}/var/lib /var/lib && mount -t tmpfs none "$2" && echo mounted && cat
"""


def unit_settings(*files: Path) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)=(.*)", "".join(file.read_text() for file in files), re.M))


class Installation:
    def __init__(self, root: Path, namespace_pid: int) -> None:
        self.root = root
        self.unit = root / "lib/systemd/system/dorsal.service"
        self._enter = ["nsenter", f"--mount=/proc/{namespace_pid}/ns/mnt"]

    def command(self, *words: object, network: Namespace | None = None) -> list[str]:
        return [*self._enter, *([f"--net=/run/netns/{network.name}"] if network else []),
                *map(str, words)]

    def run(self, *words: object, network: Namespace | None = None, status: int = 0) -> str:
        result = subprocess.run(self.command(*words, network=network), text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                env={"PATH": f"{PREFIX}/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                                timeout=_TIMEOUT_S)
        assert result.returncode == status, result.stdout
        return result.stdout

    def dpkg(self, *words: object) -> None:
        self.run("dpkg", f"--root={PREFIX}", "--force-depends", "--force-script-chrootless",
                 "--force-unsafe-io", "--log=/dev/null", "--path-include=*", *words)

    @contextmanager
    def service(self, variables: dict[str, str], drop_in: str | None = None,
                network: Namespace | None = None) -> Iterator["Service"]:
        """Runs the unit until it is ready. variables override those of its environment file."""
        drop_ins = [self.root / "usr/share/dorsal" / drop_in] if drop_in else []
        unit = unit_settings(self.unit, *drop_ins)
        assert unit["Type"] == "notify"
        user = unit["User"]
        runtime = f"/run/{unit['RuntimeDirectory']}"
        self.run("install", "-d", "-o", user, "-m", unit["RuntimeDirectoryMode"], runtime)
        self.run("install", "-d", "-o", user, "-m", unit["StateDirectoryMode"],
                 f"/var/lib/{unit['StateDirectory']}")
        defaults = shlex.split((self.root / unit["EnvironmentFile"][1:]).read_text(), comments=True)
        environment = {**dict(each.split("=", 1) for each in defaults), **variables}

        def capabilities(key: str) -> str:
            return "-all" + "".join(f",+{name[4:].lower()}" for name in unit.get(key, "").split())

        def command_of(key: str) -> list[str]:
            line = re.sub(r"\$\{?(\w+)\}?", lambda match: environment[match[1]],
                          unit[key].replace("/usr/", f"{PREFIX}/usr/")
                          .replace("/etc/", f"{PREFIX}/etc/"))
            return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups",
                    "--no-new-privs", f"--bounding-set={capabilities('CapabilityBoundingSet')}",
                    f"--inh-caps={capabilities('AmbientCapabilities')}",
                    f"--ambient-caps={capabilities('AmbientCapabilities')}",
                    "env", f"--chdir={unit['WorkingDirectory']}", *line.split()]

        if "ExecStartPre" in unit:
            self.run(*command_of("ExecStartPre"), network=network)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications:
            notifications.bind(str(self.root / "notify"))
            (self.root / "notify").chmod(0o666)
            notifications.settimeout(_TIMEOUT_S)
            with subprocess.Popen(self.command(*command_of("ExecStart"), network=network),
                                  env={"PATH": os.defpath, "RUNTIME_DIRECTORY": runtime,
                                       "NOTIFY_SOCKET": f"{PREFIX}/notify"}) as process:
                try:
                    service = Service(process, notifications)
                    service.expect("READY=1")
                    yield service
                finally:
                    process.kill()
                    (self.root / "notify").unlink()


class Service:
    def __init__(self, process: "subprocess.Popen[bytes]", notifications: socket.socket) -> None:
        self.process = process
        self._notifications = notifications

    def expect(self, state: str) -> None:
        assert state in self._notifications.recv(4096).decode().splitlines()

    def stop(self) -> None:
        self.process.terminate()
        self.expect("STOPPING=1")
        assert self.process.wait(_TIMEOUT_S) == 0


@contextmanager
def install(package: Path, root: Path) -> Iterator[Installation]:
    for directory in ("", "etc", "var", "var/lib", "var/lib/dpkg"):
        (root / directory).mkdir(exist_ok=True)
        (root / directory).chmod(0o755)
    os.link(package, root / package.name)
    with subprocess.Popen(["unshare", "--mount", "--propagation=private", "sh", "-c", _MOUNTS, "sh",
                           root, ROOT], cwd="/", text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as holder:
        assert holder.stdout is not None
        if holder.stdout.readline() != "mounted\n":
            raise Unavailable("mount namespaces cannot be made")
        installation = Installation(root, holder.pid)
        installation.dpkg("--install", f"{PREFIX}/{package.name}")
        for accounts in ("/etc/passwd", "/etc/group"):
            installation.run("mount", "--bind", PREFIX + accounts, accounts)
        yield installation
