"""Writers that keep the table t busy while a test changes it."""

import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from typing import Any, Callable, Iterator

from harness.dorsald import Dorsald
from support.admin import content_of
from support.rpc_connection import RpcError
from support.rpc_table import Columns, check_actions, connect, find_table


def wait_until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Writer(threading.Thread):
    """Puts and deletes rows of the table t, and retries as HBase's client does."""

    def __init__(self, server: Dorsald, seed: int) -> None:
        super().__init__()
        self.server = server
        self.random = random.Random(seed)
        self.suffix = b"-%d" % seed
        self.content: dict[bytes, Columns] = {}
        self.batch_count = 0
        self.retries: Counter[str] = Counter()
        self.failure: BaseException | None = None
        self.should_end = False

    def write(self, batch: dict[bytes, Columns]) -> None:
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                with connect(self.server) as connection:
                    return check_actions(connection.call(find_table(connection, "t").multi(batch)))
            except RpcError as error:
                if "NotServingRegionException" not in str(error):
                    raise
                self.retries["closed"] += 1
            except ConnectionError:
                self.retries["down"] += 1
                time.sleep(0.01)
        raise TimeoutError

    def run(self) -> None:
        try:
            while not self.should_end:
                batch = {b"%03d" % self.random.randrange(1000) + self.suffix:
                         {b"f:q": self.random.randbytes(200)} if self.random.random() < 0.8 else {}
                         for _ in range(20)}
                self.write(batch)
                self.content.update(batch)
                self.batch_count += 1
        except BaseException as failure:
            self.failure = failure

    def await_progress(self) -> None:
        target = self.batch_count + 2
        wait_until(lambda: self.batch_count >= target or self.failure)


@contextmanager
def under_load(server: Dorsald) -> Iterator[Writer]:
    """Checks at the end that the table holds just what was acknowledged, also after a kill."""
    writers = [Writer(server, seed) for seed in (1, 2)]
    for writer in writers:
        writer.start()
    try:
        yield writers[0]
    finally:
        for writer in writers:
            writer.should_end = True
            writer.join()
    assert [writer.failure for writer in writers] == [None, None]
    expected = {row: content for writer in writers for row, content in writer.content.items()
                if content}
    assert expected and content_of(server, "t") == expected
    server.kill()
    server.start()
    assert content_of(server, "t") == expected
