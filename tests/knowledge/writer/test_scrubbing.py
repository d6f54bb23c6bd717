import json
from dataclasses import replace

import pytest

from fedke.knowledge.formats import to_json
from fedke.knowledge.model.trajectory import Step, Trajectory, Turn
from fedke.knowledge.privacy.redaction import redact
from fedke.knowledge.privacy.runs import redacted
from tests.knowledge.test_redaction import KEYS, PASSWORD, SURROUNDINGS

from .examples import BUILD, FIX, ok, written_by


def everywhere(text):
    step = Step(text, {"deep": [{"note": text, text: 1}]}, text, text, True, text)
    texts = dict.fromkeys(("framework", "answer", "folder", "instance", "initial_observation"), text)
    lists = {"turns": (Turn(text, 0, text),), "unlisted": ((0, step),), "visited": (text,)}
    return Trajectory("own", text, (step,), "failure", teammate=True, **texts, **lists)


def with_arguments(arguments, observation=""):
    return Trajectory("own", "Log in", (Step("login", arguments, observation=observation),))


def test_every_text_is_scrubbed_with_the_callers_rule():
    assert redacted(everywhere("for Initech"), lambda text: text.replace("Initech", "X")) == everywhere(
        "for X"
    )


def test_a_run_without_secrets_is_unchanged():
    run = with_arguments({"key": "Enter", "max_tokens": 4096, "argv": ["ls", "-l", "a b"], "password": None})
    assert redacted(run, redact) == run
    assert redacted(BUILD, redact) == BUILD


@pytest.mark.parametrize(
    "arguments",
    [
        {"password": "swordfish"},
        {"password": 80553},
        {"password": 'a"\nswordfish' * 100},
        {"db": [{"apiKey": "swordfish"}]},
        {"secret": ["swordfish"]},
        {"password": {"value": "swordfish"}},
        {"env": [{"name": "DB_PASSWORD", "value": "swordfish"}]},
        {"headers": {"Authorization": "Basic swordfish9"}},
        {"argv": ["tool", "--password", "swordfish"]},
        {"argv": ["sshpass", "-p", "swordfish", "ssh"]},
        {"body": '{"password": "swordfish"}'},
    ],
)
def test_a_secret_known_only_by_its_place_goes(arguments):
    once = redacted(with_arguments(arguments), redact)
    assert "<secret>" in str(once)
    assert "swordfish" not in str(once) and "80553" not in str(once)
    assert redacted(once, redact) == once


def test_such_a_secret_goes_where_it_is_echoed():
    run = redacted(with_arguments({"password": PASSWORD}, f"Rejected {PASSWORD}"), redact)
    assert run.steps[0].observation == "Rejected <secret>"


def test_keys_that_scrub_alike_keep_their_values():
    run = redacted(with_arguments({"a@example.com": 1, "b@example.com": 2}), redact)
    assert list(run.steps[0].arguments.values()) == [1, 2]


def test_deep_arguments_can_still_be_stored():
    arguments = {}
    for _ in range(5_000):
        arguments = {"in": [arguments]}
    assert "too deeply" in json.dumps(to_json(redacted(with_arguments(arguments), redact)))


def test_a_repeated_text_is_scrubbed_once():
    seen = []
    redacted(replace(BUILD, steps=BUILD.steps * 100), lambda text: seen.append(text) or text)
    assert len(seen) == len(set(seen))


def test_planted_secrets_never_reach_the_server(llm):
    planted = [(f"use {key} now", key) for key in KEYS.values()]
    planted += [(frame.format(PASSWORD), PASSWORD) for frame in SURROUNDINGS]
    for text, secret in planted:
        written_by(llm.answering(lessons=[]), everywhere(text))
        assert secret[-8:] not in json.dumps(llm.requests), text
        assert "<secret>" in llm.prompt


def test_a_cut_leaves_no_part_of_a_secret(llm):
    key = KEYS["bare base62"]
    for shift in range(0, len(key), 4):
        run = replace(BUILD, steps=(ok("cat keys", "a" * shift + f" {key}" * 500),))
        written_by(llm.answering(lessons=[]), run, budget=2_000)
        assert key[:5] not in llm.prompt and key[-5:] not in llm.prompt


def test_a_secret_in_the_reply_is_redacted(llm):
    leaky = FIX | {"corrections": [f"pip install needs {KEYS['pypi']}"]}
    assert written_by(llm.answering(lessons=[leaky]), BUILD)[0].corrections == ("pip install needs <secret>",)
