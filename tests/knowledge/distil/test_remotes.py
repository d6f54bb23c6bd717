import pytest

from fedke.knowledge.reading.remotes import without_remotes
from fedke.knowledge.reading.shell import commands


def with_slots(typed):
    (command,) = commands(typed)
    return " ".join(without_remotes(command.words, command))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ssh ada@10.1.2.3 uptime", "ssh <user>@<host> uptime"),
        ("ssh -p 2222 build7 systemctl restart nginx", "ssh -p 2222 <host> systemctl restart nginx"),
        ("ssh -t bastion.acme.io reboot", "ssh -t <host> reboot"),
        ("sudo ssh-copy-id build7", "sudo ssh-copy-id <host>"),
        ("scp -r dist web2:/srv/shop", "scp -r dist <host>:<path>"),
        ("rsync -a dist ada@web2.acme.io:shop", "rsync -a dist <user>@<host>:<path>"),
        ("psql -h db.acme.internal -U ada acmeprod", "psql -h <host> -U <user> <database>"),
        ("mysql --host=db7 --user=ada -D shop", "mysql --host=<host> --user=<user> -D <database>"),
        ("redis-cli -h cache7 flushall", "redis-cli -h <host> flushall"),
        ("export PGHOST=db7 DB_USER=ada", "export PGHOST=<host> DB_USER=<user>"),
        ("""curl -d '{"name":"Ada"}' api.acme.internal/users""", "curl -d <text> <host>/<path>"),
        ("git commit -m tidy --author=Ada", "git commit -m <text> --author=<text>"),
        ("git commit -m '$5 off: for Ada'", "git commit -m <text>"),
        ("git config user.name Ada", "git config user.name <text>"),
        ("etcdctl --endpoints 10.0.0.7:2379 defrag", "etcdctl --endpoints <host>:2379 defrag"),
    ],
)
def test_machines_accounts_and_data_become_slots(typed, expected):
    assert with_slots(typed) == expected


@pytest.mark.parametrize(
    "command",
    [
        "pip install --user opencv-python==4.5.1.48",
        "python -m ensurepip",
        "npm install left-pad@1.3.0",
        "ssh -T git@github.com",
        "ssh-keyscan github.com",
        "uvicorn app:main --host 0.0.0.0",
        "psql -h localhost -U postgres",
        "systemctl --user daemon-reload",
        "docker compose up -d db",
    ],
)
def test_what_means_the_same_everywhere_stays(command):
    assert with_slots(command) == command
