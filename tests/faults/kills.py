"""Kills a real node at random moments, and checks after each start that it has all that it acknowledged."""

import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from fedke.node.client import NodeNotRunning
from tests.faults.ledger import Ledger
from tests.nodes import FEDKE, LOOPBACK, eventually


def kill_repeatedly(node, kills, seed):
    """`node` has never been started, so that the first kill can fall in its founding."""
    chance, ledger, moments = random.Random(seed), Ledger(node.client), Counter()
    opening_seconds = 0.5
    for kill in range(kills):
        if kill == 0 or chance.random() < 0.3:
            rebuilding = kill > 0 and chance.random() < 0.5
            if rebuilding:
                shutil.rmtree(node.client.home.index, ignore_errors=True)
            launch(node)
            time.sleep(chance.uniform(0, opening_seconds))
            assert node.child.poll() is None, node.child.stderr.read()
            moments["starting without an index" if rebuilding else "starting"] += 1
            node.stop(signal.SIGKILL)
        else:
            launch(node)
            began = time.monotonic()
            assert node.child.stdout.readline(), node.child.stderr.read()
            opening_seconds = time.monotonic() - began
            ledger.check()
            moments[_kill_at_work(node, ledger, chance)] += 1
    node.start()
    ledger.check_thoroughly()
    ledger.check_erasure()
    return moments, len(ledger)


def launch(node):
    """Returns once it has taken its home. Before that it only imports, and a kill would prove nothing."""
    node.child = subprocess.Popen(
        [*FEDKE, "start", "--json", "--listen", LOOPBACK],
        env={**os.environ, "FEDKE_HOME": str(node.home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    eventually(lambda: node.client.home.is_owned() or node.child.poll() is not None)


def _kill_at_work(node, ledger, chance):
    def repeat(write, own_chance):
        with suppress(NodeNotRunning):
            while node.child:
                write(own_chance)
                time.sleep(0.02 if write in (ledger.add, ledger.retract) else 0.1)

    writes = (ledger.add, ledger.add, ledger.retract, ledger.invite, ledger.feedback)
    stopping, acknowledged = chance.random() < 0.15, len(ledger.retracted)
    with ThreadPoolExecutor(len(writes)) as pool:
        writers = [pool.submit(repeat, write, random.Random(chance.random())) for write in writes]
        try:
            eventually(lambda: len(ledger.retracted) > acknowledged or any(w.done() for w in writers))
            time.sleep(chance.uniform(0, 0.3))
            if stopping:
                node.child.terminate()
                time.sleep(chance.uniform(0, 0.2))
        finally:
            node.stop(signal.SIGKILL)
        for writer in writers:
            writer.result()
    return "stopping" if stopping else "writing, retracting and indexing"
