import time
from pathlib import Path

import pytest

from fedke.knowledge.distil.keyless.rules.stated import stated_rules
from fedke.knowledge.distil.keyless.rules.wording import may_state_a_rule, rules_in
from fedke.knowledge.formats import read_path
from fedke.knowledge.model.lesson import Cues, check_limits
from fedke.knowledge.model.scope import Scope
from fedke.knowledge.model.trajectory import Prelude, Turn
from tests.shared import SHARED, needs_shared

from .examples import NO_SETTING, REPOSITORY, TESTING, bad, edit, ok, refused, team_run


def rules(text, before=(), after=(), **fields):
    run = team_run(*before, *after, turns=(Turn(text, len(before)),), **fields)
    return [draft.lesson for draft in stated_rules(run)]


@pytest.mark.parametrize(
    "text",
    [
        "Tests go in tests/unit, not next to the source.",
        "Don't touch vendor/, it gets overwritten on every sync.",
        "Can you please stop adding docstrings to private functions? We don't want them.",
        "Migrations are append-only. Add a new one instead of editing 0004.",
        "Prices are stored in cents.",
        "Repositories return domain objects, not rows.",
        "no wildcard exports",
        "Spinlocks starve the scheduler. Drivers use mutexes.",
        "Sempre rode make fmt antes de commitar.",
        "Wir verwenden keine Singletons.",
        "Не используй print, для логов есть structlog.",
        "不要用npm，我们项目统一用pnpm。",
        "コミット前に必ずmake lintを実行してください。",
    ],
)
def test_a_rule_is_kept_in_the_persons_words_and_a_customer_gives_none(text):
    (rule,) = rules(text)
    assert (rule.lines, rule.kind, rule.origin) == ((text,), "rule", "person")
    assert rule.scope == Scope.of_repository(REPOSITORY)
    assert rules(text, teammate=False) == []


@pytest.mark.parametrize(
    "text",
    [
        "No, make it blue, not red.",
        "Don't commit yet, we always review first thing tomorrow.",
        "It never returns when the list is empty.",
        "I always forget how this works.",
        "Never mind, I found it.",
        'Add a "Never ask again" checkbox.',
        'The header should say "Orders", not "Order".',
        "We can't reproduce it here.",
        "Badges are missing on the profile page again.",
        "I have some survey answers that I need to group by theme. Write the groups to themes.txt.",
        "What do we use for logging?",
        "It printed this:\n```\nAlways run setup first\n```",
        "Ça ne marche toujours pas.",
        "Nie, chodziło mi o inny plik.",
        "这次先不要跑测试。",
    ],
)
def test_a_one_off_request_a_report_or_small_talk_is_none(text):
    assert rules(text) == []


def test_the_task_and_the_clean_up_around_a_rule_are_left_out():
    (rule,) = rules("No! We use pnpm here, never npm. Delete that lock file. Thanks.")
    assert rule.lines == ("We use pnpm here, never npm.",)
    assert rule.task == "Add a discount to invoices (keywords: pnpm, npm)"


def test_a_rule_that_follows_a_request_is_kept_without_it():
    rule = "list columns explicitly in models, stars break us when upstream changes."
    message = f"Add region as well. And {rule}"
    assert [lesson.lines for lesson in rules(message)] == [(rule,)]
    assert may_state_a_rule(message, is_reply=True)


def test_a_rules_task_names_the_commands_that_it_is_about():
    (rule,) = rules("we use pnpm here, never npm", [ok("npm install ms")], [ok("pnpm add ms")])
    assert rule.task == "Add a discount to invoices, and other work with npm or pnpm"


def test_an_opening_message_needs_an_explicit_marker():
    assert rules_in("Repositories return domain objects, not rows.", is_reply=False) == []
    assert rules_in("In this repo we never use floats for money.", is_reply=False)


def test_a_long_reply_gives_only_what_it_addresses_to_the_team():
    brief = "Write a scheduler. Jobs must never overlap. " + "It reads its queue from the given file. " * 12
    assert rules(brief) == []
    (rule,) = rules(f"{brief}From now on, never commit without asking.")
    assert rule.lines == ("From now on, never commit without asking.",)


def test_the_weights_fit_the_features_and_a_model_is_asked_about_all_that_they_find():
    found = {}
    for name in ("rules", "others"):
        lines = (
            (Path(__file__).parents[3] / f"scripts/trials/rules/{name}.txt").read_text("utf-8").splitlines()
        )
        replies = [line.removeprefix("$ ") for line in lines if not line.startswith("#")]
        found[name] = sum(bool(rules_in(reply, is_reply=True)) for reply in replies) / len(replies)
        for reply in replies:
            if rules_in(reply, is_reply=True, programs=frozenset(reply.split())):
                assert may_state_a_rule(reply, is_reply=True), reply
    # These are its training replies, so anything less means that it needs `scripts/trial rules --write`.
    assert found["rules"] > 0.9 and found["others"] < 0.02


