"""Checks a home's store, whether or not its node runs, and saves what it can of a damaged one."""

import shutil
import sqlite3
from contextlib import closing

from typing_extensions import TypedDict

from ..crypto.records import InvalidRecord, verify
from .errors import DamagedStore, FedkeError
from .home import Home, with_journals
from .joining import load_identity
from .storage.replica import now
from .storage.salvage import salvage
from .storage.store import Store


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


def check_stopped(home: Home) -> list[Check]:
    _require_store(home)
    stopped = check("node", False, "It is not running. Start it to check its index, model and connections.")
    with home.owned():
        load_identity(home)
        try:
            with closing(Store(home.store)) as store:
                return [*check_store(store), stopped]
        except DamagedStore as error:
            return [check("store", False, str(error)), stopped]


def salvage_store(home: Home) -> Check:
    """The damaged file is kept, and is replaced only by one that can start a node."""
    _require_store(home)
    with home.owned():
        fresh = home.store.with_name("salvaged.sqlite")
        for file in with_journals(fresh):
            file.unlink(missing_ok=True)
        try:
            with closing(Store(fresh)) as store:
                saved, network = salvage(home.store, store), store.network()
        except sqlite3.OperationalError as error:
            raise FedkeError(f"Cannot write {fresh}: {error}. Free some space.") from error
        if not (network and network.payload):
            fresh.unlink()
            raise FedkeError(
                f"Too little of {home.store} can be read, so it is left as it was. Move it aside, and start "
                "with --bootstrap: the node keeps its identity, and fetches the records from its peers."
            )
        home.former.mkdir(exist_ok=True)
        kept = home.former / f"damaged-{now()}.sqlite"
        for file, target in zip(with_journals(home.store), with_journals(kept), strict=True):
            if file.exists():
                file.rename(target)
        fresh.rename(home.store)
        shutil.rmtree(home.index, ignore_errors=True)
    detail = f"Saved {saved:,} records; peers send any others once the node starts. The old file is {kept}."
    return check("store", True, detail)


def _require_store(home: Home) -> None:
    if not home.store.exists():
        raise FedkeError(f"{home.folder} holds no records. `fedke start` founds or joins a network.")
