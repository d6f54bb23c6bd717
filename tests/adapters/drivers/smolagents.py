from datetime import date

from smolagents import CodeAgent, OpenAIModel, ToolCallingAgent, tool

from fedke.node.adapters.smolagents import attach
from tests.adapters.drivers.serve import shell


@tool
def run_shell(command: str) -> str:
    """Runs a command.

    Args:
        command: What to run.
    """
    return shell(command)


@tool
def web_search(query: str, since: str) -> str:
    """Searches the news.

    Args:
        query: What to look for.
        since: The first day.
    """
    return f"Two articles on {query} since {date.fromisoformat(since)}"


def _agent(job, kind=ToolCallingAgent, tools=(run_shell,)):
    agent = kind(list(tools), OpenAIModel("scripted", job.url), verbosity_level=-1)
    attach(agent, job.guide)
    return agent


def plain(job):
    agent = _agent(job)
    for task in job.tasks:
        agent.run(task, reset=False)


def attached_twice(job):
    agent = _agent(job)
    attach(agent, job.guide)
    assert agent.run(job.tasks[0], return_full_result=True).state == "success"


def streamed(job):
    list(_agent(job).run(job.tasks[0], stream=True))


def code(job):
    _agent(job, CodeAgent).run(job.tasks[0])


def searching(job):
    _agent(job, tools=[web_search]).run(job.tasks[0])
