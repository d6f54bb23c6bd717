import pytest

from tests.hosts.laptop import Laptop
from tests.nodes import Cluster


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    """Two clients' projects on one laptop, each with its network, and a teammate in the first."""
    folder = tmp_path_factory.mktemp("hosts")
    with Cluster(folder) as cluster:
        laptop = Laptop(folder, cluster)
        laptop.alpha = laptop.start("alpha")
        laptop.beta = laptop.start("beta")
        laptop.teammate = cluster.join(laptop.alpha)
        yield laptop
        laptop.end_standby()


@pytest.fixture
def laptop(tmp_path, cluster):
    """With no node running, and no folder bound."""
    yield (laptop := Laptop(tmp_path, cluster))
    laptop.end_standby()
