"""libdorsal's connections, single calls and scans against servers that misbehave."""

import random
import socket
import threading
from typing import Any, Callable

import pytest

from harness.machine import LOOPBACK, free_ports
from support.libdorsal_driver import NONE, Driver
from support.messages import pb
from support.rpc_connection import Cell, framed
from support.scripted_cluster import Call, ScriptedCluster

Script = Callable[..., tuple[ScriptedCluster, Driver]]
ROW_REPLY = (pb.GetResponse(result={"associated_cell_count": 1}), [Cell(b"a", b"f", b"", b"1")])


def page(call: Call, results: list[str], **fields: Any) -> None:
    """Each result is a row's key, then a character for each cell's value, then + if partial."""
    cells = [Cell(text[0].encode(), b"f", value.encode(), value.encode())
             for text in results for value in text[1:].rstrip("+")]
    call.reply(pb.ScanResponse(
        scanner_id=7, cells_per_result=[len(text.rstrip("+")) - 1 for text in results],
        partial_flag_per_result=[text.endswith("+") for text in results],
        **{"more_results": True, "more_results_in_region": True, **fields}), cells)


def test_a_new_connection_reuses_the_sockets_and_the_cache(script: Script) -> None:
    cluster, driver = script(linger_ms=60_000, user="ann")
    for _ in range(3):
        driver.start("get a", "reconnect")
        cluster.next_call().reply(*ROW_REPLY)
        assert driver.succeeded(2) == [["a", "1"]]
    assert len(cluster.lookups) == 1
    assert [(each.user_info.effective_user, each.service_name) for each in cluster.greetings] == [
        ("ann", "ClientMetaService"), ("ann", "ClientService")]


def test_a_dead_bootstrap_node_is_passed_over() -> None:
    # Nodes are tried in the order of their names.
    with ScriptedCluster({"": 0}) as cluster:
        port = cluster.address().split(":")[1]
        nodes = f"localhost:{port}, {LOOPBACK}:{free_ports(1)[0]}"
        with Driver(bootstrap=nodes, retries=NONE) as driver:
            driver.start("get a")
            cluster.next_call().reply(*ROW_REPLY)
            assert driver.succeeded() == [["a", "1"]]


@pytest.mark.parametrize("registry", ["bootstrap", "zookeeper"])
@pytest.mark.parametrize("answer, complaint", [
    (None, "refused"), (b"", "still looking for t"), (b"HTTP/1.1 400 No\r\n\r\n", " that "),
    (framed(b"\1"), ": ")], ids=["closed", "silent", "foreign", "short"])
def test_a_peer_that_is_no_registry_is_an_error(registry: str, answer: bytes | None,
                                                complaint: str) -> None:
    with socket.socket() as listener:
        listener.bind((LOOPBACK, 0))
        address = f"{LOOPBACK}:{listener.getsockname()[1]}"
        if answer is not None:
            listener.listen()
        with Driver(**{registry: address}, retries=NONE,
                    operation_timeout_ms=50 if answer == b"" else 30_000) as driver:
            driver.start("get a")
            if answer:
                with listener.accept()[0] as peer:
                    peer.sendall(answer)
                    error = driver.failed()
            else:
                error = driver.failed()
    assert error.kind == "unavailable" and complaint in error.message
    assert answer == b"" or (error.server == address and address in error.message)


def test_a_call_that_times_out_is_retried_on_a_new_socket(script: Script) -> None:
    cluster, driver = script(rpc_timeout_ms=300, retries=100)
    driver.start("get a")
    late = cluster.next_call()
    assert late.header.timeout == 300
    retry = cluster.next_call()
    assert len(cluster.greetings) >= 3
    late.reply(pb.GetResponse())
    outcomes = []
    waiter = threading.Thread(target=lambda: outcomes.append(driver.succeeded()))
    waiter.start()
    retry.reply(*ROW_REPLY)
    while waiter.is_alive():  # On a slow machine the retry may time out too.
        for call in cluster.waiting():
            call.reply(*ROW_REPLY)
        waiter.join(0.01)
    assert outcomes == [[["a", "1"]]]


def test_a_condition_is_retried_only_if_it_cannot_have_run(script: Script) -> None:
    cluster, driver = script()
    driver.start("put-if-missing a")
    cluster.next_call().throw("NotServingRegionException")
    cluster.next_call().hang_up()
    assert driver.failed().kind == "uncertain"
    cluster.exactly(0)


def test_a_server_that_ignores_a_condition_is_found_out(script: Script) -> None:
    cluster, driver = script()
    driver.start("put-if-missing a")
    cluster.next_call().reply(pb.MultiResponse(
        regionActionResult=[{"resultOrException": [{"result": {}}]}]))
    assert driver.failed().kind == "protocol"


