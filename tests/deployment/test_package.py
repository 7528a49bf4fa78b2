"""What tools/package makes: installed away from the checkout, run by its unit, and purged."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Iterator

import pytest

from harness.machine import LOOPBACK, ROOT, built, free_ports
from harness.veth import NIC_ADDRESS, SERVER_IP, veth_network
from installation import PREFIX, Installation, install


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def prose_of(page: Path) -> str:
    return re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)


@pytest.fixture(scope="module")
def packages(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    made = output_of("env", "DEB_BUILD_OPTIONS=noautodbgsym", "DPKG_DEB_COMPRESSOR_TYPE=none",
                     ROOT / "tools/package", tmp_path_factory.mktemp("packages"))
    return {path.name.split("_")[0]: path for path in map(Path, made.splitlines())}


@pytest.fixture
def installed(packages: dict[str, Path], tmp_path: Path) -> Iterator[Installation]:
    with install(packages["dorsal"], tmp_path / "root") as installation:
        yield installation


def test_the_service_serves_without_privileges_and_its_data_outlasts_a_purge(
        installed: Installation) -> None:
    port, lookup_port = free_ports(2)
    # Without EAL options, dorsald gives itself --no-pci.
    variables = {"DORSALD_OPTIONS": f"--listen {LOOPBACK}:{port} --lookup-port {lookup_port}"}
    ctl = ("dorsalctl", "--bootstrap", f"{LOOPBACK}:{port}")
    with installed.service(variables) as service:
        status = Path(f"/proc/{service.process.pid}/status").read_text()
        assert "dorsald" in status and not re.search(r"^[UG]id:.*\b0\b", status, re.M)
        assert re.search(r"^CapEff:\s+0+$", status, re.M)
        installed.run(*ctl, "create", "t", "f")
        installed.run(*ctl, "put", "t", "row", "f:q", "kept")
        assert f",{port}," in installed.run("dorsalctl", "stats", "server", "--json")
        assert "only root and the user dorsal" in installed.run(
            "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "dorsalctl", "stats",
            status=3)
        service.stop()

    installed.dpkg("--purge", "dorsal")
    assert not (installed.root / "usr").exists() and not (installed.root / "etc/dorsal").exists()
    [package] = installed.root.glob("*.deb")
    installed.dpkg("--install", f"{PREFIX}/{package.name}")
    with installed.service(variables):
        assert "kept" in installed.run(*ctl, "get", "t", "row")


def test_with_its_drop_in_it_serves_on_af_xdp_even_after_a_kill(installed: Installation) -> None:
    variables = {"XDP_INTERFACE": "s0",
                 "EAL_OPTIONS": f"-l {min(os.sched_getaffinity(0))} --no-pci --no-huge "
                                "--no-shconf -m 256 --vdev net_af_xdp0,iface=s0",
                 "DORSALD_OPTIONS": f"--nic-address {NIC_ADDRESS}"}
    ctl = ("dorsalctl", "--bootstrap", f"{SERVER_IP}:16020")
    with veth_network() as network:
        with installed.service(variables, "af-xdp.conf", network.server):
            installed.run(*ctl, "create", "t", "f", network=network.client)
            installed.run(*ctl, "put", "t", "row", "f:q", "kept", network=network.client)
        with installed.service(variables, "af-xdp.conf", network.server) as service:
            assert "kept" in installed.run(*ctl, "get", "t", "row", network=network.client)
            assert "net_af_xdp0" in installed.run("dorsalctl", "stats", "ports")
            service.stop()


def test_systemd_accepts_the_unit_and_its_drop_ins(installed: Installation, tmp_path: Path) -> None:
    assert not list(installed.root.glob("etc/systemd/system/*/dorsal.service")), "it is enabled"
    unit = tmp_path / "dorsal.service"
    unit.write_text(installed.unit.read_text().replace("/usr/bin", f"{installed.root}/usr/bin"))
    (tmp_path / "dorsal.service.d").symlink_to(installed.root / "usr/share/dorsal")
    result = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], text=True,
                            capture_output=True)
    assert result.returncode == 0 and "dorsal" not in result.stderr, result.stderr


def test_the_doctor_knows_the_service(installed: Installation) -> None:
    def findings(*options: str, status: int) -> list[dict[str, str]]:
        printed = installed.run("dorsalctl", "doctor", "--json", *options, status=status)
        return [json.loads(line) for line in printed.splitlines()]

    assert any("/var/lib/dorsal/data will be made" in each["message"]
               for each in findings(status=0))
    faults = findings("--data", "/usr/data", "--cpus", "1023", status=8)
    assert any("cannot keep data in /usr" in each["message"] for each in faults)
    [fix] = [each["fix"] for each in faults if each["check"] == "numa"]
    environment = installed.root / "etc/dorsal/dorsald.env"
    for options in ("-l 1023 --no-pci", "--no-pci"):
        environment.write_text(f'EAL_OPTIONS="{options}"\n')
        installed.run("bash", "-c", fix.replace("/etc/", f"{PREFIX}/etc/"))
        assert re.fullmatch(r'EAL_OPTIONS="-l (?!1023)\d+ --no-pci"\n', environment.read_text())


def test_the_manual_pages_hold_all_of_the_help(installed: Installation) -> None:
    commands = re.findall(r"^  ([a-z][-a-z]*)  ", output_of(built("dorsalctl"), "--help"), re.M)
    assert {"put", "doctor"} <= set(commands)
    for program, *command in [["dorsald"], ["dorsal-bench"], ["dorsalctl"],
                              *(["dorsalctl", command] for command in commands)]:
        [page] = installed.root.glob(f"usr/share/man/man?/{program}.?.gz")
        roff = output_of("zcat", page)
        assert "/usr/local" not in roff
        text = re.sub(r"\\f.|\\&|\s", "", re.sub(r"^\.\w+", "", roff, flags=re.M))
        text = text.replace("\\-", "-").replace("\\(aq", "'").replace("\\e", "\\")
        lines = output_of(built(program), *command, "--help").splitlines()
        for line in lines[:-1] if command else lines:
            assert "".join(line.removeprefix("Usage:").removesuffix(":").split()) in text


def test_the_links_of_the_installed_docs_resolve(packages: dict[str, Path], tmp_path: Path) -> None:
    output_of("dpkg-deb", "--extract", packages["dorsal"], tmp_path)
    links = [(page, target) for page in tmp_path.glob("usr/share/doc/dorsal/**/*.md")
             for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose_of(page))]
    assert links
    assert [(page.name, target) for page, target in links
            if not (page.parent / target).exists()] == []


def test_the_library_has_packages_of_its_own(packages: dict[str, Path], tmp_path: Path) -> None:
    for name in ("libdorsal0", "libdorsal-dev"):
        output_of("dpkg-deb", "--extract", packages[name], tmp_path)
    [description] = tmp_path.glob("usr/lib/*/pkgconfig/dorsal.pc")
    assert "prefix=/usr\n" in description.read_text()
    assert (description.parents[1] / "libdorsal.so").is_file()
    assert (tmp_path / "usr/include/dorsal.h").is_file()
    output_of("cc", "-fsyntax-only", tmp_path / "usr/include/dorsal_endpoint.h")


def test_meson_install_keeps_an_edited_configuration(tmp_path: Path) -> None:
    command = ("meson", "install", "-C", built(""), "--no-rebuild", "--destdir", tmp_path)
    output_of(*command)
    [site] = tmp_path.rglob("hbase-site.xml")
    site.write_text("edited")
    output_of(*command)
    assert site.read_text() == "edited"
