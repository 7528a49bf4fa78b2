"""Clients that open many connections: one for each Get or query, or thousands that stay idle."""

import json
import statistics
import subprocess
import time
from contextlib import contextmanager
from typing import Iterator

from benchmark import method, process
from benchmark.cases.trial import Trial, alternate
from benchmark.client import BenchmarkError, Client
from benchmark.dorsal import Dorsal
from benchmark.method import Setup, Subject, Table
from benchmark.rows import Quantity, Transport, Work
from harness import veth
from harness.dorsald import Dorsald
from harness.machine import LOOPBACK, built

_LEAST_SHARE_OF_ECHO = 0.8
_PAIRS_PER_RUN = 2
_GROWTH_MIB_MAX = 1
_LEAST_TEMPLATE_RATIO = 4
_TEMPLATE_USER = "template"
_IDLE_CONNECTIONS = 10_000
_IDLE_KIB_MAX = 16
_PATIENCE_S = 10


@contextmanager
def _without_time_wait() -> Iterator[veth.Namespace]:
    """At these rates closed sockets would hold every local port within a second."""
    with veth.loopback_namespace("bench") as namespace:
        namespace.run("sh", "-c", "echo 0 > /proc/sys/net/ipv4/tcp_max_tw_buckets")
        yield namespace


def _dorsald(client: Client) -> Dorsald:
    assert isinstance(client.server, Dorsald)
    return client.server


@contextmanager
def _echo_server(trial: Trial, namespace: veth.Namespace) -> Iterator[str]:
    """Yields its address."""
    command = namespace.command("taskset", "--cpu-list", str(trial.plan.server_cpu),
                                str(built("dorsal-bench")), "echo-server", f"--server={LOOPBACK}:0")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            words = server.stdout.readline().split()
            if not words:
                raise BenchmarkError("the echo server did not start")
            yield words[-1]
        finally:
            server.kill()


def _settled_descriptors(server: Dorsald) -> int:
    """Once the server has seen every close, or has had ample time to."""
    deadline = time.monotonic() + _PATIENCE_S
    while server.telemetry()["connections_open"] > 0 and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(0.1)  # For it to close its end of the stats socket.
    return process.descriptor_count(server.pid)


def play_socket_per_get(trial: Trial) -> None:
    with (_without_time_wait() as namespace, _echo_server(trial, namespace) as echo_address,
          trial.serving(trial.dorsal, Setup(namespace=namespace)) as client,
          trial.dorsal.on_one_core(client)):
        table, server = trial.in_memstore(client, "read"), _dorsald(client)

        def rate(*arguments: str) -> float:
            timing = trial.plan.timing(trial.plan.half_run_s)
            return float(table.run(*arguments, *timing)["calls_per_second"])

        # The baseline is of a server that has served Gets, but never a socket for each.
        rate("get")
        descriptors, before_mib = _settled_descriptors(server), process.resident_mib(server.pid)
        sockets = -server.telemetry()["connections_accepted"]
        gets, echoes = alternate(_PAIRS_PER_RUN * trial.plan.runs, lambda: rate("socket-get"),
                                 lambda: rate("echo", f"--server={echo_address}"))
        sockets += server.telemetry()["connections_accepted"]
        leaked = _settled_descriptors(server) - descriptors
        growth_mib = process.resident_mib(server.pid) - before_mib
    trial.find_share("A socket per Get, against a bare echo server", gets, echoes,
                     _LEAST_SHARE_OF_ECHO)
    trial.find(f"Descriptors after those {sockets:,} sockets", f"{leaked:+} on {descriptors}",
               "no more", leaked <= 0)
    trial.find("Resident memory after them", f"{growth_mib:+.2f} MiB",
               f"under +{_GROWTH_MIB_MAX} MiB", growth_mib < _GROWTH_MIB_MAX)


