import pytest

from fedke.knowledge.distil import distil, signature_in
from fedke.knowledge.trajectory import Trajectory

from .runs import bad, ok, traceback


def test_a_query_gets_the_signature_that_a_fix_is_keyed_on():
    output = traceback("FileNotFoundError: [Errno 2] No such file or directory: 'out/report.csv'")
    steps = (bad("python report.py", output), ok("mkdir out"), ok("python report.py"))
    (lesson,) = distil(Trajectory("own", "Write the report", steps))
    assert signature_in(output.replace("report", "totals")) == lesson.task


@pytest.mark.parametrize(
    "text", ["", "Fix the error in the login form", "Add error handling: retry twice", "Explain a TypeError"]
)
def test_a_task_has_no_signature(text):
    assert signature_in(text) is None
