"""A drain, while the cluster changes under it."""

from hashlib import md5
from typing import Any, Callable

from dorsalctl_runner import FAILED, NOT_FOUND, Dorsalctl
from harness.machine import LOOPBACK
from support.messages import pb
from support.rpc_connection import Cell
from support.scripted_cluster import Call, ScriptedCluster

MASTER, DRAINED, HEIR = range(3)


def encoded_name(start_key: str) -> bytes:
    return md5(start_key.encode()).hexdigest().encode()


class MovingCluster(ScriptedCluster):
    """Its master moves regions to HEIR, and calls after_move once it has moved the first."""

    def __init__(self, after_move: Callable[["MovingCluster"], object]) -> None:
        super().__init__({"": DRAINED, "g": DRAINED, "p": DRAINED}, 3)
        self.live = {MASTER, DRAINED, HEIR}
        self.after_move = after_move
        self.balances = False

    def drain(self, status: int = 0) -> str:
        done = Dorsalctl("--bootstrap", self.address()).run(
            "drain", self.address(DRAINED), "--to", self.address(HEIR), status=status)
        return done.stdout + done.stderr

    def _name(self, server: int) -> dict[str, Any]:
        return {"host_name": LOOPBACK, "port": int(self.address(server).split(":")[1])}

    def _info(self, start_key: str) -> Any:
        return pb.RegionInfo(region_id=1, start_key=start_key.encode(),
                             table_name={"namespace": b"default", "qualifier": b"t"})

    def _scan(self, call: Call) -> None:
        first = call.request.scan.start_row
        if self.balances and not first:
            self.regions[""] = DRAINED
        cells = []
        for key, server in sorted(self.regions.items()):
            name = b"t,%s,1.%s." % (key.encode(), encoded_name(key))
            if name >= first:
                cells += [Cell(name, b"info", b"regioninfo",
                               b"PBUF" + self._info(key).SerializeToString()),
                          Cell(name, b"info", b"server", self.address(server).encode())]
        cells = cells[:2] if first else cells
        call.reply(pb.ScanResponse(cells_per_result=[2] * (len(cells) // 2), more_results=False,
                                   more_results_in_region=False), cells)

    def _move(self, call: Call) -> None:
        [key] = [key for key in self.regions if encoded_name(key) == call.request.region.value]
        self.regions[key] = HEIR
        if key == "":
            self.after_move(self)
        call.reply(pb.MoveRegionResponse())

    def _route(self, call: Call) -> None:
        replies = {
            "GetActiveMaster": pb.GetActiveMasterResponse(server_name=self._name(MASTER)),
            "GetClusterStatus": pb.GetClusterStatusResponse(cluster_status={"live_servers": [
                {"server": self._name(server), "server_load": {}} for server in self.live]}),
            "GetRegionInfo": pb.GetRegionInfoResponse(region_info=self._info("")),
            "GetTableState": pb.GetTableStateResponse(table_state={"state": "ENABLED"}),
        }
        if call.method in replies:
            call.reply(replies[call.method])
        else:
            {"Scan": self._scan, "MoveRegion": self._move}.get(call.method, super()._route)(call)


def test_the_heirs_of_a_region_that_vanishes_are_moved() -> None:
    def replace_region(cluster: MovingCluster) -> None:
        del cluster.regions["g"]
        cluster.regions.update(h=DRAINED, k=DRAINED)

    with MovingCluster(replace_region) as cluster:
        assert "Moved 4 regions" in cluster.drain()
        assert cluster.regions == dict.fromkeys(["", "h", "k", "p"], HEIR)


def test_a_target_that_dies_is_named() -> None:
    with MovingCluster(lambda cluster: cluster.live.remove(HEIR)) as cluster:
        assert f"server {cluster.address(HEIR)} is not a live one" in cluster.drain(NOT_FOUND)


def test_a_drain_gives_up_if_regions_keep_coming_back() -> None:
    with MovingCluster(lambda cluster: None) as cluster:
        cluster.balances = True
        assert "keep coming back" in cluster.drain(FAILED)
