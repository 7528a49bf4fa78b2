"""dorsalctl doctor, on hosts that each have one thing wrong."""

import fcntl
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from fake_host import MELLANOX, NIC, UNFIT, FakeHost
from harness.machine import built

ON_NIC = ("--nic", NIC, "--cpus", "4-7")
BIND = f"driverctl set-override {NIC} vfio-pci"
DEFAULT_ROUTE = "Iface\tDestination\neth1\t000200C0\neth1\t00000000"


@pytest.fixture
def host(tmp_path: Path) -> FakeHost:
    tmp_path.chmod(0o755)
    return FakeHost(tmp_path)


def fixes(host: FakeHost, *options: str) -> list[tuple[str, str | None]]:
    return [(each["level"], each["fix"]) for each in host.faults(*options)]


def apply(host: FakeHost, fix: str) -> int:
    """Runs the fix on the fake host's files, and returns its status."""
    rooted = re.sub(r"(?<=[ '])(?=/(srv|mnt|var|etc|home)\b)", str(host.root), fix)
    return subprocess.run(["bash", "-c", rooted], capture_output=True, timeout=60).returncode


def test_a_fit_host_passes(host: FakeHost) -> None:
    assert host.faults(*ON_NIC) == host.faults("--nic", "3B:00.0") == []


def test_kernel_sockets_need_no_hugepages_or_iommu(host: FakeHost) -> None:
    shutil.rmtree(host.root / "sys/class/iommu")
    shutil.rmtree(host.root / "sys/devices/system/node")
    host.set_limits("self", 524288, 65536)
    assert host.faults() == []
    assert f"{NIC} is bound to vfio-pci" in host.run().stdout


def test_hugepages_count_on_the_nics_node_in_any_size(host: FakeHost) -> None:
    counter = "/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages"
    host.set_hugepages(1, 10, 4)
    assert fixes(host, *ON_NIC) == [("problem", f"echo 134 > {counter}")]
    host.set_hugepages(1, 134, 128)
    assert host.faults(*ON_NIC) == []
    host.set_hugepages(1, 128, 28)
    assert fixes(host, *ON_NIC) == [("warning", f"echo 228 > {counter}")]
    host.set_hugepages(1, 1, 1, kib=1048576)
    assert host.faults(*ON_NIC) == []


@pytest.mark.parametrize("vendor, boot_options, fix", [
    ("GenuineIntel", "ro", "intel_iommu=on"),
    ("GenuineIntel", "intel_iommu=on", "--firmware-setup"),
    ("AuthenticAMD", "ro", "--firmware-setup"),
    ("AuthenticAMD", "amd_iommu=off", "iommu=off//"),
])
def test_a_missing_iommu_is_traced_to_its_cause(host: FakeHost, vendor: str, boot_options: str,
                                                fix: str) -> None:
    shutil.rmtree(host.root / "sys/class/iommu")
    host.write("proc/cpuinfo", f"vendor_id\t: {vendor}")
    host.write("proc/cmdline", boot_options)
    [fault] = host.faults(*ON_NIC)
    assert fault["level"] == "problem" and fix in fault["fix"]
    assert (fault["caution"] is not None) == ("reboot" in fault["fix"])


def test_vfio_without_an_iommu_is_for_root_alone(host: FakeHost) -> None:
    shutil.rmtree(host.root / "sys/class/iommu")
    host.write("sys/module/vfio/parameters/enable_unsafe_noiommu_mode", "Y")
    firmware = "systemctl reboot --firmware-setup"
    assert fixes(host, *ON_NIC) == [("problem", firmware)]
    assert fixes(host, *ON_NIC, "--user", "root") == [("warning", firmware)]
    host.write("proc/cmdline", "ro")
    [fault] = host.faults(*ON_NIC)
    assert "intel_iommu=on" in fault["fix"] and "use AF_XDP" in fault["message"]


