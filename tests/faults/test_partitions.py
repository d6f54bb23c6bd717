"""Real nodes with default settings, in network namespaces. scripts/trial network does this at full size."""

import pytest

from fedke.gossip.liveness import DEAD_AFTER_SECONDS

from . import network_trials as trials
from .namespaces import Lab, obstacle

pytestmark = [
    pytest.mark.skipif(bool(reason := obstacle()), reason=reason or ""),
    pytest.mark.usefixtures("embedder"),  # The model must be cached: a namespace cannot reach the hub.
]


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as made:
        yield made


def test_nodes_agree_after_a_lossy_partition_and_a_suspension_and_contact_only_their_peers(lab):
    machines = [lab.machine() for _ in range(3)]
    trials.contacts(machines[2], trials.network(machines[:2]))
    assert trials.hosts_of(machines[0]) == [machines[0].ip, "127.0.0.1"]
    trials.partition(machines, DEAD_AFTER_SECONDS + 1)
    trials.suspension(machines, 1)


def test_two_nodes_that_cannot_reach_each_other_converge_and_connect_through_a_third(lab):
    trials.through_a_third(*(lab.machine() for _ in range(3)))


def test_two_members_behind_nats_converge_through_a_third_and_outlive_a_change_of_address(lab):
    trials.behind_nats(lab.machine(), lab.machine_behind_nat(), lab.machine_behind_nat())


def test_nodes_meet_over_ipv6(lab):
    trials.over_ipv6(lab.machine(), lab.machine())
