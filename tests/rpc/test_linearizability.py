"""Each row behaves as one register, whichever cores its clients are on."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from support import admin
from support.linearizability import Operation, first_impossible
from support.messages import pb
from support.rpc_connection import Call, Connection
from support.rpc_table import (Table, as_long, check_actions, columns, connect, create_table,
                               if_equal)

ROWS = [b"a", b"b", b"n", b"z"]
COLUMNS = [b"f:1", b"f:2", b"g:1"]
CLIENTS = 16
CALLS_PER_CLIENT = 600
UPDATES_PER_CLIENT = 250
CALLS_PER_FLUSH = 25


def write(called: int, returned: int, value: object) -> Operation:
    return Operation(called, returned, True, value)


def read(called: int, returned: int, value: object) -> Operation:
    return Operation(called, returned, False, value)


def update(called: int, returned: int, old: object, new: object) -> Operation:
    return Operation(called, returned, True, new, lambda value: value == old)


def mismatch(called: int, returned: int, expected: object) -> Operation:
    return Operation(called, returned, False, None, lambda value: value != expected)


@pytest.mark.parametrize("history", [
    pytest.param([write(0, 1, "a"), read(2, 3, None)], id="lost write"),
    pytest.param([write(0, 1, "a"), write(2, 3, "b"), read(4, 5, "a")], id="stale read"),
    pytest.param([write(0, 1, "a"), write(2, 3, None), read(4, 5, "a")], id="undone delete"),
    pytest.param([write(2, 3, "a"), read(0, 1, "a")], id="read from the future"),
    pytest.param([write(0, 9, "a"), read(1, 2, "a"), read(3, 4, None)], id="flicker"),
    pytest.param([update(0, 2, None, 1), update(1, 3, None, 1)], id="lost update"),
    pytest.param([write(0, 1, "a"), mismatch(2, 3, "a")], id="condition that should hold"),
])
def test_the_checker_rejects(history: list[Operation]) -> None:
    assert first_impossible(history) == history[-1]


def explains(order: tuple[Operation, ...]) -> bool:
    value = None
    for position, operation in enumerate(order):
        if any(later.returned < operation.called for later in order[position:]):
            return False
        if not operation.can_follow(value):
            return False
        if operation.is_write:
            value = operation.value
    return True


def test_the_checker_agrees_with_trying_every_order() -> None:
    verdicts = set()
    for seed in range(500):
        chance = random.Random(seed)
        history = [chance.choice([write, read, mismatch, lambda *rest: update(*rest, "b")])(
            *sorted(chance.sample(range(12), 2)), chance.choice([None, "a", "b"]))
            for _ in range(5)]
        is_linearizable = any(map(explains, permutations(history)))
        assert (first_impossible(history) is None) == is_linearizable, f"seed {seed}"
        verdicts.add(is_linearizable)
    assert verdicts == {True, False}


def run_client(server: Dorsald, table: Table, seed: int) -> list[tuple[bytes, Operation]]:
    """Uses two connections at random, so that it must also see its own writes on other cores."""
    chance = random.Random(seed)
    history = []
    with connect(server) as first, connect(server) as second:
        for number in range(CALLS_PER_CLIENT):
            row = chance.choice(ROWS)
            value = b"%d.%d" % (seed, number)
            content = dict.fromkeys(COLUMNS, value)
            call, written = chance.choice([
                (table.put(row, content), value), (table.multi({row: content}), value),
                (table.delete(row), None), *[(table.get(row), None)] * 3])
            called = time.monotonic_ns()
            reply = chance.choice([first, second]).call(call)
            returned = time.monotonic_ns()
            if call.method != "Get":
                history.append((row, write(called, returned, written)))
                continue
            found = columns(reply.cells)
            assert found in ({}, dict.fromkeys(COLUMNS, found.get(COLUMNS[0]))), "a torn row"
            history.append((row, read(called, returned, found.get(COLUMNS[0]))))
    return history


def test_rows_are_linearizable_across_eight_cores(start: Callable[..., Dorsald]) -> None:
    server = start(lcores=8)
    table = create_table(server, "t", [b"f", b"g"], split_keys=[b"m", b"y"])
    with ThreadPoolExecutor(CLIENTS) as pool:
        histories = list(pool.map(lambda seed: run_client(server, table, seed), range(CLIENTS)))
    for row in ROWS:
        history = [operation for each in histories for its_row, operation in each if its_row == row]
        assert len({operation.value for operation in history if not operation.is_write}) > 100
        assert first_impossible(history) is None, f"row {row!r}"


class CounterClient:
    """Treats a row as one counter, which each of its columns holds. Its writes go alone or in a
    Multi, and its conditions expect what it last knew of the row."""

    def __init__(self, table: Table, connections: list[Connection], seed: int) -> None:
        self.table = table
        self.connections = connections
        self.chance = random.Random(seed)
        self.known: dict[bytes, object] = dict.fromkeys(ROWS)
        self.times = (0, 0)

    def call(self, call: Call) -> tuple[int | None, bool]:
        """The count that the reply shows, and whether it says that the call was processed."""
        if call.method == "Mutate" and self.chance.random() < 0.3:
            single = call.request
            call = Call("Multi", pb.MultiRequest(regionAction=[{
                "region": single.region, "action": [{"mutation": single.mutation}],
                "condition": single.condition if single.HasField("condition") else None}]))
        called = time.monotonic_ns()
        reply = self.chance.choice(self.connections).call(call)
        self.times = (called, time.monotonic_ns())
        check_actions(reply)
        found = columns(reply.cells)
        assert found in ({}, dict.fromkeys(COLUMNS, found.get(COLUMNS[0]))), "a torn row"
        [outcome] = getattr(reply.response, "regionActionResult", [reply.response])
        return (int.from_bytes(found[COLUMNS[0]], "big") if found else None,
                getattr(outcome, "processed", False))

    def get(self, row: bytes) -> Operation:
        count, _ = self.call(self.table.get(row))
        return read(*self.times, count)

    def increment(self, row: bytes) -> Operation:
        amount = self.chance.randrange(1, 1000)
        count, _ = self.call(self.table.increment(row, dict.fromkeys(COLUMNS, amount),
                                                  nonce=self.chance.getrandbits(63)))
        assert count is not None
        return update(*self.times, count - amount or None, count)

    def choose_write(self, row: bytes) -> tuple[Call, int | None]:
        if self.chance.random() < 0.3:
            return self.table.delete(row), None
        count = self.chance.randrange(1, 2**48)
        return self.table.put(row, dict.fromkeys(COLUMNS, as_long(count))), count

    def overwrite(self, row: bytes) -> Operation:
        call, count = self.choose_write(row)
        self.call(call)
        return write(*self.times, count)

    def check_and_write(self, row: bytes) -> Operation:
        call, count = self.choose_write(row)
        expected = self.known[row]
        call.request.condition.CopyFrom(if_equal(
            row, self.chance.choice(COLUMNS), as_long(expected) if expected else b""))
        _, is_processed = self.call(call)
        return (update(*self.times, expected, count) if is_processed
                else mismatch(*self.times, expected))


def run_counter_client(server: Dorsald, table: Table,
                       seed: int) -> list[tuple[bytes, str, Operation]]:
    history = []
    with connect(server) as first, connect(server) as second:
        client = CounterClient(table, [first, second], seed)
        row = ROWS[0]
        for number in range(UPDATES_PER_CLIENT):
            if seed == 0 and number % CALLS_PER_FLUSH == 0:
                admin.flush(server, "t")
            kind = client.chance.choice([client.get, client.increment, client.increment,
                                         client.overwrite, client.check_and_write])
            if kind != client.check_and_write:
                row = client.chance.choice(ROWS)
            operation = kind(row)
            client.known[row] = operation.value
            history.append((row, kind.__name__, operation))
    return history


def test_updates_are_linearizable_while_calls_park(start: Callable[..., Dorsald]) -> None:
    # The cache gets a few bytes, so whatever looks into a store file must wait for a block.
    server = start(lcores=4, settings={"dorsal.memory.budget": "64m",
                                       "dorsal.memstore.fraction": 0.999999})
    table = create_table(server, "t", [b"f", b"g"], split_keys=[b"m", b"y"])
    with connect(server) as connection:
        for row in ROWS:
            connection.call(table.delete(row))
    admin.flush(server, "t")
    with ThreadPoolExecutor(CLIENTS) as pool:
        history = [entry for each in pool.map(lambda seed: run_counter_client(server, table, seed),
                                              range(CLIENTS)) for entry in each]

    assert server.telemetry()["parked_writes"] > len(history) / 10
    assert {operation.is_write for _, kind, operation in history
            if kind == "check_and_write"} == {True, False}
    for row in ROWS:
        assert first_impossible(operation for its_row, _, operation in history
                                if its_row == row) is None, f"row {row!r}"
