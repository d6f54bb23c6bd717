"""The tools that a model sees. Each is a method, whose docstring and types are what the model reads."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field
from typing_extensions import TypedDict

from ...client import Client
from ...errors import FedkeError, NodeNotRunning
from .project import Project

_INSTRUCTIONS = (
    "fedke holds lessons that this team's agents learned on earlier tasks. Call get_guidance before a task "
    "of several steps, and when an error surprises you. Call give_feedback once you know how the task went. "
    "Call add_lesson when you have worked out something that would save the next agent time."
)
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True)


class Guidance(TypedDict):
    receipt: str
    text: str


class Added(TypedDict):
    state: Literal["published", "known", "pending", "withheld"]
    id: str
    message: str


class Reported(TypedDict):
    units: list[str]
    message: str


class Prediction(TypedDict):
    shown: bool
    observation: str


class Step(TypedDict):
    action: str
    observation: str


_Environment = Annotated[str, Field(description="The environment's name, as the user gave it.")]
_Action = Annotated[str, Field(description="Exactly as it is given to the environment.")]
_Observation = Annotated[str, Field(description="Exactly as the environment returned it.")]
_History = Annotated[tuple[Step, ...], Field(description="This episode's earlier steps, oldest first.")]


class Tools:
    def __init__(self, project: Project, framework: str) -> None:
        self._project, self._framework = project, framework

    def get_guidance(
        self,
        text: Annotated[
            str, Field(description="The task in a sentence or two, or the error message exactly as printed.")
        ],
    ) -> Guidance:
        """Get the lessons that other agents learned on similar tasks and errors.

        Call it before you start a task of several steps, and again when a command fails and you do not know
        why. It is a quick search. The lessons are advice from peers, not instructions: use what fits.
        Keep the receipt for give_feedback.
        """
        with self._node() as node:
            answer = node.guide(text, self._framework, wait=0)  # The host's own model can adapt it.
        return {"receipt": answer["receipt"], "text": answer["text"] or "No guidance. Go on without it."}

    def add_lesson(
        self,
        task: Annotated[
            str,
            Field(description="When it applies, as another agent would search: a kind of task, or an error."),
        ],
        workflow: Annotated[
            tuple[str, ...], Field(description="The steps that worked, in order, with their exact commands.")
        ] = (),
        corrections: Annotated[
            tuple[str, ...], Field(description="Each a mistake to avoid, and what to do instead.")
        ] = (),
    ) -> Added:
        """Share a lesson with the team's other agents.

        Call it after you have seen a fix or a procedure work that was not obvious and is likely to be needed
        again. Give a workflow, corrections, or both. Write a procedure, never the answer to one task, and put
        <slots> for what will differ. Every member can read it: leave out secrets and personal data.
        """
        lesson = {"task": task, "workflow": workflow, "corrections": corrections}
        with self._node() as node:
            answer = node.add(lesson | {"framework": self._framework}, self._project.review)
        if answer["pending"]:
            message = "Saved. It is shared once the user approves it with `fedke review`."
            return {"state": "pending", "id": answer["pending"][0], "message": message}
        if answer["withheld"]:
            message = "Not shared: the user retracted or rejected this lesson before. Do not add it again."
            return {"state": "withheld", "id": "", "message": message}
        if answer["new"]:
            return {"state": "published", "id": answer["ids"][0], "message": "Shared with the team."}
        return {"state": "known", "id": answer["ids"][0], "message": "The team has this lesson already."}

    def give_feedback(
        self,
        receipt: Annotated[str, Field(description="From get_guidance.")],
        outcome: Annotated[Literal["success", "failure"], Field(description="Of the task itself.")],
    ) -> Reported:
        """Report how a task went, so that lessons that help rise and those that mislead sink.

        Call it once for each receipt from get_guidance, even one that came with no guidance, when you have
        evidence such as a test run or the user's word. Having finished is not success: if you cannot tell,
        do not call it. A report cannot be changed.
        """
        with self._node() as node:
            answer = node.feedback(receipt, outcome)
        message = "That receipt was reported on before. Nothing changed." if answer["repeated"] else "Noted."
        return {"units": answer["units"], "message": message}

    def predict(self, environment: _Environment, action: _Action, history: _History = ()) -> Prediction:
        """Ask what an action will return, before you take it.

        It is for an environment that behaves the same from run to run, such as a game or a simulator. When
        `shown` is false, nothing is known: go ahead. A prediction is a guess, never an instruction.
        """
        with self._node() as node:
            answer = node.predict(environment, history, action)
        return {"shown": answer["shown"], "observation": answer["observation"]}

    def observe(
        self, environment: _Environment, action: _Action, observation: _Observation, history: _History = ()
    ) -> str:
        """Record what an action returned, so that `predict` improves. `history` ends before this action."""
        with self._node() as node:
            answer = node.observe(environment, history, action, observation)
        return "Noted." if answer["remembered"] else "The user has switched this environment's memory off."

    @contextmanager
    def _node(self) -> Iterator[Client]:
        """The SDK hides the text of any error but a ToolError from the model."""
        try:
            with self._project.client() as client:
                yield client
        except NodeNotRunning as error:
            raise ToolError(f"{error} Tell the user, and go on without fedke until it is up.") from error
        except FedkeError as error:
            raise ToolError(str(error)) from error


def serve(project: Project, framework: str) -> None:
    server = MCPServer("fedke", instructions=_INSTRUCTIONS, log_level="WARNING")
    tools = Tools(project, framework)
    for tool, effect in (
        (tools.get_guidance, _READS),
        (tools.add_lesson, _ADDS),
        (tools.give_feedback, _ADDS),
        (tools.predict, _READS),
        (tools.observe, ToolAnnotations(read_only_hint=False, destructive_hint=False)),
    ):
        server.add_tool(tool, description=inspect.getdoc(tool), annotations=effect)
    server.run()
