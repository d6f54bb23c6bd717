"""Gets a home folder into a network: it founds one, joins one, or resumes the one that it is in."""

import json
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ...crypto.identity import Identity
from ...crypto.membership import Membership, Refusal
from ...crypto.records import Kind, Record, sign
from ...crypto.seats import guest_join_body, join_body
from ...crypto.tickets import Ticket, parse_ticket
from ...gossip.door import Welcome, knock
from ...gossip.errors import Refused, Unreachable
from ...gossip.host import Host
from ...knowledge.embedding.model import ModelCard, read_card
from ...knowledge.model.unit import UNIT_KINDS, unit_in
from ...knowledge.pool.settings import Settings
from ..errors import FedkeError
from ..storage.clock import now
from ..storage.notices import note
from ..storage.store import Store
from .paths import Home, replacing

Say = Callable[[str], None]


def load_identity(home: Home) -> Identity:
    if not home.key.exists():
        if home.store.exists():
            raise FedkeError(
                f"{home.key} is missing, but the folder holds records. "
                "Put the key back with `fedke restore`, or set FEDKE_HOME to a new folder."
            )
        write_identity(home, Identity.generate())
    try:
        return Identity(bytes.fromhex(home.key.read_text()))
    except ValueError as error:
        raise FedkeError(
            f"{home.key} is damaged. Move it aside, and run `fedke restore` with a backup."
        ) from error


def write_identity(home: Home, identity: Identity) -> None:
    with replacing(home.key) as file:
        file.write(identity.secret.hex().encode() + b"\n")


def read_bootstrap(text: str | None) -> Ticket | list[str] | None:
    """A ticket, or one or more bare multiaddrs."""
    if text is None:
        return None
    text = text.strip().strip("'\"")
    return text.replace(",", " ").split() if text.startswith("/") else parse_ticket(text)


def stored_membership(store: Store) -> Membership | None:
    network = store.network()
    return Membership(network, store.membership_records()) if network else None


def noted_network(home: Home) -> bytes | None:
    try:
        return bytes.fromhex(home.network.read_text()) if home.network.exists() else None
    except ValueError as error:
        raise FedkeError(f"{home.network} is damaged. Delete it, and it is written again.") from error


def note_network(home: Home, network: bytes) -> None:
    if noted_network(home) == network:  # So that a node can start on a full disk.
        return
    # An agent that was still attached to the network that this home left may have handed over runs since.
    if any(not left.name.startswith(_short(network)) for left in home.former.glob("*-left")):
        _set_inbox_aside(home, "after-leaving")
    with replacing(home.network) as file:
        file.write(network.hex().encode())


def forget_network(home: Home) -> None:
    """Sets aside what was meant for it."""
    if network := noted_network(home):
        home.former.mkdir(exist_ok=True)
        (home.former / f"{_short(network)}-left").touch()
        _set_inbox_aside(home, _short(network))
    home.receipts.unlink(missing_ok=True)
    home.ledger.unlink(missing_ok=True)
    shutil.rmtree(home.index, ignore_errors=True)
    home.network.unlink(missing_ok=True)


def _set_inbox_aside(home: Home, name: str) -> None:
    if home.inbox.exists():
        home.inbox.rename(home.former / f"{name}-{now()}-inbox")


def _short(network: bytes) -> str:
    return network.hex()[:12]


def refuse_if_store_was_lost(home: Home) -> None:
    """A service that restarts would otherwise found an empty network, and look healthy."""
    if home.network.exists():
        raise FedkeError(
            f"{home.store} is missing or incomplete, but this home is in a network.\n"
            "Start with --bootstrap and a member's address, or run `fedke restore` with a backup; "
            "`fedke leave` lets it start afresh."
        )


def found(store: Store, identity: Identity, card: ModelCard, is_open: bool) -> Record:
    network = sign(
        identity, Kind.NETWORK, {"open": is_open, "model": card.body()}, network=b"", after=None, time=now()
    )
    settings = sign(identity, Kind.SETTINGS, Settings().body(), network=network.id, after=network, time=now())
    with store.database.write() as db:
        store.write(db, [network, settings])
    return network


