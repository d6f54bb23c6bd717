"""Teammate A's side: the earlier conversations are played, learned, approved unedited and gossiped."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fedke.knowledge.embedding.embedder import load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL
from fedke.knowledge.formats import read_path
from fedke.knowledge.formats.rules_files import lessons_in
from fedke.node.client import Client
from fedke.node.daemon.temporary import converge
from fedke.node.home.paths import model_cache

from .tasks import Task, run, write

WRITER = "trial"
_STORE_RESULTS = 5


def play(trial: Path, tasks: list[Task]) -> None:
    """Each conversation's commands are really run, and its log is handed over as the Stop hook does."""
    for task in tasks:
        folder = task.repository.check_out(trial / "work" / "earlier" / task.id / "repo")
        log = folder.parent / "session.jsonl"
        log.write_text("".join(json.dumps(record) + "\n" for record in _records(task, folder)))
        with Client(trial / "a", folder=folder) as client:
            client.hand_over(read_path(log), review=True, writer=WRITER)


def _add_standing_rules(client: Client, tasks: list[Task]) -> None:
    """As a person's own, and after the lessons that matter, so that these fill the brief."""
    for repository in {task.repository.remote: task.repository for task in tasks}.values():
        if repository.rules:
            rules = lessons_in("".join(f"- {rule}\n" for rule in repository.rules), "AGENTS.md")
            client.add([rule.to_json() | {"scope": {"repo": repository.remote}} for rule in rules])


def _records(task: Task, folder: Path) -> Iterator[dict[str, Any]]:
    """As Claude Code logs them."""
    for number, (role, content) in enumerate(_messages(task, folder)):
        yield {
            "type": role,
            "uuid": f"{task.id}-{number}",
            "parentUuid": f"{task.id}-{number - 1}" if number else None,
            "sessionId": task.id,
            "cwd": str(folder),
            "message": {"role": role, "content": content},
        }


def _messages(task: Task, folder: Path) -> Iterator[tuple[str, Any]]:
    for number, turn in enumerate(task.earlier):
        if "user" in turn:
            yield "user", turn["user"]
            continue
        if "say" in turn:
            yield "assistant", [{"type": "text", "text": turn["say"]}]
            continue
        if "run" in turn:
            tool, arguments = "Bash", {"command": turn["run"]}
            status, output = run(turn["run"], folder)
        else:
            tool, arguments = "Write", {"file_path": str(folder / turn["write"]), "content": turn["content"]}
            write(folder / turn["write"], turn["content"])
            status, output = 0, "The file has been written."
        call = f"call-{number}"
        yield "assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]
        yield (
            "user",
            [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": status != 0}],
        )


def save_prompts(trial: Path) -> int:
    """For a writer that works from files: it puts each reply beside its prompt, as ID.reply."""
    folder = trial / "prompts"
    folder.mkdir(exist_ok=True)
    with Client(trial / "a") as client:
        while (asked := client.call("next_prompt", writer=WRITER))["id"]:
            (folder / f"{asked['id']}.prompt").write_text(
                f"{asked['instructions']}\n\n{asked['prompt']}", "utf-8"
            )
    return len(list(folder.glob("*.prompt")))


def take_replies(trial: Path) -> None:
    with Client(trial / "a") as client:
        for file in sorted((trial / "prompts").glob("*.reply")):
            client.call("take_reply", id=file.stem, reply=file.read_text("utf-8"))
            file.rename(file.with_suffix(".taken"))


def share(trial: Path, tasks: list[Task]) -> None:
    """Approves all that waits, and gives the plain store the very same lessons."""
    with Client(trial / "a") as a, Client(trial / "b") as b:
        if waiting := [item["id"] for item in a.pending()]:
            a.approve(*waiting)
        _add_standing_rules(a, tasks)
        converge([a, b])
        texts = [
            " ".join([f"{unit['task']}:", *unit["workflow"], *unit["corrections"], unit["why"]]).strip()
            for unit in b.list()
        ]
    embed = load_embedder(DEFAULT_MODEL, model_cache()).embed_query
    vectors = [(text, vector) for text in texts if (vector := embed(text)) is not None]
    nearest = {}
    for task in tasks:
        query = embed(task.request)
        ranked = sorted(vectors, key=lambda pair: -float(pair[1] @ query))
        nearest[task.id] = [text for text, _ in ranked[:_STORE_RESULTS]]
    (trial / "store.json").write_text(json.dumps(nearest))
