"""Feeds bad input to the parsers, to a node as its members' records, and to the node's API.

--coverage needs atheris in the checkout's environment.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path


def by_properties(folder, examples, turns, seed):
    import psutil

    from fedke.knowledge.embedding.embedder import load_embedder
    from fedke.knowledge.embedding.model import DEFAULT_MODEL
    from fedke.node.home.paths import model_cache
    from tests.faults import bad_caller, bad_files, bad_member, parsers, subjects
    from tests.nodes import Cluster

    for name in parsers.NAMES:
        bad_files.parse_badly(parsers.Parsers(folder), name, examples, seed)
    print(f"{len(parsers.NAMES)} parsers took {examples:,} inputs each.", flush=True)
    embedder = load_embedder(DEFAULT_MODEL, model_cache())
    with Cluster(folder) as cluster:
        node = cluster.home()
        subject = subjects.InProcess(node.home, embedder)
        print("Members' records:", dict(bad_member.send_bad_records(subject, embedder, examples, seed)))
        subject.stop()
        caller = bad_caller.Caller(node.start())
        for command in ("status", "list", "members"):
            assert node.run(command).returncode == 0, command
        for turn in range(turns):
            for path in caller.paths:
                caller.call_badly(path, examples // 20, seed + turn)
            caller.speak_badly(examples // 4, seed + turn)
            memory = psutil.Process(node.child.pid).memory_info().rss
            print(f"{caller.statuses.total():,} requests; the node holds {memory / 1e6:.0f} MB", flush=True)
        print(f"Answers from {len(caller.paths)} verbs:", dict(caller.statuses))
        # The shortest for each path.
        for request in {r.split()[1]: r for r in sorted(caller.faults, key=len, reverse=True)}.values():
            print("The node failed on", request[:600])
        log = node.client.home.log.read_text()
        print(*Counter(re.findall(r"(?m)^[\w.]+Error\b.{0,60}", log)).most_common(), sep="\n")
    return bool(caller.faults)


def by_coverage(folder, seconds, seed):
    """The first byte chooses the parser. libFuzzer stops at an exception, a hang or 1 GB of memory."""
    import atheris

    with atheris.instrument_imports(include=["fedke"], enable_loader_override=False):
        from tests.faults.parsers import NAMES, Parsers

    parsers, corpus = Parsers(folder), folder / "corpus"
    corpus.mkdir()
    for choice, name in enumerate(NAMES):
        for number, valid in enumerate(parsers.valid[name]):
            (corpus / f"{name}-{number}").write_bytes(bytes([choice]) + valid)
    flags = [f"-max_total_time={seconds}", f"-seed={seed + 1}", "-rss_limit_mb=1024", "-timeout=30"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *flags, "-print_final_stats=1", f"-artifact_prefix={folder}/"],
        lambda data: data and getattr(parsers, NAMES[data[0] % len(NAMES)])(data[1:]),
    )
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=1000)
    parser.add_argument("--turns", type=int, default=4, help="through every verb of the API")
    parser.add_argument(
        "--coverage", type=int, metavar="SECONDS", help="run the coverage-guided fuzzer instead"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.coverage:  # The folder stays, with any input that failed.
        return by_coverage(Path(tempfile.mkdtemp(prefix="fedke-fuzz-")), options.coverage, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        return by_properties(Path(folder), options.examples, options.turns, options.seed)


if __name__ == "__main__":
    sys.exit(main())
