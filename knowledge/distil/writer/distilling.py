"""One call to a model about a whole run."""

from ...llm.provider import LanguageModel
from ...model.lesson import Lesson
from ...model.trajectory import Trajectory
from ...privacy.redaction import redact
from ...privacy.runs import redacted
from .drafts import drafts_in
from .prompt import DEFAULT_BUDGET, prompt_for


def distil_with(model: LanguageModel, run: Trajectory, *, budget: int = DEFAULT_BUDGET) -> list[Lesson]:
    run = redacted(run, redact)
    prompt = prompt_for(run, [], {}, budget=budget)
    reply = model.complete(prompt.instructions, prompt.text, max_tokens=4_000, schema=prompt.schema)
    return [draft.lesson for draft in drafts_in(reply, run, [], {}) if not draft.doubt]
