from pathlib import Path

from sweagent.agent.agents import DefaultAgent, DefaultAgentConfig
from sweagent.agent.problem_statement import TextProblemStatement
from sweagent.environment.swe_env import SWEEnv
from sweagent.run.run_single import RunSingle
from swerex.deployment.local import LocalDeployment

from fedke.node.adapters.swe_agent import attach


class ScratchEnvironment(SWEEnv):
    """SWE-agent expects a container, and keeps its state in /root. Here that goes beside the work."""

    def read_file(self, path, **options):
        return super().read_file(Path.cwd().parent / Path(path).name, **options)

    def write_file(self, path, content):
        super().write_file(Path.cwd().parent / Path(path).name, content)


def plain(job, history_processors=({"type": "default"},)):
    model = {"name": "openai/scripted", "api_base": job.url, "retry": {"retries": 1}}
    model |= {"per_instance_cost_limit": 0, "total_cost_limit": 0, "max_input_tokens": 0}
    templates = {"system_template": "You work in a shell.", "instance_template": "{{problem_statement}}"}
    config = DefaultAgentConfig(model=model, templates=templates, history_processors=history_processors)
    agent = DefaultAgent.from_config(config)
    attach(agent, job.guide)
    for task in job.tasks:
        agent.history.clear()  # SWE-agent keeps it from run to run.
        environment = ScratchEnvironment(
            deployment=LocalDeployment(), repo=None, post_startup_commands=[f"cd {job.folder}"]
        )
        output = Path(job.folder).parent / "output"
        RunSingle(environment, agent, TextProblemStatement(text=task), output_dir=output).run()
    assert job.stopping or not any("fedke-guidance" in saved.read_text() for saved in output.rglob("*.traj"))


def caching(job):
    plain(job, [{"type": "cache_control"}])
