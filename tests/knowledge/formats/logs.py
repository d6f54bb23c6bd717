"""One small run in every format: a failed `make`, then one that works."""

import io
import json

from fedke.knowledge.formats import read_stream

TASK = "Build the project"
ERROR = "gcc: not found"
FIRST, SECOND = "make", "make CC=clang"


def read_bytes(data):
    return list(read_stream(io.BytesIO(data), "log"))


def read(value):
    return read_bytes(json.dumps(value).encode())


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def both(render):
    """The two steps, each rendered from its id, command, output and exit code."""
    return [*render("c1", FIRST, ERROR, 2), *render("c2", SECOND, "built", 0)]


def function_call(id, command):
    return {"id": id, "function": {"name": "bash", "arguments": json.dumps({"command": command})}}


def openai_step(id, command, output, code):
    return [
        {"role": "assistant", "content": None, "tool_calls": [function_call(id, command)]},
        {
            "role": "tool",
            "tool_call_id": id,
            "content": f"{output}\n[Command finished with exit code {code}]",
        },
    ]


def anthropic_step(id, command, output, code):
    use = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": bool(code)}
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


def claude(message, **fields):
    return {"type": message["role"], "sessionId": "s", "cwd": "/work", "message": message, **fields}


def codex(**item):
    return {"timestamp": "t", "type": "response_item", "payload": item}


