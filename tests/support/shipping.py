"""ReplicateWALEntry calls, as a replication source makes them."""

import socket
from typing import NamedTuple, Sequence
from uuid import UUID

from harness.server import Server
from support.messages import pb
from support.rpc_connection import CODEC, Call, Cell, Connection, delimited, greeting
from support.rpc_table import Dial, connect

SOURCE_ID = UUID("11111111-2222-3333-8444-555555555555")


class Entry(NamedTuple):
    table: str
    cells: Sequence[Cell]
    cluster_ids: Sequence[UUID] = (SOURCE_ID,)
    write_time: int = 1


def cluster_id_field(cluster_id: UUID) -> bytes:
    """Field 8 of a WALKey, which wal.proto leaves to a codec written by hand."""
    high, low = divmod(cluster_id.int, 2**64)
    return b"\x42" + delimited(pb.UUID(most_sig_bits=high, least_sig_bits=low))


def shipment(*entries: Entry) -> Call:
    request = pb.ReplicateWALEntryRequest()
    for number, entry in enumerate(entries):
        added = request.entry.add(associated_cell_count=len(entry.cells), key={
            "encoded_region_name": b"0" * 32, "table_name": entry.table.encode(),
            "log_sequence_number": number, "write_time": entry.write_time})
        added.key.MergeFromString(b"".join(map(cluster_id_field, entry.cluster_ids)))
    return Call("ReplicateWALEntry", request, [cell for entry in entries for cell in entry.cells])


def connect_as_source(server: Server, compressor: str | None = None,
                      dial: Dial = socket.create_connection) -> Connection:
    return connect(server, "AdminService", dial=dial,
                   opening=greeting("AdminService", CODEC + "WithTags", compressor=compressor))
