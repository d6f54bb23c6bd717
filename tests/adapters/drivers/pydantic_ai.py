import asyncio

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelRetry, Tool, ToolDenied
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from fedke.node.adapters.pydantic_ai import Guided
from tests.adapters.drivers.serve import shell


def run_shell(command: str) -> str:
    """Runs a command."""
    try:
        return shell(command)
    except RuntimeError as error:
        raise ModelRetry(str(error)) from error


def _agent(job, approval=False, **options):
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=job.url))
    tools = [Tool(run_shell, max_retries=5, requires_approval=approval)]
    return Agent(model, tools=tools, capabilities=[Guided(job.guide)], **options)


def plain(job):
    agent, history = _agent(job), None
    for task in job.tasks:
        history = agent.run_sync(task, message_history=history).all_messages()
        assert "fedke-guidance" not in str(history) or job.stopping


def asynchronous(job):
    async def run():
        async with _agent(job) as agent:  # Leaving this closes the model's HTTP client.
            await agent.run(job.tasks[0])

    asyncio.run(run())


def streamed(job):
    async def ignore(_, events):
        async for _ in events:
            pass

    _agent(job).run_sync(job.tasks[0], event_stream_handler=ignore)


def streamed_answer(job):
    async def read():
        async with _agent(job).run_stream(job.tasks[0]) as result:
            await result.get_output()

    asyncio.run(read())


def confirming(job, decision=True):
    agent = _agent(job, approval=True, output_type=[str, DeferredToolRequests])
    result = agent.run_sync(job.tasks[0])
    while isinstance(result.output, DeferredToolRequests):
        approved = DeferredToolResults(
            approvals={call.tool_call_id: decision for call in result.output.approvals}
        )
        result = agent.run_sync(message_history=result.all_messages(), deferred_tool_results=approved)


def rejecting(job):
    confirming(job, ToolDenied("Not today."))