def codex_message(role, text):
    return codex(type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_step(id, command, output, code):
    arguments = json.dumps({"command": ["bash", "-lc", command]})
    framed = f"Exit code: {code}\nWall time: 1 seconds\nOutput:\n{output}\n"
    return [
        codex(type="function_call", name="shell", call_id=id, arguments=arguments),
        codex(type="function_call_output", call_id=id, output=framed),
    ]


def mini_1_step(id, command, output, code):
    return [
        {"role": "assistant", "content": f"THOUGHT: Try it.\n\n```bash\n{command}\n```"},
        {"role": "user", "content": f"<returncode>{code}</returncode>\n<output>\n{output}\n</output>"},
    ]


def mini_2_step(id, command, output, code):
    return [
        {"role": "assistant", "content": "", "extra": {"actions": [{"command": command}]}},
        {"role": "tool", "content": "cut short", "extra": {"raw_output": output, "returncode": code}},
    ]


def legacy_step(id, command, output, code):
    extras = {"metadata": {"exit_code": code}}
    return [
        {"id": id, "source": "agent", "action": "run", "args": {"command": command, "thought": "Try."}},
        {"source": "agent", "cause": id, "observation": "run", "content": output, "extras": extras},
    ]


def sdk_message(source, text, **fields):
    content = [{"type": "text", "text": text}]
    return {"kind": "MessageEvent", "source": source, "llm_message": {"content": content}, **fields}


def sdk_step(id, command, output, code):
    call = {"tool_name": "terminal", "tool_call_id": id}
    observation = {"content": [{"type": "text", "text": output}], "is_error": False, "exit_code": code}
    return [
        {"kind": "ActionEvent", "id": f"{id}a", "action": {"command": command, "kind": "A"}, **call},
        {"kind": "ObservationEvent", "id": f"{id}o", "observation": observation, **call},
    ]


def gemini_step(id, command, output, code):
    text = f"Output: {output}\n{f'Exit Code: {code}' + chr(10) if code else ''}Process Group PGID: 7"
    response = {"output": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    call = {"id": id, "name": "run_shell_command", "args": {"command": command}, "status": "success"}
    message = {"id": id, "type": "gemini", "content": ""}
    return [
        message,
        message | {"toolCalls": [call | {"result": [{"functionResponse": {"response": response}}]}]},
    ]


def opencode_step(id, command, output, code):
    state = {
        "status": "completed",
        "input": {"command": command},
        "output": output,
        "metadata": {"exit": code},
    }
    return [
        {"info": {"id": id, "role": "assistant"}, "parts": [{"type": "tool", "tool": "bash", "state": state}]}
    ]


def copilot(kind, id="", **data):
    return {"type": kind, "id": id, "data": data}


def copilot_step(id, command, output, code):
    call = {"toolCallId": id, "arguments": {"command": command}}
    result = {"content": f"{output}\n<exited with exit code {code}>"}
    return [
        copilot("assistant.message", content="", toolRequests=[call | {"name": "bash"}]),
        copilot("tool.execution_start", toolName="bash", **call),
        copilot("tool.execution_complete", toolCallId=id, success=True, result=result),
    ]


def langgraph_step(id, command, output, code):
    return [
        {
            "type": "ai",
            "content": "",
            "tool_calls": [{"name": "bash", "args": {"command": command}, "id": id}],
        },
        {"type": "tool", "content": f"Exit code {code}\n{output}", "tool_call_id": id, "status": "success"},
    ]


def pydantic_ai_step(id, command, output, code):
    call = {"tool_name": "bash", "tool_call_id": id}
    result = {
        "part_kind": "retry-prompt" if code else "tool-return",
        "content": f"Exit code {code}\n{output}",
    }
    return [
        {"kind": "response", "parts": [call | {"part_kind": "tool-call", "args": {"command": command}}]},
        {"kind": "request", "parts": [call | result]},
    ]


def agents_step(id, command, output, code):
    result = {"stdout": "", "stderr": output, "outcome": {"type": "exit", "exit_code": code}}
    return [
        {"type": "shell_call", "call_id": id, "action": {"commands": [command]}},
        {"type": "shell_call_output", "call_id": id, "output": [result]},
    ]


def acp_step(id, command, output, code):
    call = {"kind": "ACPToolCallEvent", "tool_call_id": id, "title": "Terminal", "tool_kind": "execute"}
    ended = {
        "status": "failed" if code else "completed",
        "raw_input": {"command": command},
        "raw_output": output,
    }
    return [call | {"status": "in_progress", "raw_input": {}}, call | ended]


def openclaw_step(id, command, output, code):
    call = {"tool_call_id": id, "function_name": "exec", "arguments": {"command": command}}
    result = {"message": output, "observation": {"results": [{"content": output}]}}
    return [
        {"source": "agent", "tool_calls": [call], "extra": {"tool_call_id": None}},
        {"source": "agent", **result, "extra": {"tool_call_id": id, "exec_exit_code": code}},
    ]


def smolagents_messages(id, command, output, code):
    call = {"id": id, "function": {"name": "python_interpreter", "arguments": command}}
    failure = f"Call id: {id}\nError:\n{output}\nNow let's retry: take care not to repeat previous errors!\n"
    success = f"Observation:\nExecution logs:\n{output}\nLast output from code snippet:\nNone"
    return [
        {
            "role": "assistant",
            "content": [{"type": "text", "text": f"Thought: Try.\n<code>{command}</code>"}],
        },
        {"role": "tool-call", "content": [{"type": "text", "text": f"Calling tools:\n{[call]}"}]},
        {"role": "tool-response", "content": [{"type": "text", "text": failure if code else success}]},
    ]


def smolagents_repr(id, command, output, code):
    error, observations = (f"AgentExecutionError({output!r})", None) if code else (None, output)
    return [
        "ActionStep(agent_memory=[{'role': <MessageRole.USER: 'user'>, 'content': 'error=(, '}], "
        f"tool_calls=[ToolCall(name='python_interpreter', arguments={command!r}, id={id!r})], "
        f"error={error}, llm_output='Try.', observations={observations!r}, action_output=<Image at 0x7f>)"
    ]


def smolagents_dict(id, command, output, code):
    result = (
        {"error": {"type": "AgentExecutionError", "message": output}} if code else {"observations": output}
    )
    return [{"step_number": 1, "model_output": "Try.", "tool_calls": [function_call(id, command)], **result}]


def atif_step(id, command, output, code):
    call = {"tool_call_id": id, "function_name": "Bash", "arguments": {"command": command}}
    results = [{"source_call_id": id, "content": f"Exit code {code}\n{output}\n\n[stdout]\n{output}"}]
    return [{"source": "agent", "message": "Try.", "tool_calls": [call], "observation": {"results": results}}]


def otlp_span(start, attributes, trace="dA==", **fields):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    return {"traceId": trace, "startTimeUnixNano": str(start), "attributes": pairs, **fields}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def openinference_step(id, command, output, code):
    arguments = json.dumps({"command": command})
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "bash", "input.value": arguments}
    if code:
        return [otlp_span(9, attributes, status={"code": 2, "message": output})]
    return [otlp_span(10, attributes | {"output.value": output}, status={"code": "STATUS_CODE_OK"})]


def genai_span(start, attributes, status="UNSET"):
    context = {"trace_id": "0xabc"}
    return {
        "context": context,
        "start_time": start,
        "attributes": attributes,
        "status": {"status_code": status},
    }


def genai_step(id, command, output, code):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "bash",
        "gen_ai.tool.call.arguments": json.dumps({"command": command}),
        "gen_ai.tool.call.result": output,
    }
    return [genai_span(f"2026-01-01T00:00:0{id[1]}Z", attributes, "ERROR" if code else "OK")]


