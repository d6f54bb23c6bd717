"""Rules files, runbooks and our own export, as lessons."""

import time
from dataclasses import replace

import pytest

from fedke.knowledge.formats import UnreadableRun
from fedke.knowledge.formats.rules_files import is_rules_file, lessons_in, rules_files_in
from fedke.knowledge.guidance.markdown import markdown
from fedke.knowledge.model.lesson import Cues, Lesson, check_limits
from fedke.knowledge.model.scope import Scope

PAGE = """# shop
[![CI](https://example.org/ci.svg)](https://example.org/ci)

Shop is a web store.

@docs/style.md

## Contents
- [Habits](#habits)
- [Release](#release)

## Habits
<!-- Keep this short.
- Not a rule. -->
* Install with `uv sync`, never `pip install`.
* Dates are stored in UTC,
  because the reports join across regions.
* `src/api/` - the handlers

## Release
1. Build it:
```sh
make dist
```
2. Tag the commit
"""


def only(text, source="AGENTS.md"):
    (lesson,) = lessons_in(text, source)
    return lesson


def test_a_page_gives_its_rules_and_procedures_and_nothing_else():
    install, dates, release = lessons_in(PAGE, "AGENTS.md")

    assert install == Lesson(
        "Habits: Install with `uv sync`, never `pip install`",
        corrections=("Install with `uv sync`, never `pip install`.",),
        kind="rule",
        when=Cues(("pip install",), forbids=True),
        origin="person",
        source="AGENTS.md",
    )
    assert (dates.lines, dates.why) == (("Dates are stored in UTC",), "the reports join across regions.")
    assert (release.kind, release.task, release.when) == ("workflow", "Release", Cues(("make dist",)))
    assert release.workflow == ("Build it: `make dist`", "Tag the commit")


@pytest.mark.parametrize("newline", ["\r\n", "\r", " \n"])
def test_a_page_as_people_save_it(newline):
    saved = "\ufeff" + PAGE.replace(" ", "\xa0").replace("\n", newline)

    assert lessons_in(saved, "AGENTS.md") == lessons_in(PAGE, "AGENTS.md")


@pytest.mark.parametrize(
    ("rule", "forbidden"),
    [
        ("Use `pnpm`, never `npm`", ["npm"]),
        ("Use pnpm, not npm or yarn.", ["npm", "yarn"]),
        ("Instead of `npm`, use `pnpm`.", ["npm"]),
        ("**Never** run `git push --force`.", ["git push --force"]),
        ("Do not edit `gen/*.ts` by hand; run `make gen`.", ["gen/*.ts"]),
        ("`schema.sql` is generated: edit `models.py`.", ["schema.sql"]),
        ("Never:\n  - `git reset --hard`", ["git reset --hard"]),
        ("Don't forget to run `make lint`.", []),
        ("Never skip `make test`.", []),
        ("Never commit `.env`.", []),
        ("Never run `make deploy` without asking.", []),
        ("Never run `git push` to main.", []),
        ("On Windows, never use `make`.", []),
        ("Never run `git push <remote> --force`.", []),
        ("Never run `pytest`; run `pytest -x tests/unit`.", []),
        ("Use `uv run pytest`, never bare `pytest`.", []),
        ("Not `npm`, `pnpm`.", []),
        ("Never use npm.\n- Release with `npm publish`.", []),
    ],
)
def test_only_a_flat_prohibition_forbids(rule, forbidden):
    when = lessons_in(f"- {rule}", "AGENTS.md")[0].when

    assert when
    assert (list(when.texts) if when.forbids else []) == forbidden


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("## Don't\n- Commit secrets\n- Never log tokens", ["Don't: Commit secrets", "Never log tokens"]),
        ("Never do these:\n- force a push\n- skip a hook", ["Never do these: force a push; skip a hook"]),
        ("In tests:\n- Use fakes.\n- Avoid sleeps.", ["In tests: Use fakes.", "In tests: Avoid sleeps."]),
        ("1. Never log tokens\n2. Always add a test", ["Never log tokens", "Always add a test"]),
        ("Use tabs.\nNames are in German.", ["Use tabs.", "Names are in German."]),
        ("## 规范\n- 金额用整数分表示。", ["金额用整数分表示。"]),
        ("| To | How |\n|---|---|\n| Test | `make check` |\n| Rest | tea |", ["To: Test; How: `make check`"]),
    ],
)
def test_a_rule_keeps_what_gives_it_its_meaning(text, rules):
    assert [lesson.corrections for lesson in lessons_in(text, "CLAUDE.md")] == [(rule,) for rule in rules]


