"""The states that a server is put in, and the figures that are taken in each."""

import dataclasses
import math
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Collection, Iterator

from benchmark import method, process, rows
from benchmark.client import BenchmarkError, Client
from benchmark.method import MIB, NEVER_FLUSH, VALUE_BYTES, Budget, Limit, Subject, Table
from benchmark.rows import Work

# Reads come first, since writes leave old versions, flushes and compactions behind.
_OF_MEMSTORE = (rows.GETS_16, rows.GETS_1, rows.GET_LATENCY)
_OF_STORE_FILE = (rows.CACHED_GETS, rows.PUTS_16, rows.MULTIS)
_OF_LARGE_TABLE = (rows.LOAD, rows.SCANS_16, rows.SCAN_LATENCY, rows.FULL_SCAN, rows.SIFT,
                   rows.COLD_GETS)

_WAL_BYTES_PER_ROW = 42 + VALUE_BYTES
_CACHE_MIB_MIN = 8
_SETTLING_LIMIT_S = 8


class Scenes:
    """Takes the wanted figures of one subject, and loads no table that they do not need.

    scan_rate is that of the scans whose p99 is taken; None stands for half of the subject's own
    top rate, which it then becomes.
    """

    def __init__(self, subject: Subject, works: Collection[Work], scan_rate: int | None) -> None:
        self._subject = subject
        self._plan = subject.plan
        self._works = set(works)
        self.scan_rate = scan_rate
        if rows.SCAN_LATENCY in works and scan_rate is None:
            self._works.add(rows.SCANS_16)

    def play(self) -> None:
        method.progress(self._subject.name)
        if self._wants(rows.START, rows.MEMORY, rows.INCREMENTS, *_OF_MEMSTORE, *_OF_STORE_FILE,
                       *_OF_LARGE_TABLE):
            with self._directory() as directory:
                self._on_one_server(directory)
        if self._wants(rows.RESTART):
            with self._directory() as directory:
                self._restart(directory)
        for work, row_count in ((rows.PEAK_OF_TENTH, math.ceil(self._plan.large_rows / 10)),
                                (rows.PEAK_OF_WHOLE, self._plan.large_rows)):
            if self._wants(work):
                with self._directory() as directory:
                    self._peak_memory(directory, work, row_count)

    def _wants(self, *works: Work) -> bool:
        return not self._works.isdisjoint(works)

    @contextmanager
    def _directory(self) -> Iterator[Path]:
        with self._subject.surviving_failure():
            with tempfile.TemporaryDirectory(dir=self._plan.scratch) as directory:
                yield Path(directory)

    @contextmanager
    def _running(self, directory: Path, budget: Budget) -> Iterator[Client]:
        with self._subject.prepare(directory, budget) as client:
            client.server.start()
            self._subject.unleash(client)
            yield client

    def _on_one_server(self, directory: Path) -> None:
        """The large table comes last, so that its load finds the JIT compiler's work done."""
        subject = self._subject
        with subject.prepare(directory, self._plan.budget) as client:
            if self._wants(rows.START):
                subject.record(rows.START, [method.time_start(client, "wait")])
            else:
                client.server.start()
            subject.unleash(client)
            if self._wants(rows.MEMORY, *_OF_MEMSTORE):
                with subject.surviving_failure():
                    self._from_memstore(Table(client, "unflushed", self._plan.table_rows))
            if self._wants(*_OF_STORE_FILE, rows.LOAD):
                with subject.surviving_failure():
                    self._from_store_file(Table(client, "flushed", self._plan.table_rows))
            if self._wants(rows.INCREMENTS):
                with subject.surviving_failure():
                    self._on_hot_row(Table(client, "counter", 1))
            if not self._wants(*_OF_LARGE_TABLE):
                return
            large = Table(client, "large", self._plan.large_rows)
            data_mib = self._load_large(large)
            self._scan_large(large)
        if self._wants(rows.COLD_GETS):
            self._with_small_cache(directory, large, data_mib)

    def _measure(self, table: Table, work: Work, *more_arguments: str) -> None:
        if not self._wants(work):
            return
        subject, plan = self._subject, self._plan
        load = dataclasses.replace(work, arguments=work.arguments + more_arguments)
        with subject.surviving_failure():
            subject.warm_up(table, load)
            _settle_after(table, work)
            figures, limits = [], []
            for _ in range(plan.runs):
                with subject.on_one_core(table.client):
                    result = table.run(*load.arguments, *plan.timing(plan.run_s))
                figures.append(method.figure_of(work, result))
                _settle_after(table, work)
                if (limit := subject.limit_of(load, result)) is not None:
                    limits.append(limit)
            subject.record(work, figures)
            if limits:
                subject.limits[work] = Limit(statistics.median(limits), statistics.median(
                    map(work.quantity.advantage, figures, limits)))

    def _from_memstore(self, table: Table) -> None:
        method.load(table, NEVER_FLUSH)
        _require_unflushed(table)
        self._subject.record(rows.MEMORY, [process.resident_mib(table.client.server.pid)])
        for work in _OF_MEMSTORE:
            self._measure(table, work)
        if self._wants(*_OF_STORE_FILE, *_OF_LARGE_TABLE):
            table.run_to_end("flush")

    def _from_store_file(self, table: Table) -> None:
        method.load(table)
        table.run_to_end("flush")
        table.run_to_end("compact")
        for work in _OF_STORE_FILE:
            self._measure(table, work)
        if self._wants(rows.PUTS_16, rows.MULTIS) and self._wants(*_OF_LARGE_TABLE):
            table.run_to_end("flush")

    def _on_hot_row(self, table: Table) -> None:
        method.load(table)
        self._measure(table, rows.INCREMENTS)
        table.run_to_end("flush")

    def _load_large(self, table: Table) -> float:
        """Leaves every row in one store file, and returns its MiB."""
        subject = self._subject
        if self._wants(rows.LOAD):
            with subject.on_one_core(table.client):
                loading_s = table.rows / method.load(table)
                compacting_s = table.run_to_end("settle")["seconds"]
            subject.record(rows.LOAD, [table.rows / (loading_s + compacting_s)])
            subject.note(f"the load took {loading_s:.1f} s, and its last compactions "
                         f"{compacting_s:.1f} s more; it left {len(table.store_files())} files")
        else:
            method.load(table)
        table.run_to_end("flush")
        table.run_to_end("compact")
        process.wait_until_idle(table.client.server.pid, _SETTLING_LIMIT_S)
        data_mib = sum(file.stat().st_size for file in table.store_files()) / MIB
        subject.note(f"the large table's store file had {data_mib:,.0f} MiB")
        return data_mib

    def _scan_large(self, table: Table) -> None:
        subject = self._subject
        table.run_to_end(*rows.FULL_SCAN.arguments, "--fill-cache")
        self._measure(table, rows.SCANS_16)
        if self.scan_rate is None and rows.SCANS_16 in subject.figures:
            self.scan_rate = math.ceil(subject.figures[rows.SCANS_16] / 2)
        if self._wants(rows.SCAN_LATENCY) and self.scan_rate is not None:
            subject.note(f"the p99 of scans was taken at {self.scan_rate:,} a second")
            self._measure(table, rows.SCAN_LATENCY, f"--rate={self.scan_rate}")
        for work in filter(self._wants, (rows.FULL_SCAN, rows.SIFT)):
            with subject.surviving_failure():
                table.run(*work.arguments)
                with subject.on_one_core(table.client):
                    result = table.run(*work.arguments)
                subject.record(work, [result["rows_per_second"]])

    def _with_small_cache(self, directory: Path, large: Table, data_mib: float) -> None:
        cache_mib = max(round(data_mib / 10), _CACHE_MIB_MIN)
        budget = dataclasses.replace(self._plan.budget, cache_mib=cache_mib)
        with self._running(directory, budget) as client:
            table = dataclasses.replace(large, client=client)
            table.run_to_end("wait-row")
            table.run_to_end("settle")
            self._subject.note(f"the small cache had {cache_mib:,} MiB")
            self._measure(table, rows.COLD_GETS)

    def _restart(self, directory: Path) -> None:
        row_count = math.ceil(self._plan.wal_mib * MIB / _WAL_BYTES_PER_ROW)
        with self._running(directory, self._plan.budget) as client:
            table = Table(client, "logged", row_count)
            method.load(table, NEVER_FLUSH)
            client.server.kill()
            _require_unflushed(table)
            wal_bytes = sum(log.stat().st_size for log in client.server.data_dir.glob("WALs/*/*"))
            self._subject.note(f"the restart found {wal_bytes / MIB:,.0f} MiB of WAL")
            seconds = method.time_start(client, *table.arguments(), "wait-row")
            process.require_pinned(client.server.pid, {self._plan.server_cpu})
            self._subject.unleash(client)
            table.run(*rows.FULL_SCAN.arguments)  # A quick start that lost rows is no figure.
            self._subject.record(rows.RESTART, [seconds])

    def _peak_memory(self, directory: Path, work: Work, row_count: int) -> None:
        half_mib = rows.MEMORY_BUDGET_MIB // 2
        with self._running(directory, Budget(half_mib, half_mib)) as client:
            table = Table(client, "budgeted", row_count)
            method.load(table)
            for load in (rows.GETS_16, rows.SCANS_16, rows.FULL_SCAN, rows.MULTIS):
                method.run_once(self._plan, table, load, self._plan.run_s)
            self._subject.record(work, [process.peak_resident_mib(client.server.pid)])


def _settle_after(table: Table, work: Work) -> None:
    """Flushes and compactions that a run has caused are not charged to the next."""
    if work in (rows.PUTS_16, rows.MULTIS, rows.INCREMENTS):
        process.wait_until_idle(table.client.server.pid, _SETTLING_LIMIT_S)


def _require_unflushed(table: Table) -> None:
    if table.store_files():
        raise BenchmarkError(f"{table.rows:,} rows did not fit in the memstore; "
                             "raise --memstore-mib")
