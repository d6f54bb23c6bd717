from minisweagent.agents import get_agent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import GLOBAL_MODEL_STATS
from minisweagent.models.litellm_model import LitellmModel

from fedke.node.adapters.mini_swe_agent import attach
from fedke.node.adapters.writing import wait_for_writers


def _agent(job, **options):
    config = get_config_from_spec("mini")
    scripted = {"model_name": "openai/scripted", "model_kwargs": {"api_base": job.url}}
    return get_agent(
        LitellmModel(**config["model"] | scripted), LocalEnvironment(), config["agent"] | options
    )


def plain(job):
    agent = _agent(job, agent_class="default")
    attach(agent, job.guide)
    for task in job.tasks:
        agent.run(task)
    counted = GLOBAL_MODEL_STATS.n_calls, agent.n_calls
    wait_for_writers()
    assert (GLOBAL_MODEL_STATS.n_calls, agent.n_calls) == counted


def named_as_a_class(job):
    named = "fedke.node.adapters.mini_swe_agent.interactive"
    _agent(job, agent_class=named, mode="yolo", confirm_exit=False).run(job.tasks[0])
