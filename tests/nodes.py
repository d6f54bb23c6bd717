"""Real nodes for tests: each a process of its own on loopback, driven as a user would drive it."""

import json
import os
import signal
import subprocess
import sys
import time

from fedke.node.client import Client

LOOPBACK = "/ip4/127.0.0.1/tcp/0"
FEDKE = [sys.executable, "-m", "fedke.node"]


def eventually(condition, seconds=60):
    """Returns the condition's first true value. The limit only ends a test that has hung."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def run_fedke(home, *words, stdin="", env=None):
    environment = {**os.environ, "FEDKE_HOME": str(home), **(env or {})}
    command = [*FEDKE, *map(str, words)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, timeout=600)


class Process:
    """One home folder, and the node that may be running in it."""

    def __init__(self, home):
        self.home = home
        self.client = Client(home)
        self.child = None

    def start(self, *words, env=None):
        """Runs `fedke start` in the foreground, and returns once it answers."""
        self.child = subprocess.Popen(
            [*FEDKE, "start", "--json", "--listen", LOOPBACK, *map(str, words)],
            env={**os.environ, "FEDKE_HOME": str(self.home), "FEDKE_SYNC_INTERVAL": "0.5", **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        line = self.child.stdout.readline()
        assert line, self.child.stderr.read()
        self.id = json.loads(line)["id"]
        return self

    def stop(self, how=signal.SIGTERM):
        if self.child:
            self.child.send_signal(how)
            self.child.communicate(timeout=60)
            self.child = None
        self.client.close()

    def run(self, *words, **options):
        return run_fedke(self.home, *words, **options)

    def json(self, *words, **options):
        done = self.run(*words, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def fails(self, *words, **options):
        """Returns the error, which must be short and alone."""
        done = self.run(*words, **options)
        assert done.returncode != 0, done.stdout
        assert not done.stdout
        assert 1 <= len(done.stderr.splitlines()) <= 2, done.stderr
        return done.stderr


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self.nodes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.stop(signal.SIGKILL)

    def home(self):
        """A node that has not been started."""
        self.nodes.append(Process(self._folder / f"node-{len(self.nodes)}"))
        return self.nodes[-1]

    def found(self, *words, **options):
        return self.home().start(*words, **options)

    def join(self, admin, *words, **options):
        return self.home().start("--bootstrap", admin.client.invite()["ticket"], *words, **options)


def converged(*nodes, units=None):
    """Waits until the nodes show one digest, and that many units. Returns the digest."""

    def agreed():
        states = {(state["digest"], state["units"]) for state in (node.client.status() for node in nodes)}
        return len(states) == 1 and units in (None, min(states)[1]) and min(states)[0]

    return eventually(agreed)
