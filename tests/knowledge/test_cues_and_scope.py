import pytest

from fedke.knowledge.matching.actions import action_handles, intent_of
from fedke.knowledge.model.lesson import Cues, InvalidLesson, Lesson
from fedke.knowledge.model.lesson_json import pack_lesson, read_lesson, unpack_lesson
from fedke.knowledge.model.scope import repository_name
from fedke.knowledge.model.unit import Unit, Vectors, read_unit
from fedke.knowledge.model.versions import Overlap, overlap

FULL = {
    "kind": "rule",
    "task": "Add a JavaScript dependency",
    "workflow": ["Run `pnpm add <package>`"],
    "corrections": ["Never npm: it writes a second lock file"],
    "why": "CI installs from pnpm-lock.yaml only",
    "when": {"commands": ["npm install"], "paths": ["package.json"], "errors": [], "forbids": True},
    "scope": {"repo": "example.org/acme/web", "packages": {"vite": ">=5"}, "os": "linux"},
}
VECTORS = Vectors(bytes(8), bytes(8), (b"\0", b"\0"))


def test_every_field_survives_json_a_table_and_a_record():
    lesson = read_lesson(FULL)

    assert read_lesson(lesson.to_json()) == lesson
    assert unpack_lesson(pack_lesson(lesson)) == lesson
    assert read_unit(Unit(lesson, VECTORS).body(), 8, scoped=True).lesson == lesson
    assert (lesson.to_json()["when"], lesson.to_json()["scope"]) == (FULL["when"], FULL["scope"])


def test_a_plain_lesson_keeps_the_fingerprint_that_released_homes_hold():
    assert Lesson("t", ("a",), ("b",)).fingerprint.hex() == "0e1b88b0b3629a0c28d3a5fbc14e6cd7"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"repo": "acme/web"}, "the field is `scope.repo`"),
        ({"forbids": True}, "the field is `when.forbids`"),
        ({"kind": "tip"}, "`kind` must be"),
        ({"scope": {"repository": "x"}}, "`scope` has no `repository`"),
        ({"scope": {"packages": {"vite": "newish"}}}, "no range of versions"),
        ({"scope": {"os": "plan9"}}, "`scope.os` must be"),
        ({"when": {"forbids": True}}, "needs the `commands` or `paths`"),
        ({"when": "always"}, "`when` must be an object"),
        ({"when": {"paths": ["a"] * 33}}, "the limit is 32"),
    ],
)
def test_a_wrong_field_is_named(change, message):
    with pytest.raises(InvalidLesson, match=message):
        read_lesson({"task": "t", "workflow": ["w"]} | change)


def test_bad_optional_fields_void_only_a_scoped_unit():
    body = Unit(read_lesson(FULL), VECTORS).body()

    assert read_unit(body | {"when": 7}, 8).lesson.when == Cues()
    assert read_unit(body | {"when": 7}, 8, scoped=True) is None
    assert read_unit(body | {"scope": {"branch": "main"}}, 8, scoped=True) is None


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.org/Acme/Web.git",
        "https://user:t0ken@example.org:8443/acme/web/",
        "git@example.org:acme/web.git",
        "ssh://git@ssh.example.org:443/acme/web.git",
        "example.org/acme/web",
    ],
)
def test_every_spelling_of_a_remote_gives_one_name(remote):
    assert repository_name(remote) == "example.org/acme/web"


@pytest.mark.parametrize(
    ("have", "wanted", "relation"),
    [
        ("1.10.13", ">=2", "OUTSIDE"),
        ("==2.7.0", ">=2", "INSIDE"),
        (">=1.8,<2", ">=2", "OUTSIDE"),
        (">=1.8", ">=2", "PARTLY"),
        ("^5.1.0", "5", "INSIDE"),
        ("^0.3.1", ">=0.4", "OUTSIDE"),
        ("~=1.4", "<2", "INSIDE"),
        ("2.0.0b1", "2.x", "INSIDE"),
        ("4.1.0 || 5.0.2", ">=5", "PARTLY"),
        ("workspace:*", ">=5", "PARTLY"),
        ("1.0", "*", "INSIDE"),
    ],
)
def test_ranges_of_versions(have, wanted, relation):
    assert overlap(have, wanted) is Overlap[relation]


@pytest.mark.parametrize(
    ("cue", "line", "matches"),
    [
        ("npm install", "cd web && sudo npm install ms", True),
        ("npm install", "pnpm install", False),
        ("npm install", "npm test", False),
        ("npm install", "echo 'npm install' > notes.txt", False),
        ("git push --force", "git -C web push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("rm -rf <folder>", "rm -fr build", True),
        ("pip install", "python3.11 -m pip install x", True),
        ("sudo pip install", "pip install x", False),
        ("./scripts/deploy.sh", "bash scripts/deploy.sh prod", True),
    ],
)
def test_a_command_is_matched_by_its_program_and_leading_words(cue, line, matches):
    cues, intent = Cues(commands=(cue,)), intent_of(line)

    assert bool(intent.specificity(cues)) is matches
    assert not matches or intent.handles & set(action_handles(cues))


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("package.json", "apps/web/package.json", True),
        ("migrations/*.sql", "migrations/003.sql", True),
        ("migrations/*.sql", "docs/migrations/003.sql", False),
        ("src/**/*.{ts,tsx}", "src/a/b/page.tsx", True),
        ("src/generated/", "src/generated/api/client.ts", True),
        ("*.py", "notes.md", False),
        ("migrations/*.sql", "/sandbox/repo/migrations/003.sql", True),
    ],
)
def test_a_path_is_matched_by_its_glob(glob, path, matches):
    cues, intent = Cues(paths=(glob,)), intent_of("", [path])

    assert bool(intent.specificity(cues)) is matches
    assert not matches or intent.handles & set(action_handles(cues))


def test_a_command_that_writes_a_file_has_its_path_and_one_that_reads_it_has_not():
    assert intent_of("cd db && cat > 003.sql <<'E'\nselect 1;\nE", folder="app").paths == ("app/db/003.sql",)
    assert intent_of("cat db/003.sql").paths == ()


def test_doing_as_a_rule_advises_does_not_break_it():
    rule = Lesson("Test", ("Run `uv run pytest`",), when=Cues(("pytest",), forbids=True))

    assert intent_of("pytest -q").breaks(rule)
    assert not intent_of("uv run pytest -q").breaks(rule)
