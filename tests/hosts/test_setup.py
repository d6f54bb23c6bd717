"""`fedke setup`, as two teammates would run it."""

import json

import pytest

from fedke.node.client import Client
from tests.hosts.laptop import Conversation, add_worktree, context, repository
from tests.hosts.newcomer import Newcomer
from tests.nodes import eventually

RULE = "Always use `pnpm` to install packages, never `npm install`."


@pytest.fixture
def newcomer(tmp_path, embedder):
    person = Newcomer(tmp_path)
    yield person
    person.stop()


@pytest.fixture(scope="module")
def founder(tmp_path_factory, embedder):
    """Set up a repository that has a rules file, and past conversations there and next door."""
    person = Newcomer(tmp_path_factory.mktemp("founder"))
    (person.shop / "AGENTS.md").write_text(f"# Rules\n\n- {RULE}\n")
    for folder, program in ((person.shop, "bazel"), (repository(person.root / "shop-billing"), "gradle")):
        talk = Conversation(person, folder)
        talk.transcript = person.folder("user/.claude/projects/any") / talk.transcript.name
        talk.state_rule(program)
        talk.say("Done.")
    try:
        person.answer = person.setup()
        yield person
    finally:
        person.stop()


def ticket_of(founder):
    return Client(founder.home).invite()["ticket"]


def test_a_founder_learns_its_rules_file_and_only_this_repositorys_past(founder):
    assert founder.answer["assistants"] == ["claude-code"]
    assert "spends your tokens" in founder.answer["said"]
    node = Client(founder.home)
    assert "pnpm" in json.dumps(node.list())
    waiting = json.dumps(node.pending())
    assert "bazel" in waiting and "gradle" not in waiting


def test_running_it_again_changes_nothing_even_from_a_worktree(founder):
    node = Client(founder.home)
    before = founder.files(), node.status()["units"], len(node.pending())
    assert founder.setup(folder=add_worktree(founder.shop, founder.root / "fix"))["changes"] == []
    assert (founder.files(), node.status()["units"], len(node.pending())) == before


def test_a_ticket_gives_a_guided_assistant_and_undo_takes_it_all_back(founder, newcomer):
    settings = newcomer.folder("user/.claude") / "settings.json"
    settings.write_text('{\n  "model": "opus"\n}\n')
    before = newcomer.files()
    newcomer.setup(ticket_of(founder))
    assert "pnpm" in context(Conversation(newcomer, newcomer.shop).event("SessionStart", source="startup"))

    second = repository(newcomer.root / "blog")
    answer = newcomer.setup(folder=second)
    assert (answer["network"], len(answer["changes"])) == ("default", 1)

    newcomer.setup("--undo")
    assert "fedke" in settings.read_text() and Client(newcomer.home).status()  # The blog still uses both.
    newcomer.setup("--undo", folder=second)
    assert newcomer.files() == before
    assert not Client(newcomer.home).home.is_owned()
    assert newcomer.setup("--undo")["changes"] == []

    assert "Start the node" in newcomer.setup()["changes"][0]


def test_another_teams_ticket_gets_a_network_of_its_own(founder, newcomer):
    newcomer.setup("--assistant", "none")
    other = repository(newcomer.root / "client")
    assert newcomer.setup(ticket_of(founder), "--assistant", "none", folder=other)["network"] == "client"
    unsure = newcomer.run(repository(newcomer.root / "third"), "setup", "--yes")
    assert unsure.returncode == 1 and "--network" in unsure.stderr
    assert newcomer.files() == {}


def test_with_an_access_key_it_starts_no_node(newcomer, cluster):
    team = cluster.found("--share-api", "127.0.0.1:0")
    key = {"FEDKE_ACCESS": team.client.access("laptop", "127.0.0.1")["key"]}
    (newcomer.shop / "AGENTS.md").write_text(f"- {RULE}\n")
    assert newcomer.setup(env=key)["home"] is None
    assert not (newcomer.home / "identity.key").exists()
    eventually(lambda: "pnpm" in json.dumps([team.client.list(), team.client.pending()]))


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [([], 1, "--yes"), (["--dry-run"], 0, "Found a private"), (["fedke1broken", "--yes"], 1, "ticket")],
)
def test_nothing_changes_without_consent_or_with_a_bad_ticket(newcomer, words, status, said):
    done = newcomer.run(newcomer.shop, "setup", *words)
    assert done.returncode == status and said in done.stdout + done.stderr
    assert not newcomer.home.exists() and newcomer.files() == {}


def test_it_refuses_to_bind_the_users_whole_home(newcomer):
    assert "one repository" in newcomer.run(newcomer.user, "setup", "--yes").stderr