def owl_round(id, command, output, code):
    call = {"tool_name": "shell_exec", "args": {"command": command}, "result": output}
    said = f"Instruction: Compile.\nInput: None\n<auxiliary_information>\n{TASK}\n</auxiliary_information>"
    return [{"user": said, "assistant": "Solution: Done. Next request.", "tool_calls": [call]}]


def swe_step(id, command, output, code):
    return [{"action": command + "\n", "observation": output + "\r\n", "state": '{"working_dir": "/work"}'}]


def swe_history(id, command, output, code):
    prompt = "\n(Open file: n/a)\n(Current directory: /work)\nbash-$"
    return [{"role": "assistant", "action": command}, {"role": "user", "content": output + prompt}]


def plain_step(id, command, output, code):
    return [{"action": command, "observation": output, "failed": bool(code)}]


USER = {"role": "user", "content": TASK}
OPENAI = [{"role": "system", "content": "Be brief."}, USER, *both(openai_step)]
SWE_PROMPTS = [
    {"role": "user", "agent": "main", "content": "Look how it is done", "is_demo": True},
    {
        "role": "user",
        "agent": "main",
        "content": f"Here's the issue text:\nISSUE:\n{TASK}\n\nINSTRUCTIONS:\nGo",
    },
]
MINI_PROMPT = {"role": "user", "content": f"Please solve this issue: {TASK}\n\nYou can execute bash commands"}
LEGACY = [{"id": 0, "source": "user", "action": "message", "args": {"content": TASK}}, *both(legacy_step)]
SDK = [sdk_message("user", TASK, id="m1", timestamp="t"), *both(sdk_step)]
CLAUDE = [claude(USER, uuid="u1"), *map(claude, both(anthropic_step))]
CODEX = [
    {"timestamp": "t", "type": "session_meta", "payload": {"id": "s", "cwd": "/work"}},
    codex_message("user", "<environment_context>\n<cwd>/work</cwd>\n</environment_context>"),
    codex_message("user", TASK),
    {"timestamp": "t", "type": "event_msg", "payload": {"type": "user_message", "message": TASK}},
    *both(codex_step),
]
GOLD = "GOLD-ANSWER"
_QUESTION = {"question": TASK, "answer": GOLD.lower(), "true_answer": GOLD}
_GENAI_PROMPT = json.dumps([{"role": "user", "parts": [{"type": "text", "content": TASK}]}])

# Keyed by the format's name and, after a space, the layout.
GEMINI = [
    {"sessionId": "s", "projectHash": "p"},
    {"id": "u", "type": "user", "content": TASK},
    *both(gemini_step),
]
OPENCODE = {
    "info": {"id": "s", "directory": "/work"},
    "messages": [
        {"info": {"id": "u", "role": "user"}, "parts": [{"type": "text", "text": TASK}]},
        *both(opencode_step),
    ],
}
_CONTEXT = {"cwd": "/work", "repository": "Acme/web", "repositoryHost": "example.org"}
COPILOT = [
    copilot("session.start", sessionId="s", context=_CONTEXT),
    copilot("user.message", "u", content=TASK),
    *both(copilot_step),
]
_LANGGRAPH = [{"type": "human", "content": TASK}, *both(langgraph_step)]