class Visit:
    """One attempt to get in at a bootstrap address. Nothing is stored unless a member lets this node in."""

    def __init__(self, home: Home, store: Store, identity: Identity, bootstrap: Ticket | list[str]) -> None:
        self._identity = identity
        self._ticket = bootstrap if isinstance(bootstrap, Ticket) else None
        self._addresses = bootstrap.addresses if isinstance(bootstrap, Ticket) else bootstrap
        self._current = stored_membership(store)
        self._latest = store.latest_by(identity.key)
        self._shown: Sequence[Record] = ()
        self._revoked = False  # As a door has said. A node that was away has no record of it.
        # Only a founder that nobody has joined may move to another network.
        current = self._current
        self._lost = None if current else noted_network(home)  # The network whose store is gone.
        self._bound_to = current.id if current and current.members.keys() != {identity.key} else self._lost
        if self._ticket and self._bound_to not in (None, self._ticket.network):
            raise FedkeError(
                "That ticket is for another network, and a home folder belongs to one. "
                "Set FEDKE_HOME to a new folder for it, or run `fedke leave` first."
            )

    async def knock(self, host: Host, say: Say) -> Welcome | None:
        """None if this node is a member already, and nobody answers at that address."""
        network = self._ticket.network if self._ticket else self._bound_to
        try:
            return await knock(host, self._addresses, network, self._credentials)
        except Refused as error:
            if error.reason is not Refusal.REVOKED or self._revoked or not self._ticket:
                raise
            self._revoked = True
            return await self.knock(host, say)
        except Unreachable as error:
            if not (
                self._current and self._current.id == network and self._current.is_member(self._identity.key)
            ):
                raise
            say(f"{str(error).splitlines()[0]} Resuming with the peers that this node remembers.")
            return None

    def settle(self, home: Home, store: Store, welcome: Welcome, say: Say) -> Store:
        """Stores the admission. Returns the store to use from now on, which is new after a move."""
        if self._current and self._current.id != welcome.network.id:
            _put_away(home, store, self._current.network, say)
            store = Store(home.store)
        with store.database.write() as db:
            store.write(db, [welcome.network, *welcome.records, *self._shown])
        store.addresses.remember(welcome.peer, welcome.addresses)
        if self._revoked:  # Until it hears of the revoke, its old join still looks current.
            note(store, "refused", "")
        return store

    def _credentials(self, network: bytes) -> Sequence[Record]:
        identity, ticket = self._identity, self._ticket
        current = self._current if self._current and self._current.id == network else None
        seated = current.members[identity.key] if current and current.is_member(identity.key) else None
        # A guest trades up to a seat. A key that has one spends a second ticket only if the door refuses it.
        if current and seated and (not ticket or (seated.seat and not self._revoked)):
            self._shown = current.credentials(identity.key)
            return self._shown
        if self._lost and not ticket:
            return ()  # The members know this key, and give its credentials back.
        body = join_body(ticket.invite, ticket.seat, identity.key) if ticket else guest_join_body()
        join = sign(
            identity, Kind.JOIN, body, network=network, after=self._latest if current else None, time=now()
        )
        self._shown = [*ticket.authority, join] if ticket else [join]
        return self._shown


def _put_away(home: Home, store: Store, network: Record, say: Say) -> None:
    lessons = retire(home, store, network)
    if lessons:
        say(
            f"This node's lessons were not carried over. "
            f"To sign them anew here, run: fedke add {shlex.quote(str(lessons))}"
        )


def retire(home: Home, store: Store, network: Record) -> Path | None:
    """Closes the store and moves it to `former/`. Returns a file of this node's own lessons, if any."""
    home.former.mkdir(exist_ok=True)
    name = f"{_short(network.id)}-{now()}"
    dimensions = read_card(network).dimensions
    own = load_identity(home).key
    units = [unit_in(record, dimensions) for record in store.of_kinds(UNIT_KINDS) if record.author == own]
    lessons = [unit.lesson for unit in units if unit]
    file = home.former / f"{name}.jsonl"
    if lessons:
        with replacing(file) as output:
            output.writelines(json.dumps(lesson.to_json()).encode() + b"\n" for lesson in lessons)
    store.close()
    home.store.rename(home.former / f"{name}.sqlite")
    note_network(home, network.id)
    forget_network(home)
    return file if lessons else None
