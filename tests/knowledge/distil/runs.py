"""Short ways to write a run."""

from fedke.knowledge.distil import distil, drafts_of
from fedke.knowledge.model.trajectory import Step, Trajectory


def sh(command, output="", failed=None):
    return Step("Bash", {"command": command}, command, output, failed)


def ok(command, output=""):
    return sh(command, output, failed=False)


def bad(command, output):
    return sh(command, output, failed=True)


def edit(old, new, path="/srv/app/main.py"):
    return call("Edit", "Updated", file_path=path, old_string=old, new_string=new)


def write(path, content):
    return call("Write", "Written", file_path=path, content=content)


def call(tool, output, /, **arguments):
    return Step(tool, arguments, observation=output)


def traceback(error):
    return f'Traceback (most recent call last):\n  File "/srv/app/main.py", line 3, in <module>\n{error}'


def learn(*steps, task="Get the job done", **fields):
    return distil(Trajectory("own", task, steps, **fields))


def text_of(lessons):
    return "\n".join(line for lesson in lessons for line in (lesson.task, *lesson.lines))


def drafts(*steps, task="Get the job done", **fields):
    return drafts_of(Trajectory("own", task, steps, **fields))


def refused(command, reply="The user doesn't want to proceed with this tool use."):
    return Step("Bash", {"command": command}, command, reply, failed=True, refused=True)
