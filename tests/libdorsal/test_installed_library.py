"""libdorsal as meson installs it: its exports, and the examples of docs/client.md."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness.dorsald import Dorsald
from harness.machine import ROOT, built


def output_of(*command: object, **environment: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          text=True, timeout=300,
                          env={**os.environ, **{k: str(v) for k, v in environment.items()}}).stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    root = tmp_path_factory.mktemp("installed")
    output_of("meson", "install", "-C", built(""), "--no-rebuild", "--destdir", root)
    return root


def test_it_exports_its_api_alone_and_needs_little(installed: Path) -> None:
    [library] = installed.rglob("libdorsal.so")
    [header] = installed.rglob("dorsal.h")
    declared = set(re.findall(r"^(?!static|typedef)\w.*\b(dorsal_\w+)\(", header.read_text(), re.M))
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert set(exported) == declared and "dorsal_connect" in declared
    needed = re.findall(r"NEEDED +(\S+)\.so", output_of("objdump", "--private-headers", library))
    assert {name for name in needed if not name.startswith("ld-")} == {"libc", "libprotobuf-c"}


def test_the_manuals_examples_print_what_it_says(installed: Path, tmp_path: Path) -> None:
    [package] = installed.rglob("dorsal.pc")
    flags = output_of("pkg-config", "--cflags", "--libs", "dorsal", PKG_CONFIG_PATH=package.parent,
                      PKG_CONFIG_SYSROOT_DIR=installed).split()
    manual = (ROOT / "docs/client.md").read_text()
    examples = re.findall(r"```c\n(.*?)```\n\n```text\n(.*?)```", manual, re.S)
    assert len(examples) == manual.count("```c\n") > 0
    with Dorsald(tmp_path) as server:
        for source, expected in examples:
            (tmp_path / "example.c").write_text(source)
            output_of("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror",
                      tmp_path / "example.c", "-o", tmp_path / "example", *flags)
            assert output_of(tmp_path / "example", f"{server.host}:{server.port}",
                             LD_LIBRARY_PATH=package.parent.parent) == expected
