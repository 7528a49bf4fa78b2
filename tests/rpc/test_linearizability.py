"""Each row behaves as one register, whichever cores its clients are on."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from typing import Callable

import pytest

from harness.dorsald import Dorsald
from support.linearizability import Operation, first_impossible
from support.rpc_table import Table, columns, connect, create_table

ROWS = [b"a", b"b", b"n", b"z"]
COLUMNS = [b"f:1", b"f:2", b"g:1"]
CLIENTS = 16
CALLS_PER_CLIENT = 600


def write(called: int, returned: int, value: object) -> Operation:
    return Operation(called, returned, True, value)


def read(called: int, returned: int, value: object) -> Operation:
    return Operation(called, returned, False, value)


@pytest.mark.parametrize("history", [
    pytest.param([write(0, 1, "a"), read(2, 3, None)], id="lost write"),
    pytest.param([write(0, 1, "a"), write(2, 3, "b"), read(4, 5, "a")], id="stale read"),
    pytest.param([write(0, 1, "a"), write(2, 3, None), read(4, 5, "a")], id="undone delete"),
    pytest.param([write(2, 3, "a"), read(0, 1, "a")], id="read from the future"),
    pytest.param([write(0, 9, "a"), read(1, 2, "a"), read(3, 4, None)], id="flicker"),
])
def test_the_checker_rejects(history: list[Operation]) -> None:
    assert first_impossible(history) == history[-1]


def explains(order: tuple[Operation, ...]) -> bool:
    value = None
    for position, operation in enumerate(order):
        if any(later.returned < operation.called for later in order[position:]):
            return False
        if operation.is_write:
            value = operation.value
        elif operation.value != value:
            return False
    return True


def test_the_checker_agrees_with_trying_every_order() -> None:
    verdicts = set()
    for seed in range(500):
        chance = random.Random(seed)
        history = [Operation(*sorted(chance.sample(range(12), 2)), chance.random() < 0.5,
                             chance.choice([None, "a", "b"])) for _ in range(5)]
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