@pytest.mark.parametrize("indexes", [[0], [0, 0], [0, 2], []])
def test_an_unanswered_action_is_no_success(script: Script, indexes: list[int]) -> None:
    cluster, driver = script()
    driver.start("put a 1", "put b 2", "flush")
    entries = [{"index": index, "result": {}} for index in indexes]
    cluster.next_call().reply(pb.MultiResponse(
        regionActionResult=[{"resultOrException": entries}] if entries else []))
    driver.succeeded(2)
    assert driver.failed().kind == "rows_failed"
    assert [error.kind for _, _, error in driver.failures()] == ["protocol"] * 2


def test_damaged_replies_are_errors_or_rows(script: Script) -> None:
    cluster, driver = script(retries=NONE)
    dice = random.Random(1)
    kinds = set()
    for _ in range(60):
        driver.start("get a")
        call = cluster.next_call()
        frame = bytearray(call.frame(*ROW_REPLY))
        frame[dice.randrange(4, len(frame))] = dice.choice([0, 1, 2, 0x7F])
        call.send(frame)
        call.hang_up()
        error = driver.outcome().error
        kinds.add(error and error.kind)
        driver.run("reconnect")
    assert kinds == {None, "protocol", "unavailable"}


@pytest.mark.parametrize("fault", ["UnknownScannerException", "NotServingRegionException", None])
def test_a_scan_resumes_after_its_last_whole_row(script: Script, fault: str | None) -> None:
    cluster, driver = script({"": 0, "m": 0})
    driver.start("scan")
    page(cluster.next_call(), ["a1+", "a2+", "b1+"])
    page(cluster.next_call(), [], heartbeat_message=True)
    call = cluster.next_call()
    assert (call.request.scanner_id, call.request.next_call_seq) == (7, 1)
    call.throw(fault) if fault else call.hang_up()
    call = cluster.next_call()
    if fault:
        assert call.request.close_scanner
        call = cluster.next_call()
    assert (call.request.scan.start_row, call.request.scan.include_start_row) == (b"a", False)
    page(call, ["b12", "c1+"], more_results_in_region=False)
    call = cluster.next_call()
    assert (call.request.scan.start_row, call.request.scan.include_start_row) == (b"m", True)
    page(call, ["x1"], more_results_in_region=False)
    assert driver.succeeded() == [["a", "1", "2"], ["b", "1", "2"], ["c", "1"], ["x", "1"]]


@pytest.mark.parametrize("last, region", [("x", b"t,t,1.."), ("t", b"t,m,1.t.")])
def test_a_reversed_scan_resumes_in_the_right_half_of_a_split(script: Script, last: str,
                                                              region: bytes) -> None:
    def opening(call: Call) -> tuple[bytes, bytes, bool]:
        scan = call.request.scan
        return call.request.region.value, scan.start_row, scan.include_start_row

    cluster, driver = script({"": 0, "m": 0})
    driver.start("scan reversed")
    page(cluster.next_call(), [f"{last}1", "s1+"])
    cluster.regions = {"": 0, "m": 0, "t": 0}
    cluster.next_call().hang_up()
    call = cluster.next_call()
    assert opening(call) == (region, last.encode(), False)
    if last == "x":
        page(call, [], more_results_in_region=False)
        call = cluster.next_call()
        assert opening(call) == (b"t,m,1.t.", b"t", False)
    page(call, ["s12", "m1"], more_results_in_region=False)
    call = cluster.next_call()
    assert opening(call) == (b"t,,1.m.", b"m", False)
    page(call, ["a1"], more_results_in_region=False)
    assert driver.succeeded() == [[last, "1"], ["s", "1", "2"], ["m", "1"], ["a", "1"]]


def test_a_throttled_scan_keeps_its_scanner_and_its_place(script: Script) -> None:
    cluster, driver = script()
    driver.start("scan")
    page(cluster.next_call(), ["a1+"])
    throttled = cluster.next_call()
    throttled.throw("quotas.RpcThrottlingException", "read size limit exceeded - wait 1ms")
    again = cluster.next_call()
    assert again.request == throttled.request
    page(again, ["a2"], more_results=False)
    assert driver.succeeded() == [["a", "1", "2"]]


def test_a_scan_that_claims_more_cells_than_it_has_fails_after_its_rows(script: Script) -> None:
    cluster, driver = script()
    driver.start("scan")
    page(cluster.next_call(), ["a1"])
    cluster.next_call().reply(pb.ScanResponse(cells_per_result=[2**32 - 1], more_results=False))
    lines, error = driver.outcome()
    assert lines == [["a", "1"]] and error is not None and error.kind == "protocol"
