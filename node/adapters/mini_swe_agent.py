"""Guides a mini-swe-agent: `attach(agent)`, then `agent.run(task)` as before."""

from typing import Any

from .session import Guide, Session, contained
from .wrapping import Method, around

_MARK = "fedke"  # In a message's `extra`, which the model is never sent.


def attach(agent: Any, guide: Guide | None = None) -> Guide:
    """For a `DefaultAgent` or any subclass. Each `run` is a task, and starts with no messages."""
    guide = guide or Guide()
    session: Session | None = None
    read = 0  # Messages that have been searched for errors.

    def log(task: str) -> Any:
        run = agent.serialize()
        # The first two hold the templates, and the task is known without them.
        work = [message for message in run["messages"][2:] if _MARK not in message.get("extra", {})]
        return run | {"messages": [{"role": "user", "content": task}, *work]}

    @around(agent, "run")
    def _run(run: Method, task: str = "", **kwargs: Any) -> Any:
        nonlocal session, read
        session, read = guide.session(task, "mini-swe-agent", ["bash"], log=lambda: log(task)), 0
        try:
            with session:
                result = run(task, **kwargs)
                with contained():
                    session.answer = result.get("submission")
                return result
        finally:
            session = None

    @around(agent, "query")
    def _query(query: Method) -> Any:
        nonlocal read
        with contained():
            if session:
                extras = [message.get("extra", {}) for message in agent.messages[read:]]
                news = [] if read else [session.guidance]
                news += [session.advise(_output(extra)) for extra in extras if extra.get("returncode")]
                read = len(agent.messages)
                for text in filter(None, news):
                    agent.add_messages(
                        agent.model.format_message(role="user", content=text, extra={_MARK: True})
                    )
        return query()

    return guide


def interactive(*args: Any, **kwargs: Any) -> Any:
    """For the `mini` command's `--agent-class`, which calls what it names."""
    # Importing this opens the terminal.
    from minisweagent.agents.interactive import InteractiveAgent  # type: ignore[import-not-found]

    agent = InteractiveAgent(*args, **kwargs)
    attach(agent)
    return agent


def _output(extra: dict[str, Any]) -> str:
    return f"{extra.get('raw_output') or ''}\n{extra.get('exception_info') or ''}"
