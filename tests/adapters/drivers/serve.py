"""Runs a driver's functions on request, so that a framework's slow import is paid for once."""

import importlib
import json
import logging
import os
import subprocess
import sys
import traceback
from types import SimpleNamespace

from fedke.node.adapters.session import Guide
from fedke.node.adapters.writing import wait_for_writers


def shell(command):
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


class _WatchedGuide(Guide):
    """Passes every task, and notes what it was given."""

    def __init__(self, teammate):
        self.checked, self.handed = [], []
        super().__init__(
            lambda _, answer: self.checked.append(str(answer)) or True, timeout=60, teammate=teammate
        )

    def hand_over(self, runs, *rest):
        self.handed += runs
        return super().hand_over(runs, *rest)


def _loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1", "localhost", None):
        raise OSError(f"A test may not look up {arguments[0]}")


def _serve(driver, answers):
    warnings = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: warnings.append(handler.format(record))
    logging.getLogger("fedke").addHandler(handler)
    for line in sys.stdin:
        job = SimpleNamespace(**{"teammate": False, "stopping": False} | json.loads(line))
        os.chdir(job.folder)
        os.environ["FEDKE_HOME"] = job.home
        warnings.clear()
        job.guide = _WatchedGuide(job.teammate)
        try:
            getattr(driver, job.function)(job)
            raised = ""
        except Exception:
            raised = traceback.format_exc()
        assert wait_for_writers(60)
        seen = {"warnings": warnings, "checked": job.guide.checked, "handed": job.guide.handed}
        print(json.dumps(seen | {"raised": raised}), file=answers, flush=True)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Frameworks print.
    sys.addaudithook(_loopback_only)
    _serve(importlib.import_module(f"tests.adapters.drivers.{sys.argv[1]}"), answers)
