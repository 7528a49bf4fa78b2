from typing import Iterator

import pytest

from running_cluster import RunningCluster, running_cluster


@pytest.fixture(scope="module")
def mixed(request: pytest.FixtureRequest,
          tmp_path_factory: pytest.TempPathFactory) -> Iterator[RunningCluster]:
    """A stock master, a stock RegionServer and two Dorsal servers, for all of a module's tests.

    The module's CLUSTER_SETTINGS, if it has any, are for every server.
    """
    settings = getattr(request.module, "CLUSTER_SETTINGS", {})
    with running_cluster(tmp_path_factory.mktemp("mixed"), settings) as cluster:
        cluster.stock = cluster.parts.stock_server()
        cluster.stock.start()
        cluster.master.wait_until_initialized()
        cluster.add_member()
        cluster.add_member()
        yield cluster
