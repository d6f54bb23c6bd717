"""How reports move scores, and what is served as a result."""

import random

import pytest

from fedke.knowledge.guidance.experience import LocalPreferences
from fedke.node.errors import FedkeError, NotFound
from tests.offline import Team

TASK = "Fix a failing build"


def use(node, unit, outcome, baseline=0.5, framework=""):
    """One task guided by this unit, whether or not the node would have served it just now."""
    with pytest.MonkeyPatch.context() as patched:
        [entry] = node.replica.catalogue.get([bytes.fromhex(unit)])
        patched.setattr(LocalPreferences, "serve_for", lambda *_: entry)
        patched.setattr(LocalPreferences, "finds_harm", lambda *_: False)
        receipt = node.query(entry.lesson.task, k=1, framework=framework)["receipt"]
    return node.feedback(receipt, outcome, baseline)


def served(node, text=TASK):
    return [unit["id"] for unit in node.query(text)["results"]]


@pytest.fixture
def unit(team):
    return team.founder.teach(TASK, "Clear the cache")


def test_with_the_same_members_each_round_u_follows_the_papers_formula(team, unit):
    members, rate = [team.join() for _ in range(3)], team.founder.settings()["rate"]
    expected = None
    for outcomes in ([1, 0.8, 0.6], [0.2, 0.9, 0.7], [0.5, 0.5, 1], [1, 0.3, 0.6], [0.9, 0.9, 0.1]):
        for member, outcome in zip(members, outcomes, strict=True):
            use(member, unit, outcome, baseline=0.4)
            team.share()
        mean_gain = sum(outcomes) / 3 - 0.4
        expected = mean_gain if expected is None else (1 - rate) * expected + rate * mean_gain
        assert team.founder.show(unit)["utility"] == pytest.approx(expected, abs=1e-5)


def test_the_score_weighs_utility_and_transferability(team, unit):
    use(team.join(), unit, 1, framework="smolagents")
    team.share()
    one, weights = team.founder.show(unit), team.founder.settings()
    # One seat, one framework and one kind of task, against the six at which q is a half.
    assert (one["utility"], one["transferability"]) == pytest.approx((0.5, 3 / 9), abs=1e-5)
    assert one["score"] == pytest.approx(
        weights["utility_weight"] * 0.5 + weights["transfer_weight"] / 3, abs=1e-5
    )
    use(team.join(), unit, 1, framework="openhands")
    team.share()
    assert team.founder.show(unit)["transferability"] == pytest.approx(5 / 11, abs=1e-5)


def test_a_better_unit_replaces_its_twin_on_every_peer(team, unit):
    twin = team.join().teach(TASK, "Clear the cache.")
    judge = team.join()
    team.share()
    [head] = [each["id"] for each in judge.list()]
    [folded] = {unit, twin} - {head}
    use(judge, folded, "success")
    team.share()
    for node in team.nodes:
        assert [each["id"] for each in node.list()] == [folded]
        assert (node.status()["units"], node.show(head)["folded_under"]) == (2, folded)


def test_a_unit_that_two_seats_found_harmful_is_withdrawn_and_luck_is_allowed_for(team, unit):
    one, two = team.join(), team.join()
    for _ in range(3):
        for member in (one, two):
            use(member, unit, "failure", baseline=0.3)
    team.share()
    assert all(served(node) == [unit] for node in team.nodes)
    for _ in range(4):
        for member in (one, two):
            use(member, unit, "failure", baseline=0.9)
    team.share()
    assert not any(served(node) for node in team.nodes) and team.founder.show(unit)["harmful"]
    [withdrawn] = team.founder.query(TASK)["withdrawn"]
    assert "14 runs by 2 members followed it" in withdrawn["reason"]


