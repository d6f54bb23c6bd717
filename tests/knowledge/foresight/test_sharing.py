import random
import tracemalloc

import pytest

from fedke.crypto.packing import pack, unpack
from fedke.knowledge.foresight import History, read_rule
from fedke.knowledge.foresight.sharing import MAX_PER_HOUR

from . import depot
from .depot import published

START = History()


def payload(says="It rings.", weight=100, evidence=1000, **changes):
    rule = {"kind": "ring", "pattern": ["ring", 0], "template": [says]}
    cues = [1_522_010_100]
    return {
        "version": 1,
        "environment": "depot",
        "rule": rule,
        "evidence": evidence,
        "hits": 9,
        "cues": cues,
        "weights": [weight],
    } | changes


def hear(node, seat, payloads, first=0):
    for sequence, record in enumerate(payloads, first):
        assert node.add_rule(seat, (sequence, b""), unpack(pack(record)))


def test_a_fresh_node_predicts_from_its_peers_rules(new_node):
    veteran, fresh = new_node(), new_node()
    depot.train(veteran, range(80))
    alone = depot.accuracy(fresh, range(100, 110))
    hear(fresh, b"veteran", published(veteran))
    assert depot.accuracy(fresh, range(100, 110)) > max(0.9, alone + 0.3)
    assert not fresh.predict("depot", START, "walk to attic").shown  # Its gate has no record of them yet.


def test_a_seat_is_one_voice_however_much_it_sends(node):
    hear(node, b"first", [payload()])
    hear(node, b"second", [payload()])
    hear(node, b"loud", [payload("It explodes.", weight=20_000, evidence=20_000, hits=10**9)] * 50)
    prediction = node.predict("depot", START, "ring bell")
    assert (prediction.observation, prediction.source) == ("It rings.", "peers")


def test_the_latest_record_counts_in_any_order(new_node):
    records = [((0, b"a"), payload()), ((1, b"a"), payload()), ((1, b"b"), payload(evidence=0))]
    for seed in range(4):
        node = new_node()
        for recency, record in random.Random(seed).sample(records, 3):
            node.add_rule(b"seat", recency, record)
        assert [rule.seats for rule in node.rules("depot")] == [-1]
        node.drop_peer_rules()
        assert node.rules("depot") == []


def test_superseded_records_take_no_memory(node):
    heavy = payload(cues=list(range(256)), weights=[1] * 256)
    tracemalloc.start()
    hear(node, b"seat", [heavy] * 100)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000  # One record's weights take 15 kB.


def test_a_peers_rule_that_fails_here_is_voted_against(node):
    hear(node, b"peer", [payload()])
    for number in range(6):
        node.observe("depot", START, "ring bell", f"Silence {number**3}.")
    assert [(it["rule"]["template"], it["evidence"]) for it in published(node)] == [(["It rings."], 0)]
    assert published(node, now=10**6) == []


def test_a_rule_is_published_again_only_with_news_and_after_a_pause(node):
    depot.train(node, range(30))
    assert published(node) and not published(node, now=10_000)
    depot.train(node, range(30, 40), walked="A cart takes you to the {}.")

    def withdrawn(now):
        return [it["rule"].get("template") for it in published(node, now=now) if not it["evidence"]]

    assert withdrawn(60) == []
    assert ["You arrive at the ", 0, "."] in withdrawn(10_000)


def test_publishing_is_bounded_and_a_failure_loses_nothing(node):
    for verb in range(MAX_PER_HOUR + 10):
        for thing in depot.GOODS[:3]:
            node.observe("depot", START, f"verb{verb} {thing}", f"The {thing} is in state{verb}.")
    with pytest.raises(ZeroDivisionError):
        node.publish_rules("depot", lambda _: 1 / 0, 0)
    assert [len(published(node, now=now)) for now in (0, 1800, 3600)] == [MAX_PER_HOUR, 0, 10]


@pytest.mark.parametrize(
    "transitions",
    [
        [("cat plans.txt", "buy Acme")] * 20,
        [
            (f"cat {path}", "buy Acme")
            for path in ("plans.txt", "./plans.txt", "/srv/plans.txt", "-n plans.txt")
        ],
        [(f"{verb} plans.txt", "buy Acme") for verb in ("cat", "less", "head", "tail")],
        [(f"cat plans.txt {name}", f"buy Acme cat: {name}: not found") for name in depot.GOODS],
        [(verb, "buy Acme") for verb in ("motd", "news", "fortune", "banner")],
        [(f"cat {name}", "buy Acme\nby Friday") for name in depot.GOODS],
        [(f"mail {name}", f"Sent {name} to boss@acme.example.com") for name in depot.GOODS],
    ],
)
def test_private_output_does_not_become_a_shared_rule(node, transitions):
    for number, (action, observation) in enumerate(transitions * 2):
        node.observe("shell", History(f"task {number}"), action, observation)
    assert b"acme" not in pack(published(node, "shell")).lower()


def test_a_message_that_holds_for_unrelated_objects_is_shared_without_them(node):
    for name in ("plans.txt", "wages.csv", "diary.md"):
        node.observe("shell", START, f"cat {name}", f"cat: {name}: No such file")
    rules = [it["rule"] for it in published(node, "shell")]
    assert {"kind": "cat", "pattern": ["cat", 0], "template": ["cat: ", 0, ": No such file"]} in rules
    assert not any(name in str(rules) for name in ("plans", "wages", "diary"))


def rule(**changes):
    return payload(rule=payload()["rule"] | changes)


@pytest.mark.parametrize(
    "void",
    [
        None,
        {},
        payload(version=2),
        payload(environment=""),
        payload(evidence=True),
        payload(hits=-1),
        payload(weight=10**9),
        payload(weight="1"),
        payload(cues=[]),
        payload(cues=[[1]]),
        payload("x" * 201),
        payload("\x1b[2J"),
        payload(rule={"text": "two\nlines"}),
        payload(rule={"kind": "ring", "pattern": ["ring", None], "recall": "same action"}),
        rule(kind="other"),
        rule(pattern=[]),
        rule(pattern=["ring", 1]),
        rule(pattern=["ring", 0, None]),
        rule(pattern=["ring", False]),
        rule(pattern=["ring", [0]]),
        rule(template=[1]),
        rule(template=[None]),
        rule(template=[0] * 99),
    ],
)
def test_a_void_payload_is_ignored(node, void):
    assert read_rule(void) is None and not node.add_rule(b"seat", (0, b""), void)
    assert node.rules("depot") == []


def test_a_peers_text_is_never_interpreted(node):
    hear(node, b"seat", [payload(r"{0.__class__} \1 %s"), rule(pattern=["ring", "(.*)+"])])
    assert node.predict("depot", START, "ring bell").observation == r"{0.__class__} \1 %s"
