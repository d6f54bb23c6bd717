import pytest

from fedke.knowledge.foresight import Foresight


@pytest.fixture
def new_node(tmp_path):
    nodes = []

    def make(name=None, **options):
        nodes.append(Foresight(tmp_path / (name or str(len(nodes))), **options))
        return nodes[-1]

    yield make
    for node in nodes:
        node.close()


@pytest.fixture
def node(new_node):
    return new_node("node")
