"""Decides whether a history of reads, writes and updates of one register is linearizable.

It sweeps through time and keeps every state that the register could be in: its value, and which
of the operations under way have taken effect. When an operation returns, it must have.
"""

from typing import Callable, Hashable, Iterable, NamedTuple


class Operation(NamedTuple):
    called: int
    returned: int
    is_write: bool
    value: Hashable  # What was written or read. The register starts as None.
    # What an update, or a read that saw only part of the truth, says of the value before it.
    found: Callable[[Hashable], bool] | None = None

    def can_follow(self, value: Hashable) -> bool:
        return self.found(value) if self.found else self.is_write or self.value == value


class _State(NamedTuple):
    value: Hashable
    done: frozenset[int]


def _states_after(returning: int, states: set[_State],
                  running: dict[int, Operation]) -> set[_State]:
    after = set()
    seen = set()
    unexplored = list(states)
    while unexplored:
        value, done = unexplored.pop()
        # A read changes nothing, so there is never a reason to put off one that fits.
        done |= {index for index, operation in running.items()
                 if not operation.is_write and operation.can_follow(value)}
        if (value, done) in seen:
            continue
        seen.add((value, done))
        if returning in done:
            after.add(_State(value, done - {returning}))
        else:
            unexplored += [_State(operation.value, done | {index})
                           for index, operation in running.items()
                           if operation.is_write and index not in done
                           and operation.can_follow(value)]
    return after


def first_impossible(history: Iterable[Operation]) -> Operation | None:
    """The first operation whose return no order can explain; None if there is such an order."""
    operations = list(history)
    events = sorted((time, is_return, index) for index, operation in enumerate(operations)
                    for time, is_return in ((operation.called, False), (operation.returned, True)))
    states = {_State(None, frozenset())}
    running = {}
    for _, is_return, index in events:
        if not is_return:
            running[index] = operations[index]
            continue
        states = _states_after(index, states, running)
        if not states:
            return operations[index]
        del running[index]
    return None
