"""The same random operations go to stock HBase and to dorsald; see java/differential/."""

import os
from pathlib import Path

from harness import jvm
from harness.dorsald import Dorsald
from harness.machine import ROOT
from harness.stock_hbase import StockHBase
from junit import run_packages

# Neither server may flush or compact unasked, or let a scanner expire.
SETTINGS = {
    "hbase.hstore.compaction.min": 100,
    "hbase.hregion.majorcompaction": 0,
    "hbase.regionserver.optionalcacheflushinterval": 0,
    "hbase.regionserver.maxlogs": 10_000,
    "hbase.client.scanner.timeout.period": 600_000,
}
STOCK_SETTINGS = {
    **SETTINGS,
    "hbase.io.compress.zstd.codec": "org.apache.hadoop.hbase.io.compress.zstd.ZstdCodec",
    # A region splits again only when its references have been archived.
    "hbase.hfile.compaction.discharger.interval": 200,
    # Every family of every table would hold 2 MiB, which would bring on flushes.
    "hbase.hregion.memstore.mslab.enabled": "false",
    "hbase.wal.provider": "filesystem",
}


def test_dorsald_answers_as_stock_hbase(tmp_path: Path) -> None:
    flags = ("-Xmx4g",) if "DORSAL_OPERATIONS" in os.environ else jvm.SHORT_LIVED
    recordings = Path(os.environ.get("DORSAL_RECORDINGS", tmp_path / "recordings"))
    with StockHBase(tmp_path / "stock", settings=STOCK_SETTINGS, jvm_flags=flags) as stock, \
            Dorsald(tmp_path, lcores=2, settings=SETTINGS) as dorsal:
        run_packages(["differential"], tmp_path, dorsal,
                     {"oraclePort": stock.lookup_port, "recordings": recordings,
                      "page": ROOT / "docs/compatibility.md"})
