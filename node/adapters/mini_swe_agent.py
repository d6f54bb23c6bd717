"""Guides a mini-swe-agent: `attach(agent)`, then `agent.run(task)` as before."""

from typing import Any

from .containing import contained
from .session import Guide, Session, joined
from .wrapping import Method, around
from .writing import Writer, as_messages, reply_of

_MARK = "fedke"  # In a message's `extra`, which the model is never sent.


def attach(agent: Any, guide: Guide | None = None) -> Guide:
    """For a `DefaultAgent` or any subclass. Each `run` is a task, and starts with no messages."""
    guide = guide or Guide()
    session: Session | None = None
    unsaid: list[str] = []

    def log(task: str) -> Any:
        run = agent.serialize()
        # The first two hold the templates, and the task is known without them.
        work = [message for message in run["messages"][2:] if _MARK not in message.get("extra", {})]
        return run | {"messages": [{"role": "user", "content": task}, *work]}

    @around(agent, "run")
    def _run(run: Method, task: str = "", **kwargs: Any) -> Any:
        nonlocal session
        is_local = type(agent.env).__name__ == "LocalEnvironment"  # A container's folder means nothing here.
        workspace = agent.env.config.cwd if is_local else None
        session = guide.session(task, "mini-swe-agent", ["bash"], log=lambda: log(task), workspace=workspace)
        unsaid[:] = [session.guidance]
        with contained():
            around(agent.env, "execute")(_execute)  # Now, since another agent may have used it meanwhile.
            if hasattr(agent.model, "_query"):  # Its test models have none.
                session.seen_by(_writer(agent.model))
        try:
            with session:
                result = run(task, **kwargs)
                with contained():
                    session.answer = result.get("submission")
                return result
        finally:
            session = None

    def _execute(execute: Method, action: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if not session or getattr(agent.config, "mode", "") == "human":  # Then a person typed it.
            return execute(action, *args, **kwargs)
        command = action.get("command", "")
        if refusal := session.before("bash", command):
            return {"output": refusal, "returncode": 1, "exception_info": ""}
        result = execute(action, *args, **kwargs)
        with contained():
            output = joined(result["output"], result.get("exception_info") or "")
            unsaid.append(session.advise(output, result["returncode"] != 0, command))
        return result

    @around(agent, "query")
    def _query(query: Method) -> Any:
        with contained():
            text, unsaid[:] = joined(*unsaid), []
            if session and text:
                agent.add_messages(agent.model.format_message(role="user", content=text, extra={_MARK: True}))
        return query()

    return guide


def interactive(*args: Any, **kwargs: Any) -> Any:
    """For the `mini` command's `--agent-class`, which calls what it names."""
    # Importing this opens the terminal.
    from minisweagent.agents.interactive import InteractiveAgent  # type: ignore[import-not-found]

    agent = InteractiveAgent(*args, **kwargs)
    attach(agent)
    return agent


def _writer(model: Any) -> Writer:
    config = model.config
    # Only the models that read commands from the reply's text are offered no tool.
    options = {} if hasattr(config, "action_regex") else {"tool_choice": "none"}

    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        # Not `query`, which adds to the global cost limit and refuses a reply that holds no command.
        return reply_of(model._query(as_messages(instructions, prompt), **options))

    routing = [config.model_kwargs.get(name) for name in ("api_base", "base_url", "custom_llm_provider")]
    return Writer(config.model_name, f"{type(model).__name__} {routing}", ask)
