import asyncio
import os
import runpy
from datetime import date

from camel.agents import ChatAgent
from camel.models import OpenAICompatibleModel
from camel.societies import RolePlaying
from camel.societies.workforce.single_agent_worker import SingleAgentWorker
from camel.tasks import Task
from camel.utils import BaseTokenCounter

from fedke.node.adapters.camel import attach, guided
from tests.adapters.drivers.serve import shell


class WordCounter(BaseTokenCounter):
    """CAMEL's own counter downloads a vocabulary."""

    def count_tokens_from_messages(self, messages):
        return len(str(messages).split())

    def encode(self, text):
        return text.split()

    def decode(self, token_ids):
        return " ".join(token_ids)


def shell_exec(command: str) -> str:
    """Runs a command."""
    return shell(command)


def search_google(query: str, since: str) -> str:
    """Searches the news."""
    return f"Two articles on {query} since {date.fromisoformat(since)}"


def _model(job, **config):
    return OpenAICompatibleModel("scripted", config, "scripted", job.url, WordCounter())


def _agent(job, tool=shell_exec, **config):
    agent = ChatAgent("You do as asked.", _model(job, **config), tools=[tool])
    attach(agent, job.guide)
    return agent


def plain(job):
    agent = _agent(job)
    for task in job.tasks:
        agent.step(task)


def asynchronous(job):
    asyncio.run(_agent(job).astep(job.tasks[0]))


def streamed(job):
    list(_agent(job, stream=True).step(job.tasks[0]))


def streamed_asynchronously(job):
    async def read():
        await (await _agent(job, stream=True).astep(job.tasks[0]))

    asyncio.run(read())


def worker(job):
    """What a `Workforce` does with an agent, once its planner has made a task."""
    asyncio.run(SingleAgentWorker("Uses a shell.", _agent(job))._process_task(Task(content=job.tasks[0]), []))


def searching(job):
    _agent(job, search_google).step(job.tasks[0])


def _society(kind, job):
    return kind(
        assistant_role_name="assistant",
        user_role_name="user",
        task_prompt=job.tasks[0],
        with_task_specify=False,
        assistant_agent_kwargs={"model": _model(job), "tools": [shell_exec]},
        user_agent_kwargs={"model": _model(job)},
    )


def role_play(job):
    society = _society(RolePlaying, job)
    with guided(society, job.guide):
        reply, _ = society.step(society.init_chat())
        society.step(reply.msg)


def owl(job):
    owl = runpy.run_path(f"{os.environ['OWL_CHECKOUT']}/owl/utils/enhanced_role_playing.py")
    society = _society(owl["OwlRolePlaying"], job)
    with guided(society, job.guide):
        owl["run_society"](society)
