"""A short turn of the soak. Memory needs the half hour of `scripts/trial soak` to show a trend."""

from tests.faults.soak import Soak


def test_churn_leaves_no_descriptors_behind(cluster):
    soak = Soak(cluster, seed=0, live_units=10)

    def work():
        for _ in range(15):
            soak.work()
        soak.settle()
        return soak.sample(soak.measured["founder"])

    before = work()
    soak.restart()
    after = work()
    assert after.records > before.records
    # A pooled reader or two may have been added. One for each call would be dozens.
    assert after.descriptors <= before.descriptors + 10
    assert after.threads <= before.threads + 10
