import json
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedke.node.assistants.installer.json_text import rewritten

pytest.importorskip("tomlkit")

SERVERS = """{
\t"theme": "sépia", "ratio": 1.10,
\t"mcpServers": {
\t\t"other": {"command": "npx", "args": ["-y", "other"]}
\t}
}"""
HOOKS = """{
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "say done"}]}
        ]
    }
}
"""
CODEX = """# Mine.
model = 'o3'   # for now

[mcp_servers.other]
command = "npx"

[profiles.fast]
model = "mini"
"""
DESKTOP = "Library/Application Support" if sys.platform == "darwin" else ".config"
FILES = {
    "claude-code": {".claude/settings.json": HOOKS, ".claude.json": SERVERS},
    "codex": {".codex/config.toml": CODEX, ".codex/hooks.json": HOOKS},
    "gemini-cli": {".gemini/settings.json": SERVERS},
    "copilot-cli": {".copilot/mcp-config.json": SERVERS},
    "opencode": {},
    "cursor": {".cursor/mcp.json": "\ufeff" + SERVERS.replace("\n", "\r\n")},
    "claude-desktop": {f"{DESKTOP}/Claude/claude_desktop_config.json": '{"theme":"dark"}'},
}


def connect(laptop, *words, **options):
    done = laptop.run(laptop.root, "connect", *words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["files"]


def write(laptop, name, text):
    path = laptop.folder("user") / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def only_adds(before, after):
    rest = iter(after)
    return len(after) > len(before) and all(character in rest for character in before)


@pytest.mark.parametrize("host", FILES)
def test_installing_only_adds_and_removing_gives_back_the_same_bytes(laptop, host):
    files = {write(laptop, name, text): text.encode() for name, text in FILES[host].items()}
    assert not any(file["changed"] for file in connect(laptop, host, "--remove"))
    assert all(file["changed"] for file in connect(laptop, host, "--install"))
    assert all(only_adds(text, path.read_bytes()) for path, text in files.items())
    assert all(sys.executable.encode() in path.read_bytes() for path in files)
    assert not any(file["changed"] for file in connect(laptop, host, "--install"))
    connect(laptop, host, "--remove")
    assert {path: path.read_bytes() for path in laptop.folder("user").rglob("*") if path.is_file()} == files


def test_tool_hooks_go_by_mcp_only_when_asked_and_stay_so(laptop):
    path = write(laptop, ".claude/settings.json", HOOKS)

    def by_mcp():
        hooks = json.loads(path.read_text())["hooks"]
        return [event for event, groups in hooks.items() if groups[-1]["hooks"][0]["type"] == "mcp_tool"]

    connect(laptop, "claude-code", "--install")
    by_process = json.loads(path.read_text())
    assert by_mcp() == []
    connect(laptop, "claude-code", "--install", "--tool-hooks", "mcp")
    assert not any(file["changed"] for file in connect(laptop, "claude-code", "--install"))
    assert by_mcp() == ["PreToolUse", "PostToolUse", "PostToolUseFailure"]
    connect(laptop, "claude-code", "--install", "--tool-hooks", "process")
    assert json.loads(path.read_text()) == by_process
    connect(laptop, "claude-code", "--install", "--tool-hooks", "mcp")
    connect(laptop, "claude-code", "--remove")
    assert path.read_text() == HOOKS
    assert "Only claude-code" in laptop.run(laptop.root, "connect", "codex", "--tool-hooks", "mcp").stderr


@pytest.mark.parametrize("host", FILES)
def test_what_is_printed_is_what_a_fresh_install_writes(laptop, host):
    printed = connect(laptop, host)
    connect(laptop, host, "--remove")
    assert not list(laptop.folder("user").iterdir())
    connect(laptop, host, "--install")
    assert [file["text"] for file in printed] == [
        (laptop.root / file["path"]).read_text() for file in printed
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "o3"\n',
        'mcp_servers.a.command = "a"\nb = 1\n',
        '[mcp_servers.a]\ncommand = "a"\n[x]\n[mcp_servers.b]\ncommand = "b"',
    ],
)
def test_codex_files_of_every_layout(laptop, text):
    path = write(laptop, ".codex/config.toml", text)
    connect(laptop, "codex", "--install")
    settings = tomllib.loads(path.read_text())
    assert settings["mcp_servers"].pop("fedke")["command"] == sys.executable
    assert settings == {"mcp_servers": {}} | tomllib.loads(text)
    connect(laptop, "codex", "--remove")
    assert tomllib.loads(path.read_text() if text else "") == tomllib.loads(text)


