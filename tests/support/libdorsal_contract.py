"""Runs libdorsal's contract, tests/rpc/client/contract/, against a server with quotas enabled."""

import subprocess

from harness.machine import built
from harness.server import Server


def check_libdorsal(server: Server) -> None:
    result = subprocess.run([built("tests/rpc/client/libdorsal_contract"),
                             f"localhost:{server.lookup_port}", f"{server.host}:{server.port}"],
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            errors="replace", timeout=600)
    assert result.returncode == 0, result.stdout
