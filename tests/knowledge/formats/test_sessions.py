"""Coding assistants' sessions, which hold many tasks."""

from dataclasses import replace

import pytest

from fedke.knowledge.formats import UnreadableRun

from . import logs
from .logs import CLAUDE, CODEX, LEGACY, SDK, TASK, anthropic_step, claude, codex, lines, read, read_bytes


def says(role, text, **fields):
    return claude({"role": role, "content": text}, **fields)


def legacy_message(role, text):
    return {"source": role, "action": "message", "args": {"content": text}}


DONE = says("assistant", "Built.")
SESSIONS = {
    "claude-code": (CLAUDE, lambda role, text: says(role.replace("agent", "assistant"), text)),
    "codex": (CODEX, lambda role, text: logs.codex_message(role.replace("agent", "assistant"), text)),
    "openhands-sdk": (SDK, logs.sdk_message),
    "openhands-legacy": ([LEGACY[0] | {"timestamp": "t"}, *LEGACY[1:]], legacy_message),
}


@pytest.mark.parametrize("name", SESSIONS)
def test_tasks_keep_their_ids_as_the_file_grows(name):
    opening, message = SESSIONS[name]
    turn = [message("agent", "Built."), message("user", "Run the tests")]
    data = lines([*opening, *turn, *opening[-2:], *turn])

    whole = read_bytes(data)

    assert [(run.task, len(run.steps)) for run in whole] == [
        (TASK, 2),
        ("Run the tests", 1),
        ("Run the tests", 0),
    ]
    assert len({run.run_id for run in whole}) == 3
    for length in range(len(lines(opening[:3])), len(data), 17):
        ids = [run.run_id for run in read_bytes(data[:length])]
        assert ids == [run.run_id for run in whole[: len(ids)]]


@pytest.mark.parametrize(
    ("before", "prompt", "tasks"),
    [
        ([DONE], "Yes, go on", 1),
        ([DONE], "ok", 1),
        ([DONE], "It still fails", 1),
        ([says("user", "[Request interrupted by user]")], "Use ninja", 1),
        ([DONE], "vas-y", 1),
        ([DONE], "好的，继续吧", 1),
        ([DONE], "Nein, wir benutzen hier immer pnpm", 1),
        ([DONE], "Don't edit that file by hand, it is generated", 1),
        ([says("assistant", "Skal jeg rette det?")], "gør det bare med det samme", 1),
        ([DONE, says("user", "[Request interrupted by user]")], "Use ninja for all of this", 1),
        ([DONE], "为登录页面添加一个单元测试", 2),
        ([DONE], "<command-name>/review</command-name>", 2),
        ([DONE], "Stop the server at midnight", 2),
        ([DONE], "OK now write the docs", 2),
        ([DONE], "Normalise the paths", 2),
    ],
)
def test_steering_belongs_to_the_task_in_hand(before, prompt, tasks):
    runs = read([*CLAUDE, *before, says("user", prompt)])

    assert len(runs) == tasks
    assert runs[0].follow_ups == ((prompt,) if tasks == 1 else ())


def test_an_answer_to_the_agents_question_is_no_new_task():
    (run,) = read([CLAUDE[0], says("assistant", "Which target?"), says("user", "The library"), *CLAUDE[1:]])

    assert (run.task, run.follow_ups, run.folder) == (TASK, ("The library",), "/work")


def test_claude_code_leaves_out_what_the_user_did_not_say_and_what_is_repeated():
    noise = [
        says("user", "A skill's text", isMeta=True),
        says("user", "<command-name>/model</command-name><command-args>big</command-args>"),
        says("user", "<local-command-stdout>Set</local-command-stdout>"),
        says("user", "<system-reminder>Note</system-reminder>"),
        *(claude(message, isSidechain=True) for message in anthropic_step("side", "ls", "", 0)),
    ]

    assert read([*noise, *CLAUDE, *CLAUDE[1:3], *noise]) == read(CLAUDE)


def test_a_subagents_own_file_is_a_run_but_a_warm_up_is_not():
    request = {"type": "api-request-blob", "sessionId": "s", "message": {"role": "user"}}  # It has no flag.
    (own,) = read(CLAUDE)

    (subagents,) = read([request, *(record | {"isSidechain": True} for record in CLAUDE)])

    assert own.teammate and subagents == replace(own, teammate=False)
    with pytest.raises(UnreadableRun, match="holds no run"):
        read([says("user", "Warmup", isSidechain=True), says("assistant", "Ready", isSidechain=True)])


def test_stream_json_has_no_task_and_its_success_is_no_verdict():
    init = {"type": "system", "subtype": "init", "session_id": "s"}

    (run,) = read([init, *CLAUDE[1:], {"type": "result", "subtype": "success", "result": "Built."}])

    assert (run.task, len(run.steps), run.answer, run.outcome) == ("", 2, "Built.", "unknown")


def test_codex_commands_in_a_script_and_in_the_unwrapped_layout():
    script = 'const r = await tools.exec_command({cmd:"echo \\"a\\"",workdir:"/"});'
    output = [{"type": "input_text", "text": "Script failed\nWall time 0.2 seconds\nOutput:\nrefused"}]
    items = [
        CODEX[2],
        codex(type="custom_tool_call", name="exec", call_id="c", input=script),
        codex(type="custom_tool_call_output", call_id="c", output=output),
    ]
    header = {"id": "s", "timestamp": "t", "instructions": None}

    for log in ([CODEX[0], *items], [header, {"record_type": "state"}, *(item["payload"] for item in items)]):
        (step,) = read(log)[0].steps
        assert (step.action, step.observation, step.failed) == ('echo "a"', "refused", True)


def test_an_evaluation_is_one_run_whatever_the_harness_says_on_the_way():
    nudge = [logs.sdk_message("agent", "Built."), logs.sdk_message("user", "Check your work")]

    (run,) = read({"instance_id": "a__b-1", "history": SDK + nudge})

    assert (run.instance, run.follow_ups) == ("a__b-1", ("Check your work",))
