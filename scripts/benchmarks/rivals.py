"""Chroma and mem0, local, with the same model and no telemetry. Each measurement is a process of its own."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from .corpus import as_document
from .measure import megabytes, seconds, timed

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",  # The node has fetched the model already.
    "OPENAI_API_KEY": "unused",  # mem0 builds an LLM client, which `infer=False` never calls.
}


class Chroma:
    def __init__(self, folder):
        import chromadb

        client = chromadb.PersistentClient(str(folder), chromadb.Settings(anonymized_telemetry=False))
        self._collection = client.get_or_create_collection("lessons", embedding_function=self._embedder())

    def _embedder(self):
        from chromadb.utils.embedding_functions import SentenceTransformerEmbeddingFunction

        return SentenceTransformerEmbeddingFunction(MODEL)

    def add(self, documents, vectors=None):
        self._collection.add([uuid.uuid4().hex for _ in documents], vectors, documents=documents)

    def query(self, text):
        return self._collection.query(query_texts=[text], n_results=5)


class ChromaCompiled(Chroma):
    """Given fedke's compiled embedder, to show how much of the difference is that."""

    def _embedder(self):
        import chromadb

        from fedke.knowledge.embedding.embedder import load_embedder
        from fedke.node.home.paths import model_cache

        runtime = load_embedder(MODEL, model_cache()).runtime

        class Compiled(chromadb.EmbeddingFunction):
            def __init__(self):
                pass

            def __call__(self, input):
                return list(runtime.encode(input))

        return Compiled()


class Mem0:
    def __init__(self, folder):
        os.environ["MEM0_DIR"] = str(folder)
        from mem0 import Memory

        store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
                "vector_store": {"provider": "qdrant", "config": store},
            }
        )

    def add(self, documents, vectors=None):
        if vectors is None:
            messages = [{"role": "user", "content": text} for text in documents]
            self._memory.add(messages, user_id="team", infer=False)
        else:
            payloads = [{"data": text, "user_id": "team"} for text in documents]
            self._memory.vector_store.insert(
                vectors.tolist(), payloads, [str(uuid.uuid4()) for _ in documents]
            )

    def query(self, text):
        return self._memory.search(text, top_k=5, filters={"user_id": "team"})


RIVALS = {"Chroma": Chroma, "Chroma, our embedder": ChromaCompiled, "mem0": Mem0}


def measure(name, folder, filling, vectors, adding, queries):
    """`filling` goes in untimed, with vectors that are computed already. `adding` is timed."""
    import numpy as np

    folder.mkdir(exist_ok=True)
    np.save(folder / "vectors.npy", vectors)

    def run(step, texts):
        job = json.dumps(
            {"name": name, "folder": str(folder), "step": step, "texts": texts, "began": time.time()}
        )
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            input=job,
            env=os.environ | _QUIET,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(done.stderr)
        return json.loads(done.stdout.splitlines()[-1])

    if filling:
        run("fill", list(map(as_document, filling)))
    return run("add", list(map(as_document, adding))) | run("query", queries)


def _work(name, folder, step, texts, began):
    rival = RIVALS[name](folder)
    if step == "fill":
        import numpy as np

        vectors = np.load(folder / "vectors.npy")
        for start in range(0, len(texts), 5000):
            rival.add(texts[start : start + 5000], vectors[start : start + 5000])
        return {}
    rival.query(texts[0])
    if step == "add":
        return {"add": len(texts) / seconds(rival.add, texts)}
    return {
        "start": time.time() - began,
        "query": timed(rival.query, texts),
        "memory": megabytes(os.getpid()),
    }


if __name__ == "__main__":
    job = json.load(sys.stdin)
    print(json.dumps(_work(**job | {"folder": Path(job["folder"])})))
