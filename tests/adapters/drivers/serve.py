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


def shell(command):
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


def _loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1", "localhost", None):
        raise OSError(f"A test may not look up {arguments[0]}")


def _serve(driver, answers):
    warnings = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: warnings.append(handler.format(record))
    logging.getLogger("fedke").addHandler(handler)
    for line in sys.stdin:
        job = SimpleNamespace(**json.loads(line))
        os.chdir(job.folder)
        os.environ["FEDKE_HOME"] = job.home
        warnings.clear()
        checked = []
        job.guide = Guide(lambda _, answer, seen=checked: seen.append(str(answer)) or True, timeout=60)
        try:
            getattr(driver, job.function)(job)
            raised = ""
        except Exception:
            raised = traceback.format_exc()
        print(
            json.dumps({"raised": raised, "warnings": warnings, "checked": checked}), file=answers, flush=True
        )


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Frameworks print.
    sys.addaudithook(_loopback_only)
    _serve(importlib.import_module(f"tests.adapters.drivers.{sys.argv[1]}"), answers)