def test_a_list_gives_one_lesson_a_rule():
    found = rules("- Always sign commits\n- Never log tokens")
    assert [rule.lines for rule in found] == [("Always sign commits",), ("Never log tokens",)]


@pytest.mark.parametrize(
    ("text", "before", "after", "forbidden"),
    [
        ("we use pnpm here, never npm", "npm install ms", "pnpm add ms", ("npm",)),
        ("不要用npm，统一用pnpm", "npm install ms", "pnpm add ms", ("npm",)),
        ("Never run pytest directly, use `make test`", "pytest -q", "make test", ("pytest",)),
        ("Never run pytest without -x", "pytest", "pytest -x", ()),
        ("Never git push to main", "git push origin main", "git push origin fix", ()),
        ("Never forget ruff", "git commit", "ruff check", ()),
        ("Never git push, always git push --dry-run first", "git push", "git push --dry-run", ()),
        ("Always use pnpm", "npm install ms", "pnpm add ms", ()),
    ],
)
def test_only_what_is_surely_the_mistake_is_forbidden(text, before, after, forbidden):
    (rule,) = rules(text, [ok(before)], [ok(after)])
    assert rule.when.commands
    assert (rule.when.commands if rule.when.forbids else ()) == forbidden


def test_an_opening_rule_takes_its_cues_from_the_task_before():
    earlier = Prelude("Add an email field", (edit("src/types.ts"), ok("make")))
    text = "Don't edit types.ts by hand, it's generated. Change api.json and run `make gen`."
    (draft,) = stated_rules(team_run(edit("api.json"), task=text, prelude=earlier))
    assert draft.lesson.when == Cues(paths=("src/types.ts",), forbids=True)
    assert "Add an email field" in draft.lesson.task


def test_a_rule_that_names_nothing_is_cued_by_what_was_just_edited():
    (rule,) = rules("Never use floats for money.", [edit("src/invoice.py"), ok("make test")])
    assert rule.when == Cues(paths=("src/invoice.py",))


@pytest.mark.parametrize("piece", ["never ", "a/", "`", "ok ", "no, ", "Always do x. ", "a.", "nie "])
def test_a_huge_message_is_read_quickly_and_gives_only_valid_lessons(piece):
    start = time.process_time()
    for rule in rules("Always use " + piece * 200_000):
        check_limits(rule)
    assert time.process_time() - start < 5


NOTE = "Tests must go through `make test`, which sets SHOP_ENV."


def test_what_the_agent_found_out_and_showed_is_kept_in_its_words():
    (draft,) = stated_rules(team_run(*TESTING, answer=f"Added the discount. Note: {NOTE}"))
    assert (draft.lesson.lines, draft.lesson.origin) == ((NOTE,), "log")
    assert draft.lesson.when.commands == ("pytest",) and NO_SETTING in draft.lesson.when.errors


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        (TESTING[-1:], NOTE),
        (TESTING[:-1], NOTE),
        ((*TESTING[:2], refused("sudo make test"), TESTING[-1]), NOTE),
        (TESTING, "Releases must go through `make publish`."),
        (TESTING, "Root cause: the loop was off by one. It now stops in time."),
        (
            (bad("git commit", "error: lint failed"), ok("git commit --no-verify")),
            "Commits must be made with git commit --no-verify.",
        ),
    ],
    ids=["nothing failed", "nothing worked", "refused", "never run", "the task's bug", "a skipped check"],
)
def test_anything_else_that_the_agent_says_is_not(steps, answer):
    assert stated_rules(team_run(*steps, answer=answer)) == []


def test_the_cause_of_a_system_error_is_kept():
    error, cause = (
        "OSError: [Errno 24] Too many open files",
        "The cause is the watcher, which never closes files.",
    )
    (draft,) = stated_rules(
        team_run(bad("make docs", error), edit("watch.py"), ok("make docs"), answer=cause)
    )
    assert (draft.lesson.kind, draft.lesson.lines, draft.lesson.when.errors) == ("fix", (cause,), (error,))


@needs_shared
def test_the_web_teams_log_gives_both_rules():
    found = [
        draft.lesson for run in read_path(SHARED / "cases/team-web.jsonl") for draft in stated_rules(run)
    ]
    assert [rule.when for rule in found] == [
        Cues(("npm",), forbids=True),
        Cues((), ("src/fields.js",), (), True),
    ]
    assert "api.json" in found[1].lines[0]
