"""Network faults between real nodes in network namespaces. docs/measurements.md has the results.

Needs root, iproute2 and nftables.
"""

import argparse
import os
import signal
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from fedke.knowledge.embedding.embedder import load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL
from fedke.node.client import NotFound
from fedke.node.home.paths import model_cache
from tests.faults import network_trials as trials
from tests.faults.namespaces import Lab, obstacle

GOAL_SECONDS = 15
FLOOD_SECONDS = 30
FLOODS = ["gossip", "backlog", "requests", "frames"]

misses = []


def report(what, figures):
    print(f"{what}: {figures} (load {os.getloadavg()[0]:.1f})", flush=True)


def report_times(what, times):
    report(what, ", ".join(f"{each:.1f}" for each in times) + " s")
    if max(times) > GOAL_SECONDS:
        misses.append(what)


def partition(lab, options):
    machines = trials.network([lab.machine() for _ in range(options.nodes)])
    for seconds in (8, 30):
        for loss_after in (0, 20):
            times = [trials.partition(machines, seconds, 20, loss_after) for _ in range(options.runs)]
            report_times(f"Partition of {seconds} s with 20% loss, then {loss_after}% loss", times)


def suspension(lab, options):
    machines = trials.network([lab.machine() for _ in range(options.nodes)])
    report_times("Suspended for 30 s", [trials.suspension(machines, 30) for _ in range(options.runs)])


def relay(lab, options):
    runs = [trials.through_a_third(*(lab.machine() for _ in range(3))) for _ in range(options.runs)]
    names = "Converged through a third", "Connected by relay", "Connected directly once possible"
    for what, times in zip(names, zip(*runs, strict=True), strict=True):
        report_times(what, times)


def nat(lab, options):
    runs = [
        trials.behind_nats(lab.machine(), lab.machine_behind_nat(), lab.machine_behind_nat())
        for _ in range(options.runs)
    ]
    names = "Converged behind two NATs", "Connected by relay", "Converged after a router's address changed"
    for what, times in zip(names, zip(*runs, strict=True), strict=True):
        report_times(what, times)


def ipv6(lab, options):
    report_times("Converged over IPv6", [trials.over_ipv6(lab.machine(), lab.machine())])


def contacts(lab, options):
    peers = trials.network([lab.machine() for _ in range(2)])
    report("Destinations", sorted(trials.contacts(lab.machine(), peers, seconds=70)))


def flood(lab, options):
    target, honest = trials.network([lab.machine() for _ in range(2)])
    probe("Quiet", target, honest, 10)
    machine, ticket = lab.machine(), target.call("invite")["ticket"]
    flooder = machine.spawn(
        sys.executable, "-m", "tests.faults.flooder", ticket, str(FLOOD_SECONDS + 2), *options.floods
    )
    machine.first_line(flooder)
    time.sleep(2)
    probe("Flooded", target, honest, FLOOD_SECONDS)
    drops = flooder.communicate()[0].count("dropped")
    assert flooder.returncode == 0, machine.home.with_suffix(".errors").read_text()
    report("The flood", f"{target.call('status')['units']} units stored, its sender dropped {drops} times")


def probe(when, target, honest, seconds):
    def delivery():
        unit = trials.write(honest)

        def arrived():
            with suppress(NotFound):
                return target.call("show", id=unit)

        return trials.seconds_until(arrived)

    def timed(call):
        return lambda: trials.seconds_until(call)

    def repeat(measure):
        end, times = time.monotonic() + seconds, []
        while time.monotonic() < end:
            times.append(measure())
            time.sleep(0.2)
        return times

    measures = {
        "another member's unit shows after": delivery,
        "a local query takes": timed(lambda: target.call("query", text="restart a worker")),
        "a local add takes": timed(lambda: trials.write(target)),
    }
    used = target.cpu_seconds()
    with ThreadPoolExecutor() as pool:
        for what, times in zip(measures, pool.map(repeat, measures.values()), strict=True):
            median, worst = 1000 * statistics.median(times), 1000 * max(times)
            report(f"{when}, {what}", f"median {median:.0f} ms, worst {worst:.0f} ms of {len(times)}")
    report(f"{when}, the node uses", f"{(target.cpu_seconds() - used) / seconds:.0%} of a core")


def main():
    known = {each.__name__: each for each in (partition, suspension, relay, nat, ipv6, contacts, flood)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=known, default=list(known))
    parser.add_argument("--nodes", type=int, choices=range(2, 10), default=8)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--floods", nargs="+", choices=FLOODS, default=FLOODS)
    options = parser.parse_args()
    if reason := obstacle():
        sys.exit(f"Cannot run: {reason}.")
    for name in [name for name in os.environ if name.startswith("FEDKE_") and name != "FEDKE_CACHE"]:
        del os.environ[name]
    for number in (signal.SIGTERM, signal.SIGHUP):  # So that the lab is taken down.
        signal.signal(number, lambda *_: sys.exit(1))
    load_embedder(DEFAULT_MODEL, model_cache(), print)
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
            known[name](lab, options)
    if misses:
        sys.exit(f"Over {GOAL_SECONDS} s: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
