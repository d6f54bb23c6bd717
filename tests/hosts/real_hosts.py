"""Runs the real assistants, each with a HOME of the test's own and a scripted model. None needs an account.

ASSISTANTS names the folder in which npm installed them. One that is on the PATH is never used.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


class RealHost:
    name = program = ""

    def __init__(self, user, model):
        folder = os.environ.get("ASSISTANTS")
        self._program = Path(folder or "", "node_modules/.bin", self.program)
        if not folder or not self._program.exists():
            pytest.skip(f"ASSISTANTS does not name a folder in which npm installed {self.program}")
        self.user, self.model = Path(user), model
        node = Path(shutil.which("node")).parent
        # Any other traffic would go to the scripted server as a proxy, which refuses it.
        self.env = {"HOME": str(user), "PATH": f"{os.defpath}:{node}", "NO_PROXY": "127.0.0.1,localhost"}
        self.env |= {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, **self.prepare()}

    def run(self, folder, *words):
        command, env = [self._program, *words], self.env | {"PWD": str(folder)}
        done = subprocess.run(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def settings(self, name, text):
        (self.user / name).parent.mkdir(parents=True, exist_ok=True)
        (self.user / name).write_text(text if isinstance(text, str) else json.dumps(text))


class ClaudeCode(RealHost):
    name, program = "claude-code", "claude"

    def prepare(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def ask(self, folder, prompt, *words):
        return self.run(folder, "-p", prompt, "--allowedTools", "Bash,Write,Agent,mcp__fedke", *words)

    def carry_on(self, folder, prompt):
        return self.ask(folder, prompt, "--continue")

    def shell(self, command):
        return "Bash", {"command": command}

    def write(self, path, text):
        return "Write", {"file_path": str(path), "content": text}


class Codex(RealHost):
    name = program = "codex"

    def prepare(self):
        self.settings(
            ".codex/config.toml",
            'model_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n',
        )
        return {}

    def ask(self, folder, prompt, *words):
        """A person trusts new hooks once, in Codex's own screen. The flag stands in for that."""
        options = ["--dangerously-bypass-hook-trust", "--skip-git-repo-check", "-s", "danger-full-access"]
        return self.run(folder, "exec", "-m", "gpt-5.5", *options, *words, prompt)

    def carry_on(self, folder, prompt):
        return self.ask(folder, prompt, "resume", "--last")

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def write(self, path, text):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"


class Gemini(RealHost):
    name, program = "gemini-cli", "gemini"

    def prepare(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        self.settings(".gemini/settings.json", settings)
        return {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def ask(self, folder, prompt, *words):
        return self.run(folder, "--approval-mode", "yolo", "-p", prompt, *words)

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def write(self, path, text):
        return "write_file", {"file_path": str(path), "content": text}


class Copilot(RealHost):
    name, program = "copilot-cli", "copilot"

    def prepare(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "scripted",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def ask(self, folder, prompt, *words):
        return self.run(folder, "--allow-all-tools", "--allow-all-paths", "-p", prompt, *words)

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def write(self, path, text):
        return "create", {"path": str(path), "file_text": text}


class OpenCode(RealHost):
    name = program = "opencode"

    def prepare(self):
        provider = {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": "scripted"}}
        settings = {"model": "anthropic/claude-sonnet-5", "provider": {"anthropic": provider}}
        self.settings(".config/opencode/opencode.json", settings | {"share": "disabled"})
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in switches}

    def ask(self, folder, prompt, *words):
        return self.run(folder, "run", *words, prompt)

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def write(self, path, text):
        return "write", {"filePath": str(path), "content": text}


ALL = (ClaudeCode, Codex, Gemini, OpenCode, Copilot)