def test_a_node_withdraws_what_keeps_failing_it_and_its_trials_bring_that_back(team, unit):
    member = team.join()
    while served(member):
        use(member, unit, "failure", baseline=0.8)
    team.share()
    assert served(team.founder) == [unit] and "this node's runs" in member.show(unit)["withdrawn"]
    random.seed(0)
    trials = left_out = 0
    while not served(member):
        answer = member.guide(TASK)
        assert answer["compared"] != ("On trial" in answer["text"])
        trials, left_out = trials + bool(answer["text"]), left_out + answer["compared"]
        member.feedback(answer["receipt"], "success" if answer["text"] else 0.8)
    assert 1 <= trials <= min(10, left_out)


def test_runs_that_a_doubtful_lesson_is_left_out_of_show_its_harm(team, unit):
    """With no baseline stated, and no run that went unguided before."""
    random.seed(0)
    for _ in range(60):
        answer = team.founder.guide(TASK)
        team.founder.feedback(answer["receipt"], "failure" if answer["text"] else "success")
        if not served(team.founder):
            return
    pytest.fail("It was never withdrawn.")


def test_hundreds_of_reports_are_one_voice_and_fade_no_one(team, unit):
    fans, critic = [team.join() for _ in range(3)], team.join()
    for fan in fans:
        use(fan, unit, "success")
    use(critic, unit, "failure")
    digest = team.share()
    assert team.founder.show(unit)["utility"] == 0.25
    for _ in range(200):
        use(critic, unit, "failure")
    assert team.share() == digest
    assert served(team.founder) == [unit]


def test_keys_on_one_seat_share_its_voice(team, unit):
    ticket = team.founder.invite(uses=0)["ticket"]
    for job in [team.join(ticket=ticket) for _ in range(3)]:
        use(job, unit, "failure")
    team.share()
    assert len(team.founder.show(unit)["reports"]) == 1 and served(team.founder) == [unit]


def test_praising_ones_own_unit_moves_nobody_else(team, unit):
    team.join()
    digest = team.share()
    for _ in range(5):
        use(team.founder, unit, "success", baseline=0)
    assert team.share() == digest


def test_a_guests_reports_are_not_scored(tmp_path, embedder):
    with Team(tmp_path, embedder, is_open=True, review=False) as team:
        unit, guest = team.founder.teach(TASK, "Clear the cache"), team.join(guest=True)
        digest = team.share()
        use(guest, unit, "failure")
        assert team.share() == digest


def test_a_receipt_counts_once_even_after_a_restart(team, unit):
    member = team.join()
    receipt = member.query(TASK)["receipt"]
    assert member.feedback(receipt, "unknown")["units"] == []
    assert member.feedback(receipt, "success")["units"] == [unit]
    digest = team.share()
    member.close()
    member.reopen()
    assert member.feedback(receipt, "failure")["repeated"]
    assert team.share() == digest
    with pytest.raises(NotFound, match="no such receipt"):
        team.founder.feedback(receipt, "success")


def test_a_once_good_unit_sinks_though_its_admirers_never_report_again(team, unit):
    admirers, current = [team.join() for _ in range(5)], [team.join(), team.join()]
    for admirer in admirers:
        use(admirer, unit, "success", baseline=0)
    team.share()
    for _ in range(12):
        for member in current:
            member.pull(*current)
            use(member, unit, "failure", baseline=0.7)
    team.share()
    assert team.founder.show(unit)["score"] < 0 and not served(team.founder)


@pytest.mark.parametrize("seed", range(5))
def test_a_better_twin_that_arrives_late_overtakes_a_mediocre_favourite(team, unit, seed):
    random.seed(seed)  # Which draws the challengers too.
    members, success_rates = [team.join() for _ in range(4)], {unit: 0.6}

    def play(rounds):
        for _ in range(rounds):
            for member in members:
                answer = member.query(TASK)
                for result in answer["results"]:
                    grade = success_rates[result["id"]] + random.uniform(-0.1, 0.1)
                    member.feedback(answer["receipt"], grade, baseline=0.3)
            team.share()

    play(5)
    assert team.founder.show(unit)["score"] > 0.2
    twin = team.founder.teach(TASK, "Clear the cache.")
    success_rates[twin] = 0.9
    team.share()
    assert team.founder.show(twin)["folded_under"] == unit
    play(10)
    assert [each["id"] for each in team.founder.list()] == [twin]


