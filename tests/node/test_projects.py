"""Settings, folders bound to networks, and learning from files as they grow."""

import json
import shutil
import subprocess

import pytest

from fedke.node.cli import printing
from fedke.node.cli.command import Result, emit
from fedke.node.cli.main import main
from fedke.node.client import Client
from fedke.node.errors import FedkeError
from fedke.node.home.paths import Home
from fedke.node.home.projects import binding_of, check_folder, remember_worktree, run_check
from fedke.node.home.settings import load_config, remember_start
from tests.hosts.laptop import add_worktree, git
from tests.node.test_main_job import RUN
from tests.nodes import FEDKE, eventually


@pytest.fixture
def fedke(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def projects(tmp_path, monkeypatch, fedke):
    """Two clients' folders that have the same name, each bound. The second is the working folder."""
    folders = [tmp_path / client / "app" for client in ("north", "south")]
    for folder in folders:
        (folder / "src").mkdir(parents=True)
        monkeypatch.chdir(folder)
        fedke("init")
    return folders


def test_a_flag_beats_the_environment_which_beats_the_file_which_beats_the_last_start(tmp_path, monkeypatch):
    home = Home(tmp_path)
    remember_start(home, {"holdout": 0.1, "listen": ["/ip4/127.0.0.1/tcp/9"]}, {})
    assert load_config(home, {}).holdout == 0.1
    home.config.write_bytes(b"\xef\xbb\xbfholdout = 0.2\r\n")
    assert load_config(home, {}).holdout == 0.2
    monkeypatch.setenv("FEDKE_HOLDOUT", "0.3")
    assert load_config(home, {}).holdout == 0.3
    config = load_config(home, {"holdout": 0.4})
    assert (config.holdout, config.listen) == (0.4, ["/ip4/127.0.0.1/tcp/9"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("hold_out = 1", "`hold_out`.*No such"), ("holdout = 2", "`holdout`"), ("=", "not valid TOML")],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(FedkeError, match=cause) as raised:
        load_config(Home(tmp_path), {})
    assert "config.toml" in str(raised.value)


def test_each_bound_folder_has_its_own_home_and_port(projects, tmp_path, fedke):
    (tmp_path / "shortcut").symlink_to(projects[0] / "src")
    north, south, unbound = (Client(folder=folder).home for folder in (tmp_path / "shortcut", None, tmp_path))
    assert (north.folder.name, south.folder.name, unbound.folder) == ("app", "app-2", Home().folder)
    assert len({load_config(home, {}).listen[0] for home in (north, south, unbound)}) == 3
    assert list(projects[1].iterdir()) == [projects[1] / "src"]
    fedke("init", "--remove")
    assert Client().home.folder == Home().folder


def test_learn_skips_a_session_from_a_folder_that_is_bound_elsewhere(projects, tmp_path, fedke):
    north, south = projects
    logs = tmp_path / "logs.jsonl"
    logs.write_text(
        "\n".join(json.dumps({**RUN, "task": f.parent.name, "folder": str(f / "src")}) for f in projects)
    )
    (north / "run.json").write_text(json.dumps(RUN))
    learned = fedke("learn", logs, north / "run.json", "--dry-run")
    assert [run["task"] for run in learned["trajectories"]] == ["south"]
    assert all("belongs to the network app" in error for error in learned["errors"])
    assert Client(folder=south).hand_over({**RUN, "folder": str(north)}) == []


@pytest.mark.parametrize("place", ["north/app-fix", "north/app/.claude/worktrees/fix", "south/app/fix"])
def test_a_worktree_belongs_to_its_repository_wherever_it_lies(projects, tmp_path, place):
    north, south = projects
    worktree = add_worktree(north, tmp_path / place)
    assert binding_of(worktree / "src") == binding_of(north)
    assert check_folder(binding_of(north), worktree / "src") == worktree
    run = {**RUN, "folder": str(worktree)}
    assert [len(Client(folder=folder).hand_over(run)) for folder in (north, south, tmp_path)] == [1, 0, 0]


def test_the_log_of_a_removed_worktree_still_stays_in_its_network(projects, tmp_path):
    worktree = add_worktree(projects[0], tmp_path / "fix")
    remember_worktree(worktree)
    git(projects[0], "worktree", "remove", worktree)
    assert Client(folder=projects[1]).hand_over({**RUN, "folder": str(worktree / "src")}) == []
    worktree.mkdir()  # Some other folder, with the same name.
    assert binding_of(worktree) is None


def test_a_worktree_keeps_the_bindings_of_sub_folders_and_may_have_its_own(
    projects, tmp_path, monkeypatch, fedke
):
    worktree = add_worktree(projects[0], tmp_path / "fix")
    (worktree / "src").mkdir(exist_ok=True)
    monkeypatch.chdir(projects[0] / "src")
    fedke("init", "sources")
    assert [binding_of(folder).network for folder in (worktree, worktree / "src")] == ["app", "sources"]
    assert check_folder(binding_of(worktree / "src"), worktree / "src") == worktree / "src"
    monkeypatch.chdir(worktree)
    fedke("init", "own")
    assert binding_of(worktree / "src").network == "own"


def test_a_check_above_the_repository_cannot_judge_a_worktree(tmp_path, monkeypatch, fedke):
    worktree = add_worktree(tmp_path / "work/app", tmp_path / "fix")
    monkeypatch.chdir(tmp_path / "work")
    fedke("init")
    assert (binding_of(worktree).network, check_folder(binding_of(worktree), worktree)) == ("work", None)


def test_a_copy_of_a_worktree_is_not_one_but_a_moved_worktree_is(projects, tmp_path):
    worktree = add_worktree(projects[0], tmp_path / "fix")
    shutil.copytree(worktree, tmp_path / "copy")
    assert binding_of(tmp_path / "copy") is None
    assert binding_of(worktree.rename(tmp_path / "moved")).network == "app"


@pytest.mark.parametrize(
    ("command", "outcome"), [("test -d src", "success"), ("false", "failure"), ("no-such-program", "unknown")]
)
def test_a_check_command_gives_the_outcome(projects, command, outcome):
    assert run_check(command, projects[0]) == outcome


def test_learn_takes_its_verdict_from_the_folders_check(projects, fedke):
    (projects[1] / "run.json").write_text(json.dumps({**RUN, "outcome": "unknown"}))
    fedke("init", "--check", "test -d src")
    assert fedke("learn", "run.json", "--dry-run", "--check")["trajectories"][0]["outcome"] == "success"


def test_a_folder_is_previewed_and_a_watched_one_is_learned_once_as_it_grows(cluster, tmp_path):
    node, logs = cluster.found(), tmp_path / "logs"
    logs.mkdir()

    def append(module):
        with (logs / "session.jsonl").open("a") as file:
            file.write(json.dumps({**RUN, "outcome": "unknown"}).replace("yaml", module) + "\n")

    append("toml")
    refused = node.run("learn", logs)
    assert "No module named 'toml'" in refused.stderr and "--yes" in refused.stderr
    assert (refused.returncode, node.client.status()["units"]) == (1, 0)

    command = [*FEDKE, "learn", logs, "--watch", "--yes", "--quiet-for", "0.2", "--json", "--home", node.home]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as watcher:
        try:
            assert "toml" in watcher.stdout.readline()
            append("lxml")
            assert "lxml" in watcher.stdout.readline()
            node.stop()
            append("zlib")
            eventually(lambda: list((node.home / "inbox").glob("*.json")))
        finally:
            watcher.terminate()
    node.start()
    eventually(lambda: node.client.status()["units"] == 3)


def test_a_peers_escape_codes_never_reach_the_terminal(capsys):
    unit = {
        "id": "ab" * 32,
        "score": 0,
        "task": "a\x1b]0;title\x07\rb",
        "workflow": ["c\x9b2J\nReceipt: d"],
        "corrections": [],
        "kind": "",
        "why": "e\x1b[2J",
        "when": {},
        "scope": {},
    }
    emit(Result(None, printing.lesson(unit)), as_json=False)
    printed = capsys.readouterr().out
    assert printed.replace("\n", "").isprintable() and "\nReceipt" not in printed
