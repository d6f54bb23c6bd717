import os

import pytest
from hypothesis import settings

from fedke.knowledge.embedding.embedder import load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL
from fedke.node.home.paths import model_cache
from tests.nodes import Cluster
from tests.offline import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach the node, or read the settings, of the person who runs it.
for name in [name for name in os.environ if name.startswith("FEDKE_") and name != "FEDKE_CACHE"]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def _no_default_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FEDKE_HOME", str(tmp_path / "default-home"))


@pytest.fixture(scope="session")
def embedder():
    return load_embedder(DEFAULT_MODEL, model_cache())


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as nodes:
        yield nodes


@pytest.fixture
def team(tmp_path, embedder):
    with Team(tmp_path, embedder) as nodes:
        yield nodes
