"""One server's statistics: on the socket, over HTTP, and in dorsalctl."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Callable, Iterator

import pytest

from harness.machine import LOOPBACK
from support.admin import ask, locate, split, store_files
from support.rpc_table import create_table
from support.stats import read_list
from top_terminal import running_top
from watched_server import (CROWD, HOSTILE_SHOWN, HOSTILE_USER_SHOWN, LARGE_REPLY_BYTES, LONG_KEYS,
                            Watched, eventually, shown)

SECTIONS = ("server cores ports tcp queues latency tables regions users clients hot_rows "
            "slow_calls quotas store peers sink").split()
LABEL = r'([a-z_]+)="((?:[^"\\\n]|\\["\\])*)"'
SAMPLE = re.compile(rf"(dorsal_[a-z_]+)(?:\{{((?:{LABEL},?)*)\}})? (?P<value>\d+(\.\d+)?)")
BEAN = "Hadoop:service=HBase,name=RegionServer,sub="


def entry(server: Watched, section: str, **fields: Any) -> dict[str, Any]:
    return eventually(lambda: [each for each in read_list(server, section)
                               if fields.items() <= each.items()])[0]


@contextmanager
def one_connection(server: Watched) -> Iterator[Callable[[str], Any]]:
    [path] = Path(server.environment["RUNTIME_DIRECTORY"]).glob("dpdk/*/dpdk_telemetry.v2")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        def answer(command: str) -> Any:
            connection.send(command.encode())
            return json.loads(connection.recv(16384))[command.split(",")[0]]

        connection.settimeout(60)
        connection.connect(str(path))
        connection.recv(1024)
        yield answer


def test_every_section_is_a_command_with_help(watched: Watched) -> None:
    commands = {f"/dorsal/{name}" for name in ("stats", *SECTIONS)}
    assert {name for name in watched.telemetry("/") if name.startswith("/dorsal/")} == commands
    for command in commands:
        assert watched.telemetry(f"/help,{command}")[command].startswith("Returns ")
        assert "error" not in watched.telemetry(command)


def test_each_counter_of_dorsal_stats_is_in_a_section(watched: Watched) -> None:
    server, store = watched.telemetry("/dorsal/server"), watched.telemetry("/dorsal/store")
    assert watched.telemetry().keys() <= server.keys() | store.keys()
    assert server["name"].startswith(f"{watched.host},{watched.port},")
    assert (server["health"], server["lcores"], server["accounting"]) == ("ok", 2, "2.6")


def test_users_tables_and_regions_have_their_own_counts(watched: Watched) -> None:
    def counts(fields: dict[str, Any]) -> tuple[int, int, int]:
        return fields["request_count"], fields["rows_read"], fields["rows_written"]

    assert counts(entry(watched, "users", user="alice")) == (11, 3, 8)
    assert counts(entry(watched, "regions", table="counted", end_key="m")) == (9, 2, 7)
    assert counts(entry(watched, "regions", table="counted", start_key="m")) == (2, 1, 1)
    table = entry(watched, "tables", table="counted")
    assert counts(table) == (11, 3, 8)
    assert (table["regions"], table["store_files"], table["memstore_bytes"]) == (2, 2, 0)
    assert table["store_file_bytes"] == sum(file.stat().st_size
                                            for file in store_files(watched, "counted"))


def test_cores_and_queues_add_up_to_the_server(watched: Watched) -> None:
    status = json.loads(watched.get("/status.json").text)
    cores, queues = status["cores"]["entries"], status["queues"]["entries"]
    assert [core["core"] for core in cores] == [0, 1]
    assert sum(core["request_count"] for core in cores) == status["server"]["request_count"]
    assert [queue["queue"] for queue in queues] == ["priority", "replication", "general"]
    assert queues[2]["calls"] > len(CROWD)


def test_latency_is_by_method(watched: Watched) -> None:
    eventually(lambda: read_list(watched, "latency")[0]["method"] == "Get")
    mutate = entry(watched, "latency", method="Mutate")
    assert mutate["calls"] >= 8
    assert 0 < mutate["p50_ns"] <= mutate["p99_ns"] <= mutate["max_ns"]
    assert mutate["max_ns"] * mutate["calls"] >= mutate["total_ns"]


def test_the_pest_and_its_row_are_named_with_their_rates(watched: Watched) -> None:
    client = entry(watched, "clients", user=HOSTILE_USER_SHOWN, connects_per_query=1)
    assert client["address"] == LOOPBACK and client["connections_per_second"] > 0
    assert entry(watched, "clients", user="alice")["connects_per_query"] == 0
    row = entry(watched, "hot_rows", table="pestered", row=HOSTILE_SHOWN)
    assert (row["reads_per_second"] > 0, row["writes_per_second"], row["is_cut"]) == (True, 0, 0)
    for section in ("tables", "regions"):
        busiest = eventually(lambda: [first for first in read_list(watched, section)[:1]
                                      if first["table"] == "pestered"])[0]
        assert busiest["rows_read_per_second"] > 0 == busiest["rows_written_per_second"]


def test_a_large_reply_is_among_the_slow_calls(watched: Watched) -> None:
    call = entry(watched, "slow_calls", user="alice", method="Get")
    assert call["region"].startswith("counted,m,") and call["reply_bytes"] > LARGE_REPLY_BYTES


def test_long_keys_come_whole_or_marked_as_cut(watched: Watched) -> None:
    assert "next" in watched.telemetry("/dorsal/regions")
    keys = [shown(key) for key in (b"", *LONG_KEYS, b"")]
    assert keys[-2].endswith("\\...") and len(keys[4]) > 127 and not keys[4].endswith("\\...")
    regions = watched.stats("regions")["regions"]
    assert sorted((region["start_key"], region["end_key"]) for region in regions
                  if region["table"] == "long_keys") == sorted(zip(keys, keys[1:]))


def test_pages_come_from_one_snapshot_however_slowly_they_are_read(watched: Watched) -> None:
    with one_connection(watched) as answer:
        pages = [answer("/dorsal/users")]
        taken_at_ms = pages[0]["taken_at_ms"]
        eventually(lambda: watched.telemetry("/dorsal/users")["taken_at_ms"] > taken_at_ms)
        while "next" in pages[-1]:
            pages.append(answer(f"/dorsal/users,{pages[-1]['next']}"))
        assert answer(f"/dorsal/users,{pages[0]['next']}")["taken_at_ms"] > taken_at_ms
    assert len(pages) > 2 and {page["taken_at_ms"] for page in pages} == {taken_at_ms}
    users = {int(place): user for page in pages for place, user in page["entries"].items()}
    assert list(users) == list(range(pages[0]["count"]))
    assert {user["user"] for user in users.values()} > set(CROWD)
    assert len({tuple(user) for user in users.values()}) == 1


def test_readers_share_a_snapshot_for_half_a_second(watched: Watched) -> None:
    with one_connection(watched) as answer:
        times = sorted({answer("/dorsal/cores")["taken_at_ms"] for _ in range(50)})
    assert all(later - earlier >= 499 for earlier, later in zip(times, times[1:]))


@pytest.mark.parametrize("command", ["users,-1", "users,1x", "users,1,2", "server,0"])
def test_a_bad_parameter_gets_an_error(watched: Watched, command: str) -> None:
    assert "parameter" in watched.telemetry(f"/dorsal/{command}")["error"]


def test_a_page_past_the_end_is_empty(watched: Watched) -> None:
    page = watched.telemetry("/dorsal/cores," + "9" * 30)
    assert (page["count"], len(page["entries"]), "next" in page) == (2, 0, False)


def test_counts_of_a_table_outlast_a_split(watched: Watched) -> None:
    table = create_table(watched, "splitting")
    with watched.connect_as(b"bob") as connection:
        connection.pipeline([table.put(row, {b"f:q": b"v"}) for row in (b"a", b"b", b"y")])
    entry(watched, "tables", table="splitting", rows_written=3)
    split(watched, "splitting", b"m")
    assert entry(watched, "tables", table="splitting", regions=2)["rows_written"] == 3


def metrics(server: Watched) -> dict[tuple[str, ...], float]:
    """By name and label values. Every line must be well formed, and every series typed."""
    page = server.get("/metrics")
    assert page.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    typed = re.findall(r"^# TYPE (\S+) (?:counter|gauge|histogram)$", page.text, re.MULTILINE)
    assert len(typed) == len(set(typed))
    series = {}
    for line in page.text.removesuffix("\n").split("\n"):
        if line.startswith(("# HELP ", "# TYPE ")):
            continue
        sample = SAMPLE.fullmatch(line)
        assert sample and re.sub("_(bucket|sum|count)$", "", sample[1]) in typed, line
        labels = re.findall(LABEL, sample[2] or "")
        key = (sample[1], *(re.sub(r"\\(.)", r"\1", value) for _, value in labels))
        assert key not in series
        series[key] = float(sample["value"])
    return series


def test_metrics_have_the_sockets_values(watched: Watched) -> None:
    series = metrics(watched)
    assert series["dorsal_healthy", ] == 1 and series["dorsal_lcores", ] == 2
    assert series["dorsal_table_rows_written_total", "counted"] == 8
    assert series["dorsal_table_store_files", "counted"] == 2
    assert series["dorsal_user_connections_total", HOSTILE_USER_SHOWN] > 1
    assert 0 < series["dorsal_user_cpu_seconds_total", HOSTILE_USER_SHOWN] < 600
    assert series["dorsal_requests_total", ] == sum(series["dorsal_core_requests_total", core]
                                                    for core in "01")
    buckets = [value for key, value in series.items()
               if key[:2] == ("dorsal_call_duration_seconds_bucket", "Get")]
    assert buckets == sorted(buckets) and buckets[0] < buckets[-1]
    assert buckets[-1] == series["dorsal_call_duration_seconds_count", "Get"] > len(CROWD)


def test_metrics_stay_bounded_and_say_what_they_omit(watched: Watched) -> None:
    series = metrics(watched)
    assert sum(key[0] == "dorsal_user_requests_total" for key in series) == 200
    assert series["dorsal_entries_omitted", "users"] > len(CROWD) - 200
    assert series["dorsal_entries_omitted", "tables"] == 0


def test_a_quota_shows_what_it_admitted_and_refused(watched: Watched) -> None:
    def throttle(user: str) -> None:
        limit = {"time_unit": "DAYS", "soft_limit": 2, "scope": "MACHINE"}
        ask(watched, "SetQuota", user_name=user,
            throttle={"type": "REQUEST_NUMBER", "timed_quota": limit})

    throttle('"carol"')
    table = locate(watched, "pestered")
    with watched.connect_as(b'"carol"') as connection:
        connection.pipeline([table.get(b"row")] * 5)
    assert entry(watched, "quotas", user='"carol"', refused=3) == {
        "user": '"carol"', "namespace": "", "table": "", "type": "REQUEST_NUMBER", "unit": "day",
        "limit": 2, "available": 0, "admitted": 2, "refused": 3}
    assert entry(watched, "users", user='"carol"')["refusals"] == 3
    [bean] = beans(watched, f"get={BEAN}IPC::exceptions.rpcThrottling")
    assert bean["exceptions.rpcThrottling"] == watched.telemetry()["calls_throttled"] == 3

    for ending in "12":  # Once they are cut, the two names are the same.
        throttle("u" * 600 + ending)
    eventually(lambda: len(read_list(watched, "quotas")) == 3)
    series = metrics(watched)
    assert series["dorsal_quota_refused_total", '"carol"', "", "", "REQUEST_NUMBER", "day"] == 3
    assert series["dorsal_entries_omitted", "quotas"] == 1


def beans(server: Watched, query: str) -> list[dict[str, Any]]:
    return json.loads(server.get(f"/jmx?{query}").text)["beans"]


def test_jmx_has_hbases_names(watched: Watched) -> None:
    by_name = {bean["name"]: bean for bean in beans(watched, "")}
    server, ipc = by_name[BEAN + "Server"], by_name[BEAN + "IPC"]
    assert server["tag.serverName"] == watched.telemetry("/dorsal/server")["name"]
    assert server["totalRowActionRequestCount"] == (server["readRequestCount"]
                                                    + server["writeRequestCount"]) > len(CROWD)
    assert server["Get_num_ops"] > len(CROWD) and server["Get_median"] <= server["Get_max"]
    assert ipc["TotalCallTime_num_ops"] > server["Get_num_ops"]
    assert ipc["sentBytes"] > LARGE_REPLY_BYTES
    tables = by_name[BEAN + "Tables"]
    assert tables["Namespace_default_table_counted_metric_writeRequestCount"] == 8
    assert tables["Namespace_hbase_table_meta_metric_regionCount"] == 1
    region = entry(watched, "regions", table="counted", end_key="m")["region"]
    assert by_name[BEAN + "Regions"][
        f"Namespace_default_table_counted_region_{region}_metric_readRequestCount"] == 2


@pytest.mark.parametrize("query, found", [
    (f"qry={BEAN}IPC", ["RegionServer,sub=IPC"]),
    ("qry=Hadoop:sub=IPC,service=HBase,name=RegionServer", ["RegionServer,sub=IPC"]),
    ("qry=Had*:sub=Serv%3Fr,*", ["RegionServer,sub=Server", "Master,sub=Server"]),
    ("qry=Hadoop:sub=IPC", []),
    ("qry=Hadoop:sub=[I]PC,*", []),
    ("qry=java.lang:*", []),
])
def test_jmx_query_picks_beans(watched: Watched, query: str, found: list[str]) -> None:
    assert [bean["modelerType"] for bean in beans(watched, query)] == found


def test_jmx_gets_one_attribute(watched: Watched) -> None:
    [bean] = beans(watched, f"get={BEAN}IPC::numLifoModeSwitches")
    assert list(bean.items())[2:] == [("numLifoModeSwitches", 0)]
    [bean] = beans(watched, f"get={BEAN}IPC::%FF%0A")
    assert (bean["result"], bean["message"]) == ("ERROR", r"there is no attribute \xFF\x0A")


@pytest.mark.parametrize("method, path, status", [
    ("GET", "/jmx?qry=Hadoop", 400), ("GET", "/jmx?qry=a:b", 400), ("GET", "/jmx?qry=a:", 400),
    ("GET", "/jmx?qry=a:b=1,b=2", 400), ("GET", "/jmx?get=Hadoop:*", 400),
    ("GET", "/%3Cb%3E", 404), ("GET", "/../meson.build", 404), ("POST", "/health", 405),
])
def test_a_bad_request_is_refused_in_plain_text(watched: Watched, method: str, path: str,
                                                status: int) -> None:
    page = watched.get(path, method)
    assert (page.status, page.headers.get_content_type()) == (status, "text/plain")
    assert "<" not in page.text


def test_one_http_connection_serves_many_requests(watched: Watched) -> None:
    connection = HTTPConnection(LOOPBACK, watched.http_port, timeout=60)
    for method, body in (("GET", b"ok\n"), ("HEAD", b""), ("GET", b"ok\n")):
        connection.request(method, "/health", "ignored")
        response = connection.getresponse()
        assert (response.status, response.read(), response.will_close) == (200, body, False)
    connection.close()


def test_many_threads_read_one_snapshot(watched: Watched) -> None:
    paths = ["/metrics", "/jmx", "/status.json"] * 4
    with ThreadPoolExecutor(len(paths)) as readers:
        assert {page.status for page in readers.map(watched.get, paths)} == {200}


def test_the_page_has_all_that_it_loads_and_can_make_no_markup(watched: Watched) -> None:
    policy = watched.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "require-trusted-types-for 'script'" in policy
    assert set(re.findall(r"-src ([^;]*)", policy)) == {"'none'", "'self'"}
    paths = [""]
    for path in paths:
        page = watched.get(f"/{path}")
        assert page.status == 200 and page.headers["X-Content-Type-Options"] == "nosniff"
        linked = re.findall(r'(?:src=|href=|from |fetch\()"(?:\./)?([^"]*)"', page.text)
        paths += set(linked) - set(paths)
    assert {"status.css", "plot.js", "status.json"} < set(paths)


def test_the_pages_lists_say_how_long_they_are(watched: Watched) -> None:
    status = json.loads(watched.get("/status.json").text)
    assert list(status) == ["taken_at_ms", *SECTIONS]
    assert len(status["users"]["entries"]) == 128 < len(CROWD) < status["users"]["count"]
    assert HOSTILE_USER_SHOWN in [user["user"] for user in status["users"]["entries"]]


def test_stats_as_json_has_every_entry(watched: Watched) -> None:
    everything = watched.stats()
    assert list(everything) == SECTIONS
    assert {user["user"] for user in everything["users"]} > {*CROWD, HOSTILE_USER_SHOWN}
    limited = watched.stats("users", "cores", "--limit", "40")
    assert {name: len(entries) for name, entries in limited.items()} == {"users": 40, "cores": 2}


def test_stats_for_people_is_aligned_plain_text(watched: Watched) -> None:
    pest = re.compile(rf"per query, \d+/s: {LOOPBACK}, user {re.escape(HOSTILE_USER_SHOWN)}\n")
    text = eventually(lambda: pest.search(watched.dorsalctl("stats").stdout)).string
    assert re.fullmatch(r"[ -~\n]*", text)
    assert re.search(r"^== users: the first 10 of 2\d\d$", text, re.MULTILINE)
    _, *lines = watched.dorsalctl("stats", "tables").stdout.splitlines()
    assert len({len(line) for line in lines}) == 1 and lines[0].startswith("TABLE ")
    [counted] = [line for line in lines if line.startswith("counted ")]
    assert re.search(r" 2 +0 B +10\d KiB +2 +11$", counted)


@pytest.mark.parametrize("line, status, advice", [
    ("stats user", 2, " users "),
    ("stats --limit 0", 2, "--limit"),
    ("stats --bootstrap localhost:1", 2, "--file-prefix"),
    ("stats --file-prefix other", 3, "/dpdk/other"),
    ("top", 2, "use stats"),
])
def test_a_mistake_is_explained(watched: Watched, line: str, status: int, advice: str) -> None:
    ended = watched.dorsalctl(*line.split())
    assert (ended.returncode, ended.stdout) == (status, "") and advice in ended.stderr


def test_top_draws_names_as_text_and_obeys_keys(watched: Watched) -> None:
    with running_top(watched) as top:
        top.await_text(HOSTILE_USER_SHOWN)
        top.press(b"\t")
        top.await_text("s sort")
        top.press(b"s")
        top.await_text("by USER")