def test_codex_keeps_what_was_written_after_our_table(laptop):
    path, later = write(laptop, ".codex/config.toml", CODEX), "\n# For later.\n[tui]\nbell = true\n"
    connect(laptop, "codex", "--install")
    path.write_text(path.read_text().replace("args =", "tool_timeout_sec = 90\nargs =") + later)
    connect(laptop, "codex", "--install", "--folder", "user")
    entry = tomllib.loads(path.read_text())["mcp_servers"]["fedke"]
    assert (entry["tool_timeout_sec"], entry["args"][-2]) == (90, "--folder")
    connect(laptop, "codex", "--remove")
    assert path.read_text() == CODEX + later


def test_the_hook_runs_with_no_environment_and_ignores_the_projects_modules(laptop):
    folder = laptop.bind("app", "app")
    (folder / "json.py").write_text("raise SystemExit(2)")
    [group] = json.loads(connect(laptop, "claude-code")[0]["text"])["hooks"]["UserPromptSubmit"]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(folder), "prompt": "Hello"}
    command = ["/bin/sh", "-c", group["hooks"][0]["command"]]
    output = subprocess.check_output(command, cwd=folder, env={}, input=json.dumps(event), text=True)
    assert str(laptop.home_of("app")) in json.loads(output)["systemMessage"]


def test_an_earlier_install_is_updated_and_keeps_what_the_user_added(laptop):
    old = {"type": "command", "command": "/old/python -P -m fedke.node hook", "timeout": 5}
    hooks = write(laptop, ".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [old]}]}}))
    entry = {"command": "/old/python", "args": [], "env": {"MINE": "1"}}
    servers = write(laptop, ".claude.json", json.dumps({"mcpServers": {"fedke": entry}}))
    assert "spends your tokens" in laptop.run(laptop.root, "connect", "claude-code", "--install").stdout
    assert "Bash" in json.loads(hooks.read_text())["hooks"]["PreToolUse"][0]["matcher"]
    [group] = json.loads(hooks.read_text())["hooks"]["Stop"]
    assert [(hook["timeout"], sys.executable in hook["command"]) for hook in group["hooks"]] == [(5, True)]
    entry = json.loads(servers.read_text())["mcpServers"]["fedke"]
    assert (entry["command"], entry["env"]) == (sys.executable, {"MINE": "1", "FEDKE_HOME": str(laptop.home)})


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"a": 1, // why\n}'),
        ("claude-code", ".claude.json", '{"mcpServers": []}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "say done"}}'),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", 'mcp_servers = { a = { command = "a" } }\n'),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_and_nothing_is_written(laptop, host, name, text):
    path = write(laptop, name, text)
    done = laptop.run(laptop.root, "connect", host, "--install")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert str(path) in done.stderr
    assert [(p, p.read_text()) for p in laptop.folder("user").rglob("*") if p.is_file()] == [(path, text)]


def test_a_linked_file_stays_linked_and_keeps_its_mode(laptop):
    real, link = write(laptop, "dotfiles/mcp.json", "{}"), laptop.root / "mcp.json"
    real.chmod(0o640)
    link.symlink_to(real)
    assert "--file" in laptop.run(laptop.root, "connect", "json", "--install").stderr
    connect(laptop, "json", "--install", "--file", "mcp.json", "--folder", "user")
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    words = json.loads(real.read_text())["mcpServers"]["fedke"]["args"]
    assert words[-2:] == ["--folder", str(laptop.folder("user"))]


VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text('a"]},:\\é\n', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"', max_size=1), inner),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from([(",", ":"), (" , ", " : ")]))
def test_rewritten_json_says_the_new_value(old, new, indent, separators):
    text = json.dumps({"kept": old, "changed": old}, indent=indent, separators=separators)
    result = rewritten(text, {"kept": old, "changed": new})
    assert json.loads(result) == {"kept": old, "changed": new}
    assert result.startswith(text[: text.index('"changed"')])
