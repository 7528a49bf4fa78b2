"""How closely quotas hold, and what they and the statistics cost."""

import http.client
import itertools
import subprocess
from contextlib import closing

from benchmark.cases.trial import Trial, alternate
from benchmark.client import BenchmarkError
from benchmark.method import Setup, Table
from harness.machine import LOOPBACK, free_ports

_QUOTAS_ON: dict[str, object] = {"hbase.quota.enabled": "true"}
_TOLERANCE = 0.03
_GENEROUS_LIMIT = 100_000_000
_LEAST_SHARE = 0.95
_PAIRS_PER_RUN = 4
_SCRAPE_PERIOD_S = 1.0


def _find_accuracy(trial: Trial, table: Table, label: str, limit: int, connections: int) -> None:
    user = f"--user=u{limit}-{connections}"
    table.run("limit-user", user, f"--limit={limit}")
    # One call more or less must not decide the verdict.
    seconds = trial.plan.run_s * (3 if limit < 1000 else 1)
    result = table.run("get", user, "--count-refusals", f"--connections={connections}",
                       f"--in-flight={256 // connections}",
                       *trial.plan.timing(seconds, warm_up_s=trial.plan.run_s))
    admitted, offered = result["served_per_second"], result["offered_per_second"]
    error = admitted / limit - 1
    # A load that hardly passed the limit would be within it with no quota at all.
    was_pressed = offered > (1 + 5 * _TOLERANCE) * limit
    trial.find(label, f"{error:+.1%}: {admitted:,.1f}/s of {offered:,.0f}/s offered",
               f"within {_TOLERANCE:.0%}", abs(error) <= _TOLERANCE and was_pressed)


def play_accuracy(trial: Trial) -> None:
    for lcores in (1, 4):
        with (trial.serving(trial.dorsal, Setup(_QUOTAS_ON, lcores=lcores)) as client,
              trial.dorsal.on_one_core(client)):
            table = trial.in_memstore(client, "limited", f"--regions={lcores}")
            for limit, connections in itertools.product((10, 100_000), (1, 32)):
                label = (f"A quota of {limit:,}/s: {lcores} lcore{'s' * (lcores > 1)}, "
                         f"{connections} connection{'s' * (connections > 1)}")
                with trial.part(label):
                    _find_accuracy(trial, table, label, limit, connections)


def _scrape(port: int) -> None:
    with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=30)) as connection:
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        if response.status != 200 or b"# TYPE" not in response.read():
            raise BenchmarkError(f"/metrics gave status {response.status}, and no metrics")


def _get_rate(trial: Trial, table: Table, scraped_port: int | None = None) -> float:
    seconds = trial.plan.half_run_s
    with table.start("get", "--in-flight=16", *trial.plan.timing(seconds)) as run:
        pause_s = trial.plan.ramp_s + min(seconds, _SCRAPE_PERIOD_S) / 2
        while scraped_port is not None and run.poll() is None:
            try:
                run.wait(pause_s)
            except subprocess.TimeoutExpired:
                _scrape(scraped_port)
            pause_s = _SCRAPE_PERIOD_S
        return float(table.client.result(run)["rows_per_second"])


def _limit_generously(trial: Trial, table: Table) -> None:
    for command in ("limit-user", "limit-table", "limit-server"):
        table.run(command, f"--limit={_GENEROUS_LIMIT}")
    table.run("limit-user", "--user=probe", "--limit=1")
    probe = table.run("get", "--user=probe", "--count-refusals", *trial.plan.timing(0.2))
    if probe["refused_per_second"] == 0:
        raise BenchmarkError("quotas are not in force")


def play_overhead(trial: Trial) -> None:
    [port] = free_ports(1)
    everything = Setup(_QUOTAS_ON, arguments=(f"--http={LOOPBACK}:{port}",))
    nothing = Setup({"dorsal.stats.detailed": "false"})
    with (trial.serving(trial.dorsal, everything) as watched, trial.dorsal.on_one_core(watched),
          trial.serving(trial.dorsal, nothing) as bare, trial.dorsal.on_one_core(bare)):
        watched_table, bare_table = (trial.in_memstore(client, "read")
                                     for client in (watched, bare))
        _limit_generously(trial, watched_table)
        with_all, without = alternate(1 + _PAIRS_PER_RUN * trial.plan.runs,
                                      lambda: _get_rate(trial, watched_table, port),
                                      lambda: _get_rate(trial, bare_table))
    trial.find_share("Gets with quotas and all statistics on, against both off", with_all[1:],
                     without[1:], _LEAST_SHARE)
