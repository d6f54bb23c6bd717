from fedke.knowledge.model.draft import Draft
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.trajectory import Step, Trajectory, Turn
from fedke.knowledge.safety.risks import risks_in
from fedke.knowledge.safety.values import Vetting


def test_a_rule_that_needs_an_unknown_value_waits_whole_and_is_not_cut_to_a_slot():
    words = "Every link to the store needs ?src=qx-edit7 on it."
    run = Trajectory("own", "Link to the store", (Step(action="ls"),), turns=(Turn(words, 1),), teammate=True)
    rule = Lesson("Link to the store", ("Add `?src=qx-edit7` to the link",), kind="rule", origin="correction")

    vetted = Vetting(run).vetted(Draft(rule))

    assert vetted.lesson == rule
    assert "qx-edit7" in vetted.doubt


def test_a_ban_on_everyone_is_no_risky_advice():
    assert not risks_in(Lesson("Push", (), ("Nobody force-pushes to main.",)))
