"""Sample runs and corpora that lie beside the checkout, and are not part of it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
TRAJECTORIES = SHARED / "trajectories"
CORPORA = SHARED / "corpora"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no shared/ folder beside the checkout")
