"""The mistakes that newcomers make at the command line, and what they are told."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fedke.node.cli import running
from fedke.node.cli.main import commands, main
from fedke.node.home.settings import Config
from tests.nodes import LOOPBACK, Cluster, converged, run_fedke


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("command-line")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def node(cluster):
    node = cluster.found()
    node.client.add({"task": "Free disk space", "workflow": ["docker system prune"]})
    return node


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("stauts", "There is no command 'stauts'. Did you mean `status`? See `fedke --help`."),
        ("--home stop search x", "There is no command 'search'. Did you mean `query`? See `fedke --help`."),
        ("zebra", "There is no command 'zebra'. See `fedke --help`."),
        ("start --detatch", "does not take '--detatch'. Did you mean `--detach`? See `fedke start --help`."),
        ("start fedke1" + "a" * 500, "does not take 'fedke1aaaaaa…'. Did you mean `--bootstrap TICKET`?"),
    ],
    ids=lambda text: text[:16],
)
def test_a_slip_gets_a_short_suggestion(capsys, typed, told):
    with pytest.raises(SystemExit, match="2"):
        main(typed.split())
    assert told in capsys.readouterr().err


def test_help_is_a_word_too_and_lists_every_command(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["help"])
    assert re.findall(r"^  (\w+)", capsys.readouterr().out, re.MULTILINE) == [c.name for c in commands()]
    with pytest.raises(SystemExit, match="0"):
        main(["help", "start"])
    assert "--bootstrap" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("7342", "/ip4/0.0.0.0/tcp/7342"),
        ("127.0.0.1:0", LOOPBACK),
        ("[::1]:7", "/ip6/::1/tcp/7"),
        ("fedke.example.org:7341", "/dns/fedke.example.org/tcp/7341"),
        ("/ip6/::1/tcp/7", "/ip6/::1/tcp/7"),
    ],
)
def test_an_address_need_not_be_a_multiaddr(typed, meant):
    assert Config(listen=typed).listen == [meant]


def test_advice_names_the_home_that_was_given(tmp_path, capsys):
    assert main(["status", "--home", str(tmp_path / "my node")]) == 1
    assert f"`fedke --home '{tmp_path}/my node' start --detach`" in capsys.readouterr().err


def test_a_second_node_joins_as_advised_with_a_ticket_broken_in_two(cluster, node):
    said = node.run("invite", "--name", "second").stdout
    assert "No other machine can reach this node" in said
    assert "fedke setup fedke1" in said and said.count("fedke1") == 1
    second, ticket = cluster.home(), re.search(r"fedke1\S+", said)[0]
    added = shlex.split(re.search(r"add: (.*)", said)[1].replace("FOLDER", shlex.quote(str(second.home))))
    cut = next(at for at in range(100, len(ticket)) if ticket[at] != "-")
    try:
        started = node.run("start", "--detach", "--bootstrap", ticket[:cut], ticket[cut:], *added)
        assert f"fedke --home {second.home} stop" in started.stdout, started.stderr
        converged(node, second, units=1)
        [feedback] = re.findall(r"If it helped: fedke (.*)", second.run("query", "disk space").stdout)
        assert "Reported +0.50" in second.run(*feedback.split()).stdout
        converged(node, second)
        assert "(second)" in node.run("show", node.client.list()[0]["id"]).stdout
    finally:
        second.run("stop")


@pytest.mark.parametrize("command", ["export", "export --markdown", "backup"])
def test_a_file_of_another_kind_is_not_replaced_unasked(node, tmp_path, command):
    file, words = tmp_path / "notes", command.split()
    file.write_text("mine")
    assert "Replace it?" in node.fails(*words, file) and file.read_text() == "mine"
    node.json(*words, file, "--yes")
    node.json(*words, file)
    assert "it is a folder" in node.fails(*words, tmp_path)


def test_another_nodes_backup_is_not_replaced_unasked(cluster, node, tmp_path):
    other = cluster.found()
    other.stop()
    other.json("backup", tmp_path / "key")
    assert "not a backup of this node" in node.fails("backup", tmp_path / "key")


def test_a_filter_that_leaves_nothing_is_not_an_empty_pool(node):
    assert node.run("list", "--words", "zebra").stdout == "No unit passes these filters.\n"


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = run_fedke(tmp_path / "file", "start", "--detach", "--listen", LOOPBACK)
    assert done.stderr == f"Cannot use {tmp_path}/file: File exists.\n"


def test_a_client_only_install_is_told_why_it_cannot_detach(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    next(tmp_path.glob("lib/*/site-packages")).joinpath("fedke").symlink_to(Path(__file__).parents[2])
    words = ["-m", "fedke.node", "start", "--detach", "--listen", LOOPBACK, "--home", tmp_path / "home"]
    done = subprocess.run([tmp_path / "bin/python", *words], capture_output=True, text=True, check=False)
    assert "install it without --no-deps" in done.stderr


def test_a_ctrl_c_that_trio_wrapped_ends_quietly(monkeypatch):
    def interrupted(*_, **__):
        raise BaseExceptionGroup("nursery", [BaseExceptionGroup("nursery", [KeyboardInterrupt()])])

    monkeypatch.setattr(running, "Client", interrupted)
    assert main(["status"]) == 130
