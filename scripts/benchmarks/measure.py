"""Clocks, and nodes to point them at."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from fedke.node.client import Client

FEDKE = str(Path(sys.executable).with_name("fedke"))
LOOPBACK = "/ip4/127.0.0.1/tcp/0"


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def spread(times):
    """In milliseconds."""
    ordered = sorted(times)
    return {"p50": 1000 * statistics.median(ordered), "p99": 1000 * ordered[int(0.99 * (len(ordered) - 1))]}


def timed(work, inputs):
    """The first input only warms it up."""
    return spread([seconds(work, each) for each in inputs][1:])


def megabytes(pid):
    """The peak of resident memory where the system tells it, and otherwise its present size."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return psutil.Process(pid).memory_info().rss / 2**20


def wait_for(condition, pause=0.01):
    while not condition():
        time.sleep(pause)


class Node:
    def __init__(self, home):
        self.home, self.client, self.process = home, Client(home, timeout=None), None
        self.environment = {
            k: v for k, v in os.environ.items() if k == "FEDKE_CACHE" or not k.startswith("FEDKE_")
        }
        self.environment["FEDKE_HOME"] = str(home)

    def start(self, ticket=""):
        self.process = subprocess.Popen(
            [FEDKE, "start", "--json", "--listen", LOOPBACK],
            env={**self.environment, "FEDKE_BOOTSTRAP": ticket},
            stdout=subprocess.PIPE,
        )
        json.loads(self.process.stdout.readline())
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.communicate()
            self.process = None

    def cpu_seconds(self):
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def command(self, *words, **options):
        subprocess.run(
            [FEDKE, *words], env=self.environment, stdout=subprocess.DEVNULL, check=True, **options
        )
