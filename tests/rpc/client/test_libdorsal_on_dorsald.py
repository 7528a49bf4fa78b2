"""libdorsal against dorsald. tests/interop/ runs the same contract against stock HBase."""

from typing import Callable

from harness.dorsald import Dorsald
from support import admin
from support.libdorsal_contract import check_libdorsal
from support.libdorsal_driver import Driver

ROWS = 800


def test_the_contract_holds(start: Callable[..., Dorsald]) -> None:
    check_libdorsal(start(lcores=2, settings={"hbase.quota.enabled": "true"}))


def test_a_load_across_a_split_and_restarts_keeps_every_row_in_order(
        start: Callable[..., Dorsald]) -> None:
    server = start(lcores=2)
    rounds = [f"{number:02}." for number in range(24)]
    with Driver(zookeeper=f"{server.host}:{server.lookup_port}", pause_ms=2, retries=10_000,
                buffer_bytes=32 << 10) as driver:
        def load(first: int, end: int) -> None:
            """Returns when the first round is taken, with the others under way."""
            driver.start(*(f"load {name} {ROWS}" for name in rounds[first:end]))
            driver.succeeded()

        driver.run("create")
        load(0, 8)
        admin.split(server, "t", b"0400")
        driver.succeeded(7)
        load(8, 16)
        server.kill()
        server.start()
        driver.succeeded(7)
        # A clean stop forgets the nonces, so no Append may be in flight during this one.
        driver.run("flush")
        server.stop()
        driver.start(*(f"load {name} {ROWS}" for name in rounds[16:]), "flush")
        server.start()
        driver.succeeded(9)

    assert len(admin.meta_rows(server, "t")) >= 2
    every_row = {b"f:last": rounds[-1].encode(), **{f"f:{name}".encode(): b"" for name in rounds}}
    log = {b"f:log": "".join(rounds).encode()}
    assert admin.content_of(server, "t") == {
        b"%04d" % row: {**every_row, **(log if row % 10 == 0 else {})} for row in range(ROWS)}
