"""Real git repositories for tests."""

import subprocess


def git(folder, *words):
    author = ["-c", "user.name=Dev", "-c", "user.email=dev@example.org"]
    subprocess.run(["git", *author, "-C", str(folder), *map(str, words)], check=True, capture_output=True)


def repository(folder, remote=None, **files):
    """With a first commit of its own. Each keyword is a file, with `_` for its dot."""
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def clone(source, folder, remote, *options):
    git(source.parent, "clone", "-q", *options, f"file://{source}", folder)
    git(folder, "remote", "set-url", "origin", remote)
    return folder
