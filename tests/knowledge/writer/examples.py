"""Small runs, and what a good model would say of them."""

import json

from fedke.knowledge.distil.writer import drafts_in, prompt_for
from fedke.knowledge.model.trajectory import Step, Trajectory
from fedke.knowledge.privacy.redaction import redact
from fedke.knowledge.privacy.runs import redacted

REPOSITORY = ("example.org/acme/shop", "commit:abc123")


def ok(command, output=""):
    return Step("Bash", {"command": command}, command, output, False)


def bad(command, output):
    return Step("Bash", {"command": command}, command, output, True)


def refused(command):
    return Step(
        "Bash", {"command": command}, command, "Permission to use Bash was denied", True, refused=True
    )


def edit(path, old="a = 1", new="a = 2"):
    return call("Edit", "Updated", file_path=f"/srv/shop/{path}", old_string=old, new_string=new)


def call(tool, output, /, **arguments):
    return Step(tool, arguments, observation=output)


def traceback(error):
    return f'Traceback (most recent call last):\n  File "/srv/shop/main.py", line 3, in <module>\n{error}'


def team_run(*steps, task="Add a discount to invoices", **fields):
    fields = {"teammate": True, "repository": REPOSITORY, "folder": "/srv/shop"} | fields
    return Trajectory("own", task, steps, **fields)


class History:
    def __init__(self, met=(), fixed=(), has_workflows=False):
        self.met, self.fixed, self.has_workflows = dict(met), fixed, has_workflows

    def runs_that_met(self, signature):
        return self.met.get(signature, 0)

    def has_fix(self, signature):
        return signature in self.fixed

    def has_workflow(self, task):
        return self.has_workflows


def written_by(model, run, **options):
    """The lessons of one whole run, asked for as a node does."""
    run = redacted(run, redact)
    prompt = prompt_for(run, [], {}, **options)
    reply = model.complete(prompt.instructions, prompt.text, max_tokens=2_000, schema=prompt.schema)
    return [draft.lesson for draft in drafts_in(reply, run, [], {})]


NO_SETTING = "KeyError: 'SHOP_ENV'"
TESTING = (
    bad("pytest -q", traceback("ModuleNotFoundError: No module named 'shop'")),
    bad("PYTHONPATH=src pytest -q", traceback(NO_SETTING)),
    ok("cat Makefile", "test:\n\tSHOP_ENV=test PYTHONPATH=src pytest -q"),
    ok("make test", "2 passed"),
)
MISSING = "ModuleNotFoundError: No module named 'yaml'"
BUILD = Trajectory(
    "own",
    "Get the report generator running",
    (
        bad("python report.py", traceback(MISSING)),
        bad("pip install yaml", "ERROR: No matching distribution found for yaml"),
        ok("pip install pyyaml", "Successfully installed pyyaml-6.0"),
        ok(
            "python report.py",
            "Wrote quarterly figures for the northern region to the shared drive\n4821 rows in all",
        ),
    ),
    framework="claude-code",
)
FIX = {
    "task": MISSING,
    "workflow": ["Run `pip install pyyaml` with Bash"],
    "corrections": ["`pip install yaml` finds no distribution"],
}
GOOD = json.dumps({"lessons": [FIX]})

GUEST = {"first_name": "Ines", "last_name": "Okafor", "dob": "1984-03-09", "address": "12 Larch Row"}
BOOKING = Trajectory(
    "own",
    "Hello, please move my hotel booking in Porto. My husband Tomas made it, under guest_7731.",
    (
        call("find_guest", json.dumps(GUEST | {"booking_id": "QKZRTW"}), guest_id="guest_7731"),
        call("move_booking", "Moved", booking_id="QKZRTW", date="2031-06-02"),
    ),
    outcome="success",
)
MOVE = {
    "task": "Move a hotel booking",
    "workflow": [
        "Call `find_guest(guest_id=<guest_id>)`",
        "Call `move_booking` with the booking_id and date",
    ],
    "corrections": [],
}


def lesson(*workflow, task="Get a report generator running", corrections=()):
    return {"task": task, "workflow": list(workflow), "corrections": list(corrections)}


class Unreachable:
    def complete(self, *arguments, **options):
        raise AssertionError("the model was called")
