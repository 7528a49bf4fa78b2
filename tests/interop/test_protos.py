"""Dorsal's .proto files and its list of methods, against the descriptors in HBase's jar."""

import subprocess
from pathlib import Path

from harness.dorsald import Dorsald
from harness.machine import ROOT
from junit import run_packages


def test_protos_and_methods_are_hbases(tmp_path: Path) -> None:
    descriptors = tmp_path / "descriptors"
    subprocess.run(["protoc", f"--proto_path={ROOT}", f"--descriptor_set_out={descriptors}",
                    *sorted(ROOT.glob("base/proto/*.proto"))], check=True)
    with Dorsald(tmp_path) as server:
        run_packages(["protos"], tmp_path, server,
                     {"descriptors": descriptors, "page": ROOT / "docs/compatibility.md"})
