"""Turns text into vectors with the network's sentence-transformers model, compiled to int8 ONNX."""

import os

# Both libraries report usage unless told otherwise, and read these as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
