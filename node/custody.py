"""Backs up a home's key, restores it, and takes a home out of its network."""

import base64
import json
import shutil
from contextlib import closing
from pathlib import Path

from ..crypto.identity import Identity
from ..crypto.records import verify
from .errors import FedkeError
from .home import Home, replacing
from .joining import load_identity, retire, write_identity
from .storage.store import Store

_FORMAT = "fedke backup 1"


def write_backup(home: Home, path: Path) -> None:
    """It only reads the store, so the node may be running."""
    _require_network(home)
    with closing(Store(home.store)) as store:
        records = store.membership_records()
        backup = {
            "format": _FORMAT,
            "key": load_identity(home).secret.hex(),
            "records": [base64.b64encode(record.encode()).decode() for record in records],
            "peers": {key.hex(): addresses for key, addresses in store.peer_addresses().items()},
        }
    with replacing(path) as file:
        file.write(json.dumps(backup, indent=1).encode())


def restore_backup(home: Home, path: Path) -> None:
    try:
        backup = json.loads(path.read_bytes())
        if backup["format"] != _FORMAT:
            raise ValueError("another format")
        identity = Identity(bytes.fromhex(backup["key"]))
        records = [verify(base64.b64decode(record)) for record in backup["records"]]
        [network] = {record.network_id for record in records}
        peers = {bytes.fromhex(key): list(map(str, addresses)) for key, addresses in backup["peers"].items()}
    except OSError as error:
        raise FedkeError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise FedkeError(f"{path} is not a file from `fedke backup`, or it is damaged.") from error
    with home.owned():
        other_key = home.key.exists() and load_identity(home).key != identity.key
        with closing(Store(home.store)) as store:
            if (present := store.network()) and (other_key or present.id != network):
                raise FedkeError(f"{home.folder} belongs to another node. Set FEDKE_HOME to a new folder.")
            write_identity(home, identity)
            with store.database.write() as db:
                store.write(db, records)
            for key, addresses in (peers | store.peer_addresses()).items():
                store.remember_addresses(key, addresses)


def leave_network(home: Home, wipe: bool) -> None:
    """Deletes only what fedke wrote, since the folder is the user's choice and may hold other things."""
    _require_network(home)
    with home.owned():
        if not wipe:
            store = Store(home.store)
            if network := store.network():
                retire(home, store, network)
            return
        for folder in (home.index, home.former, home.inbox, home.foresight, home.hook_notes):
            shutil.rmtree(folder, ignore_errors=True)
        for path in (
            home.store,
            home.receipts,
            home.log,
            home.crash_log,
            home.last_start,
            home.certificate,
            home.token,
            home.dashboard,
            home.key,
        ):
            for file in home.folder.glob(f"{path.name}*"):  # With write-ahead logs and rotated copies.
                file.unlink()


def _require_network(home: Home) -> None:
    if not home.store.exists():
        raise FedkeError(f"{home.folder} is in no network. `fedke start` founds or joins one.")
