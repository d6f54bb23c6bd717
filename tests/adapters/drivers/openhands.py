import asyncio
from contextlib import closing

from openhands.sdk import LLM, Agent, Tool
from openhands.sdk.security.confirmation_policy import AlwaysConfirm
from openhands.tools.terminal import TerminalTool

from fedke.node.adapters.openhands import GuidedConversation
from fedke.node.adapters.writing import wait_for_writers


def _conversation(job, **options):
    llm = LLM(model="openai/scripted", base_url=job.url, api_key="scripted", num_retries=0)
    agent = Agent(llm=llm, tools=[Tool(name=TerminalTool.name, params={"terminal_type": "subprocess"})])
    return closing(GuidedConversation(agent, job.folder, guide=job.guide, visualizer=None, **options))


def plain(job):
    with _conversation(job) as conversation:
        for task in job.tasks:
            conversation.send_message(task)
            conversation.run()
        wait_for_writers()
        replies = {getattr(event, "llm_response_id", None) for event in conversation.state.events}
        spent = conversation.conversation_stats.get_combined_metrics().token_usages
        assert {usage.response_id for usage in spent} <= replies


def asynchronous(job):
    with _conversation(job) as conversation:
        conversation.send_message(job.tasks[0])
        asyncio.run(conversation.arun())


def confirming(job):
    with _conversation(job) as conversation:
        conversation.set_confirmation_policy(AlwaysConfirm())
        conversation.send_message(job.tasks[0])
        while conversation.state.execution_status != "finished":
            conversation.run()


def resumed(job):
    saved = {"persistence_dir": f"{job.folder}/../conversations"}
    for task in job.tasks:
        with _conversation(job, **saved) as conversation:
            saved["conversation_id"] = conversation.id
            conversation.send_message(task)
            conversation.run()
