import asyncio
import subprocess

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIProvider,
    OpenAIResponsesModel,
    RunConfig,
    RunState,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    SQLiteSession,
    function_tool,
)
from openai import AsyncOpenAI

from fedke.node.adapters.openai_agents import GuidedRunner
from tests.adapters.drivers.serve import shell


def run_shell(command: str) -> str:
    """Runs a command."""
    return shell(command)


def _agent(job, approval=False):
    model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=job.url))
    tool = function_tool(
        run_shell, failure_error_function=lambda _, error: str(error), needs_approval=approval
    )
    return Agent("worker", model=model, tools=[tool])


def plain(job):
    agent, runner, memory = _agent(job), GuidedRunner(job.guide), SQLiteSession("one")
    for task in job.tasks:
        result = runner.run_sync(agent, task, session=memory)
        assert "fedke-guidance" not in str(result.to_input_list()) or job.stopping


def asynchronous(job):
    """With a model that is only a name, and a filter of the caller's own."""
    seen = []
    config = RunConfig(
        model="scripted",
        model_provider=OpenAIProvider(openai_client=AsyncOpenAI(base_url=job.url), use_responses=False),
        call_model_input_filter=lambda data: seen.append(data) or data.model_data,
    )
    asyncio.run(GuidedRunner(job.guide).run(_agent(job).clone(model=None), job.tasks[0], run_config=config))
    assert seen


def responses(job, **options):
    model = OpenAIResponsesModel("scripted", AsyncOpenAI(base_url=job.url))
    agent = _agent(job).clone(model=model)
    agent.tools.append(ShellTool(_built_in_shell))
    GuidedRunner(job.guide).run_sync(agent, job.tasks[0], **options)


def kept_by_the_server(job):
    responses(job, auto_previous_response_id=True)


def _built_in_shell(request):
    done = subprocess.run(request.data.action.commands[0], shell=True, text=True, capture_output=True)
    return ShellResult(
        [ShellCommandOutput(done.stdout, done.stderr, ShellCallOutcome("exit", done.returncode))]
    )


def streamed(job):
    async def read():
        async for _ in GuidedRunner(job.guide).run_streamed(_agent(job), job.tasks[0]).stream_events():
            pass

    asyncio.run(read())


def confirming(job, decide=RunState.approve):
    agent, runner = _agent(job, approval=True), GuidedRunner(job.guide)
    result = runner.run_sync(agent, job.tasks[0])
    while result.interruptions:
        state = result.to_state()
        decide(state, result.interruptions[0])
        result = runner.run_sync(agent, state)


def rejecting(job):
    confirming(job, lambda state, call: state.reject(call, rejection_message="Not today."))
