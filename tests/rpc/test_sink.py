"""ReplicateWALEntry, call by call. tests/cluster/ has it between real clusters."""

import gzip
import struct
from typing import Any, Callable, Iterator
from uuid import UUID

import pytest

from harness.dorsald import Dorsald
from support.admin import ask, content_of, name, split
from support.messages import pb
from support.rpc_connection import (Call, Cell, Connection, RpcError, decode_cells, encode_cell,
                                    take_delimited)
from support.rpc_table import connect, create_table
from support.shipping import SOURCE_ID, Entry, cluster_id_field, connect_as_source, shipment
from support.stats import read_list, wait_for_stats, wait_until

Start = Callable[..., Dorsald]
DELETE_VERSION, DELETE_FAMILY_VERSION, DELETE_COLUMN, DELETE_FAMILY = 8, 10, 12, 14
OTHER_ID = UUID("fedcba98-7654-3210-0123-456789abcdef")
GOOD = Cell(b"good", b"f", b"q", b"v", 5)


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    """Its host name resolves nowhere, as a DPDK port's address may lead nowhere from here."""
    settings = {"hbase.quota.enabled": "true",
                "hbase.unsafe.regionserver.hostname": "sink.invalid"}
    with Dorsald(tmp_path_factory.mktemp("sink"), lcores=2, settings=settings) as started:
        started.host = "127.0.0.1"
        create_table(started, "untouched")
        yield started


@pytest.fixture
def source(server: Dorsald) -> Iterator[Connection]:
    with connect_as_source(server) as connection:
        yield connection


def puts(table: str, count: int, value: bytes = b"v") -> list[Entry]:
    return [Entry(table, [Cell(b"%05d" % i, b"f", b"q", value, 5)]) for i in range(count)]


def test_cells_keep_their_timestamps_and_types(server: Dorsald, source: Connection) -> None:
    table = create_table(server, "kinds", [b"f", b"g"])
    cells = [Cell(b"a", b"f", b"", b"", 9, DELETE_FAMILY),
             Cell(b"a", b"f", b"", b"", 8, DELETE_FAMILY_VERSION),
             Cell(b"a", b"f", b"q", b"one", 7), Cell(b"a", b"g", b"q", b"", 6, DELETE_COLUMN),
             Cell(b"a", b"g", b"q", b"", 5, DELETE_VERSION), Cell(b"b", b"f", b"q", b"two", 0),
             Cell(b"b", b"g", b"", b"", 2**62)]
    source.call(shipment(Entry("kinds", cells[:6]), Entry("kinds", []),
                         Entry("default:kinds", cells[6:])))
    scan = table.open_scanner(b"", 10)
    scan.request.scan.attribute.add(name="_raw_", value=b"\xff")
    with connect(server) as client:
        assert client.call(scan).cells == cells


def test_a_cell_keeps_its_tags(server: Dorsald, source: Connection) -> None:
    create_table(server, "tagged")
    call = shipment(Entry("tagged", [GOOD] * 2))
    short_lived, long_lived = (struct.pack(">HBq", 9, 8, ttl_ms) for ttl_ms in (1, 2**50))
    source.call(call._replace(cells=[], raw_cells=encode_cell(GOOD, long_lived)
                              + encode_cell(GOOD._replace(row=b"expired"), short_lived)))
    assert list(content_of(server, "tagged")) == [b"good"]


def logged(server: Dorsald, table: str) -> Iterator[tuple[bytes, Cell]]:
    """Each of the table's cells in the WALs, with the bytes of its entry's key."""
    for path in server.data_dir.glob("WALs/*/*"):
        log = path.read_bytes()
        _, offset = take_delimited(log, len(b"PWAL"))
        while offset < len(log):
            key, offset = take_delimited(log, offset)
            for _ in range(pb.WALKey.FromString(key).following_kv_count):
                if pb.WALKey.FromString(key).table_name == table.encode():
                    yield key, next(decode_cells(log, offset))
                offset += 4 + struct.unpack_from(">I", log, offset)[0]


def test_the_wal_has_each_edits_own_cluster_ids(server: Dorsald, source: Connection) -> None:
    create_table(server, "origins")
    origins = [[SOURCE_ID], [OTHER_ID, SOURCE_ID], [], [SOURCE_ID]]
    source.call(shipment(*(Entry("origins", [GOOD._replace(row=b"row%d" % i)], ids)
                           for i, ids in enumerate(origins))))
    assert {cell.row: {each for each in (SOURCE_ID, OTHER_ID) if cluster_id_field(each) in key}
            for key, cell in logged(server, "origins") if cell.family == b"f"} == {
        b"row%d" % i: set(ids) for i, ids in enumerate(origins)}


