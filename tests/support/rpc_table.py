"""Tables over rpc_connection. A Table only makes calls, so any connection can send them.

    table = create_table(server, "t", split_keys=[b"m"])
    with connect(server) as connection:
        connection.call(table.put(b"row", {b"f:q": b"value"}))
        assert columns(connection.call(table.get(b"row")).cells) == {b"f:q": b"value"}

A row's content is a dict from b"family:qualifier" to the value.
"""

import socket
from bisect import bisect_right
from itertools import count, groupby
from typing import Any, Callable, Iterable, Mapping, Sequence

from harness.server import Server
from support.messages import pb
from support.rpc_connection import Call, Cell, Connection, Reply, RpcError, greeting, varint

Columns = Mapping[bytes, bytes]
Dial = Callable[[tuple[str, int]], socket.socket]


def connect(server: Server, service: str = "ClientService", *, opening: bytes | None = None,
            dial: Dial = socket.create_connection) -> Connection:
    port = server.master_port if service == "MasterService" else server.port
    return Connection(dial((server.host, port)), greeting(service) if opening is None else opening)


def columns(cells: Iterable[Cell]) -> Columns:
    return {cell.family + b":" + cell.qualifier: cell.value for cell in cells}


def rows(cells: Iterable[Cell]) -> dict[bytes, Columns]:
    return {row: columns(same) for row, same in groupby(cells, lambda cell: cell.row)}


def as_long(number: int) -> bytes:
    return number.to_bytes(8, "big", signed=True)


def if_equal(row: bytes, column: bytes, value: bytes) -> Any:
    """A Condition. An empty value asks whether the column is absent."""
    family, qualifier = column.split(b":", 1)
    operand = b"\n" + varint(len(value)) + value  # Field 1 of field 1.
    comparator = b"\n" + varint(len(operand)) + operand
    return pb.Condition(row=row, family=family, qualifier=qualifier, compare_type="EQUAL",
                        comparator={"name": "org.apache.hadoop.hbase.filter.BinaryComparator",
                                    "serialized_comparator": comparator})


def check_actions(reply: Reply) -> None:
    """Raises RpcError if the call has failed, or any action of a Multi."""
    for region in getattr(reply.checked().response, "regionActionResult", ()):
        for outcome in (region, *region.resultOrException):
            if outcome.HasField("exception"):
                raise RpcError(f"{outcome.exception.name}: {outcome.exception.value!r}")


class Table:
    def __init__(self, region_names: Mapping[bytes, bytes]) -> None:
        """Takes the regions' names by start key."""
        self.start_keys = sorted(region_names)
        self._region_names = region_names

    def region(self, row: bytes) -> dict[str, Any]:
        start_key = self.start_keys[bisect_right(self.start_keys, row) - 1]
        return {"type": "REGION_NAME", "value": self._region_names[start_key]}

    def get(self, row: bytes) -> Call:
        return Call("Get", pb.GetRequest(region=self.region(row), get={"row": row}))

    def put(self, row: bytes, content: Columns, durability: str = "USE_DEFAULT") -> Call:
        """The cells travel in the protobuf, as those of Java's single Put do."""
        mutation = pb.MutationProto(row=row, mutate_type="PUT", durability=durability)
        for column, value in content.items():
            family, qualifier = column.split(b":", 1)
            mutation.column_value.add(family=family).qualifier_value.add(qualifier=qualifier,
                                                                         value=value)
        return Call("Mutate", pb.MutateRequest(region=self.region(row), mutation=mutation))

    def increment(self, row: bytes, amounts: Mapping[bytes, int], nonce: int = 0) -> Call:
        call = self.put(row, {column: as_long(amount) for column, amount in amounts.items()})
        call.request.mutation.mutate_type = pb.MutationProto.INCREMENT
        call.request.mutation.nonce = nonce
        return call

    def delete(self, row: bytes) -> Call:
        return Call("Mutate", pb.MutateRequest(region=self.region(row),
                                               mutation={"row": row, "mutate_type": "DELETE"}))

    def multi(self, changes: Mapping[bytes, Columns]) -> Call:
        """Puts each row's content, in a cell block, or deletes the row if its content is empty."""
        request = pb.MultiRequest()
        cells = []
        indexes = count()
        for region, region_rows in groupby(sorted(changes), self.region):
            actions = request.regionAction.add(region=region).action
            for row in region_rows:
                content = changes[row]
                actions.add(index=next(indexes), mutation={
                    "row": row, "mutate_type": "PUT" if content else "DELETE",
                    "associated_cell_count": len(content)})
                cells += [Cell(row, *column.split(b":", 1), value)
                          for column, value in content.items()]
        return Call("Multi", request, cells)

    def open_scanner(self, start_row: bytes, row_count: int, **fields: Any) -> Call:
        """Scans from that row to the end of its region. fields are the ScanRequest's."""
        return Call("Scan", pb.ScanRequest(region=self.region(start_row),
                                           scan={"start_row": start_row},
                                           number_of_rows=row_count, **fields))

    def read_all(self, connection: Connection) -> dict[bytes, Columns]:
        cells = []
        for start_key in self.start_keys:
            reply = connection.call(self.open_scanner(start_key, 1000))
            cells += reply.cells
            while reply.response.more_results_in_region:
                reply = connection.call(next_rows(reply.response.scanner_id, 1000))
                cells += reply.cells
        return rows(cells)


def next_rows(scanner_id: int, row_count: int, **fields: Any) -> Call:
    return Call("Scan", pb.ScanRequest(scanner_id=scanner_id, number_of_rows=row_count, **fields))


def find_table(connection: Connection, name: str) -> Table:
    """Looks the table's regions up in meta, where a region's row is its name."""
    meta = Table({b"": b"hbase:meta,,1"}).read_all(connection)
    regions = {row: pb.RegionInfo.FromString(content[b"info:regioninfo"].removeprefix(b"PBUF"))
               for row, content in meta.items() if row.startswith(f"{name},".encode())}
    return Table({info.start_key: row for row, info in regions.items() if not info.split})


def create_table(server: Server, name: str, families: Sequence[bytes] = (b"f",),
                 split_keys: Sequence[bytes] = (), dial: Dial = socket.create_connection,
                 options: Mapping[str, object] | None = None, scope: int | None = None) -> Table:
    """For dorsald, which has finished with the table by the time it replies."""
    scoped = [] if scope is None else [{"first": b"REPLICATION_SCOPE", "second": b"%d" % scope}]
    schema = pb.TableSchema(table_name={"namespace": b"default", "qualifier": name.encode()},
                            column_families=[{"name": family, "attributes": scoped}
                                             for family in families],
                            attributes=[{"first": key.encode(), "second": str(value).encode()}
                                        for key, value in (options or {}).items()])
    with connect(server, "MasterService", dial=dial) as master:
        master.call(Call("CreateTable",
                         pb.CreateTableRequest(table_schema=schema, split_keys=split_keys)))
    with connect(server, dial=dial) as connection:
        table = find_table(connection, name)
    assert table.start_keys == sorted([b"", *split_keys])
    return table
