"""Dorsal's .proto files against the descriptors that are compiled into HBase's jar."""

import subprocess
from pathlib import Path

from harness.machine import ROOT
from junit import run_packages


def test_protos_are_a_subset_of_hbases(tmp_path: Path) -> None:
    descriptors = tmp_path / "descriptors"
    subprocess.run(["protoc", f"--proto_path={ROOT}", f"--descriptor_set_out={descriptors}",
                    *sorted(ROOT.glob("base/proto/*.proto"))], check=True)
    run_packages(["protos"], tmp_path, properties={"descriptors": descriptors})
