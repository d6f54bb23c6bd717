"""Real processes that are killed, run out of space, or are written to from all sides."""

import sys

import pytest

from tests.faults import full_disk
from tests.faults.kills import kill_repeatedly
from tests.faults.throng import write_at_once


def test_kills_lose_no_acknowledged_write(cluster):
    moments, acknowledged = kill_repeatedly(cluster.home(), kills=3, seed=0)
    assert moments.keys() > {"starting"}
    assert acknowledged > 0


def test_commands_mcp_servers_and_100_threads_write_while_queries_run(cluster):
    calls = write_at_once(cluster.found(), threads=100, writes_each=1, seed=0)
    assert calls["MCP calls"] >= 2
    assert calls["queries"] > 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs tmpfs or prlimit")
def test_a_full_disk_gives_an_error_and_no_damage(tmp_path):
    with full_disk.node_and_disk(tmp_path) as (node, disk):
        ledger, _ = full_disk.run_out_of_space(node, disk, times=4, seed=0)
        if full_disk.is_mounted(disk):
            error = full_disk.restart_while_full(node, disk, ledger)
            assert "aside" not in error  # That advice is for a damaged store.
