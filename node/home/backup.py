"""Backs up a home's key and safeguards, restores them, and takes a home out of its network."""

import base64
import json
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from ...crypto.identity import Identity
from ...crypto.records import Kind, verify
from ...knowledge.database import with_journals
from ..errors import FedkeError
from ..storage.clock import now
from ..storage.notices import note
from ..storage.store import opened
from .joining import (
    forget_network,
    load_identity,
    noted_network,
    refuse_if_store_was_lost,
    retire,
    write_identity,
)
from .logs import log_files
from .paths import Home, replacing
from .safeguards import Safeguards

_FORMAT = "fedke backup 1"


def write_backup(home: Home, path: Path) -> None:
    """The node may be running."""
    if not home.store.exists():
        refuse_if_store_was_lost(home)
        raise _in_no_network(home)
    with opened(home.store) as store:
        if not (network := store.network()):
            refuse_if_store_was_lost(home)
            raise _in_no_network(home)
        records = store.membership_records()
        backup = {
            "format": _FORMAT,
            "key": load_identity(home).secret.hex(),
            "network": network.id.hex(),
            "records": [base64.b64encode(record.encode()).decode() for record in records],
            "peers": {key.hex(): addresses for key, addresses in store.addresses.known().items()},
            "safeguards": Safeguards.of(home, store).model_dump(),
        }
        with replacing(path) as file:
            file.write(json.dumps(backup, indent=1).encode())
        with suppress(sqlite3.OperationalError):  # A full disk is when a backup is most wanted.
            note(store, "backup")


def restore_backup(home: Home, path: Path) -> bool:
    """Returns whether the node knows an address at which to find a peer."""
    try:
        backup = json.loads(path.read_bytes())
        if backup["format"] != _FORMAT:
            raise ValueError("another format")
        identity = Identity(bytes.fromhex(backup["key"]))
        records = [verify(base64.b64decode(record)) for record in backup["records"]]
        [network] = {record.network_id for record in records}
        peers = {bytes.fromhex(key): list(map(str, addresses)) for key, addresses in backup["peers"].items()}
        safeguards = Safeguards.model_validate(backup.get("safeguards", {}))
    except OSError as error:
        raise FedkeError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise FedkeError(f"{path} is not a file from `fedke backup`, or it is damaged.") from error
    with home.owned():
        other_key = home.key.exists() and load_identity(home).key != identity.key
        with opened(home.store) as store:
            present = founding.id if (founding := store.network()) else noted_network(home)
            if present and (other_key or present != network):
                raise FedkeError(f"{home.folder} belongs to another node. Set FEDKE_HOME to a new folder.")
            safeguards.restore(home, store)
            note(store, "backup")
            write_identity(home, identity)
            with store.database.write() as db:
                store.write(db, sorted(records, key=lambda record: record.kind != Kind.NETWORK))
            for key, addresses in (peers | store.addresses.known()).items():
                store.addresses.remember(key, addresses)
            return any(store.addresses.known().values())


def leave_network(home: Home, wipe: bool) -> None:
    """Deletes only what fedke wrote, since the folder is the user's choice and may hold other things."""
    if not (home.store.exists() or home.network.exists()):
        raise _in_no_network(home)
    with home.owned():
        if not wipe:
            with opened(home.store) as store:
                if network := store.network():
                    retire(home, store, network)
            if home.store.exists():  # Without its founding record. What it holds is still another network's.
                home.former.mkdir(exist_ok=True)
                home.store.rename(home.former / f"incomplete-{now()}.sqlite")
            forget_network(home)
            return
        for folder in (home.index, home.former, home.inbox, home.foresight, home.hook_notes):
            shutil.rmtree(folder, ignore_errors=True)
        for file in (
            *with_journals(home.store),
            *with_journals(home.receipts),
            *with_journals(home.ledger),
            *log_files(home),
            home.network,
            home.crash_log,
            home.last_start,
            home.stopped,
            home.certificate,
            home.token,
            home.dashboard,
            home.key,
        ):
            file.unlink(missing_ok=True)


def _in_no_network(home: Home) -> FedkeError:
    return FedkeError(f"{home.folder} is in no network. `fedke start` founds or joins one.")
