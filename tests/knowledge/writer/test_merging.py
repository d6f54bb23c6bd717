from dataclasses import replace

import pytest

from fedke.knowledge.distil.writer.merging import merge_with
from fedke.knowledge.llm.replies import UnusableReply
from fedke.knowledge.model.lesson import Cues, Lesson
from fedke.knowledge.model.scope import Scope

from .examples import Unreachable

STEPS = ("Back up with `pg_dump --format=custom <db>`", "alembic upgrade head", "Restart the workers")
WARNINGS = ("Do not migrate while the workers are running", "A lock times out after 30 seconds")
PARENTS = {
    b"b" * 32: Lesson(
        "Migrate a database", STEPS, WARNINGS[:1], "codex", ("alembic", "shell"), verified=True
    ),
    b"a" * 32: Lesson("Upgrade a database schema", STEPS[1:2], WARNINGS[1:], "openhands"),
}


def merged(llm, workflow=STEPS, corrections=WARNINGS, task="Move a database to a new schema"):
    model = llm.answering(compatible=True, task=task, workflow=workflow, corrections=corrections)
    return merge_with(model, PARENTS)


def test_a_merge_names_its_parents(llm):
    expected = Lesson(
        "Move a database to a new schema", STEPS, WARNINGS, "", ("alembic",), False, tuple(sorted(PARENTS))
    )
    assert merged(llm) == replace(expected, origin="model")


def test_light_rewording_is_allowed(llm):
    steps = (
        "First back up with `pg_dump --format=custom <db>`.",
        "Run `alembic upgrade head`",
        "Then restart the workers.",
    )
    assert merged(llm, steps, ("Never migrate while workers are running.", WARNINGS[1])).workflow == steps


def test_incompatible_lessons_stay_apart(llm):
    assert merge_with(llm.answering(compatible=False), PARENTS) is None


@pytest.mark.parametrize(
    "step",
    [
        "Run `alembic downgrade base`",
        "Run `alembic upgrade`; `pg_dump --clean`",
        "alembic upgrade head --sql",
        "alembic stamp head",
        "Restart 3 workers",
        "Then run npm publish",
        "Run fix.sh",
    ],
)
def test_nothing_is_invented(llm, step):
    with pytest.raises(UnusableReply, match="no parent has"):
        merged(llm, (*STEPS, step))
    with pytest.raises(UnusableReply, match="no parent has"):
        merged(llm, corrections=(*WARNINGS, step))


@pytest.mark.parametrize(
    "corrections",
    [
        WARNINGS[:1],
        ("Migrate while the workers are running", WARNINGS[1]),
        (WARNINGS[0], "A lock times out"),
        (WARNINGS[0], "A lock never times out after 30 seconds"),
    ],
)
def test_no_correction_is_lost(llm, corrections):
    with pytest.raises(UnusableReply, match="loses a correction"):
        merged(llm, corrections=corrections)


@pytest.mark.parametrize("workflow", [STEPS[1:], STEPS[::-1], ()])
def test_the_fuller_workflow_is_kept(llm, workflow):
    with pytest.raises(UnusableReply, match="fullest workflow"):
        merged(llm, workflow)


@pytest.mark.parametrize("reply", ["", "I cannot do that.", '{"compatible": "no"}', '{"compatible": true}'])
def test_a_bad_reply_is_refused(llm, reply):
    with pytest.raises(UnusableReply):
        merge_with(llm.saying(reply), PARENTS)


@pytest.mark.parametrize("count", [0, 1, 33])
def test_the_number_of_parents_is_checked_first(count):
    with pytest.raises(ValueError, match="2 to 32"):
        merge_with(Unreachable(), {bytes([n]): Lesson("a", ("b",)) for n in range(count)})


SHOP = Scope.of_repository(("example.org/acme/shop",))


def both(first, second):
    (one, older), (other, newer) = PARENTS.items()
    return {one: replace(older, **first), other: replace(newer, **second)}


def test_a_merge_keeps_kind_reason_cues_and_scope(llm):
    shared = {"kind": "workflow", "scope": SHOP}
    parents = both(
        shared | {"why": "Workers hold locks.", "when": Cues(commands=("alembic upgrade",))},
        shared | {"when": Cues(errors=("lock timeout",))},
    )
    model = llm.answering(compatible=True, task="Migrate a database", workflow=STEPS, corrections=WARNINGS)
    result = merge_with(model, parents)
    assert (result.kind, result.why, result.scope) == ("workflow", "Workers hold locks.", SHOP)
    assert result.when == Cues(commands=("alembic upgrade",), errors=("lock timeout",))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"scope": SHOP}, {}),
        ({"scope": Scope(os="linux")}, {"scope": Scope(os="macos")}),
        ({"kind": "rule"}, {"kind": "fix"}),
        ({"origin": "person"}, {"origin": "model"}),
        ({"when": Cues(("psql",), forbids=True)}, {"when": Cues(("alembic",))}),
    ],
)
def test_lessons_that_apply_differently_are_never_merged(first, second):
    assert merge_with(Unreachable(), both(first, second)) is None
