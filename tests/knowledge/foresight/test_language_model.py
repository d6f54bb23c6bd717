import json
import math

import pytest

from fedke.knowledge.foresight import History, evaluate
from fedke.knowledge.foresight.rules.rulebook import Rulebook
from fedke.knowledge.llm.provider import LanguageModelError, LiteLLM, Reply
from tests.llm_server import llm_server

from . import depot

START = History()


class Scripted:
    def __init__(self, predict, rules=(), facts=None, confidence=0.9):
        self.predict, self.rules, self.facts, self.confidence = predict, rules, facts, confidence
        self.prompts, self.mismatches = [], []

    def complete(self, instructions, prompt, *, schema=None, examples=(), **_):
        if not schema:
            self.prompts.append("\n".join([*map("\n".join, examples), prompt]))
            action = json.loads(prompt.splitlines()[-1].removeprefix("Action: "))
            return Reply(self.predict(action), confidence=self.confidence)
        if "rules" in schema["properties"]:
            self.mismatches.append(json.loads(prompt))
            return Reply(json.dumps({"rules": self.rules}))
        return Reply(json.dumps(self.facts))


def step(node, action, observation):
    prediction = node.predict("e", START, action)
    node.observe("e", START, action, observation)
    return prediction


def evidence(node, text):
    return next(rule.evidence for rule in node.rules("e") if rule.text == text)


def test_the_whole_cycle_through_a_real_client(new_node, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")

    def script(request):
        if "response_format" not in request:
            tokens = [{"token": "x", "logprob": math.log(p), "top_logprobs": []} for p in (0.9, 0.4)]
            return {
                "message": {"role": "assistant", "content": '"It opens."'},
                "logprobs": {"content": tokens},
            }
        if "rules" in request["response_format"]["json_schema"]["schema"]["properties"]:
            return '```json\n{"rules": ["Vaults stay locked."]}\n```'
        return json.dumps({"predicted": [["vault", "is", "open"]], "actual": [["vault", "is", "locked"]]})

    with llm_server(script) as server:
        node = new_node(llm=LiteLLM("openai/scripted", server.url))
        first = step(node, "open vault", "It is locked.")
        node.predict("e", START, "open second vault")
    assert (first.observation, first.source, first.shown) == ("It opens.", "llm", False)
    assert first.confidence == pytest.approx(0.6)
    extraction, prompt = (
        "".join(m["content"] for m in request["messages"][1:]) for request in server.requests[2:]
    )
    assert json.loads(extraction)[0]["missed"] == [["vault", "is", "locked"]]
    assert "Vaults stay locked." in prompt and "It is locked." in prompt


def test_each_of_n_rules_gains_or_loses_one_nth_and_goes_at_zero(new_node):
    llm = Scripted(lambda action: "Yes.", ["First.", "Second."])
    node = new_node(llm=llm)
    step(node, "a", "No.")
    llm.rules = []
    seen = [evidence(node, "First.")]
    for action, observation in zip("bcde", ["Yes.", "No.", "No.", "No."], strict=True):
        step(node, action, observation)
        seen.append(evidence(node, "First."))
    node.predict("e", START, "f")
    assert seen == [1, 1.5, 1, 0.5, 0]
    assert "First." in llm.prompts[-2] and "First." not in llm.prompts[-1]


def test_the_same_facts_in_other_words_are_no_mismatch(new_node):
    llm = Scripted(
        lambda action: "Open.", facts={side: [["door", "is", "open"]] for side in ("predicted", "actual")}
    )
    step(new_node(llm=llm), "push door", "The door opens.")
    assert llm.mismatches == []


def test_rules_are_written_from_a_batch(new_node):
    llm = Scripted(lambda action: "Yes.")
    node = new_node(llm=llm, batch=3)
    for action in "abcd":
        step(node, action, "No.")
    assert [[it["action"] for it in batch] for batch in llm.mismatches] == [["a", "b", "c"]]


@pytest.mark.parametrize("confidence", [0.9, None])
def test_each_kind_of_action_goes_to_the_predictor_with_the_better_record(new_node, confidence):
    llm = Scripted(lambda action: str(int(action.split()[1]) ** 2), confidence=confidence)
    node = new_node(llm=llm)
    for number in range(2, 92):
        squared = step(node, f"square {number}", str(number**2))
        greeted = step(node, f"greet {number}", f"Hello, {number}.")
    assert (squared.source, greeted.source, greeted.shown) == ("llm", "rules", True)
    assert sum(prompt.splitlines()[-1].startswith('Action: "greet') for prompt in llm.prompts) < 12
    if confidence is None:
        assert squared.shown


def test_a_failing_model_leaves_the_model_free_predictor(new_node):
    def fail(action):
        raise LanguageModelError("down")

    llm = Scripted(fail)
    node = new_node(llm=llm)
    step(node, "greet Ann", "Hello, Ann.")
    assert step(node, "greet Bo", "Hello, Bo.").observation == "Hello, Bo."
    assert len(llm.prompts) == 1


@pytest.mark.parametrize("rules", [None, "text", [1, "", "x" * 999, "\x1b[2J"]])
def test_unusable_rules_are_dropped(new_node, rules):
    llm = Scripted(lambda action: "Yes.", rules)
    node = new_node(llm=llm)
    step(node, "a", "No.")
    node.predict("e", START, "b")
    assert "Rules" not in llm.prompts[-1]


def test_a_written_rule_is_shared_once_general_and_never_while_it_quotes_its_source(new_node):
    llm = Scripted(lambda action: "Denied.", ["Reading may be refused.", "Reading gives buy Acme."])
    node, peer = new_node(llm=llm), new_node(llm=llm)
    step(node, "read plans", "buy Acme")
    assert depot.published(node, "e") == []
    for name in depot.GOODS[:3]:
        step(node, f"read {name}", "Denied.")
    written = [payload for payload in depot.published(node, "e") if "text" in payload["rule"]]
    assert [payload["rule"]["text"] for payload in written] == ["Reading may be refused."]
    peer.add_rule(b"seat", (0, b""), written[0])
    peer.predict("e", START, "read map")
    assert '"Reading may be refused."' in llm.prompts[-1]


def test_a_rule_that_is_dropped_while_in_a_prompt_does_not_come_back_as_shareable(new_node, monkeypatch):
    monkeypatch.setattr(Rulebook, "MAX_PER_KIND", 1)
    llm = Scripted(lambda action: "Denied.", ["Reading gives buy Acme."])
    node = new_node(llm=llm)
    step(node, "read plans", "buy Acme")
    for name in depot.GOODS[:3]:
        node.predict("e", START, f"read {name}")
    llm.rules = ["Doors open."]
    step(node, "push door", "It opens.")
    for name in depot.GOODS[:3]:
        node.observe("e", START, f"read {name}", "Denied.")
    assert "Acme" not in str(depot.published(node, "e"))


@pytest.mark.parametrize(
    ("mode", "examples", "rules"),
    [("zero-shot", False, False), ("episodic", True, False), ("rules", False, True), ("full", True, True)],
)
def test_each_ablation_shows_the_model_only_its_memories(mode, examples, rules):
    llm = Scripted(lambda action: "Wrong.", ["A rule."])
    scores = evaluate([depot.episode(0)], [depot.episode(1)], mode=mode, llm=llm)
    prompts = "".join(llm.prompts)
    recalled = any(prompt.count("Action: ") > 1 for prompt in llm.prompts)
    assert (scores["exact_match"], recalled, "A rule." in prompts) == (0, examples, rules)
