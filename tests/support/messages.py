"""The messages of base/proto as classes: pb.GetRequest and so on."""

import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

from harness.machine import ROOT


def _compile() -> SimpleNamespace:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "descriptors")
        subprocess.run(["protoc", f"--proto_path={ROOT}", f"--descriptor_set_out={output}",
                        *sorted(ROOT.glob("base/proto/*.proto"))], check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
    classes = message_factory.GetMessages(list(files))
    return SimpleNamespace(**{name.removeprefix("pb."): each for name, each in classes.items()})


pb = _compile()
_STEMS = {"SplitRegion": "SplitTableRegion", "SwitchSnapshotCleanup": "SetSnapshotCleanup",
          "DispatchMergingRegions": "DorsalDispatchMergingRegions",
          "ExecService": "CoprocessorService", "ExecRegionServerService": "CoprocessorService"}


def message_of(method: str, kind: str) -> Any:
    """The class of a method's "Request" or "Response"."""
    return getattr(pb, _STEMS.get(method, method[0].upper() + method[1:]) + kind)
