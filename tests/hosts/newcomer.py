"""A user who has yet to run `fedke setup`. The only assistant on their PATH is a decoy."""

import json
import shutil
from contextlib import suppress

from fedke.node.client import Client, NodeNotRunning
from fedke.node.home.paths import model_cache
from tests.hosts.laptop import Laptop, repository
from tests.nodes import LOOPBACK

REMOTE = "https://example.org/acme/shop"


class Newcomer(Laptop):
    """Has fedke and Claude Code installed, and nothing else."""

    def __init__(self, folder):
        super().__init__(folder, None)
        decoy = self.folder("bin") / "claude"
        decoy.write_text("#!/bin/sh\nexit 1\n")
        decoy.chmod(0o755)
        for tool in ("git", "sh"):
            (decoy.parent / tool).symlink_to(shutil.which(tool))
        self.env |= {"PATH": str(decoy.parent), "FEDKE_CACHE": str(model_cache().parent)}
        self.env |= {"FEDKE_LISTEN": LOOPBACK, "HF_HUB_OFFLINE": "1"}
        self.user, self.shop = self.folder("user"), repository(self.root / "shop", REMOTE)

    def setup(self, *words, folder=None, env=None):
        done = self.run(folder or self.shop, "setup", "--yes", "--json", *words, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) | {"said": done.stderr}

    def files(self):
        return {file: file.read_bytes() for file in self.user.rglob("*") if file.is_file()}

    def stop(self):
        self.end_standby()
        for home in (self.home, *self.home.glob("networks/*")):
            with suppress(NodeNotRunning):
                Client(home).stop()