def test_a_runbook_may_have_a_heading_for_each_step():
    text = "# Rotate the key\n## Step 1: Drain\nRun `kubectl drain a`.\n## Step 2: Swap\nPaste the new key."

    lesson = only(text, "docs/keys.md")

    assert (lesson.task, lesson.when.paths) == ("Rotate the key", ())
    assert lesson.workflow == ("Drain: Run `kubectl drain a`.", "Swap: Paste the new key.")


@pytest.mark.parametrize(
    ("source", "front", "paths"),
    [
        (".cursor/rules/a.mdc", "globs: *.{ts,tsx}, lib/**", ("*.ts", "*.tsx", "lib/**")),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        ("web/.cursor/rules/a.mdc", 'globs: ["ui/*.ts"]', ("web/ui/*.ts",)),
        (".claude/rules/a.md", 'paths:\n  - "api/**/*.py"\n  - db/', ("api/**/*.py", "db/**")),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', ()),
        ("apps/web/AGENTS.md", "name: x", ("apps/web/**",)),
        (".claude/CLAUDE.md", "name: x", ()),
    ],
)
def test_where_a_file_applies(source, front, paths):
    assert only(f"---\n{front}\n---\n- Export by name.", source).when.paths == paths


def test_one_folders_prohibition_does_not_bind_the_rest():
    assert only("- Never use `npm`.", "web/AGENTS.md").when == Cues(("npm",), ("web/**",))
    assert only("- Never edit `gen/a.ts`.", "web/AGENTS.md").when == Cues((), ("web/gen/a.ts",), forbids=True)


def test_finding_a_repositorys_files(tmp_path):
    ours = [".claude/rules/a/b.md", ".cursor/rules/a.mdc", ".cursorrules", ".github/copilot-instructions.md"]
    ours += ["AGENTS.md", "web/GEMINI.md"]
    others = ["README.md", "CLAUDE.local.md", "node_modules/a/AGENTS.md", "fork/.git", "fork/AGENTS.md"]
    for name in [*ours, *others, "../private.md"]:
        (tmp_path / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "repo" / name).touch()
    (tmp_path / "repo/CLAUDE.md").symlink_to("AGENTS.md")
    (tmp_path / "repo/GEMINI.md").symlink_to("../private.md")

    assert rules_files_in(tmp_path / "repo") == [tmp_path / "repo" / name for name in ours]
    assert all(map(is_rules_file, [*ours, "docs/Runbook.MD"])) and not is_rules_file("run.jsonl")


def exported(*lessons):
    units = [lesson.to_json() | {"id": "0" * 32, "created": "2026-01-01", "score": 0} for lesson in lessons]
    return "\n".join(markdown(units))


def test_the_export_reads_back_equal():
    awkward = "a_b *c* `x\\_y` \\` <i> &#10; @me\n## Next\n- Why:   1. no"
    scope = Scope("example.org/a/web", ("example.org/a/web",), (("vite", ">=5, <7"),), "linux")
    when = Cues(("npm install", "echo `a`"), ("**/*.lock",), ("no module <name>",), forbids=True)
    lessons = [
        Lesson(awkward, (awkward, "- Note: b"), (awkward,), kind="fix", why=awkward, when=when, scope=scope),
        Lesson("Plain", ("One step",)),
    ]

    back = lessons_in(exported(*lessons), "pool.md")

    assert back == [replace(lesson, origin="person", source="pool.md") for lesson in lessons]


def test_the_first_releases_export_and_a_spoilt_one():
    text = "# Lessons from other agents\n\n## No a\\_b\n\n1. Run `x`\n\n- Note: c\n\nUnit 0."

    assert only(text).to_json() == Lesson("No a_b", ("Run `x`",), ("c",)).to_json()
    with pytest.raises(UnreadableRun, match=r"pool\.md: the lesson .*`kind` must be"):
        lessons_in(text + "\n- Kind: hint", "pool.md")


@pytest.mark.parametrize(
    "piece", ["a ", "`", "`a` or ", "[", "- a b\n", "1. a b\n", " ", "*", "a/", "a:\n\n", "a because ", "- "]
)
def test_a_long_page_of_any_shape_is_quick_and_within_the_limits(piece):
    started = time.process_time()

    for lesson in lessons_in("# T\n\nSo " + piece * 20_000 + " end", "AGENTS.md"):
        check_limits(lesson)

    assert time.process_time() - started < 5
