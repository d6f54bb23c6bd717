"""What is particular to each format."""

import json
import re

import pytest

from fedke.knowledge.formats import UnreadableRun, to_json
from fedke.knowledge.model.trajectory import Step, Trajectory, Turn

from . import logs
from .logs import LOGS, OPENAI, TASK, USER, function_call, lines, otlp, otlp_span, read, read_bytes


def test_our_own_format_by_hand():
    steps = [{"action": "pip install x", "failed": True}, {"tool": "search", "arguments": {"q": "x"}}]

    (run,) = read({"task": "Install x", "steps": steps, "outcome": "success"})

    assert (run.format, run.outcome) == ("fedke", "success")
    assert run.steps == (Step(action="pip install x", failed=True), Step(tool="search", arguments={"q": "x"}))


def test_every_field_survives_our_own_format():
    step = Step("t", {"a": [1, None]}, " a\r\n", "Exit code 1\n", False, "why")
    full = Trajectory(
        "x",
        "t",
        (step, Step()),
        "failure",
        "f",
        "a",
        (Turn("b", 1, "c"),),
        "id",
        "/w",
        "i",
        "o",
        ((1, step),),
    )
    runs = [full, Trajectory("fedke", "", ())]

    assert read([to_json(run) for run in runs]) == runs


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"task": 7}, "line 1: task must be text, not a number"),
        ({"steps": "ls"}, "steps must be a list, not text"),
        ({"steps": ["ls"]}, "steps[0] must be an object, not text"),
        ({"steps": [{"action": "ls", "failed": "yes"}]}, "steps[0].failed must be true or false"),
        ({"steps": [{"tool": "ls", "arguments": []}]}, "steps[0].arguments must be an object"),
        ({"steps": [{"command": "ls"}]}, "steps[0].action is missing"),
        ({"outcome": "ok"}, 'outcome must be "success", "failure" or "unknown", not \'ok\''),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    with pytest.raises(UnreadableRun, match=re.escape(message)):
        read({"task": "t", "steps": [], **fields})


@pytest.mark.parametrize(
    ("name", "fields", "outcome"),
    [
        ("openai-messages tau", {"reward": 1.0}, "success"),
        ("openai-messages tau", {"reward": 0.5}, "failure"),
        ("openai-messages tau", {"reward": float("nan")}, "unknown"),
        ("openai-messages object", {"resolved": False}, "failure"),
        ("smolagents messages", {"answer": logs.GOLD}, "unknown"),
        ("smolagents messages", {"is_correct": True}, "success"),
        ("episodes", {"success": False}, "failure"),
        ("episodes", {"score": 100}, "success"),
        ("episodes", {"score": 40}, "failure"),
        ("openhands-legacy evaluation", {"report": {"resolved": True}}, "success"),
        ("openhands-sdk evaluation", {"test_result": {"score": False}}, "failure"),
    ],
)
def test_verdicts_in_the_file(name, fields, outcome):
    assert [run.outcome for run in read(LOGS[name] | fields)] == [outcome]


def test_owl_grades_with_a_boolean():
    (result,) = LOGS["owl-camel gaia"]

    runs = read([result | {"score": True}, result | {"score": False}, result | {"history": None}])

    assert [(run.outcome, len(run.steps)) for run in runs] == [("success", 2), ("failure", 2), ("unknown", 0)]


def test_a_dialogue_is_one_run():
    talk = [
        ("assistant", "Which compiler?"),
        ("user", "Any"),
        ("assistant", "Built."),
        ("user", "###STOP###"),
    ]

    (run,) = read(OPENAI + [{"role": role, "content": text} for role, text in talk])

    assert (run.follow_ups, run.answer) == (("Any",), "Built.")


