"""Finds the task inside the prompt templates that harnesses wrap it in."""

# What comes before the task, and what may come after it. The first of these that is present wins.
_TEMPLATES = (
    ("<pr_description>", "</pr_description>"),  # SWE-agent 1.x, and SWE-bench runs of other agents
    ("<issue_description>", "</issue_description>"),  # OpenHands
    ("Here's the issue text:\nISSUE:", "\nINSTRUCTIONS:"),  # SWE-agent 0.x
    ("Please solve this issue:", "\nYou can execute bash commands"),  # mini-swe-agent
    ("\nTask Description:\n", "\nCurrent terminal state:"),  # Terminus
    ("Now begin! Here is your task:\n```", "\n```\nFirst in part 1"),  # The planner of smolagents
)
_LEADS = ("Consider the following PR description:", "New task:")


def task_in(prompt: str) -> str:
    prompt = prompt.replace("\r\n", "\n")
    for opening, closing in _TEMPLATES:
        if opening in prompt:
            prompt = prompt.partition(opening)[2].partition(closing)[0]
            break
    for lead in _LEADS:
        prompt = prompt.strip().removeprefix(lead)
    return prompt.strip()
