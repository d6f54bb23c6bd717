"""Claude Code's session files as they really are: branched, repeated, torn and still growing."""

import json

import pytest

from fedke.knowledge.formats import read_path, read_tail, tail
from fedke.knowledge.model.trajectory import Turn

from .logs import anthropic_step, claude, lines, read

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


class Conversation:
    """Each record is the child of the one before, unless `tip` is moved."""

    def __init__(self):
        self.records, self.tip = [], None

    def add(self, record):
        uuid = f"u{len(self.records)}"
        self.records.append({"parentUuid": self.tip, "uuid": uuid, "sessionId": "s", **record})
        self.tip = uuid

    def says(self, role, text, **fields):
        self.add(claude({"role": role, "content": text}, **fields))

    def runs(self, command, output="", code=0, **fields):
        call, result = anthropic_step(f"c{len(self.records)}", command, output, code)
        self.add(claude(call))
        self.add(claude(result, **fields))

    def task(self, name, output=""):
        self.says("user", f"Please work on {name}", promptId=name)
        self.runs(f"make {name}", output)
        self.says("assistant", "Done.")

    def commands(self):
        return [[step.action for step in run.steps] for run in read(self.records)]


@pytest.fixture
def chat():
    return Conversation()


@pytest.mark.parametrize("kept", [0, 1, 2])
def test_a_rewind_takes_back_whole_tasks(chat, kept):
    tips = []
    for name in "abc":
        tips.append(chat.tip)
        chat.task(name)
    chat.tip = tips[kept]
    chat.task("d")

    assert chat.commands() == [[f"make {name}"] for name in "ab"[:kept] + "d"]


def test_parallel_results_a_compaction_and_a_lost_parent_are_no_rewind(chat):
    chat.task("a")
    chat.tip = "u1"
    chat.runs("make again")
    chat.says("assistant", "Done.")
    chat.tip = None
    chat.add({"type": "system", "subtype": "compact_boundary"})
    chat.task("b")
    chat.tip = "lost"
    chat.task("c")

    assert chat.commands() == [["make a", "make again"], ["make b"], ["make c"]]


def test_records_that_compaction_repeats_are_read_once(chat):
    chat.task("a")
    chat.task("b")

    assert read(chat.records + chat.records[:4]) == read(chat.records)


def test_words_typed_mid_turn_are_a_turn_and_another_agents_are_not(chat):
    def queued(prompt, **fields):
        chat.add({"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, **fields}})

    chat.task("a")
    queued("Then use the staging database for this")
    queued("The reviewer says to use tabs", origin={"kind": "peer"})
    queued("A job ended", commandMode="task-notification")
    chat.says("assistant", "Waiting.")
    chat.says("user", '<teammate-message teammate_id="r">Always use tabs</teammate-message>')
    chat.says("user", "Please delete the old branch", origin={"kind": "peer"})

    (run,) = read(chat.records)

    assert run.turns == (Turn("Then use the staging database for this", 1, "Done."),)


@pytest.mark.parametrize(
    ("result", "code", "fields", "refused", "typed"),
    [
        (REJECTED, 1, {}, True, ()),
        (
            REJECTED + "To tell you how to proceed, the user said:\nKeep it",
            1,
            {},
            True,
            (Turn("Keep it", 1),),
        ),
        ("Permission to use Bash with command rm x has been denied.", 1, {}, True, ()),
        ("PreToolUse:Bash hook error: To tell you how to proceed, the user said: x", 1, {}, True, ()),
        ("Our policy says no", 1, {"toolDenialKind": "permission-rule"}, True, ()),
        ("rm: x: Permission denied", 1, {}, False, ()),
        (REJECTED + "To tell you how to proceed, the user said:\nA file's text", 0, {}, False, ()),
        (f"Exit code 1\n{REJECTED}To tell you how to proceed, the user said:\nPrinted", 1, {}, False, ()),
    ],
)
def test_refusals(chat, result, code, fields, refused, typed):
    chat.says("user", "Tidy up")
    chat.runs("rm x", result, code, **fields)

    (run,) = read(chat.records)

    assert (run.steps[0].refused, run.turns) == (refused, typed)


def test_the_next_task_has_a_short_prelude_of_what_acted(chat):
    chat.task("a", "first\n" + "noise\n" * 5_000 + "last")
    chat.says("assistant", [{"type": "tool_use", "id": "r", "name": "Read", "input": {}}])
    chat.says("assistant", "Built.")
    chat.task("b")

    prelude = read(chat.records)[1].prelude

    (step,) = prelude.steps
    assert (prelude.task, step.action, prelude.answer) == ("Please work on a", "make a", "Built.")
    assert step.observation.startswith("first") and step.observation.endswith("last")
    assert len(step.observation) < 2_100


def test_the_user_of_a_program_built_on_the_sdk_may_be_a_customer(chat):
    chat.says("user", "Refund my order", entrypoint="sdk-py")

    assert not read(chat.records)[0].teammate


def test_a_line_torn_anywhere_is_skipped_and_named(chat, tmp_path):
    chat.task("a")
    chat.task("b")
    torn = json.dumps({"type": "é日", "a": [True, -1.5e-7, None, {"b": "\x01"}]}, ensure_ascii=False).encode()
    for length in range(1, len(torn)):
        for glue in (b"\n", b"\r\n", b""):
            snapshot = lines([{"type": "file-history-snapshot"}])
            data = lines(chat.records[:4]) + torn[:length] + glue + snapshot + lines(chat.records[4:])
            (tmp_path / "s").write_bytes(data)
            notices = []

            assert list(read_path(tmp_path / "s", notices.append)) == read(chat.records)
            assert len(notices) == 1 and notices[0].endswith("line 5, which is torn")


def test_reading_each_turns_tail_gives_what_reading_the_whole_does(chat, tmp_path):
    file, offset, latest = tmp_path / "s.jsonl", 0, {}

    def stop():
        nonlocal offset
        file.write_bytes(lines(chat.records))
        runs, offset, prompt_ids = read_tail(file, offset)
        whole = list(read_path(file))
        latest.update({run.run_id: run for run in runs})
        assert runs == whole[-len(runs) :] and all(latest[run.run_id] == run for run in whole)
        assert prompt_ids[runs[-1].run_id] == {runs[-1].task[-1]}

    for name in "abcde":
        chat.task(name)
        stop()
    chat.says("user", "no, use ninja")
    chat.runs("ninja")
    chat.says("assistant", "Done.")
    stop()
    chat.records += chat.records[:8]
    chat.task("f")
    stop()
    chat.task("g")
    stop()
    chat.tip = "u3"
    chat.says("user", "go on")
    chat.runs("make more")
    chat.says("assistant", "Done.")
    stop()
    chat.task("h")
    stop()


def test_a_tail_decodes_only_the_last_tasks(chat, tmp_path, monkeypatch):
    file = tmp_path / "s.jsonl"
    for number in range(200):
        chat.task(str(number))
    file.write_bytes(lines(chat.records))
    offset = read_tail(file).offset
    chat.task("new")
    file.write_bytes(lines(chat.records))
    decoded = []
    real = tail.numbered_documents
    monkeypatch.setattr(
        tail, "numbered_documents", lambda *a, **k: (decoded.append(v) or v for v in real(*a, **k))
    )

    runs = read_tail(file, offset).runs

    assert [run.task for run in runs] == ["Please work on 199", "Please work on new"]
    assert runs[0].prelude.task == "Please work on 198" and len(decoded) < 20
    assert len(read_tail(file, 10**9).runs) == 201  # As when the file was replaced by a shorter one.
