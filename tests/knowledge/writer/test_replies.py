import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedke.knowledge.llm.provider import Reply
from fedke.knowledge.llm.replies import UnusableReply, object_in

from .examples import BUILD, FIX, GOOD, written_by


def choice(content, finish_reason="stop", **message):
    return {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}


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
        (choice(GOOD, "length"), "cut short"),
        (GOOD[:-2], "cut short"),
        (GOOD[:-20], "cut short"),
        ("Install pyyaml.", "no JSON"),
        (json.dumps({"answer": FIX}), "no JSON"),
        pytest.param('{"lessons":' * 20_000, "no JSON|cut short", id="deep"),  # Python 3.14 parses deeper.
        pytest.param('{"a" ' * 90_000, "no JSON", id="false starts"),
        pytest.param("x" * 600_000, "longer than", id="huge"),
        ('{"lessons": "none"}', "not a list"),
    ],
)
def test_a_bad_reply_is_refused_with_its_reason(llm, reply, reason):
    with pytest.raises(UnusableReply, match=reason) as caught:
        written_by(llm.saying(reply), BUILD)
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
    (found,) = written_by(llm.saying(frame.replace("@", GOOD)), BUILD)
    assert found.workflow == tuple(FIX["workflow"])


@given(st.lists(st.sampled_from([*'{}[]":,\\ 1', '"k"', '{"k":']) | st.text(max_size=2)).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert "k" in object_in(Reply(text), "k")
    except UnusableReply as fault:
        assert "\n" not in str(fault)
