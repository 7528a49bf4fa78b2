"""Dorsal on kernel sockets against a bare echo and against Redis, in alternating pairs."""

from functools import partial

from benchmark import limits, method, process, rows
from benchmark.cases.trial import Trial, alternate
from benchmark.method import NEVER_FLUSH, Table
from benchmark.rows import Transport, Work

_LEAST_SHARE_OF_ECHO = 0.8
_LEAST_SHARE_OF_REDIS = 1.2
_PAIRS_PER_RUN = 2  # Twice as many where there is a target.
_SETTLING_LIMIT_S = 3


def play_echo(trial: Trial) -> None:
    plan, work, seconds = trial.plan, rows.GETS_1, trial.plan.half_run_s
    with trial.serving(trial.dorsal) as client, trial.dorsal.on_one_core(client):
        table = Table(client, "read", plan.table_rows)
        method.load(table, NEVER_FLUSH)
        served = table.run(*work.arguments, *plan.timing(seconds))
        gets, echoes = alternate(
            2 * _PAIRS_PER_RUN * plan.runs, partial(method.run_once, plan, table, work, seconds),
            partial(limits.echo_figure, plan, Transport.SOCKETS, work, served, seconds))
    trial.find_share(f"{work.label}, against a bare echo", gets, echoes, _LEAST_SHARE_OF_ECHO)
    trial.note(f"a request had {served['request_bytes']:.0f} bytes, and a reply "
               f"{served['reply_bytes']:.0f}")


def _against_redis(trial: Trial, ours: Table, theirs: Table, work: Work,
                   least: float | None = None) -> None:
    command, *options = work.arguments
    redis_work = Work(work.label, work.quantity, (f"redis-{command}", *options))

    def rate(table: Table, load: Work) -> float:
        figure = method.run_once(trial.plan, table, load, trial.plan.half_run_s)
        if work is rows.PUTS_16:  # What it has left to do would take the core from the other.
            process.wait_until_idle(table.client.server.pid, _SETTLING_LIMIT_S)
        return figure

    pairs = _PAIRS_PER_RUN * trial.plan.runs * (1 if least is None else 2)
    trial.find_share(f"{work.label}, against Redis",
                     *alternate(pairs, partial(rate, ours, work),
                                partial(rate, theirs, redis_work)), least)


def play_redis(trial: Trial) -> None:
    row_count = trial.plan.table_rows
    with (limits.redis(trial.plan) as redis, trial.serving(trial.dorsal) as client,
          trial.dorsal.on_one_core(client)):
        keys = Table(redis, "keys", row_count)
        keys.run_to_end("redis-load", "--in-flight=16")
        read, written = Table(client, "read", row_count), Table(client, "written", row_count)
        method.load(read, NEVER_FLUSH)
        _against_redis(trial, read, keys, rows.GETS_1)
        _against_redis(trial, read, keys, rows.GETS_16, _LEAST_SHARE_OF_REDIS)
        method.load(written)
        process.wait_until_idle(client.server.pid, _SETTLING_LIMIT_S)
        _against_redis(trial, written, keys, rows.PUTS_16)
