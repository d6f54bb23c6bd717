"""No lesson crosses to a repository or a version that its scope excludes, and every copy gets its own."""

import json
import shutil

import pytest

from fedke.node.client import Client
from fedke.node.remote.surroundings import surroundings
from tests.nodes import Cluster, converged
from tests.repositories import clone, git, repository

REMOTE = "https://example.org/acme/web.git"
PNPM = {"kind": "rule", "task": "Add a dependency", "workflow": ["Use `pnpm add`"], "scope": {"repo": "."}}
ERROR = "pydantic.errors.PydanticUserError: `regex` is removed. use `pattern` instead"
PATTERN = {
    "kind": "fix",
    "task": ERROR,
    "workflow": ["Write `pattern=` in place of `regex=`"],
    "scope": {"packages": {"pydantic": ">=2"}},
}


@pytest.fixture
def node(team):
    return team.founder


def has_rule(node, folder):
    return "pnpm" in node.guide(moment="start", folder=str(folder))["text"]


def test_every_copy_of_a_repository_gets_its_rule_and_no_other_does(node, tmp_path):
    web = repository(tmp_path / "web", REMOTE)
    node.add([PNPM], folder=str(web))
    git(web, "commit", "-q", "--allow-empty", "-m", "More")
    git(web, "worktree", "add", "-q", tmp_path / "feature")
    (web / "src" / "pages").mkdir(parents=True)
    copies = [
        web / "src" / "pages",
        tmp_path / "feature",
        clone(web, tmp_path / "shallow", "git@example.org:Acme/web", "--depth", "1"),
        clone(web, tmp_path / "fork", "git@example.org:dev/web-fork.git"),
        clone(web, tmp_path / "renamed", "https://example.org/acme/storefront"),
    ]
    others = [repository(tmp_path / "other" / "web", "https://example.org/rival/web"), tmp_path]

    assert [has_rule(node, folder) for folder in copies] == [True] * 5
    assert [has_rule(node, folder) for folder in others] == [False] * 2
    assert not node.query("Add a dependency", folder=str(others[0]))["results"]
    assert not node.query("Add a dependency")["results"]
    assert node.query("Add a dependency", place={"everywhere": True})["results"]


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh, which resolves the alias")
def test_an_ssh_alias_names_the_real_host(tmp_path, monkeypatch):
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh" / "config").write_text("Host work\n  HostName example.org\n")
    monkeypatch.setenv("HOME", str(tmp_path))

    web = repository(tmp_path / "web", "git@work:acme/web.git")

    assert surroundings(str(web)).place.repository[0] == "example.org/acme/web"


def test_a_record_holds_no_name_of_the_repository_but_its_label(node, tmp_path):
    node.home.private_terms.write_text("acme\n")
    web = repository(tmp_path / "web", "https://dev:t0ken-in-remote@example.org/acme/web.git")

    node.add([PNPM], folder=str(web))

    signed = b"".join(node.encoded())
    assert b"acme" not in signed
    assert b"t0ken" not in signed
    assert has_rule(node, web)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": "Pydantic==1.10.13  # pinned\r\n"}, ""),
        ({"pyproject.toml": '[project]\ndependencies = ["pydantic[email]>=1.8,<2"]'}, ""),
        ({"requirements.txt": "pydantic\n", "uv.lock": 'name = "pydantic"\nversion = "2.7.1"\n'}, "plain"),
        ({"requirements.txt": "pydantic>=1.8\n"}, "conditional"),
        ({"pyproject.toml": "<<<<<<< HEAD"}, "conditional"),
    ],
)
def test_a_fix_for_one_version_is_withheld_given_or_given_with_its_condition(node, tmp_path, files, expected):
    node.add([PATTERN])
    project = repository(tmp_path / "project")
    for name, text in files.items():
        (project / name).write_text(text)

    text = node.guide(ERROR, moment="error", failed=True, folder=str(project))["text"]

    assert bool(text) == bool(expected)
    assert ("Only with pydantic >=2" in text) == (expected == "conditional")


def test_the_nearest_lock_file_gives_a_javascript_version(tmp_path):
    web = repository(tmp_path / "web", package_json='{"devDependencies": {"vite": "^4.0.0", "ms": "^2"}}')
    (web / "app").mkdir()
    lock = {"packages": {"": {}, "node_modules/vite": {"version": "5.1.0"}}}
    (web / "app" / "package-lock.json").write_text(json.dumps(lock))

    assert surroundings(str(web / "app")).place.packages == {"vite": "5.1.0", "ms": "^2"}


def test_an_edit_keeps_the_scope_unless_it_changes_that(node, tmp_path):
    web = repository(tmp_path / "web", REMOTE)
    fork = clone(web, tmp_path / "fork", "https://example.org/dev/fork")
    [first] = node.add([PNPM], folder=str(web))["ids"]

    second = node.edit(first, {"why": "CI reads one lock file"})["id"]
    assert has_rule(node, fork)
    assert not has_rule(node, tmp_path)

    node.edit(second, {"scope": {}})
    assert has_rule(node, tmp_path)


def test_scope_holds_through_the_command_line_and_an_access_key(tmp_path, monkeypatch):
    web, other = (
        repository(tmp_path / "web", REMOTE),
        repository(tmp_path / "api", "https://example.org/a/api"),
    )
    with Cluster(tmp_path) as cluster:
        first = cluster.found()
        second = cluster.join(first, "--share-api", "127.0.0.1:0")
        lesson = PNPM | {"scope": {"repo": REMOTE}, "when": {"paths": ["src/*.json"]}, "colour": "red"}
        added = first.run("add", "-", stdin=json.dumps(lesson))
        converged(first, second, units=1)

        assert "colour" in added.stderr
        assert "pnpm" in second.run("guide", "--folder", web).stdout
        assert not second.run("guide", "--folder", other).stdout
        assert second.json("list", "--repo", REMOTE)[0]["scope"] == {"repo": "example.org/acme/web"}

        monkeypatch.setenv("FEDKE_ACCESS", second.client.access("laptop", "127.0.0.1")["key"])
        monkeypatch.setenv("FEDKE_HOME", str(tmp_path / "laptop"))
        assert "pnpm" in Client(folder=web).guide(moment="action", paths=[str(web / "src/a.json")])["text"]
        assert not Client(folder=other).guide(moment="start")["text"]
        assert not Client().call("guide", moment="start", folder=str(web))[
            "text"
        ]  # It reads no disk for a key.
