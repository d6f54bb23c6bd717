import sqlite3

import pytest

from fedke.node.errors import Unavailable
from fedke.node.remote.inbox import Inbox
from fedke.node.service.learn import learning
from tests.node.test_language_model import RUN


@pytest.fixture
def inbox(team):
    inbox = Inbox(team.founder.home.inbox)
    for name in ("first", "second"):
        inbox.put("learn", {"runs": [RUN | {"run_id": name}], "outcome": "failure"})
    return inbox


def fail_on_the_first(monkeypatch, error):
    def drafts_of(run, real=learning.drafts_of):
        if run.run_id == "first":
            raise error
        return real(run)

    monkeypatch.setattr(learning, "drafts_of", drafts_of)


def test_a_run_that_meets_a_fault_is_set_aside_and_can_be_tried_again(team, inbox, monkeypatch):
    fail_on_the_first(monkeypatch, IndexError("odd run"))
    team.founder.do_chores()
    assert (inbox.waiting(), len(inbox.refused()), team.founder.status()["units"]) == ([], 1, 1)
    monkeypatch.undo()
    assert team.founder.retry() == {"runs": 1}
    team.founder.do_chores()
    assert inbox.waiting() == inbox.refused() == []


def test_runs_go_on_waiting_while_the_disk_fails(team, inbox, monkeypatch):
    fail_on_the_first(monkeypatch, sqlite3.OperationalError("database or disk is full"))
    with pytest.raises(Unavailable):
        team.founder.do_chores()
    assert (len(inbox.waiting()), inbox.refused()) == (2, [])
