"""Finds the task inside the prompt templates that harnesses wrap it in."""

# What comes before the task, and what may come after it. The first of these that is present wins.
_TEMPLATES = (
    ("<pr_description>", ("</pr_description>",)),
    ("<issue_description>", ("</issue_description>",)),
    ("Here's the issue text:\nISSUE:", ("\nINSTRUCTIONS:",)),
    ("Please solve this issue:", ("\nYou can execute bash commands",)),
    ("\nTask Description:\n", ("\nCurrent terminal state:",)),
)
_LEADS = ("Consider the following PR description:", "New task:")


def task_in(prompt: str) -> str:
    prompt = prompt.replace("\r\n", "\n")
    for opening, closings in _TEMPLATES:
        if opening in prompt:
            prompt = prompt.partition(opening)[2]
            for closing in closings:
                prompt = prompt.partition(closing)[0]
            break
    for lead in _LEADS:
        prompt = prompt.strip().removeprefix(lead)
    return prompt.strip()
