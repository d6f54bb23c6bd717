import argparse
import json
import tempfile
from pathlib import Path

from . import corpus, guidance, network, recall, scale, search, stopping
from .measure import Node
from .plot import plot
from .source import Sources

PARTS = ("search", "load", "catch-up", "scale", "spread", "copies", "stop")

parser = argparse.ArgumentParser(prog="scripts/bench", description="Times fedke beside Chroma and mem0.")
parser.add_argument("--parts", nargs="+", choices=PARTS, default=["search"], help="default: search")
parser.add_argument(
    "--sizes", nargs="+", type=int, default=[10_000], help="units, from 1000 (default: 10000)"
)
parser.add_argument("--catch-up", nargs="+", type=int, default=[20_000, 100_000, 200_000], metavar="SIZE")
parser.add_argument("--scale", type=int, default=1_000_000, metavar="SIZE", help="default: 1000000")
parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the records for catch-ups here")
parser.add_argument("--prepare", action="store_true", help="only put those for `scale` in the cache")
parser.add_argument(
    "--webarena", type=Path, metavar="FILE", help="also compare the int8 and fp32 models on it"
)
parser.add_argument("--logs", type=Path, metavar="FOLDER", help="also time learning these agents' logs")
parser.add_argument("--out", type=Path, metavar="FOLDER", help="write figures.json and query.png here")
arguments = parser.parse_args()
figures = {}


def show(value, indent):
    for name, inner in value.items():
        if isinstance(inner, dict) and "p50" not in inner:
            print(f"{indent}{name}")
            show(inner, indent + "  ")
        else:
            text = (
                "p50 {p50:.1f} ms, p99 {p99:.1f} ms".format_map(inner)
                if isinstance(inner, dict)
                else f"{inner:,.3f}"
            )
            print(f"{indent}{name:{34 - len(indent)}} {text}", flush=True)


def record(part, results):
    for name, value in results:
        figures.setdefault(part, {})[name] = value
        print(part)
        show({name: value}, "  ")
        if arguments.out:
            arguments.out.mkdir(exist_ok=True)
            (arguments.out / "figures.json").write_text(json.dumps(figures, indent=1))


sizes, kept_back = sorted(arguments.sizes), 5000 + 1100 * len(arguments.sizes)
lessons, unseen = corpus.split(corpus.lessons(sizes[-1] + kept_back), kept_back)
if len(lessons) < sizes[-1] or sizes[0] < 1000:
    parser.error(f"sizes run from 1,000 to about {len(lessons):,}; --catch-up takes any")
words = sum(len(corpus.as_document(lesson).split()) for lesson in lessons) / len(lessons)
print(f"A lesson has {words:.0f} words on average. Adds are units a second, starts seconds, and memory MB.")

with tempfile.TemporaryDirectory(prefix="fedke-bench-") as scratch:
    folder = Path(scratch)
    sources = Sources(arguments.cache or folder / "sources", folder / "fedke", lessons)
    if arguments.prepare:
        scale.prepare(sources, arguments.scale)
        parser.exit()
    if "search" in arguments.parts:
        record("search", search.compare(folder, lessons, unseen, sizes))
        for size, systems in figures["search"].items():
            ratios = (
                f"{each['query']['p50'] / systems['fedke']['query']['p50']:.1f} times {name}"
                for name, each in systems.items()
                if name != "fedke"
            )
            print(f"Query speed at {size:,} units: {'; '.join(ratios)}")
        if arguments.out:
            plot(figures["search"], arguments.out / "query.png")
    if arguments.webarena:
        record("model recall", recall.model_recall(arguments.webarena).items())
    if arguments.logs:
        with Node(folder / "learner").start() as node:
            record("learning", guidance.learning(node, arguments.logs).items())
    if "stop" in arguments.parts:
        with Node(folder / "stopping" / "home").start() as node:
            record("stop", stopping.stops(node).items())
    if "load" in arguments.parts:
        sources.seed()
        record(
            "load",
            network.under_load(folder, unseen[:2000], [each["task"] for each in unseen[2000:3000]]).items(),
        )
    if "spread" in arguments.parts:
        record("spread", network.spreading(folder, unseen[3000:]).items())
    if "copies" in arguments.parts:
        record("copies", network.near_copies(folder))
    if "catch-up" in arguments.parts:
        record("catch-up", network.catch_up(folder, sources, sorted(arguments.catch_up)))
    if "scale" in arguments.parts:
        record("scale", scale.compare(folder, sources, arguments.scale, unseen[:1000]))
