"""The one table of what programs do. Nothing else should list programs by name."""

import re
from enum import Enum, auto
from functools import lru_cache

from .words import vocabulary


class Role(Enum):
    VIEWS = auto()  # Shows files or state, and changes nothing.
    PRINTS = auto()  # Shows only its own arguments.
    TRIMS = auto()  # In a pipe, passes errors on, though perhaps not all of them.
    WRAPS = auto()  # Runs the command that follows it.
    RAISES_RIGHTS = auto()
    INTERPRETS = auto()
    CHANGES = auto()  # Changes files or the shell's state, whatever its arguments.
    DELETES = auto()
    KILLS = auto()
    SETS_ACCESS = auto()
    INSTALLS = auto()
    BUILDS = auto()
    COMPILES = auto()
    TESTS = auto()
    QUERIES_DATABASE = auto()
    FETCHES_URL = auto()
    TAKES_HOST = auto()
    COPIES_TO_HOST = auto()


_PROGRAMS = {
    Role.VIEWS: (
        "ls dir cat head tail less more grep egrep rg ag find fd tree pwd which whereis type wc file stat du "
        "df echo printf yes nl sed awk sort uniq cut tr diff jq ps whoami id date printenv uname od xxd "
        "hexdump strings sleep true clear man journalctl dmesg lsof history realpath pgrep pidof ss netstat "
        "jobs top tasklist squeue qstat bjobs atq command "
        # The shell's own words.
        "test [ [[ (( for if elif while until done fi case esac { } : set exit cd pushd popd "
        # SWE-agent's own commands.
        "open goto scroll_up scroll_down find_file search_dir search_file"
    ),
    Role.PRINTS: "echo printf true : sleep exit cd pushd popd done fi esac { }",
    Role.TRIMS: "head tail tee cat",
    Role.WRAPS: "do then else ! sudo env time timeout nice nohup xargs npx",
    Role.RAISES_RIGHTS: "sudo doas su pkexec runuser",
    Role.INTERPRETS: "python pypy node ruby perl bash sh zsh php Rscript",
    Role.CHANGES: "chmod chown mkdir cp mv ln rm touch export unset source . kill ulimit tar unzip venv",
    Role.DELETES: "rm rmdir shred truncate dropdb",
    Role.KILLS: "kill pkill killall fuser taskkill scancel qdel",
    Role.SETS_ACCESS: "chmod chown chgrp",
    Role.INSTALLS: (
        "pip uv poetry pipx conda mamba micromamba npm pnpm yarn bun apt apt-get apk dnf yum brew gem bundle "
        "cargo go composer"
    ),
    Role.BUILDS: "make cmake ninja meson mvn gradle gradlew mvnw",
    Role.COMPILES: "gcc g++ cc c++ clang clang++ rustc javac go",
    Role.TESTS: "pytest py.test unittest nosetests tox nox jest vitest mocha rspec phpunit ctest",
    Role.QUERIES_DATABASE: (
        "psql pg_dump pg_dumpall pg_restore pg_isready pg_basebackup createdb dropdb mysql mysqldump "
        "mysqladmin mariadb mariadb-dump mariadb-admin mongo mongosh mongodump mongorestore mongoimport "
        "mongoexport redis-cli sqlcmd clickhouse clickhouse-client"
    ),
    Role.FETCHES_URL: "curl wget",
    Role.TAKES_HOST: "ssh sftp mosh ssh-copy-id ssh-keyscan ping nc telnet dig nslookup traceroute nmap",
    Role.COPIES_TO_HOST: "scp rsync",
}
_NAMES = {role: vocabulary(names) for role, names in _PROGRAMS.items()}

# Tools that people name without backticks, and whose names are no English words.
UNMISTAKABLE = vocabulary("npm pnpm npx pip pip3 pipx pipenv conda uv yarn bunx pytest kubectl mvn gradle")
# In backticks, these start a command and are no code.
WELL_KNOWN = UNMISTAKABLE | vocabulary(
    "apt apt-get aws az bash bazel biome black brew bun bundle cargo cmake composer curl dart deno docker "
    "docker-compose dotnet eslint flutter gcloud gh git go gofmt grep hatch helm java jest just make mise "
    "mix mypy ninja node nox nx pdm php podman poetry pre-commit prettier psql python python3 rails rake rg "
    "rm rspec rubocop ruby ruff rustfmt sbt sed sh ssh sudo swift systemctl terraform tox tsc turbo vite "
    "vitest wget xcodebuild"
)

# An agent's own tools, by their names.
LOOKING_TOOL = re.compile(
    r"(?:read|view|grep|glob|ls|list|search|web_?(?:search|fetch)|google_web|todo|write_todos|update_plan"
    r"|think|report_intent)(?:_\w+|write|read)?",
    re.IGNORECASE,
)
FETCHING_TOOL = re.compile(r"web|fetch|brows|http|url", re.IGNORECASE)

# What the words after a program say, whichever program it is.
VIEWING_VERBS = vocabulary(
    "status log logs diff show list ls ps blame grep freeze info describe inspect help"
)
VIEWING_FLAGS = vocabulary("--version --help --list --get --markers --fixtures --dry-run")
CHANGING_VERBS = vocabulary(
    "install uninstall reinstall add remove update upgrade config configure init set clean sync tidy get "
    "pull fetch clone checkout switch stash rebase merge restore reset migrate generate start restart up "
    "build rebuild login create enable activate link ci develop"
)
INSTALLING_VERBS = vocabulary("install add i get require")
# Two words that run the command after them in a project's environment.
LAUNCHERS = (("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec"))


@lru_cache(maxsize=1024)
def family(program: str) -> str:
    """A program's name without its version: `python3.11` gives python, and `gcc-12` gives gcc."""
    return re.sub(r"(?<=[a-z+])-?\d[\d.]{0,8}$", "", program)


def has_role(program: str, role: Role) -> bool:
    return program in _NAMES[role] or family(program) in _NAMES[role]
