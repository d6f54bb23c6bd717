import logging
from types import SimpleNamespace

import pytest

from fedke.node.adapters import containing
from fedke.node.adapters.writing import wait_for_writers
from fedke.node.remote.inbox import Inbox
from tests.adapters.frameworks import Framework
from tests.adapters.releasing import Releasing
from tests.nodes import Cluster, converged, eventually


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.fixture(autouse=True)
def _nothing_said_yet():
    containing._warned.clear()


@pytest.fixture(scope="package")
def framework(tmp_path_factory):
    """Gives the process of the framework with this name."""
    started = {}

    def named(name):
        if name not in started:
            started[name] = Framework(name, tmp_path_factory.mktemp(name))
        return started[name]

    yield named
    for each in started.values():
        each.close()


@pytest.fixture(scope="package")
def _two_nodes(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("nodes")) as cluster:
        author = cluster.found("--holdout", "0")
        yield SimpleNamespace(author=author, reader=cluster.join(author, "--holdout", "0"))


@pytest.fixture
def pair(_two_nodes):
    """Two nodes of one network, with an empty pool."""
    author, reader = _two_nodes.author, _two_nodes.reader
    yield _two_nodes
    eventually(lambda: not any(Inbox(node.client.home.inbox).waiting() for node in (author, reader)))
    assert wait_for_writers(60)
    for node in (author, reader):
        if waiting := node.client.pending():
            node.client.reject(*(lesson["id"] for lesson in waiting))
    converged(author, reader)
    while units := author.client.list():
        author.client.retract(*(unit["id"] for unit in units))
    converged(author, reader, units=0)


@pytest.fixture
def release(pair, tmp_path):
    """The task, with the author's lessons on it."""
    release = Releasing(tmp_path)
    release.teach(pair.author, pair.reader)
    return release
