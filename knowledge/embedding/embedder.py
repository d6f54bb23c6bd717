"""Loads a model, compiling it on first use, and embeds lessons and queries with it."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from ..model.lesson import Lesson
from ..model.unit import Vectors
from ..model.vectors import Floats, quantised, signs, to_floats
from .model import PROBES, ModelCard, ModelError
from .runtime import GRAPH_FILE, Compiled, Original, Runtime

Progress = Callable[[str], None]

_COMPILER_VERSION = 1  # Raise it when the compiler's output changes, so that cached copies are made anew.
_SAME_MODEL_COSINE = 0.95  # Two compiled copies agree to 0.98, whatever the processor.


class Embedder:
    """Safe to call from several threads at once."""

    def __init__(self, source: str, runtime: Runtime) -> None:
        self.runtime = runtime
        folder = Path(source)
        probes = b"".join(map(quantised, runtime.encode(PROBES)))
        on_hub = not folder.is_absolute()
        self.card = ModelCard(source if on_hub else folder.name, on_hub, probes)

    def matches(self, card: ModelCard) -> bool:
        if card.dimensions != self.card.dimensions:
            return False
        ours, theirs = (to_floats(c.probes, card.dimensions) for c in (self.card, card))
        return bool((ours * theirs).sum(axis=1).min() >= _SAME_MODEL_COSINE)

    def embed_query(self, text: str) -> Floats | None:
        """None where the model cannot read the text: it puts any two texts of such a script side by side."""
        if not text.isascii() and self._is_foreign(text):
            return None
        vector: Floats = self.runtime.encode([text])[0]
        return vector

    def embed_lessons(self, lessons: Sequence[Lesson]) -> list[Vectors]:
        """Each line is embedded alone, so the end of a long lesson counts as much as its start."""
        texts = list(dict.fromkeys(text for lesson in lessons for text in (lesson.task, *lesson.lines)))
        if not texts:
            return []
        vectors = self.runtime.encode(texts)
        row_of = {text: row for row, text in enumerate(texts)}
        embedded = []
        for lesson in lessons:
            lines = vectors[[row_of[line] for line in lesson.lines]]
            embedded.append(
                Vectors(
                    task=quantised(vectors[row_of[lesson.task]]),
                    lesson=quantised(lines.sum(axis=0)),
                    lines=tuple(signs(quantised(line)) for line in lines),
                )
            )
        return embedded

    def _is_foreign(self, text: str) -> bool:
        """A model spells out, letter by letter, a script that it was not trained on."""
        pieces = self.runtime.pieces(text)
        letters = sum(char.isalpha() for piece in pieces for char in piece)
        spelt_out = sum(len(piece) == 1 and piece.isalpha() and not piece.isascii() for piece in pieces)
        return letters == 0 or spelt_out > 0.6 * letters


def load_embedder(source: str, cache: Path, progress: Progress = lambda _: None) -> Embedder:
    """`source` is a name on the model hub, or the absolute path of a folder."""
    folder = cache / _cache_name(source)
    if folder.is_dir():
        try:
            return _open(source, folder)
        except Exception:  # It is only a cache, and ONNX Runtime's errors share no base class.
            progress("The compiled model is damaged")
            shutil.rmtree(folder, ignore_errors=True)
    cache.mkdir(parents=True, exist_ok=True)
    progress(f"Fetching the embedding model {source} (first start only)")
    with FileLock(f"{folder}.lock"):  # Nodes that start together compile once.
        if not folder.is_dir():
            _compile(source, folder, progress)
    return _open(source, folder)


def _open(source: str, folder: Path) -> Embedder:
    return Embedder(source, Compiled(folder) if (folder / GRAPH_FILE).exists() else Original(source))


def _cache_name(source: str) -> str:
    """A folder's files may be replaced under the same path, so their sizes and times are part of the name."""
    path = Path(source)
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_absolute() else []
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{path.name}-{sha256(repr((_COMPILER_VERSION, source, stamps)).encode()).hexdigest()[:16]}"


def _compile(source: str, folder: Path, progress: Progress) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, tempfile.TemporaryFile("w+") as errors:
        output = Path(scratch, "output")
        output.mkdir()
        command = [sys.executable, "-m", f"{__package__}.compiler", source, str(output)]
        # In the scratch folder, no local file can pass for a module or a hub name.
        with subprocess.Popen(
            command, cwd=scratch, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as child:
            for line in child.stdout or ():
                progress(line.strip())
        if child.returncode:
            errors.seek(0)
            raise ModelError(
                f"Could not load the embedding model {source}: {_cause(errors.read())}\n"
                "Check its name and the connection to huggingface.co, or pass a folder with --model."
            )
        output.rename(folder)


def _cause(traceback: str) -> str:
    raised = [line for line in traceback.splitlines() if line.partition(":")[0].endswith("Error")]
    return raised[-1][:200] if raised else "the compiler stopped"
