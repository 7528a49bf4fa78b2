"""What HBase's Admin does, by single calls to a dorsald."""

from pathlib import Path
from typing import Any

from harness.dorsald import Dorsald
from support.messages import message_of, pb
from support.rpc_connection import Call
from support.rpc_table import Columns, Table, connect, find_table


def ask(server: Dorsald, method: str, service: str = "MasterService", **fields: Any) -> Any:
    with connect(server, service) as connection:
        return connection.call(Call(method, message_of(method, "Request")(**fields))).response


def name(qualifier: str | bytes, namespace: str = "default") -> dict[str, bytes]:
    return {"namespace": namespace.encode(),
            "qualifier": qualifier.encode() if isinstance(qualifier, str) else qualifier}


def locate(server: Dorsald, table: str) -> Table:
    with connect(server) as connection:
        return find_table(connection, table)


def content_of(server: Dorsald, table: str) -> dict[bytes, Columns]:
    with connect(server) as connection:
        return find_table(connection, table).read_all(connection)


def meta_rows(server: Dorsald, table: str) -> dict[bytes, Columns]:
    """Those of the table's regions, split parents included."""
    with connect(server) as connection:
        rows = Table({b"": b"hbase:meta,,1"}).read_all(connection)
    return {row: content for row, content in rows.items() if row.startswith(f"{table},".encode())}


def region_info(content: Columns, column: bytes = b"info:regioninfo") -> Any:
    return pb.RegionInfo.FromString(content[column].removeprefix(b"PBUF"))


def flush(server: Dorsald, table: str) -> None:
    ask(server, "FlushTable", table_name=name(table))


def split(server: Dorsald, table: str, row: bytes, *, at_middle: bool = False,
          **fields: Any) -> Any:
    """Splits the region that holds the row."""
    info = region_info(meta_rows(server, table)[locate(server, table).region(row)["value"]])
    return ask(server, "SplitRegion", region_info=info, split_row=None if at_middle else row,
               **fields)


def merge(server: Dorsald, table: str, *rows: bytes, **fields: Any) -> Any:
    """Merges the regions that hold the rows."""
    regions = locate(server, table)
    return ask(server, "MergeTableRegions", region=[regions.region(row) for row in rows], **fields)


def store_files(server: Dorsald, table: str, family: str = "f") -> list[Path]:
    return sorted(server.data_dir.glob(f"data/default/{table}/*/{family}/*"))
