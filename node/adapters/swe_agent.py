"""Guides SWE-agent: `attach(run.agent)`, then `run.run()` as before."""

from typing import Any

from sweagent.agent.hooks.abstract import AbstractAgentHook  # type: ignore[import-not-found]

from .session import Guide, Session, contained
from .wrapping import Method, around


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

    @contained()
    def on_setup_attempt(self) -> None:
        if self.session:
            # A new attempt starts with all that the last one was told.
            self._unsaid = "\n\n".join(self.notes.values()) or self.session.guidance
            self.notes, self.earlier_steps = {}, len(self.agent.trajectory)

    @contained()
    def on_step_done(self, *, step: Any, info: Any) -> None:
        if self.session and not step.done:
            self._unsaid = self.session.advise(step.observation, failed=None)  # It keeps no exit codes.

    @contained()
    def on_model_query(self, *, messages: list[dict[str, Any]], agent: str) -> None:
        if not self.session:
            return
        if self._unsaid:
            self.notes[len(messages) - 1], self._unsaid = self._unsaid, ""
        for index, text in self.notes.items():
            content = messages[index]["content"]
            added = f"\n\n{text}" if isinstance(content, str) else [{"type": "text", "text": text}]
            if content[-len(added) :] != added:  # A query that is sent again has its notes already.
                messages[index] = messages[index] | {"content": content + added}