def _template(table: Table) -> Work:
    server = table.client.server
    return Work("A connection per query", Quantity.SCAN_RATE,
                ("template", "--scan-rows=29", f"--user={_TEMPLATE_USER}",
                 f"--zookeeper={server.host}:{server.lookup_port}"))


def _template_rate(trial: Trial, subject: Subject, table: Table) -> float:
    plan, work = trial.plan, _template(table)
    subject.warm_up(table, work)
    with subject.on_one_core(table.client):
        rates = [method.run_once(plan, table, work, plan.run_s) for _ in range(plan.runs)]
    method.progress(f"  {subject.name}: " + ", ".join(f"{rate:,.0f}/s" for rate in rates))
    return statistics.median(rates)


def _named_users(server: Dorsald) -> list[str]:
    """Those of the clients that the stats say open a connection per query."""
    page = server.telemetry("/dorsal/clients")
    if page is None:
        raise BenchmarkError("/dorsal/clients has no answer")
    return [client["user"] for client in page["entries"].values() if client["connects_per_query"]]


def _find_naming(trial: Trial, table: Table) -> None:
    """The stats are of the recent past, so they are read while the load runs."""
    named: list[str] = []
    with table.start(*_template(table).arguments, *trial.plan.timing(_PATIENCE_S)) as run:
        try:
            while _TEMPLATE_USER not in named and run.poll() is None:
                time.sleep(0.1)
                named = _named_users(_dorsald(table.client))
            if run.poll() is not None:
                table.client.result(run)
        finally:
            run.kill()
    trial.find("Clients that the stats name for that", ", ".join(named) or "none",
               _TEMPLATE_USER, _TEMPLATE_USER in named)


def play_template(trial: Trial) -> None:
    label = "Queries, each with a ZooKeeper session and a connection"
    with _without_time_wait() as namespace:
        with trial.serving(trial.dorsal, Setup(namespace=namespace)) as client:
            table = trial.in_file(client, "scanned")
            ours = _template_rate(trial, trial.dorsal, table)
            with trial.part("Clients that the stats name"):
                _find_naming(trial, table)
        if trial.stock is None:
            trial.find(label, f"{ours:,.0f}/s", f"{_LEAST_TEMPLATE_RATIO}x", None)
            return
        # Dorsal stores no session, so ZooKeeper need not wait for the disk either.
        setup = Setup(namespace=namespace, arguments=("-Dzookeeper.forceSync=no",))
        with trial.serving(trial.stock, setup) as client:
            theirs = _template_rate(trial, trial.stock, trial.in_file(client, "scanned"))
    trial.find_lead(label, f"{ours:,.0f}/s", f"stock's {theirs:,.0f}/s", ours / theirs,
                    _LEAST_TEMPLATE_RATIO)


def _idle_kib_each(client: Client) -> float:
    """The table is tiny, so that its load leaves no freed memory for the connections to use."""
    table, server = Table(client, "tiny", 100), _dorsald(client)
    table.run("load", "--connections=1")
    before_mib = process.resident_mib(server.pid)
    with table.start("idle", f"--connections={_IDLE_CONNECTIONS}") as run:
        assert run.stdout is not None
        announcement = run.stdout.readline()
        after_mib = process.resident_mib(server.pid)
        held = server.telemetry()["connections_open"]
        client.result(run)
    if min(held, json.loads(announcement)["idle_connections"]) < _IDLE_CONNECTIONS:
        raise BenchmarkError(f"the server held only {held:,} connections")
    return (after_mib - before_mib) * 1024 / _IDLE_CONNECTIONS


def play_idle(trial: Trial) -> None:
    for transport in (Transport.SOCKETS, Transport.MEMIF):
        label = f"Resident memory for each of 10,000 idle connections, on {transport.value}"
        with trial.part(label), trial.serving(Dorsal(trial.plan, transport)) as client:
            kib = _idle_kib_each(client)
            trial.find(label, f"{kib:.2f} KiB", f"under {_IDLE_KIB_MAX} KiB", kib < _IDLE_KIB_MAX)