def test_the_baseline_is_this_nodes_record_on_similar_tasks_without_guidance(team, unit):
    member = team.join(holdout=1)
    for _ in range(8):
        held = member.guide(TASK)
        assert (held["held_out"], held["text"]) == (True, "")
        member.feedback(held["receipt"], "failure")
    assert member.feedback(member.query("Fix a broken build")["receipt"], "success")["baseline"] < 0.2
    assert member.feedback(member.query("Book a table for two")["receipt"], "success")["baseline"] == 0.5


RUN = {
    "task": TASK,
    "run_id": "nightly-7",
    "steps": [
        {"tool": "get_build", "arguments": {"build_id": "b-1234"}, "observation": "red"},
        {"tool": "clear", "arguments": {"what": "cache"}, "observation": "cleared"},
        {"tool": "restart_build", "arguments": {"build_id": "b-1234"}, "observation": "green"},
    ],
}


def test_learning_a_run_reports_on_its_receipt(team, unit):
    member = team.join()
    member.learn(
        [RUN], outcome=0.75, receipts=[member.guide(TASK)["receipt"], "another node's"], baseline=0.5
    )
    assert member.show(unit)["utility"] == 0.25


def test_a_verdict_that_comes_later_reports_and_earns_the_workflow(team, unit):
    member = team.join()
    [run] = member.learn([RUN], receipts=[member.guide(TASK)["receipt"]])["trajectories"]
    assert (run["units"], member.show(unit)["reports"]) == ([], [])
    [workflow] = member.report("nightly-7", "success")["ids"]
    assert "restart_build" in member.show(workflow)["workflow"][-1] and member.show(unit)["utility"] > 0
    assert member.report("nightly-7", "success")["new"] == 0
    with pytest.raises(NotFound, match="--outcome"):
        member.report("nightly-8", "success")


def test_feedback_can_name_only_the_units_that_were_used(team, unit):
    other, unrelated = team.founder.teach(TASK, "make clean"), team.founder.teach("Bake bread", "Knead it")
    member = team.join()
    receipt = member.query(TASK)["receipt"]
    with pytest.raises(FedkeError, match="came with its receipt"):
        member.feedback(receipt, "success", units=[unrelated])
    assert member.feedback(receipt, "success", units=[other])["units"] == [other]
    assert served(member) == [other, unit]


def test_a_flag_bars_a_unit_here_and_two_bar_it_everywhere(team, unit):
    one, two = team.join(), team.join()
    one.flag(unit, "Stale: ask me at ada@example.org")
    team.share()
    assert (served(one), served(two)) == ([], [unit])
    assert two.show(unit)["reports"][0]["note"] == "Stale: ask me at <email>"
    two.flag(unit)
    team.share()
    assert not served(team.founder)


def test_a_flag_outlasts_a_task_that_was_under_way_until_it_is_removed(team, unit):
    member = team.join()
    receipt = member.query(member.show(unit)["task"])["receipt"]
    with pytest.raises(FedkeError, match="has not flagged"):
        member.flag(unit, remove=True)
    member.flag(unit, "Stale")
    answer = member.feedback(receipt, "success")
    assert (answer["units"], answer["guided"], served(member)) == ([], True, [])
    assert member.show(unit)["reports"][0]["note"] == "Stale"
    member.flag(unit, remove=True)
    assert (served(member), member.show(unit)["score"]) == ([unit], 0)


def test_the_founders_settings_rescore_every_peer(team, unit):
    member = team.join()
    use(member, unit, "success")
    with pytest.raises(FedkeError, match="Only the founder"):
        member.settings(utility_weight=0.1)
    team.founder.settings(utility_weight=1, transfer_weight=0)
    team.share()
    assert member.show(unit)["score"] == 0.5
