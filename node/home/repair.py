"""Checks a home's store, whether or not its node runs, and saves what it can of a damaged one."""

import shutil
from contextlib import closing

from typing_extensions import TypedDict

from ...crypto.records import InvalidRecord, verify
from ...knowledge.database import with_journals
from ...knowledge.embedding.model import read_card
from ...knowledge.index.catalogue import Catalogue
from ..errors import DamagedStore, FedkeError
from ..storage.clock import now
from ..storage.salvage import salvage
from ..storage.store import Store, opened
from .joining import load_identity, note_network, refuse_if_store_was_lost
from .paths import Home
from .settings import load_config

_OWN_TABLES = {
    "pending": "the lessons that waited for review",
    "llm_queue": "the runs that waited for the language model",
    "retracted_texts": "the list of texts that this node must not publish again",
    "access": "the access keys",
}


class Check(TypedDict):
    name: str
    ok: bool
    detail: str


def check(name: str, ok: bool, detail: str) -> Check:
    return {"name": name, "ok": ok, "detail": detail}


def check_store(store: Store) -> list[Check]:
    if not store.database.is_intact():
        return [check("store", False, f"It is damaged. {DamagedStore.ADVICE}")]
    count = bad = 0
    for page in store.everything():
        for data in page:
            count += 1
            try:
                verify(data)
            except InvalidRecord:
                bad += 1
    failed = f"{bad:,} of {count:,} records do not verify. {DamagedStore.ADVICE}"
    return [
        check("store", True, "SQLite finds it intact."),
        check("signatures", not bad, failed if bad else f"All {count:,} records verify."),
    ]


def check_stopped(home: Home, rebuild: bool = False) -> list[Check]:
    """All that needs neither the model, which may have to be fetched, nor a peer."""
    _require_store(home)
    stopped = check("node", True, "It is not running, so its model and connections were not checked.")
    with home.owned():
        load_identity(home)
        try:
            with opened(home.store) as store:
                checks = check_store(store)
                if all(each["ok"] for each in checks):
                    if network := store.network():
                        checks.append(_check_index(home, read_card(network).dimensions, rebuild))
                    else:
                        refuse_if_store_was_lost(home)
        except DamagedStore as error:
            checks = [check("store", False, str(error))]
    return [*checks, _check_settings(home), stopped]


def _check_index(home: Home, dimensions: int, rebuild: bool) -> Check:
    if rebuild:
        shutil.rmtree(home.index, ignore_errors=True)
    with closing(Catalogue(home.index, dimensions)) as catalogue:  # It empties a damaged one.
        is_built = "revision" in catalogue.notes()
    return check("index", True, "It is intact." if is_built else "The next start builds it from the records.")


def _check_settings(home: Home) -> Check:
    try:
        load_config(home, {})
    except FedkeError as error:
        return check("settings", False, str(error))
    return check("settings", True, "They are valid.")


def salvage_store(home: Home) -> list[Check]:
    """The damaged file is kept, and stays in place if no record of it can be read."""
    _require_store(home)
    with home.owned():
        fresh = home.store.with_name("salvaged.sqlite")
        for file in with_journals(fresh):
            file.unlink(missing_ok=True)
        with opened(fresh) as store:
            saved = salvage(home.store, store)
        if not saved.network:
            fresh.unlink()
            raise FedkeError(
                f"Too little of {home.store} can be read, so it is left as it was. Move it aside, and start "
                "with --bootstrap: the node keeps its identity, and fetches the records from its peers."
            )
        note_network(home, saved.network)  # Its founding record may be among those lost.
        home.former.mkdir(exist_ok=True)
        kept = home.former / f"damaged-{now()}.sqlite"
        for file, target in zip(with_journals(home.store), with_journals(kept), strict=True):
            if file.exists():
                file.rename(target)
        fresh.rename(home.store)
        shutil.rmtree(home.index, ignore_errors=True)
    detail = f"Saved {saved.records:,} records; peers send any others. The old file is {kept}."
    lost = (_OWN_TABLES.get(table, f"its table `{table}`") for table in saved.incomplete)
    return [
        check("store", True, detail),
        *(check("lost", False, f"Some or all of {what}, which no peer holds.") for what in lost),
    ]


def _require_store(home: Home) -> None:
    if not home.store.exists():
        refuse_if_store_was_lost(home)
        raise FedkeError(f"{home.folder} holds no records. `fedke start` founds or joins a network.")
