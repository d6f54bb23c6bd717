"""Commands of the world model."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..client import Client
from ..errors import FedkeError
from .command import Arguments, Result, command, counted, option, switch
from .printing import table

_STEP = (
    option("environment", metavar="ENVIRONMENT", help="a name that every member uses for it"),
    option("action", metavar="ACTION", help="as the agent gives it"),
)
_HISTORY = option("--history", metavar="FILE", help="the episode so far, as JSON; - for standard input")


def _history(arguments: Arguments) -> Any:
    if not (name := arguments.history):
        return []
    try:
        return json.loads(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except (ValueError, RecursionError) as error:
        raise FedkeError(
            f'{name} must hold JSON such as [{{"action": ..., "observation": ...}}]: {error}'
        ) from error


@command(*_STEP, _HISTORY)
def predict(arguments: Arguments) -> Result:
    """Say what an action will return, if the node is confident."""
    answer = Client(arguments.home).predict(arguments.environment, _history(arguments), arguments.action)
    return Result(answer, [answer["observation"] if answer["shown"] else "No confident prediction."])


@command(*_STEP, option("observation", metavar="OBSERVATION", help="what it returned"), _HISTORY)
def observe(arguments: Arguments) -> Result:
    """Learn what an action returned. The step stays on this node."""
    answer = Client(arguments.home).observe(
        arguments.environment, _history(arguments), arguments.action, arguments.observation
    )
    said = "Noted; it was foreseen." if answer["foreseen"] else "Noted."
    return Result(
        answer, [said if answer["remembered"] else "Not stored: this environment's memory is switched off."]
    )


@command(
    option(
        "action",
        nargs="?",
        default="status",
        choices=["status", "rules", "set", "forget", "evaluate"],
        help="default: status",
    ),
    option("environment", nargs="?", metavar="ENVIRONMENT", help="for rules, set and forget"),
    option("--share", action=argparse.BooleanOptionalAction, help="set: publish its rules (default: no)"),
    option(
        "--remember", action=argparse.BooleanOptionalAction, help="set: store what is observed (default: yes)"
    ),
    option(
        "--precision",
        type=float,
        metavar="X",
        help="set, evaluate: the share of shown predictions to get right",
    ),
    switch("--retract", "forget: also erase its published rules on every peer"),
    option("--train", metavar="FILE", help="evaluate: episodes to learn from"),
    option("--test", metavar="FILE", help="evaluate: episodes to predict"),
    option(
        "--mode",
        default="node",
        help="evaluate: node, copy, or an ablation: zero-shot, episodic, rules or full",
    ),
    option(
        "--batch",
        type=int,
        default=1,
        metavar="N",
        help="evaluate: mismatches from which the model writes rules",
    ),
    switch("--frozen", "evaluate: do not learn from a test step after it is scored"),
    option("--llm", metavar="MODEL", help="evaluate: predict with this litellm model"),
    option("--llm-api-base", metavar="URL", help="evaluate: where that model is served"),
)
def foresight(arguments: Arguments) -> Result:
    """Show or change the world model's environments, or score it on episodes, which needs no node."""
    if arguments.action == "evaluate":
        return _evaluate(arguments)
    client, name = Client(arguments.home), arguments.environment
    if arguments.action == "status":
        known = client.environments()
        columns = (
            "name",
            "share",
            "transitions",
            "accuracy",
            "coverage",
            "gated_accuracy",
            "rules",
            "peer_rules",
        )
        rows = (["-" if each[column] is None else each[column] for column in columns] for each in known)
        return Result(
            known,
            table([map(str.upper, columns), *rows]) if known else ["No environments. `observe` starts one."],
        )
    if not name:
        raise FedkeError(f"Name the environment: fedke foresight {arguments.action} ENVIRONMENT")
    if arguments.action == "rules":
        rules = client.rules(name)
        rows = ([rule["hits"], rule["seats"], rule["text"]] for rule in rules)
        return Result(rules, table([("HITS", "PEERS", "RULE"), *rows]) if rules else ["No rules."])
    if arguments.action == "set":
        switches = client.configure(
            name, remember=arguments.remember, share=arguments.share, precision=arguments.precision
        )
        return Result(switches, table(switches.items()))
    answer = client.forget(name, arguments.retract)
    erased = "Forgotten." if answer["forgotten"] else "This node had no memory of that environment."
    return Result(answer, [f"{erased} Retracted {counted(answer['retracted'], 'rule record')}."])


def _evaluate(arguments: Arguments) -> Result:
    from ...knowledge.foresight import DEFAULT_PRECISION, ForesightError, evaluate
    from ...knowledge.llm.provider import LanguageModelError, LiteLLM

    if not (arguments.train and arguments.test):
        raise FedkeError("Give the episodes: fedke foresight evaluate --train FILE --test FILE")
    try:
        scores = evaluate(
            Path(arguments.train),
            Path(arguments.test),
            mode=arguments.mode,
            llm=LiteLLM(arguments.llm, arguments.llm_api_base) if arguments.llm else None,
            precision=DEFAULT_PRECISION if arguments.precision is None else arguments.precision,
            batch=arguments.batch,
            learn=not arguments.frozen,
        )
    except (ForesightError, LanguageModelError) as error:
        raise FedkeError(str(error)) from error
    return Result(scores, table(scores.items()))
