"""libdorsal's parser of the filter language, against HBase's ParseFilter."""

from pathlib import Path

from harness.machine import built
from junit import run_packages


def test_filter_language_is_hbases(tmp_path: Path) -> None:
    run_packages(["filterlanguage"], tmp_path,
                 properties={"peer": built("tests/rpc/client/filter_language_peer")})