def test_turning_the_iommu_on_keeps_the_other_boot_options(host: FakeHost) -> None:
    shutil.rmtree(host.root / "sys/class/iommu")
    host.write("proc/cmdline", "ro")
    host.write("etc/default/grub.d/dorsal.cfg", 'GRUB_CMDLINE_LINUX="hugepages=512"')
    [fault] = host.faults(*ON_NIC)
    writing, _ = fault["fix"].split(" && ")
    assert apply(host, writing) == 0
    options = subprocess.run(["sh", "-c", '. "$0" && echo $GRUB_CMDLINE_LINUX',
                              host.root / "etc/default/grub.d/dorsal.cfg"],
                             capture_output=True, text=True).stdout
    assert options == "hugepages=512 intel_iommu=on iommu=pt\n"


@pytest.mark.parametrize("path, content, caution", [
    ("proc/net/route", "Iface\tDestination\neth10\t00000000", None),
    ("proc/net/if_inet6", "fe80000000000000 02 40 20 80  eth1", None),
    ("proc/net/route", DEFAULT_ROUTE, "eth1 carries the default route"),
    ("proc/net/route", "Iface\tDestination\neth1\t000200C0", "eth1 has an IPv4 route"),
    ("proc/net/if_inet6", "20010db800000000 02 40 00 80  eth1", "eth1 has an IPv6 address"),
    ("sys/class/net/eth1/upper_bond0", "", "eth1 carries bond0"),
    ("sys/class/net/eth1/flags", "0x1003", "eth1 is up"),
    (f"sys/bus/pci/devices/{NIC}/sriov_numvfs", "2", f"{NIC} has virtual functions"),
])
def test_taking_an_interface_that_is_in_use_comes_with_a_caution(
        host: FakeHost, path: str, content: str, caution: str | None) -> None:
    host.add_device(NIC, "i40e", interface="eth1")
    host.write(path, content)
    [fault] = host.faults("--nic", "eth1")
    assert fault["fix"] == BIND
    assert (fault["caution"] and fault["caution"].split(";")[0]) == caution


def test_people_read_the_caution_before_the_command(host: FakeHost) -> None:
    host.add_device(NIC, "i40e", interface="eth1")
    host.write("proc/net/route", DEFAULT_ROUTE)
    result = host.run(*ON_NIC)
    assert result.returncode == UNFIT
    assert result.stdout.index("CAUTION:") < result.stdout.index(BIND)
    assert "1 problem," in result.stdout


def test_vfio_takes_a_whole_group_and_needs_access_to_it(host: FakeHost) -> None:
    host.add_device("0000:3a:00.0", "pcieport", kind=0x060400)
    host.add_device("0000:3b:00.1", None)
    host.add_device("0000:3d:00.0", "nvme", kind=0x010802, group=41)
    assert host.faults(*ON_NIC) == []
    host.add_device("0000:3c:00.0", "nvme", kind=0x010802)
    (host.root / "dev/vfio/40").chmod(0o600)
    disk, access = host.faults(*ON_NIC)
    assert "0000:3c:00.0" in disk["fix"] and "through nvme" in disk["caution"]
    assert access["fix"] == "chown -- nobody /dev/vfio/40"


@pytest.mark.parametrize("model", [0x159b, 0x188a], ids=["E810", "E823"])
def test_an_ice_needs_its_firmware_but_for_a_virtual_function(host: FakeHost, model: int) -> None:
    host.add_device(NIC, "vfio-pci", model=0x1889)
    assert host.faults(*ON_NIC) == []
    host.add_device(NIC, "vfio-pci", model=model)
    assert fixes(host, *ON_NIC) == [("problem", "apt-get install firmware-misc-nonfree")]
    host.write("lib/firmware/intel/ice/ddp/ice.pkg", "")
    assert host.faults(*ON_NIC) == []


