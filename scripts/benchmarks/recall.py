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
from fedke.knowledge.model.lesson_json import unpack_lesson
from fedke.knowledge.model.scope import hashed_names
from fedke.node.home.paths import model_cache

_PAGE, _TOP = 65_536, 5


def _contents(home, columns, condition, *values):
    with closing(sqlite3.connect(f"file:{home}/index/catalogue.sqlite?mode=ro", uri=True)) as db:
        return db.execute(
            f"SELECT {columns} FROM contents WHERE {condition} ORDER BY label", values
        ).fetchall()


def _encoded(texts):
    return load_embedder(DEFAULT_MODEL, model_cache()).runtime.encode(texts)


def indexed(home, in_repository=False):
    """The vectors in one of a node's graphs."""
    stored = [vectors for (vectors,) in _contents(home, "vectors", "in_repository = ?", in_repository)]
    pages = (stored[start : start + _PAGE] for start in range(0, len(stored), _PAGE))
    return np.concatenate([search_vectors(page, len(stored[0]) // 2)[1] for page in pages])


def graph_recall(home, queries, in_repository=False):
    """Of a stopped node."""
    vectors, asked = indexed(home, in_repository), _encoded(queries)
    file = home / "index" / ("repositories.hnsw" if in_repository else "graph.hnsw")
    graph, hits = Graph(vectors.shape[1], file), 0
    for query, cosines in zip(asked, asked @ vectors.T, strict=True):
        tenth = np.partition(cosines, -10)[-10]
        hits += sum(cosine >= tenth - 1e-5 for _, cosine in graph.nearest(query, 10))
    return hits / (10 * len(queries))


def scoped_recall(node, repository, folder):
    """Queries through the client, against an exact search, over the neighbours well clear of the floor."""
    with closing(sqlite3.connect(node.home / "records.sqlite")) as db:
        (network,) = db.execute("SELECT id FROM records WHERE kind = 'network'").fetchone()
    own = "label IN (SELECT label FROM cues WHERE repo = ?)"
    rows = _contents(node.home, "vectors, lesson", own, *hashed_names([repository], network))
    tasks = [unpack_lesson(lesson).task for _, lesson in rows]
    of_tasks, blends = search_vectors([vectors for vectors, _ in rows], len(rows[0][0]) // 2)
    texts = [f"How do I {task.lower()}" for task in tasks]
    found = wanted = 0
    for text, query in zip(texts, _encoded(texts), strict=True):
        cosines = np.maximum(of_tasks @ query, blends @ query)
        exact = {tasks[row] for row in np.argsort(-cosines)[:_TOP] if cosines[row] >= 0.75}
        answer = node.client.query(text, k=_TOP, folder=folder)
        wanted += len(exact)
        found += len(exact & {unit["task"] for unit in answer["results"]})
    return found / wanted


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
