"""Scores a model as the writer of lessons. It needs no node, and publishes nothing.

Each run that has a moment gets FOLDER/NAME.prompt.txt. Put the model's answer beside it as NAME.reply.txt, or
give --model, and run the same command again. Runs go in rounds: the next round's prompts are written once
every reply of this one is in, so that they see its lessons.
"""

import argparse
import json
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from fedke.knowledge.distil.moments import errors_met, find_moments
from fedke.knowledge.distil.tasks import is_idle
from fedke.knowledge.distil.writer import DEFAULT_BUDGET, prompt_for, verdicts_on
from fedke.knowledge.formats import UnreadableRun, find_runs, read_path
from fedke.knowledge.llm.phrases import content_words
from fedke.knowledge.llm.provider import LanguageModelError, LiteLLM, Reply
from fedke.knowledge.llm.replies import UnusableReply
from fedke.knowledge.plain import plain
from fedke.knowledge.privacy.redaction import redact
from fedke.knowledge.privacy.runs import redacted

CHARS_PER_TOKEN = 3.5  # Where no provider counts them.
NEAREST = 5


class Memory:
    """Stands in for a node. It finds lessons by shared words, where a node uses its index."""

    def __init__(self):
        self.met, self.lessons = Counter(), {}

    def runs_that_met(self, signature):
        return self.met[signature]

    def has_fix(self, signature):
        cues = (cue for lesson in self.lessons.values() for cue in lesson.when.errors)
        return any(content_words(cue) <= content_words(signature) for cue in cues)

    def has_workflow(self, task):
        return any(
            lesson.kind == "workflow" and share(lesson.task, task) > 0.6 for lesson in self.lessons.values()
        )

    def nearest(self, queries):
        scores = {
            id: max(share(query, lesson.text) for query in queries) for id, lesson in self.lessons.items()
        }
        best = sorted(scores, key=lambda id: -scores[id])[:NEAREST]
        return {id: self.lessons[id] for id in best if scores[id] > 0.2}

    def keep(self, draft):
        if not draft.doubt and draft.relation != "confirms":
            self.lessons.pop(draft.other, None)
            self.lessons[draft.lesson.fingerprint] = draft.lesson


def share(text, other):
    own = content_words(text)
    return len(own & content_words(other)) / (len(own) or 1)


def runs_in(paths):
    for path in paths:
        for file in sorted(find_runs(path)):
            name = re.sub(r"[^\w.-]+", "-", str(file.relative_to(path.parent).with_suffix("")))
            try:
                for number, run in enumerate(read_path(file), 1):
                    yield f"{name}-{number}", run
            except UnreadableRun as error:
                print(plain(f"Skipped: {str(error)[:150]}"), file=sys.stderr)


class Trial:
    def __init__(self, options):
        self.options, self.memory, self.totals, self.waiting = options, Memory(), Counter(), []

    def ask(self, name, run):
        """The drafts of one run."""
        options = self.options
        self.totals["runs"] += 1
        run = redacted(replace(run, outcome=options.outcome or run.outcome), redact)
        moments = [] if options.whole else find_moments(run, self.memory)
        self.memory.met.update(errors_met(run))
        if not moments and (is_idle(run) or not options.whole):
            return []
        queries = [text for moment in moments for text in (moment.query, *moment.errors)]
        nearest = self.memory.nearest(queries or [run.task[:500], *errors_met(run)])
        prompt = prompt_for(run, moments, nearest, budget=options.budget)
        whole = f"{prompt.instructions}\n\n{prompt.text}\n"
        self.totals.update(prompts=1, tokens=len(whole) / CHARS_PER_TOKEN)
        (options.folder / f"{name}.prompt.txt").write_text(whole, encoding="utf-8")
        text = self.reply_to(prompt, options.folder / f"{name}.reply.txt")
        if text is None:
            self.waiting.append(name)
            return []
        self.totals["tokens"] += len(text) / CHARS_PER_TOKEN
        try:
            verdicts = verdicts_on(Reply(text), run, moments, nearest)
        except UnusableReply as fault:
            self.show(name, "unreadable", str(fault), {})
            return []
        for verdict in verdicts:
            if not (draft := verdict.draft):
                self.show(name, "dropped", verdict.dropped, verdict.written)
            else:
                lesson = draft.lesson.to_json() | {"origin": draft.lesson.origin}
                self.show(name, "held" if draft.doubt else draft.relation, draft.doubt, lesson)
        return [verdict.draft for verdict in verdicts if verdict.draft]

    def reply_to(self, prompt, file):
        options = self.options
        if options.model and not file.exists():
            model = LiteLLM(options.model, options.api_base, options.timeout)
            try:
                reply = model.complete(
                    prompt.instructions, prompt.text, max_tokens=2_000, schema=prompt.schema
                )
                file.write_text(reply.text, encoding="utf-8")
            except LanguageModelError as error:
                print(plain(str(error)), file=sys.stderr)
        return file.read_text(encoding="utf-8-sig") if file.exists() else None

    def show(self, name, result, reason, lesson):
        self.totals[result] += 1
        line = {"run": name, "result": result, "reason": reason, "lesson": lesson}
        print(plain(json.dumps(line, ensure_ascii=False)), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="logs, or folders of them")
    parser.add_argument("--folder", type=Path, required=True, help="where prompts and replies are kept")
    parser.add_argument("--round", type=int, default=20, metavar="N", help="runs in a round (default 20)")
    parser.add_argument("--model", help="a litellm name; the runs go to its provider, redacted")
    parser.add_argument("--api-base", metavar="URL", help="for a local or private server")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one reply")
    parser.add_argument("--budget", type=int, default=DEFAULT_BUDGET, help="characters of a run in a prompt")
    parser.add_argument("--whole", action="store_true", help="show every run whole, moments or not")
    parser.add_argument("--outcome", choices=("success", "failure"), help="in place of the logs' verdicts")
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    if options.round < 1:
        parser.error("--round must be at least 1")
    options.folder.mkdir(parents=True, exist_ok=True)

    trial, drafts = Trial(options), []
    for number, (name, run) in enumerate(runs_in([path.resolve() for path in options.paths]), 1):
        drafts += trial.ask(name, run)
        if number % options.round == 0:
            if trial.waiting:
                break
            while drafts:
                trial.memory.keep(drafts.pop(0))

    totals = trial.totals
    tokens = totals.pop("tokens", 0) / (totals["runs"] or 1)
    print(", ".join(f"{count} {what}" for what, count in totals.items()), file=sys.stderr)
    print(f"About {tokens:,.0f} tokens a run, at {CHARS_PER_TOKEN} characters a token", file=sys.stderr)
    if trial.waiting:
        print(f"Waiting for replies in {options.folder}: {' '.join(trial.waiting)}", file=sys.stderr)
    return int(bool(trial.waiting) or not totals["runs"])


if __name__ == "__main__":
    sys.exit(main())