def test_the_last_of_a_rows_edits_wins(server: Dorsald, source: Connection) -> None:
    """With one timestamp only the order tells. There are more origins than go at once."""
    create_table(server, "ordered", split_keys=[b"1", b"3"])
    origins = [[UUID(int=i // 7 % 3 if i < 300 else i)] for i in range(600)]
    source.call(shipment(*(Entry("ordered", [Cell(b"%d" % (i % 5), b"f", b"%d" % (i // 100),
                                                  b"%d" % i, 5)], ids)
                           for i, ids in enumerate(origins))))
    assert content_of(server, "ordered") == {
        b"%d" % row: {b"f:%d" % column: b"%d" % (100 * column + 95 + row) for column in range(6)}
        for row in range(5)}


def test_a_batch_larger_than_the_window_follows_a_split(server: Dorsald,
                                                        source: Connection) -> None:
    create_table(server, "large")
    create_table(server, "beside")
    source.call(shipment(*puts("large", 1)))
    split(server, "large", b"00300")
    pairs = zip(puts("large", 600, bytes(8000)), puts("beside", 600))
    source.call(shipment(*(entry for pair in pairs for entry in pair)))
    assert list(content_of(server, "large").values()) == [{b"f:q": bytes(8000)}] * 600
    assert len(content_of(server, "beside")) == 600


def test_calls_are_in_the_replication_class_whatever_their_priority(server: Dorsald) -> None:
    def admitted() -> int:
        return next(queue["calls"] for queue in read_list(server, "queues")
                    if queue["queue"] == "replication")

    create_table(server, "compressed")
    now_ms = server.telemetry("/dorsal/queues")["taken_at_ms"]
    wait_until(lambda: server.telemetry("/dorsal/queues")["taken_at_ms"] > now_ms)
    before = admitted()
    with connect_as_source(server, "org.apache.hadoop.io.compress.GzipCodec") as source:
        source.compress = gzip.compress
        for reply in source.pipeline([shipment(entry)._replace(priority=200 * (i % 2))
                                      for i, entry in enumerate(puts("compressed", 40))]):
            reply.checked()
    assert len(content_of(server, "compressed")) == 40
    wait_until(lambda: admitted() == before + 40)


def note(qualifier: bytes, value: bytes = b"") -> Cell:
    return Cell(b"METAROW", b"METAFAMILY", b"HBASE::" + qualifier, value, 5)


def test_markers_and_loads_that_are_to_stay_are_passed_over(server: Dorsald,
                                                            source: Connection) -> None:
    create_table(server, "noted")
    cells = [GOOD, note(b"BULK_LOAD", b"\x20\x01\x30\x00"), GOOD._replace(qualifier=b"r")]
    source.call(shipment(Entry("REPLICATION.SINK_TRACKER", [note(b"REPLICATION_MARKER")]),
                         Entry("noted", cells)))
    source.call(shipment())
    assert content_of(server, "noted") == {b"good": {b"f:q": b"v", b"f:r": b"v"}}


class Bytes(bytes):
    """Stands in for a request."""

    def SerializeToString(self) -> bytes:
        return self


def after_a_good_entry(*cells: Cell, suffix: bytes = b"", **fields: Any) -> Call:
    call = shipment(Entry("untouched", [GOOD]), Entry("untouched", cells, **fields))
    return call._replace(request=Bytes(call.request.SerializeToString() + suffix))


def with_entry(**fields: Any) -> Call:
    key = {"encoded_region_name": b"", "table_name": b"untouched", "log_sequence_number": 1,
           "write_time": 1}
    request = pb.ReplicateWALEntryRequest(entry=[{"key": key, **fields}])
    return after_a_good_entry(suffix=request.SerializeToString())


@pytest.mark.parametrize("call, reason", [
    (after_a_good_entry(note(b"BULK_LOAD", b"\x20\x01")), "bulk load, here into untouched, is not"),
    (with_entry(key_value_bytes=[b"x"]), "key_value_bytes is not implemented"),
    (with_entry(associated_cell_count=2**31 - 1), "too few cells"),
    (with_entry(associated_cell_count=-1), "negative"),
    (after_a_good_entry()._replace(raw_cells=encode_cell(GOOD)), "more cells than"),
    (with_entry(associated_cell_count=1)._replace(raw_cells=encode_cell(GOOD)[:-1]), "damaged"),
    (after_a_good_entry(GOOD._replace(type=255)), "neither a value nor"),
    (after_a_good_entry(GOOD._replace(row=b"")), "no row key"),
    (after_a_good_entry(GOOD._replace(timestamp=-1)), "timestamp is negative"),
    (after_a_good_entry(GOOD, cluster_ids=[SOURCE_ID] * 257), "limit of 256"),
    (after_a_good_entry(suffix=b"\x0a\x7f"), "it cannot be parsed"),
    (after_a_good_entry(suffix=b"\x0a\x01\x0a"), "WALEntry cannot be parsed"),
    (after_a_good_entry(suffix=b"\x0a\x03\x0a\x01\x12"), "WALKey cannot be parsed"),
    (after_a_good_entry(suffix=b"\x0a\x06\x0a\x04\x42\x02\x08\x01"), "lacks a half"),
    (after_a_good_entry(suffix=b"\x0a\x00"), "names no table"),
])
def test_a_refused_request_applies_nothing(server: Dorsald, source: Connection, call: Call,
                                           reason: str) -> None:
    with pytest.raises(RpcError, match=f"DoNotRetryIOException.*{reason}"):
        source.call(call)
    assert content_of(server, "untouched") == {}


def test_what_is_missing_is_named_by_the_class_that_a_source_looks_for(
        server: Dorsald, source: Connection) -> None:
    def expect(exception: str, table: str, cell: Cell = GOOD) -> None:
        with pytest.raises(RpcError, match=rf"^org\.apache\.hadoop\.hbase\.{exception}: "):
            source.call(shipment(Entry(table, [cell])))

    expect("TableNotFoundException", "passing")
    expect("DoNotRetryIOException", "no\0name")
    create_table(server, "passing")
    expect("regionserver.NoSuchColumnFamilyException", "passing", GOOD._replace(family=b"x"))
    source.call(shipment(Entry("passing", [GOOD])))
    ask(server, "DisableTable", table_name=name("passing"))
    expect("TableNotEnabledException", "passing")
    ask(server, "DeleteTable", table_name=name("passing"))
    expect("TableNotFoundException", "passing")
    with pytest.raises(RpcError, match="TableNotFoundException"):
        source.call(shipment(*(Entry(f"none{i}", [GOOD]) for i in range(300))))


def throttle(server: Dorsald, table: str, writes: int, unit: str) -> None:
    ask(server, "SetQuota", table_name=name(table), throttle={
        "type": "WRITE_NUMBER", "timed_quota": {"soft_limit": writes, "time_unit": unit}})


def test_a_quota_slows_edits_or_fails_them_for_now(server: Dorsald, source: Connection) -> None:
    create_table(server, "throttled")
    throttle(server, "throttled", 500, "SECONDS")
    source.call(shipment(*puts("throttled", 500)))
    source.call(shipment(*puts("throttled", 100, b"new")))
    assert content_of(server, "throttled")[b"00099"] == {b"f:q": b"new"}
    create_table(server, "barred")
    throttle(server, "barred", 1, "DAYS")
    source.call(shipment(*puts("barred", 1)))
    with pytest.raises(RpcError, match="^java.io.IOException: .*RpcThrottlingException"):
        source.call(shipment(*puts("barred", 1)))


def test_waiting_batches_neither_shut_out_writes_nor_hold_up_a_stop(start: Start) -> None:
    server = start(settings={"hbase.ipc.server.max.callqueue.size": "1m",
                             "hbase.quota.enabled": "true",
                             "replication.sink.client.ops.timeout": 2 * 10**9})
    table = create_table(server, "t")
    with connect_as_source(server) as source, connect_as_source(server) as other:
        source.call(shipment(*puts("t", 6, bytes(120_000))))  # Twice that is over the limit.

        create_table(server, "stuck")
        throttle(server, "stuck", 1, "DAYS")
        source.call(shipment(*puts("stuck", 1)))
        source.send([shipment(*puts("stuck", 1, bytes(10_000)))] * 20)
        wait_for_stats(server, calls_open=20)
        with pytest.raises(RpcError, match="CallQueueTooBigException"):
            other.call(shipment(*puts("t", 1, bytes(100_000))))
        with connect(server) as client:
            client.call(table.put(b"row", {b"f:q": bytes(900_000)}))
        server.stop()
        assert all("stopping" in str(reply.exception) for reply in source.receive_until_closed())
