"""An assistant's own command line as the lessons' writer: headless, with no tools, hooks or saved session."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import FedkeError
from .hosts import NAMES, host_named
from .hosts.table import Event, Program, Writer, Writing

Ask = Callable[[str, str], str | tuple[str, int]]

WRITING = "FEDKE_WRITING"  # Set for the writer. Our hooks see it, should the host start them regardless.

_SECONDS = 300


def available() -> list[str]:
    """The hosts that can write, and whose programs are on the PATH."""
    return [host.name for host in map(host_named, NAMES) if host.writer and shutil.which(host.program)]


def asker(host_name: str) -> Ask:
    """For a person who named the host. It is the one on the PATH, with their default model."""
    host = host_named(host_name)
    if not host.writer:
        raise FedkeError(f"{host_name} cannot write lessons. Choose another host, or start with --llm.")
    if not (program := shutil.which(host.program)):
        raise FedkeError(f"`{host.program}` is not on the PATH, so {host_name} cannot write lessons.")
    return asker_of(host.writer, Program([program]))


def asker_of(writer: Writer, program: Program, event: Event | None = None) -> Ask:
    """After a hook's event it takes that session's settings and model, so the run reaches no new provider."""
    model, transcript = (event.model, event.transcript) if event else ("", "")
    folders = (event.began_in, event.folder) if event else ()
    folder = next((folder for folder in folders if folder and Path(folder).is_dir()), None)
    inherited = {
        name: os.environ[name] for name in os.environ if not name.startswith(writer.session_variables)
    }

    def ask(instructions: str, prompt: str) -> str | tuple[str, int]:
        with tempfile.TemporaryDirectory(prefix="fedke-writer-") as scratch:
            places = Path(scratch), Path(folder or scratch)
            call = writer.call(Writing(program, instructions, prompt, *places, model, transcript))
            environment = {**inherited, **call.environment, WRITING: "1"}
            try:
                output = _run([*program.command, *call.arguments], call.stdin, environment, str(call.folder))
            finally:
                call.tidy()
        try:
            return writer.answer(output)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise FedkeError(f"{program.command[-1]} gave no answer. It said: {output[-300:]}") from error

    return ask


def _run(command: list[str], stdin: str, environment: dict[str, str], folder: str) -> str:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment | {"PWD": folder},
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    ) as child:
        try:
            output, errors = child.communicate(stdin.encode(errors="replace"), _SECONDS)
        except subprocess.TimeoutExpired:
            raise FedkeError(f"{command[0]} did not answer within {_SECONDS} s.") from None
        finally:
            if child.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
    if child.returncode:
        said = (errors + output).decode(errors="replace").strip()[-500:]
        raise FedkeError(f"{command[0]} ended with status {child.returncode}: {said}")
    return output.decode(errors="replace")
