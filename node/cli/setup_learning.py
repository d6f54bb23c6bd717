"""The last step of `fedke setup`: what a repository can teach on its first day."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...knowledge.formats.rules_files import rules_files_in
from ..assistants.past_logs import logs_of
from ..client import Client
from ..errors import FedkeError
from ..home.projects import Binding, binding_of, main_checkout_of
from .command import confirm, counted, program, tell
from .printing import fates
from .reading import Reading
from .rules_files import learn_rules
from .setup_plan import project_folder


def offer_to_learn(client: Client, binding: Binding, yes: bool) -> Iterator[str]:
    """Each offer may be declined, and the setup stands."""
    folder = project_folder()
    for offer in (_rules, _conversations):
        try:
            yield from offer(client, folder, binding, yes)
        except FedkeError as error:
            tell(f"{error} `{program()} setup` offers it again.")


def _rules(client: Client, folder: Path, binding: Binding, yes: bool) -> Iterator[str]:
    files = list(map(str, rules_files_in(folder)))
    learned = learn_rules(client, files, Reading(client.local_home, None), dry_run=False, asks=not yes)
    if learned:
        states = Counter(unit["state"] for file in learned for unit in file["units"])
        yield f"Read {counted(len(learned), 'rules file')}; {fates(states)}."


def _conversations(client: Client, folder: Path, binding: Binding, yes: bool) -> Iterator[str]:
    if not (files := logs_of(folder)):
        return
    found = counted(len(files), "past conversation")
    model = client.status()["llm"]["model"]
    goes = f"They go to {model}, redacted." if model else "No model is asked."
    goes += "" if client.local_home else " The team's node reads them."
    if yes:
        tell(f"Learning from {found} in this repository. {goes}")
    else:
        confirm(f"Learn from {found} in this repository? {goes} The lessons wait for review.")
    runs = (
        run
        for run in Reading(client.local_home, None).runs(map(str, files))
        # A conversation elsewhere may merely name this folder.
        if Path(run.folder).is_absolute()
        and binding_of(run.folder) == binding
        and main_checkout_of(run.folder).is_relative_to(folder)
    )
    # Held even where the binding holds nothing: these were said before anyone chose to share.
    learned = client.learn(runs, review=True)["trajectories"]
    states = Counter(unit["state"] for run in learned for unit in run["units"])
    fate = f"queued them for {model}" if model else fates(states)
    yield f"Read {counted(len(learned), 'task')} of {found}; {fate}."