def test_results_find_their_calls_by_id_or_by_order():
    calls = {"role": "assistant", "content": "Both.", "tool_calls": [function_call(id, id) for id in "ab"]}
    by_id = [{"role": "tool", "tool_call_id": id, "content": id.upper()} for id in "ba"]
    by_order = [{"role": "tool", "content": id.upper()} for id in "ab"]

    (run,) = read([USER, calls, *by_id, calls, *by_id, calls, *by_order])

    assert [(step.action, step.observation) for step in run.steps] == [("a", "A"), ("b", "B")] * 3
    assert run.steps[0].thought == "Both."


def test_a_completion_log_ends_with_its_response():
    finish = {"role": "assistant", "function_call": {"name": "finish", "arguments": '{"message": "Done"}'}}

    (run,) = read({"messages": OPENAI, "response": {"choices": [{"message": finish}]}})

    assert (len(run.steps), run.answer) == (3, "Done")


def test_broken_arguments_are_kept_as_text():
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": '{"a": '}}]}

    assert read([USER, call])[0].steps == (Step(tool="f", action='{"a":'),)


def test_only_a_shell_or_interpreter_has_a_typed_action():
    call = {"function": {"name": "str_replace_editor", "arguments": {"command": "view"}}}

    assert read([USER, {"role": "assistant", "tool_calls": [call]}])[0].steps[0].action == ""


@pytest.mark.parametrize(
    ("content", "observation", "failed"),
    [
        ("\x1b[31m  red\x1b[0m\r\nnext\r\n", "  red\nnext", None),
        ("Exit code: 1", "Exit code: 1", None),  # The agent's own `echo`.
        ('{"output": "no", "metadata": {"exit_code": 1}}', "no", True),
        ('{"output": "data", "rows": 1}', '{"output": "data", "rows": 1}', None),
        ("Wall time: 1 seconds\nProcess exited with code 0\nOutput:\nok\n", "ok", False),
        ("a\n<system-reminder>\nnote\n</system-reminder>", "a", None),
        ("<tool_use_error>bad</tool_use_error>", "bad", None),
        ([{"id": 1}], '[{"id": 1}]', None),
    ],
)
def test_frames_around_results(content, observation, failed):
    (step,) = read([*OPENAI[:3], {"role": "tool", "content": content}])[0].steps

    assert (step.observation, step.failed) == (observation, failed)


def smolagents(*steps):
    return read({"question": TASK, "intermediate_steps": steps})[0]


def test_smolagents_keeps_a_failed_call_that_only_its_error_quotes():
    error = (
        "Error:\nError executing tool 'python_interpreter' with arguments {'code': \"f('}: ')\"}: "
        "NameError: f\nPlease try again or use another tool\nNow let's retry: take care not to repeat"
    )
    ok = logs.smolagents_messages("c", "g()", "1", 0)

    run = smolagents(*ok, {"role": "tool-response", "content": error}, *ok)

    failure = Step("python_interpreter", {"code": "f('}: ')"}, "f('}: ')", "NameError: f", True)
    assert run.unlisted == ((1, failure),)
    assert run.attempts == (run.steps[0], failure, run.steps[1])


def test_smolagents_recovers_a_refused_call_and_the_answer_from_its_steps():
    reply = {"tool_calls": [function_call("c", "ls")]}
    refused = {"tool_calls": [], "model_output_message": reply, "error": {"message": "No such argument"}}
    (last,) = logs.smolagents_dict("c", "final_answer(2)", "Last output from code snippet:\n2", 0)

    run = smolagents(refused, last)

    assert run.unlisted == ((0, Step("bash", {"command": "ls"}, "ls", "No such argument", True)),)
    assert run.answer == "2"


def test_no_message_is_lost_to_the_spelling_of_its_role():
    assert read([message | {"role": message["role"].title()} for message in OPENAI]) == read(OPENAI)
    with pytest.raises(UnreadableRun, match=r"item 2: role must be .* not 'asistant'"):
        read([USER, {"role": "asistant", "content": "Hello"}])