def test_mlx5_keeps_the_kernels_driver_and_needs_no_iommu(host: FakeHost) -> None:
    shutil.rmtree(host.root / "sys/class/iommu")
    host.add_device(NIC, "vfio-pci", vendor=MELLANOX, model=0x1017)
    assert fixes(host, *ON_NIC) == [("problem", f"driverctl set-override {NIC} mlx5_core")]
    host.add_device(NIC, "mlx5_core", vendor=MELLANOX, model=0x1017, interface="eth1")
    assert fixes(host, *ON_NIC) == [("problem", "modprobe -a ib_uverbs mlx5_ib")]
    host.make_directory(f"sys/bus/pci/devices/{NIC}/infiniband_verbs/uverbs0")
    assert host.faults(*ON_NIC) == []
    host.write("proc/net/route", DEFAULT_ROUTE)
    assert "take its traffic" in host.faults(*ON_NIC)[0]["message"]


def test_af_xdp_needs_its_interface_up_and_fitted(host: FakeHost) -> None:
    shutil.rmtree(host.root / "sys/class/iommu")
    host.set_hugepages(1, 0, 0)
    options = ("--af-xdp", "eth1", "--cpus", "4-7")
    host.add_interface("eth1")
    assert host.faults(*options) == []
    host.add_interface("eth1", is_up=False, queues=16, mtu=9000)
    assert fixes(host, *options) == [("problem", "ip link set dev eth1 up"),
                                     ("warning", "ip link set dev eth1 mtu 1500"),
                                     ("warning", "ethtool -L eth1 combined 4")]
    host.write("proc/net/route", DEFAULT_ROUTE)
    _, mtu, queues, sharing = host.faults(*options)
    assert mtu["caution"] and queues["caution"] and "take its traffic" in sharing["message"]


def test_cpus_must_be_online_and_should_be_near_the_nic(host: FakeHost) -> None:
    [far] = host.faults("--nic", NIC, "--cpus", "2-5")
    assert far["level"] == "warning"
    assert far["message"].endswith("CPUs 2-3 are not; give the EAL -l 4-5,14-15")
    [missing] = host.faults("--nic", NIC, "--cpus", "15-16")
    assert missing["level"] == "problem" and "CPUs 16 are not online" in missing["message"]
    host.write(f"sys/bus/pci/devices/{NIC}/numa_node", -1)
    assert "numa" not in [each["check"] for each in host.faults("--nic", NIC, "--cpus", "2-5")]


def test_outside_the_service_better_cpus_come_in_a_whole_command(host: FakeHost) -> None:
    account = "setpriv --reuid=65534 --regid=65534 --init-groups --reset-env"
    ending = '-- --data /srv/data --nic-address "${NIC_ADDRESS:?}"'
    [far] = host.faults("--nic", NIC, "--cpus", "2-5")
    assert far["fix"] == f"{account} dorsald -l 4-5,14-15 --in-memory --allow {NIC} {ending}"
    assert "NIC_ADDRESS" in far["caution"]
    host.add_interface("eth1")
    host.write("sys/class/net/eth1/device/numa_node", 1)
    [far] = host.faults("--af-xdp", "eth1", "--cpus", "2-5")
    assert re.search(r"--ambient-caps=\S*\+sys_admin dorsald -l 4-5,14-15 --no-pci ", far["fix"])
    assert far["fix"].endswith(f"--vdev net_af_xdp0,iface=eth1,queue_count=4 {ending}")
    assert " -m 256 " in far["fix"]
    host.add_interface("eth1", queues=32)
    _, far = host.faults("--af-xdp", "eth1", "--cpus", "2-5")
    assert " -m 512 " in far["fix"]


