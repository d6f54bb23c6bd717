"""The two ways to run a model: compiled, or as sentence-transformers loads it."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from ..model.vectors import Floats, normalised

GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"

_BATCH_TOKENS = 256  # Larger batches gain nothing on a CPU, and their buffers stay allocated.
_FEW = 3


class Runtime(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats:
        """One unit-length row a text."""

    def pieces(self, text: str) -> Sequence[str]:
        """The stretches of `text` that the model sees as tokens; an unknown one comes a letter at a time."""


class Compiled:
    """Serves from ONNX Runtime, and never imports torch."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        options = onnxruntime.SessionOptions()
        # Its own threads spin while they wait for each other, which is ruinous beside a busy agent.
        # Whole batches run side by side instead.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan, and a buffer, for each shape of batch.
        self._workers = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        self._session = onnxruntime.InferenceSession(
            str(folder / GRAPH_FILE),
            options,
            providers=["CPUExecutionProvider"],
            # On a CPU, it is slower than the two steps that it fuses.
            disabled_optimizers=["SkipLayerNormFusion"],
        )

    def encode(self, texts: Sequence[str]) -> Floats:
        # Texts of equal length share a batch, so that no work goes into padding.
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for row, text in enumerate(texts):
            ids = self._tokenizer.encode(text).ids
            by_length.setdefault(len(ids), []).append((row, ids))
        batches = [
            group[start : start + size]
            for length, group in by_length.items()
            for size in [max(1, _BATCH_TOKENS // max(length, 1))]
            for start in range(0, len(group), size)
        ]
        # A query runs in its own thread, so that it never queues behind a bulk add.
        vectors = map(self._run, batches) if len(texts) <= _FEW else self._workers.map(self._run, batches)
        rows = [row for batch in batches for row, _ in batch]
        return normalised(np.concatenate(list(vectors))[np.argsort(rows)])

    def _run(self, batch: list[tuple[int, list[int]]]) -> Floats:
        vectors: Floats = self._session.run(
            None, {"input_ids": np.array([ids for _, ids in batch], np.int64)}
        )[0]
        return vectors

    def pieces(self, text: str) -> Sequence[str]:
        return _pieces(self._tokenizer, text)


class Original:
    """For a model that will not export."""

    def __init__(self, source: str) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(source, device="cpu", local_files_only=True)

    def encode(self, texts: Sequence[str]) -> Floats:
        return normalised(np.asarray(self._model.encode(list(texts), show_progress_bar=False), np.float32))

    def pieces(self, text: str) -> Sequence[str]:
        tokenizer = getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer)
        return _pieces(tokenizer, text) if isinstance(tokenizer, Tokenizer) else text.split()


def _pieces(tokenizer: Tokenizer, text: str) -> list[str]:
    encoding = tokenizer.encode(text, add_special_tokens=False)
    pieces: list[str] = []
    for token, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True):
        pieces += text[start:end] if token.lower() in ("[unk]", "<unk>") else [text[start:end]]
    return pieces
