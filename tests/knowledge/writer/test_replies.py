import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedke.knowledge.distil.writer.distilling import distil_with
from fedke.knowledge.llm.provider import LanguageModelError, LiteLLM, Reply
from fedke.knowledge.llm.replies import UnusableReply, object_in

from .examples import BUILD, FIX, GOOD, MISSING, lesson


def choice(content, finish_reason="stop", **message):
    return {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}


def lessons(*items):
    return json.dumps({"lessons": items})


def example_in(request):
    return re.search(r'^\{"lessons".*', request["messages"][0]["content"], re.MULTILINE)[0]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "empty"),
        (" \n", "empty"),
        (choice(None), "empty"),
        ("<think>Nothing comes to mind</think>", "empty"),
        ("I'm sorry, but I can't help with that.", "refused"),
        (choice(None, refusal="No."), "refused"),
        (choice(GOOD, "content_filter"), "refused"),
        (lessons(lesson("I cannot assist with this report generator")), "refused"),
        (choice(GOOD, "length"), "cut short"),
        (GOOD[:-2], "cut short"),
        (GOOD[:-20], "cut short"),
        (example_in, "example"),
        (lambda request: lessons(lesson(request["messages"][0]["content"][:200])), "prompt"),
        ("Install pyyaml.", "no JSON"),
        (json.dumps({"answer": FIX}), "no JSON"),
        pytest.param('{"lessons":' * 20_000, "no JSON", id="deep"),
        pytest.param('{"a" ' * 90_000, "no JSON", id="false starts"),
        pytest.param("x" * 600_000, "longer than", id="huge"),
        ('{"lessons": "none"}', "not a list"),
        (lessons("Install pyyaml"), "invalid"),
        (lessons(lesson()), "invalid"),
        (lessons(lesson(7)), "invalid"),
        pytest.param(lessons(lesson("pip " * 2_000)), "limit", id="long step"),
        (lessons(lesson("...")), "says nothing"),
        (lessons(lesson(*FIX["workflow"] * 3, task=MISSING)), "repeats"),
        (lessons(lesson(corrections=["Get a report generator running."])), "says nothing"),
        (lessons(lesson("Preheat oven", task="Bake sourdough bread")), "nothing to do with"),
        (lessons(lesson("Run `pip install ruamel`", task=MISSING)), "never used"),
        (lessons(lesson("Run pip install --force pyyaml", task=MISSING)), "never used"),
        (lessons(lesson("Run `pip install yaml`", task=MISSING)), "failed in the run"),
    ],
)
def test_a_bad_reply_is_refused_with_its_reason(llm, reply, reason):
    with pytest.raises(UnusableReply, match=reason) as caught:
        distil_with(llm.saying(reply), BUILD)
    assert not re.search(r"\n|yaml|report", str(caught.value))


@pytest.mark.parametrize(
    "frame",
    [
        "@",
        "```json\n@\n```",
        'Slots look like {name}, and {"quoted"} or {"a": 1} or an open { are fine. Here:\n@\nDone {ok}.',
        'Sorry for the wait. The form is {"lessons": [...]}, so: @',
        '<think>Perhaps {"lessons": []}? Or {"lessons": [</think>@',
        'A draft: {"lessons": []}. On reflection: @',
    ],
)
def test_json_is_read_from_its_wrapping(llm, frame):
    (found,) = distil_with(llm.saying(frame.replace("@", GOOD)), BUILD)
    assert found.workflow == tuple(FIX["workflow"])


@given(st.lists(st.sampled_from([*'{}[]":,\\ 1', '"k"', '{"k":']) | st.text(max_size=2)).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert "k" in object_in(Reply(text), "k")
    except UnusableReply as fault:
        assert "\n" not in str(fault)


@pytest.mark.parametrize(("status", "passing"), [(401, False), (404, False), (429, True), (503, True)])
def test_a_failed_call_is_made_once_and_says_whether_to_retry(llm, status, passing):
    with pytest.raises(LanguageModelError) as caught:
        distil_with(llm.saying(status), BUILD)
    assert (caught.value.passing, len(llm.requests)) == (passing, 1)


def test_a_server_that_rejects_schemas_is_asked_without_one(llm):
    assert distil_with(llm.saying(lambda request: 400 if "response_format" in request else GOOD), BUILD)


def test_a_local_server_needs_no_key_and_tokens_are_counted(llm, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    llm.saying(GOOD)
    counts = []
    assert distil_with(LiteLLM("openai/x", llm.url, count_tokens=lambda *pair: counts.append(pair)), BUILD)
    assert counts == [(100, 20)]
