"""What speed costs in quality: the graph against exact search, and the int8 model against the original."""

import json
import sqlite3
from contextlib import closing

import numpy as np

from fedke.knowledge.embedding.embedder import load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL
from fedke.knowledge.embedding.runtime import Original
from fedke.knowledge.index.graph import Graph
from fedke.knowledge.index.tables import search_vectors
from fedke.node.home.paths import model_cache


def indexed(home):
    """The vectors in a stopped node's graph."""
    with closing(sqlite3.connect(f"file:{home}/index/catalogue.sqlite?immutable=1", uri=True)) as db:
        stored = [vectors for (vectors,) in db.execute("SELECT vectors FROM contents ORDER BY label")]
    return search_vectors(stored, len(stored[0]) // 2)[1]


def graph_recall(home, queries):
    vectors = indexed(home)
    graph = Graph(vectors.shape[1], home / "index" / "graph.hnsw")
    hits = 0
    for query in load_embedder(DEFAULT_MODEL, model_cache()).runtime.encode(queries):
        tenth = np.partition(vectors @ query, -10)[-10]
        hits += sum(cosine >= tenth - 1e-5 for _, cosine in graph.nearest(query, 10))
    return hits / (10 * len(queries))


def model_recall(file):
    """On WebArena's tasks: the share of a task's siblings, up to 10, that are among its 10 nearest."""
    tasks = [json.loads(line) for line in file.read_text().splitlines()]
    templates = np.array([task["template_id"] for task in tasks])
    siblings = (templates[:, None] == templates) & ~np.eye(len(tasks), dtype=bool)
    recalls = {}
    for name, runtime in (
        ("int8", load_embedder(DEFAULT_MODEL, model_cache()).runtime),
        ("fp32", Original(DEFAULT_MODEL)),
    ):
        vectors = runtime.encode([task["task"] for task in tasks])
        nearest = np.argsort(-(vectors @ vectors.T - 9 * np.eye(len(tasks))))[:, :10]
        found, possible = np.take_along_axis(siblings, nearest, 1).sum(1), np.minimum(siblings.sum(1), 10)
        recalls[name] = float((found[possible > 0] / possible[possible > 0]).mean())
    return recalls
