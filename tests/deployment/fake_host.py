"""The /sys, /proc and /dev of a host with two NUMA nodes, which starts out fit for DPDK."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from harness.machine import Unavailable, built

NIC = "0000:3b:00.0"
UNFIT = 8
INTEL = 0x8086
MELLANOX = 0x15b3


class FakeHost:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._mounts: list[list[object]] = []
        self.write("proc/cpuinfo", "vendor_id\t: GenuineIntel")
        self.write("proc/cmdline", "ro quiet intel_iommu=on")
        self.write("proc/mounts", "/dev/sda1 / ext4 rw,errors=remount-ro 0 0")
        self.write("proc/net/route", "Iface\tDestination\tGateway")
        self.write("sys/class/iommu/dmar0/uevent", "")
        self.write("sys/devices/system/cpu/online", "0-15")
        for node, cpus in enumerate(["0-3,8-11", "4-7,12-15"]):
            self.write(f"sys/devices/system/node/node{node}/cpulist", cpus)
            self.set_hugepages(node, 512, 512)
        self.set_limits("self", 524288, "unlimited")
        self.add_device(NIC, "vfio-pci")
        self.make_directory("srv/data", 0o777)

    def make_directory(self, path: str, mode: int = 0o755) -> None:
        if not (self.root / path).parent.exists():
            self.make_directory(str(Path(path).parent))
        (self.root / path).mkdir(exist_ok=True)
        (self.root / path).chmod(mode)

    def write(self, path: str, content: object) -> None:
        self.make_directory(str(Path(path).parent))
        (self.root / path).write_text(f"{content}\n")

    def set_hugepages(self, node: int, total: int, free: int, kib: int = 2048) -> None:
        directory = f"sys/devices/system/node/node{node}/hugepages/hugepages-{kib}kB"
        self.write(f"{directory}/nr_hugepages", total)
        self.write(f"{directory}/free_hugepages", free)

    def set_limits(self, pid: object, files: int, locked: object) -> None:
        self.write(f"proc/{pid}/limits", "Limit  Soft Limit  Hard Limit  Units\n"
                   f"Max open files  1024  {files}  files\n"
                   f"Max locked memory  {locked}  {locked}  bytes")

    def add_device(self, address: str, driver: str | None, *, interface: str | None = None,
                   vendor: int = INTEL, model: int = 0x1572, kind: int = 0x020000,
                   group: int = 40) -> None:
        """On node 1. It replaces the device that had the address."""
        directory = f"sys/bus/pci/devices/{address}"
        for name, value in {"vendor": hex(vendor), "device": hex(model), "class": f"{kind:#08x}",
                            "numa_node": 1}.items():
            self.write(f"{directory}/{name}", value)
        self.make_directory(f"sys/kernel/iommu_groups/{group}/devices/{address}")
        for link, target in {"driver": driver and f"../../drivers/{driver}",
                             "iommu_group": f"../../../../kernel/iommu_groups/{group}"}.items():
            (self.root / directory / link).unlink(missing_ok=True)
            if target:
                (self.root / directory / link).symlink_to(target)
        if driver == "vfio-pci":
            self.write(f"dev/vfio/{group}", "")
            (self.root / f"dev/vfio/{group}").chmod(0o666)
        if interface:
            self.make_directory(f"{directory}/net/{interface}")
            self.add_interface(interface, is_up=False)

    def add_interface(self, name: str, *, is_up: bool = True, queues: int = 4,
                      mtu: int = 1500) -> None:
        self.write(f"sys/class/net/{name}/flags", "0x1003" if is_up else "0x1002")
        self.write(f"sys/class/net/{name}/mtu", mtu)
        for queue in range(queues):
            self.make_directory(f"sys/class/net/{name}/queues/rx-{queue}")

    def set_room(self, path: str, size: str) -> None:
        """To the doctor alone, the directory is empty and has that much free."""
        self.make_directory(path)
        self._mounts.append(["-t", "tmpfs", "-o", f"size={size},mode=755", "none",
                             self.root / path])

    def add_service_user(self) -> None:
        """The doctor alone knows of it."""
        self.write("etc/passwd", "dorsal:x:65534:65534::/:/bin/false")
        self._mounts.append(["--bind", self.root / "etc/passwd", "/etc/passwd"])

    def _in_namespace(self) -> list[str]:
        if not self._mounts:
            return []
        unshare = ["unshare", "--mount", "--propagation=private"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
            raise Unavailable("mount namespaces cannot be made")
        mounts = (shlex.join(["mount", *map(str, words)]) for words in self._mounts)
        return [*unshare, "sh", "-c", " && ".join([*mounts, 'exec "$@"']), "sh"]

    def run(self, *options: str) -> "subprocess.CompletedProcess[str]":
        """Runs the doctor for the user nobody, and checks that it changed nothing."""
        for option, value in {"--user": "nobody", "--data": "/srv/data"}.items():
            options += () if option in options else (option, value)
        before = self._state()
        result = subprocess.run([*self._in_namespace(), built("dorsalctl"), "doctor",
                                 "--root", self.root, *options],
                                capture_output=True, text=True, timeout=60)
        assert self._state() == before
        return result

    def faults(self, *options: str, with_space: bool = False) -> list[dict[str, Any]]:
        """The warnings and problems. The free space is this machine's, unless it was set."""
        result = self.run("--json", *options)
        findings = [json.loads(line) for line in result.stdout.splitlines()]
        assert {each["check"] for each in findings} == {
            "hugepages", "iommu", "driver", "numa", "limits", "data"}, result.stderr
        has_problem = any(each["level"] == "problem" for each in findings)
        assert result.returncode == (UNFIT if has_problem else 0)
        return [each for each in findings if each["level"] in ("warning", "problem")
                and (with_space or "MiB are free" not in each["message"])]

    def _state(self) -> dict[str, int]:
        return {path: os.lstat(path).st_ctime_ns for directory, _, files in os.walk(self.root)
                for path in (directory, *(f"{directory}/{file}" for file in files))}
