"""libdorsal against dorsald. tests/interop/ runs the same contract against stock HBase."""

from typing import Callable

from harness.dorsald import Dorsald
from support.libdorsal_contract import check_libdorsal


def test_the_contract_holds(start: Callable[..., Dorsald]) -> None:
    check_libdorsal(start(lcores=2, settings={"hbase.quota.enabled": "true"}))
