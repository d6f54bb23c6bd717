"""Runs four nodes under churn, and reports the memory, threads and descriptors of the two that never stop."""

import argparse
import statistics
import tempfile
import time
from itertools import count
from pathlib import Path

from tests.faults.soak import Soak
from tests.nodes import Cluster

PARTS = 6


def run(soak, options):
    samples = {name: [] for name in soak.measured}
    began, churned = time.monotonic(), 0
    for turn in count():
        elapsed = time.monotonic() - began
        if elapsed > options.minutes * 60:
            return samples
        soak.work()
        if elapsed > (churned + 1) * options.churn:
            churned += 1
            (soak.restart if churned % 2 else soak.change_visitor)()
        if turn % 5 == 0:
            for name, node in soak.measured.items():
                samples[name].append(soak.sample(node))
        time.sleep(options.pause)


def report(name, samples):
    print(f"\n{name}\n| Until minute | Memory, MB | Threads | Descriptors | Records | Live units |")
    for part in range(PARTS):
        if some := samples[len(samples) * part // PARTS : len(samples) * (part + 1) // PARTS]:
            seconds, memory, threads, descriptors, records, units = zip(*some, strict=True)
            print(
                f"| {seconds[-1] / 60:.0f} | {statistics.median(memory) / 1e6:.1f} "
                f"| {min(threads)}-{max(threads)} | {min(descriptors)}-{max(descriptors)} "
                f"| {records[-1]:,} | {units[-1]} |"
            )
    late = samples[len(samples) // 2 :]
    if len(late) > 1:
        slope, _ = statistics.linear_regression([s.records for s in late], [s.memory for s in late])
        print(f"In the second half, memory changed by {slope:,.0f} bytes for each record stored.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--pause", type=float, default=0.7, help="seconds between turns of work")
    parser.add_argument("--churn", type=float, default=45, help="seconds between restarts and visitors")
    parser.add_argument("--units", type=int, default=200, help="how many are live at a time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder for the homes, left in place afterwards")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Cluster(options.keep or Path(folder)) as cluster:
        soak = Soak(cluster, options.seed, options.units)
        for name, samples in run(soak, options).items():
            report(name, samples)
        print("\n" + ", ".join(f"{number:,} {what}" for what, number in soak.done.items()), flush=True)
        print(f"All nodes ended at digest {soak.settle()}")


if __name__ == "__main__":
    main()