def test_that_command_starts_a_server(host: FakeHost) -> None:
    data = host.root / "it's data"
    host.write("sys/devices/system/cpu/online", min(os.sched_getaffinity(0)))
    [missing] = host.faults("--cpus", "1023", "--user", "root", "--data", str(data))
    command = f"exec {missing['fix']} --listen 127.0.0.1:0 --lookup-port 0"
    environment = {"PATH": f"{built('dorsald').parent}:{os.defpath}",
                   "RUNTIME_DIRECTORY": str(host.root)}
    with subprocess.Popen(["bash", "-c", command], env=environment, text=True,
                          stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline().startswith("dorsald ready")
        finally:
            server.kill()
    assert (data / "hbase.version").exists()


def test_limits_are_those_of_the_shell_or_of_the_process_named(host: FakeHost) -> None:
    host.set_limits(77, 4096, 8388608)
    assert fixes(host, *ON_NIC, "--pid", "77") == [
        ("warning", "prlimit --pid 77 --nofile=524288"),
        ("problem", "prlimit --pid 77 --memlock=unlimited")]
    assert fixes(host, *ON_NIC, "--pid", "78") == [("problem", None)]
    host.set_limits("self", 4096, "unlimited")
    assert fixes(host, *ON_NIC) == [("warning", "prlimit --pid $$ --nofile=524288")]


def test_the_data_directory_must_be_reachable_and_writable(host: FakeHost) -> None:
    assert host.faults("--data", "/srv/data/new/deeper") == []
    assert fixes(host, "--data", "/srv/new") == [
        ("problem", "install -d -m 750 -o nobody /srv/new")]
    assert fixes(host, "--data", "/") == [("problem", "install -d -m 750 -o nobody /dorsal")]
    host.write("srv/hbase/hbase.version", "")
    [others] = host.faults("--data", "/srv/hbase")
    assert others["fix"].startswith("chown -R -- nobody /srv/hbase ") and others["caution"]
    assert "Not a directory" in host.faults("--data", "/proc/mounts")[0]["message"]
    host.make_directory("srv", 0o700)
    assert fixes(host) == [("problem", "chmod a+x /srv")]


def test_the_data_needs_a_writable_disk(host: FakeHost) -> None:
    host.write("proc/mounts", "a / ext4 rw 0 0\nb /srv/d tmpfs ro 0 0")
    assert host.faults() == []
    host.write("proc/mounts", "b /srv xfs ro 0 0\na / ext4 rw 0 0")
    assert fixes(host) == [("problem", "mount -o remount,rw /srv")]
    host.write("proc/mounts", "a / ext4 rw 0 0\nb /srv/data tmpfs rw 0 0")
    assert "is a tmpfs" in host.faults()[0]["message"]


def test_another_place_is_new_reachable_and_on_the_roomiest_disk(host: FakeHost) -> None:
    def place() -> str | None:
        [fault] = host.faults("--data", "/proc/mounts")
        return fault["fix"] and shlex.split(fault["fix"].removeprefix("install -d -m 750 "))[2]

    assert place() is None
    host.set_room("var/lib", "1g")
    assert place() == "/var/lib/dorsal-data"
    mounts = {"mnt/big disk": "xfs rw", "mnt/frozen": "xfs ro", "mnt/remote": "nfs rw",
              "mnt/memory": "tmpfs rw", "mnt/private/disk": "xfs rw", "boot": "ext4 rw"}
    for index, path in enumerate(mounts):
        host.set_room(path, f"{2 + index}g")
    host.make_directory("mnt/private", 0o700)
    host.write("proc/mounts", "\n".join(f"a /{path} {kind} 0 0" for path, kind in mounts.items())
               .replace("big disk", "big\\040disk"))
    assert place() == "/mnt/big disk/dorsal-data"


def test_a_directory_that_exists_is_not_offered(host: FakeHost) -> None:
    host.make_directory("var/lib/dorsal-data")
    assert fixes(host, "--data", "/proc/mounts") == [("problem", None)]


def test_a_link_to_nothing_is_not_a_directory_to_be_made(host: FakeHost) -> None:
    (host.root / "srv/data/link").symlink_to("absent")
    host.set_room("var/lib", "1g")
    [fault] = host.faults("--data", "/srv/data/link")
    assert fault["level"] == "problem" and "a link to nothing" in fault["message"]
    assert "mount that instead" in fault["caution"]


def test_data_in_memory_is_copied_once_no_server_has_it(host: FakeHost) -> None:
    host.write("proc/mounts", "a / ext4 rw 0 0\nb /srv tmpfs rw 0 0")
    host.write("srv/my data/hbase.version", "old")
    host.set_room("var/lib", "1g")
    [fault] = host.faults("--data", "/srv/my data", "--user", "root")
    assert "stop the server" in fault["caution"] and "cluster" in fault["caution"]
    old, new = host.root / "srv/my data", host.root / "var/lib/dorsal-data"
    directory = os.open(old, os.O_RDONLY)
    fcntl.flock(directory, fcntl.LOCK_SH)
    assert apply(host, fault["fix"]) != 0 and not new.exists()
    os.close(directory)
    assert apply(host, fault["fix"]) == 0
    assert (new / "hbase.version").read_text() == (old / "hbase.version").read_text() == "old\n"
    assert (old.stat().st_mode & 0o777, new.stat().st_mode & 0o777) == (0o755, 0o750)
    (new / "hbase.version").write_text("newer")
    assert apply(host, fault["fix"]) != 0 and (new / "hbase.version").read_text() == "newer"

    os.truncate(old / "hbase.version", 1 << 30)
    assert fixes(host, "--data", "/srv/my data", "--user", "root") == [("warning", None)]


@pytest.mark.parametrize("size, level", [("100m", "problem"), ("1g", "warning")])
def test_a_full_disk_is_left_or_else_explained(host: FakeHost, size: str, level: str) -> None:
    def remedy() -> str:
        [fault] = host.faults("--user", "root", with_space=True)
        assert fault["level"] == level
        return str(fault["fix"])

    host.write("proc/mounts", "a / ext4 rw 0 0\nb /srv/data xfs rw 0 0")
    host.set_room("srv/data", size)
    host.set_room("var/lib", "3g")
    assert remedy() == "du -x -h -d 3 /srv/data | sort -h | tail -n 20"
    host.set_room("var/lib", "4g")
    assert remedy() == "install -d -m 750 -o root /var/lib/dorsal-data"


@pytest.mark.parametrize("before, after", [("/home/data", "/var/lib/dorsal-data"),
                                           ("/srv/other", "/srv/other")])
def test_the_service_is_told_of_a_move_only_if_the_data_was_its_own(host: FakeHost, before: str,
                                                                    after: str) -> None:
    host.add_service_user()
    host.make_directory("home/data", 0o777)
    host.set_room("var/lib", "1g")
    host.write("etc/dorsal/hbase-site.xml", f"<value>{before}</value>")
    [fault] = host.faults("--user", "dorsal", "--data", "/home/data")
    making, telling = fault["fix"].split(" && ")
    assert making == "install -d -m 750 -o dorsal /var/lib/dorsal-data"
    assert apply(host, telling) == 0
    assert (host.root / "etc/dorsal/hbase-site.xml").read_text() == f"<value>{after}</value>\n"


@pytest.mark.parametrize("name", ["my data", "it's $HOME; `id` *", "a\nb\\n\x1b[2J", "données"])
def test_a_path_stays_one_word_of_a_fix(host: FakeHost, name: str) -> None:
    [fault] = host.faults("--data", f"/srv/{name}")
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {fault['fix']}"], check=True,
                           capture_output=True, text=True).stdout.split("\0")
    assert words == ["install", "-d", "-m", "750", "-o", "nobody", f"/srv/{name}", ""]
    printed = host.run("--data", f"/srv/{name}").stdout
    assert f" {fault['fix']}\n" in printed and "\x1b" not in printed


@pytest.mark.parametrize("options, complaint", [
    (["--nic", "eth9"], "eth9 is no NIC"),
    (["--af-xdp", "eth9"], "no interface eth9"),
    (["--user", "no-such-user"], "no user no-such-user"),
    (["--data", ""], "--data"),
    *((["--cpus", cpus], "--cpus takes") for cpus in ["3-1", "1,", "-1", "0-99999", "0x3"]),
])
def test_a_mistake_is_explained(host: FakeHost, options: list[str], complaint: str) -> None:
    result = host.run(*options)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
