"""Small runs, and what a good model would say of them."""

import json

from fedke.knowledge.model.trajectory import Trajectory
from tests.knowledge.distil.runs import bad, call, ok, traceback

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
