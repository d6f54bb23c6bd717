"""Guides SWE-agent: `attach(run.agent)`, then `run.run()` as before."""

import shlex
from contextlib import suppress
from typing import Any

import litellm
from sweagent.agent.hooks.abstract import AbstractAgentHook  # type: ignore[import-not-found]

from .containing import contained
from .session import Guide, Session, joined
from .wrapping import Method, around, followed_by
from .writing import Writer, as_messages, reply_of


def attach(agent: Any, guide: Guide | None = None) -> Guide:
    """Each `run` is a task. Hooks are told neither the problem nor of a crash, so `run` is wrapped."""
    guide, hook = guide or Guide(), _Hook()
    agent.add_hook(hook)

    @around(agent, "run")
    def _run(run: Method, env: Any, problem_statement: Any, *args: Any, **kwargs: Any) -> Any:
        task, tools, result = "", None, None
        with contained():
            task = problem_statement.get_problem_statement()
            # A `RetryAgent` makes an agent for each attempt.
            config = agent.tools.config if hasattr(agent, "tools") else agent.config.agent_configs[0].tools
            tools = [command.name for command in config.commands]

        def log() -> Any:
            source = result or hook.agent
            # Each step holds the whole prompt again, as `query`.
            steps = [step | {"query": None} for step in source.trajectory[hook.earlier_steps :]]
            return {"trajectory": steps, "info": source.info, "history": [{"role": "user", "content": task}]}

        hook.session, hook.notes = guide.session(task, "swe-agent", tools, log=log), {}
        try:
            with hook.session as session:
                result = run(env, problem_statement, *args, **kwargs)
                with contained():
                    session.answer = result.info.get("submission")
                return result
        finally:
            hook.session = None

    return guide


class _Hook(AbstractAgentHook):  # type: ignore[misc]
    """Adds guidance to each query and never to the history, so the saved trajectory has none of it."""

    def __init__(self) -> None:
        self.agent: Any = None
        self.session: Session | None = None
        self.earlier_steps = 0
        self.notes: dict[int, str] = {}  # By the index of the message that each follows.
        self._unsaid = ""

    def on_init(self, *, agent: Any) -> None:
        self.agent = agent
        if hasattr(agent, "handle_action"):
            around(agent, "handle_action")(self._handle)

    def _handle(self, handle: Method, step: Any) -> Any:
        if self.session and (refusal := self.session.before(*_call_in(step.action))):
            step.observation, step.state = refusal, self.agent.tools.get_state(env=self.agent._env)
            return step
        return handle(step)

    @contained()
    def on_setup_attempt(self) -> None:
        if self.session:
            # A new attempt starts with all that the last one was told.
            self._unsaid = joined(*self.notes.values()) or self.session.guidance
            self.notes, self.earlier_steps = {}, len(self.agent.trajectory)
            if hasattr(self.agent.model, "lm_provider"):  # It is no person, and no replay.
                self.session.seen_by(_writer(self.agent.model.config))

    @contained()
    def on_step_done(self, *, step: Any, info: Any) -> None:
        if self.session and not step.done:
            self._unsaid = self.session.advise(step.observation, None, step.action)  # It keeps no exit codes.

    @contained()
    def on_model_query(self, *, messages: list[dict[str, Any]], agent: str) -> None:
        if not self.session:
            return
        if self._unsaid:
            self.notes[len(messages) - 1], self._unsaid = self._unsaid, ""
        for index, text in self.notes.items():
            content = messages[index]["content"]
            if text not in (content if isinstance(content, str) else content[-1].get("text", "")):
                # Else the query is being sent again, and has its notes already.
                messages[index] = messages[index] | {"content": followed_by(content, text)}


def _call_in(action: str) -> tuple[str, Any]:
    """Its editor is a command too: `str_replace_editor create app.py --file_text '...'`."""
    with suppress(ValueError):
        match shlex.split(action) if action.startswith("str_replace_editor ") else []:
            case [tool, _, path, *options] if written := {"--file_text", "--new_str"}.intersection(
                options[:-1]
            ):
                return tool, {"path": path, "content": options[options.index(written.pop()) + 1]}
    return "bash", action


def _writer(config: Any) -> Writer:
    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        # Not through its model's `query`, which counts towards the agent's cost limits.
        options = {"api_base": config.api_base, "api_version": config.api_version}
        options["api_key"] = next(iter(config.get_api_keys()), None)
        options |= config.completion_kwargs
        for for_tools in ("tool_choice", "parallel_tool_calls"):
            options.pop(for_tools, None)
        return reply_of(litellm.completion(config.name, as_messages(instructions, prompt), **options))

    return Writer(config.name, f"{config.name.rpartition('/')[0]} {config.api_base}", ask)
