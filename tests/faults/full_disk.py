"""Runs a real node out of disk space, and then gives the space back."""

import os
import random
import resource
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress
from threading import Thread

import psutil

from fedke.node.client import Unavailable
from tests.faults.kills import launch
from tests.faults.ledger import Ledger
from tests.faults.lessons import question
from tests.nodes import Process


class _SmallDisk:
    def __init__(self, folder):
        self._ballast = folder / "ballast"

    def fill(self, _, slack):
        self._ballast.write_bytes(bytes(max(shutil.disk_usage(self._ballast.parent).free - slack, 0)))

    def free(self, _):
        self._ballast.unlink()


class _FileLimit:
    """For users who may not mount: the node may write only so far into any file."""

    def fill(self, node, slack):
        psutil.Process(node.child.pid).rlimit(resource.RLIMIT_FSIZE, (slack, resource.RLIM_INFINITY))

    def free(self, node):
        psutil.Process(node.child.pid).rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextmanager
def node_and_disk(folder, may_mount=True):
    mount = ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder]
    mounted = may_mount and subprocess.run(mount, capture_output=True).returncode == 0
    node = Process(folder / "home")
    try:
        # With no room for its log, the node complains on standard error, and would block on a full pipe.
        Thread(target=_drain, args=[os.dup(node.start().child.stderr.fileno())], daemon=True).start()
        yield node, _SmallDisk(folder) if mounted else _FileLimit()
    finally:
        node.stop()
        if mounted:
            subprocess.run(["umount", folder], check=True)


def _drain(descriptor):
    while os.read(descriptor, 1 << 16):
        pass
    os.close(descriptor)


def run_out_of_space(node, disk, times, seed):
    """The slack varies, so that it ends in the store, the index, the graph or a checkpoint."""
    chance, ledger, outcomes = random.Random(seed), Ledger(node.client), Counter()
    ledger.add(chance)
    for _ in range(times):
        disk.fill(node, slack=chance.choice([0, chance.randrange(100_000), chance.randrange(1_000_000)]))
        refused = 0
        while refused < 3:
            try:
                chance.choice([ledger.add, ledger.add, ledger.retract, ledger.invite])(chance)
                outcomes["acknowledged"] += 1
            except Unavailable as error:
                assert "Free some space" in str(error)
                refused += 1
        outcomes["refused"] += refused
        node.client.query(question(chance))
        node.client.status()
        disk.free(node)
        ledger.add(chance)
        ledger.check()
    ledger.check_thoroughly()
    ledger.check_erasure()
    return ledger, outcomes


def restart_while_full(node, disk, ledger):
    """Only on a mounted disk, as a limit on files ends with its process. Returns any error at the start."""
    disk.fill(node, slack=0)
    child = node.child
    node.stop()
    assert child.returncode == 0
    with suppress(OSError):  # Stopping freed the write-ahead logs.
        (node.home.parent / "more-ballast").write_bytes(bytes(shutil.disk_usage(node.home).free))
    launch(node)
    error = "" if node.child.stdout.readline() else node.child.stderr.read().decode()
    node.stop()
    disk.free(node)
    (node.home.parent / "more-ballast").unlink(missing_ok=True)
    node.start()
    ledger.check_thoroughly()
    return error


def is_mounted(disk):
    return isinstance(disk, _SmallDisk)
