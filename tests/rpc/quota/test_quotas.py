"""Throttles on a running dorsald. Most are by the day, so that no test depends on its speed."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Callable, Iterator

import pytest

from harness.dorsald import Dorsald
from support.admin import ask, flush, locate, name
from support.messages import pb
from support.rpc_connection import Call, Connection, Reply, RpcError, greeting
from support.rpc_table import Table, connect, create_table, next_rows
from support.stats import read_list

ENABLED = {"hbase.quota.enabled": "true"}
THROTTLED = "org.apache.hadoop.hbase.quotas.RpcThrottlingException"
ROWS = [b"%c%d" % (letter, digit) for letter in b"az" for digit in range(5)]
CONTENT = {b"f:q": bytes(976)}
ROW_BYTES = 1000  # As HBase counts a cell of that content.
LCORES = 3


def limit(server: Dorsald, kind: str, amount: int, unit: str = "DAYS", **owner: Any) -> None:
    ask(server, "SetQuota", **owner,
        throttle={"type": kind, "timed_quota": {"soft_limit": amount, "time_unit": unit}})


def connect_as(server: Dorsald, user: str) -> Connection:
    return connect(server, opening=greeting(user=user))


def count_admitted(connection: Connection, call: Call, tries: int = 20) -> int:
    replies = [connection.pipeline([call])[0] for _ in range(tries)]
    assert all("ThrottlingException" in (reply.exception or THROTTLED) for reply in replies)
    return sum(reply.exception is None for reply in replies)


def filled_table(server: Dorsald, title: str) -> Table:
    table = create_table(server, title, split_keys=[b"m"])
    with connect(server) as connection:
        connection.call(table.multi({row: CONTENT for row in ROWS}))
    return table


def multi_get(table: Table, rows: list[bytes]) -> Call:
    call = table.multi({row: {} for row in rows})
    for part in call.request.regionAction:
        for action in part.action:
            action.get.row = action.mutation.row
            action.ClearField("mutation")
    return call


def await_admissions(server: Dorsald, user: str, expected: dict[str, int]) -> None:
    deadline = time.monotonic() + 30
    while expected != (seen := {quota["type"]: quota["admitted"]
                                for quota in read_list(server, "quotas") if quota["user"] == user}):
        assert time.monotonic() < deadline, seen
        time.sleep(0.02)


def failures(reply: Reply) -> list[str]:
    return [part.exception.name for part in reply.response.regionActionResult]


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dorsald]:
    with Dorsald(tmp_path_factory.mktemp("quotas"), lcores=LCORES, settings=ENABLED) as running:
        yield running


@pytest.fixture(scope="module")
def table(server: Dorsald) -> Table:
    return filled_table(server, "t")


@pytest.fixture
def user(request: pytest.FixtureRequest) -> str:
    return re.sub(r"\W", "_", request.node.name)


@pytest.fixture
def client(server: Dorsald, user: str) -> Iterator[Connection]:
    with connect_as(server, user) as connection:
        yield connection


# A Get is admitted while there is room for its estimate: a block, or 64 units.
@pytest.mark.parametrize("kind, amount, method, admitted, phrase", [
    ("REQUEST_NUMBER", 5, "increment", 2, "number of requests"),
    ("READ_NUMBER", 5, "get", 5, "number of read requests"),
    ("WRITE_NUMBER", 5, "put", 5, "number of write requests"),
    ("REQUEST_SIZE", 3 * ROW_BYTES + 99, "put", 3, "request size limit"),
    ("READ_SIZE", 65536 + 3 * ROW_BYTES, "get", 4, "read size limit"),
    ("WRITE_SIZE", 3 * ROW_BYTES + 100, "put", 4, "write size limit"),
    ("REQUEST_CAPACITY_UNIT", 4, "put", 4, "request capacity unit"),
    ("READ_CAPACITY_UNIT", 66, "get", 3, "read capacity unit"),
    ("WRITE_CAPACITY_UNIT", 2, "put", 2, "write capacity unit"),
    ("ATOMIC_REQUEST_NUMBER", 6, "increment", 3, "atomic request number"),
    ("ATOMIC_WRITE_SIZE", 40, "increment", 2, "atomic write size"),
])
def test_each_type_refuses_in_its_own_words(server: Dorsald, table: Table, user: str,
                                            client: Connection, kind: str, amount: int,
                                            method: str, admitted: int, phrase: str) -> None:
    calls = {"get": table.get(b"a0"), "put": table.put(b"a0", CONTENT),
             "increment": table.increment(b"n", {b"f:n": 1})}
    limit(server, kind, amount, user_name=user)

    assert count_admitted(client, calls[method]) == admitted
    with pytest.raises(RpcError, match=f"^{THROTTLED}: .*: {phrase} exceeded - wait \\d"):
        client.call(calls[method])
    if not kind.startswith("REQUEST"):
        assert count_admitted(client, calls["put" if method == "get" else "get"]) == 20


@pytest.mark.plain_build_only
@pytest.mark.parametrize("unit, wait", [("MINUTES", "1min, 0ms"), ("HOURS", "1hr, 0ms"),
                                        ("DAYS", "24hrs, 0ms")])
def test_wait_follows_from_the_unit(server: Dorsald, table: Table, user: str, client: Connection,
                                    unit: str, wait: str) -> None:
    limit(server, "REQUEST_NUMBER", 1, unit, user_name=user)
    client.call(table.get(b"a0"))
    with pytest.raises(RpcError, match=f"wait {wait}\n"):
        client.call(table.get(b"a0"))


def test_cores_share_one_bucket_that_other_changes_leave_alone(server: Dorsald, table: Table,
                                                               user: str) -> None:
    limit(server, "READ_NUMBER", 25, user_name=user)
    admitted = 0
    with ExitStack() as stack:
        for index in range(4 * LCORES):
            connection = stack.enter_context(connect_as(server, user))
            admitted += count_admitted(connection, table.get(b"a0"), 3)
            limit(server, "WRITE_NUMBER", 1 + index, user_name=user)
        assert admitted == 25
        assert count_admitted(connection, Table({b"": b"hbase:meta,,1"}).get(b"t")) == 20


def test_high_limits_count_every_call_and_end_at_once(server: Dorsald, table: Table, user: str,
                                                      client: Connection) -> None:
    for kind in "REQUEST_NUMBER", "READ_NUMBER", "WRITE_NUMBER":
        limit(server, kind, 10**6, "MILLISECONDS", user_name=user)
    calls = [table.get(b"a0")] * 7 + [table.put(b"a0", CONTENT)] * 3 + [multi_get(table, ROWS)]
    assert not any(reply.exception for reply in client.pipeline(calls))

    await_admissions(server, user, {"REQUEST_NUMBER": 12, "READ_NUMBER": 9, "WRITE_NUMBER": 3})
    limit(server, "READ_NUMBER", 2, user_name=user)
    assert count_admitted(client, table.get(b"a0")) == 2


def test_only_admitted_writes_are_applied_while_limits_change(server: Dorsald, table: Table,
                                                              user: str,
                                                              client: Connection) -> None:
    def change_limits() -> None:
        for step in range(8):
            limit(server, "READ_SIZE", 65536 * (4 + step), user_name=user)
            limit(server, "WRITE_NUMBER", 50 + step, user_name=user)
            if step % 2:
                ask(server, "SetQuota", user_name=user, throttle={})
        limit(server, "WRITE_NUMBER", 1, user_name=user)

    calls = [table.increment(row, {b"f:count": 1}) for row in [b"b", b"y"] * 20]
    with ThreadPoolExecutor(1) as pool:
        changes = pool.submit(change_limits)
        replies = []
        while not changes.done():
            replies += client.pipeline(calls)
        changes.result()
    replies += client.pipeline(calls)
    ask(server, "SetQuota", user_name=user, throttle={})

    admitted = sum(reply.exception is None for reply in replies)
    assert 0 < admitted < len(replies)
    assert admitted == sum(int.from_bytes(cell.value, "big") for row in (b"b", b"y")
                           for cell in client.call(table.get(row)).cells)
    client.call(table.multi({b"b": {}, b"y": {}}))


@pytest.mark.parametrize("kind, amount", [("REQUEST_NUMBER", 1), ("ATOMIC_REQUEST_NUMBER", 1),
                                          ("REQUEST_SIZE", 1000), ("READ_CAPACITY_UNIT", 10)])
def test_full_bucket_admits_a_call_whose_estimate_exceeds_it(server: Dorsald, table: Table,
                                                             user: str, client: Connection,
                                                             kind: str, amount: int) -> None:
    limit(server, kind, amount, user_name=user)
    assert count_admitted(client, table.increment(b"n", {b"f:n": 1}), 1) == 1


def test_multi_fails_by_region_and_a_full_bucket_takes_any_batch(server: Dorsald, table: Table,
                                                                 user: str,
                                                                 client: Connection) -> None:
    limit(server, "WRITE_NUMBER", 2, user_name=user)
    rows = [b"c1", b"c2", b"c3", b"x1"]

    assert failures(client.call(table.multi({row: CONTENT for row in rows}))) == ["", THROTTLED]
    assert [len(client.call(table.get(row)).cells) for row in rows] == [1, 1, 1, 0]
    with pytest.raises(RpcError, match="wait 24hrs, 0ms"):
        client.call(table.put(b"x1", CONTENT))


def test_throttled_scan_goes_on_where_it_was_from_any_core(server: Dorsald, table: Table,
                                                           user: str, client: Connection) -> None:
    limit(server, "READ_NUMBER", 2, user_name=user)
    scanner = client.call(table.open_scanner(b"z", 1, next_call_seq=0)).response.scanner_id
    client.call(next_rows(scanner, 1, next_call_seq=1))
    third = next_rows(scanner, 1, next_call_seq=2)
    with ExitStack() as stack:
        for _ in range(2 * LCORES):
            assert count_admitted(stack.enter_context(connect_as(server, user)), third, 1) == 0
    ask(server, "SetQuota", user_name=user, throttle={})

    assert [cell.row for cell in client.call(third).cells] == [b"z2"]


def test_scan_returns_no_more_than_is_left(server: Dorsald, table: Table, user: str,
                                           client: Connection) -> None:
    limit(server, "READ_SIZE", 2500, user_name=user)
    first = client.call(table.open_scanner(b"z", 100))

    assert len(first.cells) == 3 and first.response.more_results_in_region
    assert count_admitted(client, next_rows(first.response.scanner_id, 100)) == 0


@pytest.mark.parametrize("method", ["get", "multi", "scan", "increment"])
def test_read_of_a_file_costs_its_block(server: Dorsald, user: str, client: Connection,
                                        method: str) -> None:
    stored = filled_table(server, method)
    client.call(stored.increment(b"a1", {b"f:n": 1}))
    flush(server, method)
    calls = {"get": stored.get(b"a0"), "multi": multi_get(stored, [b"a0"]),
             "scan": stored.open_scanner(b"", 1, close_scanner=True),
             "increment": stored.increment(b"a1", {b"f:absent": 1})}
    limit(server, "READ_SIZE", 65536 + 4 * ROW_BYTES, user_name=user)
    limit(server, "ATOMIC_READ_SIZE", 4 * ROW_BYTES, user_name=user)
    client.call(calls[method])

    assert count_admitted(client, stored.get(b"b")) == 0
    ask(server, "SetQuota", user_name=user, throttle={"type": "READ_SIZE"})
    assert count_admitted(client, calls["increment"], 1) == (method != "increment")


def test_table_and_namespace_bind_all_but_those_who_bypass(server: Dorsald, user: str,
                                                           client: Connection) -> None:
    shared = filled_table(server, "shared")
    limit(server, "READ_NUMBER", 3, table_name=name("shared"))
    limit(server, "READ_NUMBER", 5, namespace="default")
    try:
        assert count_admitted(client, shared.get(b"a0")) == 3
        ask(server, "SetQuota", table_name=name("shared"), remove_all=True)
        assert count_admitted(client, shared.get(b"a0")) == 2
        ask(server, "SetQuota", user_name=user, bypass_globals=True)
        limit(server, "READ_NUMBER", 7, user_name=user, table_name=name("shared"))
        assert count_admitted(client, shared.get(b"a0")) == 7
    finally:
        ask(server, "SetQuota", namespace="default", throttle={})


@pytest.mark.parametrize("request_fields, complaint", [
    ({"space_limit": {"quota": {"soft_limit": 1}}}, "space quota is not implemented"),
    ({"throttle": {"type": "REQUEST_HANDLER_USAGE_MS",
                   "timed_quota": {"soft_limit": 1, "time_unit": "SECONDS"}}},
     "REQUEST_HANDLER_USAGE_MS is not implemented"),
    ({"throttle": {"type": "READ_SIZE", "timed_quota": {"time_unit": "DAYS"}}}, "greater then 0"),
    ({"throttle": {"type": "READ_SIZE",
                   "timed_quota": {"soft_limit": 1, "time_unit": "NANOSECONDS"}}}, "time unit"),
    ({}, "takes one of"),
])
def test_bad_request_is_refused_by_name(server: Dorsald, request_fields: dict[str, Any],
                                        complaint: str) -> None:
    with pytest.raises(RpcError, match=f"DoNotRetryIOException.*{complaint}"):
        ask(server, "SetQuota", table_name=name("t"), **request_fields)


@pytest.mark.parametrize("is_marker", [False, True])
def test_change_that_a_later_timestamp_hides_is_an_error(server: Dorsald, user: str,
                                                         client: Connection,
                                                         is_marker: bool) -> None:
    quotas, row = locate(server, "hbase:quota"), f"u.{user}".encode()
    later = quotas.delete(row) if is_marker else quotas.put(row, {b"q:s": b"PBUF"})
    later.request.mutation.timestamp = 2**62
    for family in later.request.mutation.column_value:
        family.qualifier_value[0].timestamp = 2**62
    client.call(later)

    with pytest.raises(RpcError, match="DoNotRetryIOException.*later timestamp"):
        limit(server, "READ_NUMBER", 1, user_name=user)


def test_quota_with_an_endless_name_is_refused(server: Dorsald) -> None:
    with pytest.raises(RpcError, match="DoNotRetryIOException.*limit of 4096 bytes"):
        limit(server, "READ_NUMBER", 1, user_name="u" * 70000)


@pytest.mark.plain_build_only
def test_overfull_table_leaves_the_quotas_and_the_switch_working(
        start: Callable[..., Dorsald]) -> None:
    server = start(settings=ENABLED)
    get = create_table(server, "t").get(b"row")
    limit(server, "READ_NUMBER", 3, region_server="all")
    with connect(server) as client:
        client.call(locate(server, "hbase:quota").multi(
            {b"junk": {b"q:%d" % index: b"" for index in range(65536)}}))
        with pytest.raises(RpcError, match="more than the 65536 quotas"):
            limit(server, "READ_NUMBER", 4, region_server="all")
        assert count_admitted(client, get) == 3
        ask(server, "SwitchRpcThrottle", rpc_throttle_enabled=False)
        assert count_admitted(client, get) == 20


@pytest.mark.plain_build_only
def test_quotas_and_the_switch_outlast_a_kill_and_rest_while_disabled(
        start: Callable[..., Dorsald]) -> None:
    server = start(settings=ENABLED)
    get = create_table(server, "t").get(b"row")
    limit(server, "REQUEST_NUMBER", 3, region_server="all")
    assert ask(server, "SwitchRpcThrottle",
               rpc_throttle_enabled=False).previous_rpc_throttle_enabled
    server.kill()

    server = start()
    with connect(server) as connection:
        assert count_admitted(connection, get) == 20
    with pytest.raises(RpcError, match="DoNotRetryIOException.*quota support disabled"):
        limit(server, "REQUEST_NUMBER", 3, region_server="all")
    assert not ask(server, "SwitchRpcThrottle",
                   rpc_throttle_enabled=True).previous_rpc_throttle_enabled
    server.stop()

    server = start(settings=ENABLED)
    with connect(server) as connection:
        assert not ask(server, "IsRpcThrottleEnabled").rpc_throttle_enabled
        assert count_admitted(connection, get) == 20
        ask(server, "SwitchRpcThrottle", rpc_throttle_enabled=True)
        assert count_admitted(connection, get) == 3


def test_1_x_accounting_default_limits_and_direct_writes(start: Callable[..., Dorsald]) -> None:
    server = start(lcores=2, settings={
        **ENABLED, "dorsal.accounting": "1.x", "hbase.quota.refresh.period": 20,
        "hbase.quota.default.user.machine.read.num": 2})
    table = filled_table(server, "t")
    old = "org.apache.hadoop.hbase.quotas.ThrottlingException"
    with connect_as(server, "counted") as client:
        limit(server, "REQUEST_NUMBER", 4, user_name="counted")
        client.call(table.increment(b"n", {b"f:n": 1}))
        assert failures(client.call(multi_get(table, ROWS))) == ["", ""]
        assert failures(client.call(multi_get(table, ROWS))) == ["", old]
        with pytest.raises(RpcError, match=f"^{old}: .* requests exceeded - wait 6hrs, 0.00sec"):
            client.call(table.get(b"a0"))
    with connect_as(server, "weighed") as client:
        limit(server, "READ_SIZE", 2 * ROW_BYTES + 100, user_name="weighed")
        assert count_admitted(client, table.open_scanner(b"", 1)) == 2
        assert count_admitted(client, table.get(b"a0")) == 1

    for user in "first", "second":
        with connect_as(server, user) as client:
            replies = client.pipeline([table.get(b"a0")] * 100)
            assert [reply.exception is None for reply in replies[:2]] == [True, True]
            assert any("read requests exceeded" in str(reply.exception) for reply in replies)

    stored = pb.Quotas(throttle={"write_num": {"soft_limit": 1, "time_unit": "DAYS"}},
                       space={"soft_limit": 1})
    with connect(server) as client:
        quotas = locate(server, "hbase:quota")
        client.call(quotas.put(b"t.other", {b"q:s": b"junk", b"q:large": bytes(4096)}))
        client.call(quotas.put(b"t.default:t", {b"q:s": b"PBUF" + stored.SerializeToString()}))
        deadline = time.monotonic() + 30
        while count_admitted(client, table.put(b"a0", CONTENT), 1):
            assert time.monotonic() < deadline
    assert re.search("t.default:t.*space quota is not implemented", server.log())
    assert re.search("t.other.*malformed", server.log())
    assert "ignoring cells of over 4096 bytes" in server.log()


@pytest.mark.plain_build_only
def test_settings_change_the_refill_the_charge_and_what_a_deletion_does(
        start: Callable[..., Dorsald]) -> None:
    server = start(settings={
        **ENABLED, "hbase.quota.use.result.size.bytes": "true",
        "hbase.quota.rate.limiter": "org.apache.hadoop.hbase.quotas.FixedIntervalRateLimiter",
        "hbase.quota.rate.limiter.refill.interval.ms": 900, "hbase.quota.read.capacity.unit": 10,
        "hbase.quota.remove.on.table.delete": "false"})
    table = filled_table(server, "t")
    limit(server, "READ_CAPACITY_UNIT", 10, table_name=name("t"))
    with connect(server) as client:
        # The estimate is ten units and the result a hundred, and each step brings one.
        client.call(table.get(b"a0"))
        with pytest.raises(RpcError, match=r"capacity unit exceeded - wait (1min|\d\dsec), "):
            client.call(table.get(b"a0"))
        ask(server, "DisableTable", table_name=name("t"))
        ask(server, "DeleteTable", table_name=name("t"))
        assert list(locate(server, "hbase:quota").read_all(client)) == [b"t.t"]