def test_span_times_may_be_saved_as_floats():
    spans = [
        span | {"start_time": time} for span, time in zip(LOGS["otel genai"], (9e17, 1e18, 1), strict=True)
    ]

    assert read(spans) == read(LOGS["otel genai"])


def test_smolagents_joins_what_a_step_printed_to_its_error():
    *call, error = logs.smolagents_messages("c", "f()", "NameError", 1)

    run = smolagents(
        *call, {"role": "tool-response", "content": "Observation:\nExecution logs:\nhi\n"}, error
    )

    assert [(step.observation, step.failed, step.thought) for step in run.attempts] == [
        ("hi\nNameError", True, "Try.")
    ]


def test_smolagents_text_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"

    run = smolagents(
        {"role": "tool-call", "content": f"Calling tools:\n[{code}]"},
        f"ActionStep(tool_calls=[ToolCall(name='t', arguments={code})], observations={code})",
        {"role": "tool-call", "content": "Calling tools:\n" + "[" * 10_000},
    )

    assert len(run.steps) == 3
    assert not (tmp_path / "ran").exists()


def test_mini_swe_agent_does_not_run_a_reply_with_two_commands():
    prompt, *steps = LOGS["mini-swe-agent 1"]
    reply = {"role": "assistant", "content": "```bash\nls\n```\n```bash\npwd\n```"}

    (run,) = read([prompt, reply, {"role": "user", "content": "Give one action"}, *steps])

    assert len(run.steps) == 2
    assert [(index, step.observation) for index, step in run.unlisted] == [(0, "Give one action")]


def test_a_linear_atif_history_has_its_commands_in_the_reply():
    screen = {"results": [{"content": "New Terminal Output:\n\nroot@box:/app# ls\na.txt\nroot@box:/app#"}]}
    reply = json.dumps({"commands": [{"keystrokes": "cd /app\n"}, {"keystrokes": "ls\n"}]})
    steps = [
        {"source": "user", "message": f"Rules\nTask Description:\n{TASK}", "is_copied_context": True},
        {"source": "agent", "message": reply, "observation": screen, "is_copied_context": True},
        {"source": "agent", "message": reply, "observation": screen},
    ]

    (run,) = read({"schema_version": "ATIF-v1.7", "steps": steps})

    assert run.task == TASK
    assert [(step.action, step.observation) for step in run.steps] == [("cd /app", ""), ("ls", "a.txt")]


def test_a_workforce_log_has_subtasks_for_steps():
    entries = [
        {"event_type": "task_created", "task_id": "0", "description": TASK},
        {"event_type": "task_created", "task_id": "0.1", "parent_task_id": "0", "description": "Compile"},
        {"event_type": "task_failed", "task_id": "0.1", "error_message": "no gcc"},
        {"event_type": "task_completed", "task_id": "0.1", "result_summary": "built"},
    ]

    (run,) = read([{"workforce_id": "w", **entry} for entry in entries])

    assert (run.task, run.outcome) == (TASK, "unknown")
    assert [(step.action, step.failed) for step in run.steps] == [("Compile", True), ("Compile", False)]


def test_a_trace_of_model_calls_alone_gives_calls_and_results_once():
    call = "llm.output_messages.0.message.tool_calls.0.tool_call"
    asks = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": TASK}
    calls = asks | {f"{call}.id": "c", f"{call}.function.name": "find", f"{call}.function.arguments": "{}"}
    answers = asks | {
        "llm.input_messages.1.message.tool_call_id": "c",
        "llm.input_messages.1.message.content": "found",
        "llm.output_messages.0.message.content": "Done",
    }
    spans = [
        otlp_span(1, calls),
        otlp_span(2, asks, trace="other"),
        otlp_span(2, calls),
        otlp_span(3, answers),
    ]

    runs = {run.run_id: run for run in read_bytes(lines(map(otlp, spans)))}

    assert (runs["dA=="].steps, runs["dA=="].answer) == ((Step(tool="find", observation="found"),), "Done")
    assert runs["other"].steps == ()
