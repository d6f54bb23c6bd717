"""Compiles a sentence-transformers model to int8 ONNX.

Run as `python -m ... SOURCE FOLDER`, in a process of its own, so that the node never holds torch.
Each line on standard output is progress for the user. The folder stays empty if the model will not export.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import get_session
from huggingface_hub.constants import ENDPOINT
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from .model import PROBES
from .runtime import GRAPH_FILE, TOKENIZER_FILE, Compiled

_LEAST_COSINE = 0.97  # To the original, on every probe. all-MiniLM-L6-v2 reaches 0.99.


class _IdsToVector(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        features = {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        vector: torch.Tensor = self.model(features)["sentence_embedding"]
        return vector


def _export(model: SentenceTransformer, folder: Path) -> None:
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length or 512)
    tokenizer.save(str(folder / TOKENIZER_FILE))

    full_precision = folder / "float32.onnx"
    torch.onnx.export(
        _IdsToVector(model).eval(),
        (torch.tensor([tokenizer.encode(PROBES[0]).ids] * 2),),
        full_precision,
        input_names=["input_ids"],
        output_names=["vector"],
        dynamic_axes={"input_ids": {0: "texts", 1: "tokens"}, "vector": {0: "texts"}},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(
        full_precision,
        folder / GRAPH_FILE,
        op_types_to_quantize=["MatMul", "Gather"],
        weight_type=QuantType.QInt8,
        per_channel=True,  # One scale a matrix gives a cosine of 0.97 to the original; this, 0.99.
        reduce_range=True,  # Processors without VNNI overflow on full 8-bit weights.
    )
    full_precision.unlink()

    texts = [*PROBES, " ".join(PROBES * 20)]
    expected = np.asarray(model.encode(texts, normalize_embeddings=True))
    if (worst := (Compiled(folder).encode(texts) * expected).sum(axis=1).min()) < _LEAST_COSINE:
        raise ValueError(f"its vectors stray from the original's (cosine {worst:.2f})")


def _hub_answers() -> bool:
    """If it does not, its client retries each of a model's files for minutes, even those that it has."""
    try:
        get_session().head(ENDPOINT, timeout=20)
    except Exception:  # Which HTTP library it raises from depends on its version.
        return False
    return True


def main(source: str, folder: Path) -> None:
    is_local = Path(source).is_absolute() or not _hub_answers()
    model = SentenceTransformer(source, device="cpu", local_files_only=is_local)
    print("Compiling the model to int8 ONNX", flush=True)
    try:
        _export(model, folder)
    except Exception as error:  # Exporters fail in many ways, and the answer to each is the same.
        for file in folder.iterdir():
            file.unlink()
        reason = str(error).strip().partition("\n")[0]
        print(f"The model will not compile, so it runs as it is, more slowly: {reason}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
