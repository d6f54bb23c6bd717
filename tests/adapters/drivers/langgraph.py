import asyncio

from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from fedke.node.adapters.langgraph import GuidedGraph, create_agent
from tests.adapters.drivers.serve import shell

THREAD = {"configurable": {"thread_id": "one"}}


@tool
def run_shell(command: str) -> str:
    """Runs a command."""
    try:
        return shell(command)
    except RuntimeError as error:
        raise ToolException(str(error)) from error


run_shell.handle_tool_error = True


def _model(job):
    return ChatOpenAI(model="scripted", base_url=job.url, use_responses_api=False)


def _agent(job, **options):
    return create_agent(_model(job), [run_shell], checkpointer=InMemorySaver(), guide=job.guide, **options)


def _asking(task):
    return {"messages": [{"role": "user", "content": task}]}


def plain(job):
    agent = _agent(job)
    for task in job.tasks:
        assert "fedke-guidance" not in str(agent.invoke(_asking(task), THREAD)) or job.stopping


def asynchronous(job):
    asyncio.run(_agent(job).ainvoke(_asking(job.tasks[0]), THREAD))


def streamed(job):
    list(_agent(job).stream(_asking(job.tasks[0]), THREAD, stream_mode="messages"))


def confirming(job, decision=None):
    agent = _agent(job, middleware=[HumanInTheLoopMiddleware({"run_shell": True})])
    state = agent.invoke(_asking(job.tasks[0]), THREAD)
    while "__interrupt__" in state:
        state = agent.invoke(Command(resume={"decisions": [decision or {"type": "approve"}]}), THREAD)


def rejecting(job):
    confirming(job, {"type": "reject", "message": "Not today."})


def summarised(job):
    summaries = FakeListChatModel(responses=["It tried a few things."])
    middleware = SummarizationMiddleware(summaries, trigger=("messages", 4), keep=("messages", 2))
    _agent(job, middleware=[middleware]).invoke(_asking(job.tasks[0]), THREAD)


def own_graph(job):
    guided, model = GuidedGraph(job.guide), _model(job).bind_tools([run_shell])
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [guided.invoke(model, state["messages"])]})
    builder.add_node("tools", ToolNode([run_shell], wrap_tool_call=guided.wrap_tool_call))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge(
        "tools", "model"
    )
    guided.attach(builder.compile()).invoke(_asking(job.tasks[0]), {"callbacks": []})