LOGS = {
    "gemini-cli": GEMINI,
    "gemini-cli in one object": GEMINI[0] | {"messages": GEMINI[1::2]},
    "opencode": OPENCODE,
    "copilot-cli": COPILOT,
    "langgraph": {"values": {"messages": _LANGGRAPH}},
    "langgraph messages_to_dict": [{"type": message["type"], "data": message} for message in _LANGGRAPH],
    "langgraph dumpd": [
        {"lc": 1, "id": ["messages", f"{message['type'].title()}Message"], "kwargs": message}
        for message in _LANGGRAPH
    ],
    "pydantic-ai": [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": TASK}]},
        *both(pydantic_ai_step),
    ],
    "openai-agents": {
        "original_input": TASK,
        "generated_items": [{"raw_item": item} for item in both(agents_step)],
    },
    "openhands-sdk driving another agent": [SDK[0], *both(acp_step)],
    "atif from OpenClaw": {
        "schema_version": "ATIF-v1.6",
        "steps": [{"source": "user", "message": TASK}, *both(openclaw_step)],
    },
    "fedke": {"task": TASK, "steps": both(plain_step)},
    "episodes": {"task": TASK, "initial_observation": "A shell.", "steps": both(plain_step)},
    "openai-messages list": OPENAI,
    "openai-messages object": {"messages": OPENAI},
    "openai-messages string": {"messages": json.dumps(OPENAI)},
    "openai-messages tau": {"traj": OPENAI, "info": {"task": {"instruction": GOLD, "actions": [GOLD]}}},
    "anthropic-messages": {"system": "Be brief.", "messages": [USER, *both(anthropic_step)]},
    "swe-agent": {"history": SWE_PROMPTS, "trajectory": both(swe_step), "info": {"exit_status": "submitted"}},
    "swe-agent demonstration": {"history": SWE_PROMPTS + both(swe_history)},
    "mini-swe-agent 1": [MINI_PROMPT, *both(mini_1_step)],
    "mini-swe-agent 2": {
        "trajectory_format": "mini-swe-agent-1.1",
        "info": {"exit_status": "Submitted"},
        "messages": [MINI_PROMPT, *both(mini_2_step), {"role": "exit", "content": ""}],
    },
    "smolagents messages": {**_QUESTION, "intermediate_steps": both(smolagents_messages)},
    "smolagents repr": {**_QUESTION, "intermediate_steps": ["TaskStep(task='x')", *both(smolagents_repr)]},
    "smolagents result": {"output": 1, "state": "success", "steps": [{"task": TASK}, *both(smolagents_dict)]},
    "smolagents memory": [{"task": TASK, "task_images": None}, *both(smolagents_dict)],
    "claude-code": [{"type": "file-history-snapshot"}, *CLAUDE],
    "codex": CODEX,
    "openhands-legacy": LEGACY,
    "openhands-legacy evaluation": {
        "instance_id": "a__b-1",
        "instance": {"patch": GOLD},
        "history": [LEGACY[:1], LEGACY[1:3], LEGACY[3:]],
    },
    "openhands-sdk": SDK,
    "openhands-sdk evaluation": {"instance_id": "a__b-1", "test_result": {"git_patch": ""}, "history": SDK},
    "owl-camel": both(owl_round),
    "owl-camel gaia": [
        {"question": TASK, "model_answer": "1", "ground_truth": GOLD, "score": 0, "history": both(owl_round)}
    ],
    "atif": {
        "schema_version": "ATIF-v1.6",
        "agent": {"name": "claude-code"},
        "steps": [
            {"source": "user", "message": "Warmup", "extra": {"is_sidechain": True}},
            {"source": "user", "message": TASK},
            *both(atif_step),
        ],
    },
    "otel openinference": [
        otlp(*reversed(both(openinference_step))),
        otlp(otlp_span(8, {"openinference.span.kind": "AGENT", "input.value": json.dumps({"task": TASK})})),
    ],
    "otel genai": [
        *both(genai_step),
        genai_span("2026-01-01T00:00:00Z", {"gen_ai.input.messages": _GENAI_PROMPT}),
    ],
}
