"""Kills a real node, fills its disk, damages its index and crowds it with writers. It must lose nothing."""

import argparse
import tempfile
from pathlib import Path

from tests.faults import damage, full_disk
from tests.faults.kills import kill_repeatedly
from tests.faults.subjects import AsProcess
from tests.faults.throng import write_at_once
from tests.nodes import Cluster


def listed(counts):
    return "; ".join(f"{what}: {number:,}" for what, number in counts.items())


def kills(folder, options):
    with Cluster(folder) as cluster:
        moments, acknowledged = kill_repeatedly(cluster.home(), options.kills, options.seed)
    print(f"{options.kills} kills lost none of {acknowledged:,} acknowledged writes. {listed(moments)}")


def disk(folder, options):
    for may_mount in (True, False):
        with full_disk.node_and_disk(folder, may_mount) as (node, space):
            ledger, outcomes = full_disk.run_out_of_space(node, space, options.fills, options.seed)
            if not full_disk.is_mounted(space):
                return print(f"{options.fills} limits on file size did no damage. {listed(outcomes)}")
            print(f"{options.fills} full disks did no damage. {listed(outcomes)}")
            error = full_disk.restart_while_full(node, space, ledger)
            print("Nor did a restart on one:", error.strip() or "it started.")


def index(folder, options):
    with Cluster(folder) as cluster:
        subject = AsProcess(cluster.found())
        for number, case in enumerate(damage.CASES):
            damage.survive(subject, *case, seed=f"{options.seed} {number}")
    print(f"The index came back from all {len(damage.CASES)} kinds of damage.")


def writers(folder, options):
    with Cluster(folder) as cluster:
        calls = write_at_once(cluster.found(), options.threads, 10, options.seed)
    print(f"No call failed and no write was lost. {listed(calls)}")


def main():
    trials = {trial.__name__: trial for trial in (kills, disk, index, writers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=trials)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--fills", type=int, default=30)
    parser.add_argument("--threads", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [options.only] if options.only else trials:
        with tempfile.TemporaryDirectory() as folder:
            trials[name](Path(folder), options)


if __name__ == "__main__":
    main()
