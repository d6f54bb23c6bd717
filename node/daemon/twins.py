"""Notices another node that signs with this node's key, as a copied home does, and shares flags with it.

Peers keep only a key's latest report on a unit. A copy that never heard of a flag would replace it with its
next feedback, so each twin takes over the other's flags, and signs its own again.
"""

from collections.abc import Sequence
from hashlib import sha256

from ...crypto.records import Kind, Record
from ...knowledge.guidance.experience import NO_EXPERIENCE
from ...knowledge.pool.settings import RULE_VERSION
from ...knowledge.pool.utility import Report, read_report
from ..home.paths import Home
from ..storage import unreported
from ..storage.clock import now
from ..storage.experience import Experiences
from ..storage.notices import note, noted
from ..storage.replica import Replica


class Twins:
    def __init__(self, home: Home, replica: Replica) -> None:
        self._home, self._replica, self._started = home, replica, now()
        self._position = replica.store.last_position()
        self._signed_here: set[bytes] = set()
        self._arrived: list[bytes] = []
        self._has_checked_home = self._has_spoken = False

    def signed_here(self, encoded: Sequence[bytes]) -> None:
        self._signed_here.update(sha256(record).digest() for record in encoded)

    def watch(self) -> None:
        if not self._has_checked_home:
            self._check_home()
        # A record is stored a moment before it is announced, so each is judged one round later.
        store = self._replica.store
        for record in store.get(self._arrived):
            digest = sha256(record.encode()).digest()
            if digest in self._signed_here:
                self._signed_here.discard(digest)
            elif record.payload is not None:
                self._heard(record)
        last = store.last_position()
        self._arrived = store.stored_between(self._position, last, self._replica.identity.key)
        self._position = last

    def _check_home(self) -> None:
        """Two idle twins would never hear of each other, so a home that was copied or moved speaks up."""
        place = f"{self._home.key.stat().st_ino} {self._home.folder}"
        if (before := noted(self._replica.store, "home")) != place:
            if before is not None:
                self._speak()
                self._has_spoken = False  # It must still answer a twin that starts later.
            note(self._replica.store, "home", place)
        self._has_checked_home = True

    def _speak(self) -> None:
        if not self._has_spoken and self._replica.may_publish():
            self._replica.publish([(Kind.MARKER, {"rule": RULE_VERSION})])
            self._has_spoken = True

    def _heard(self, record: Record) -> None:
        # An older one is this node's own past, coming back after a restore.
        if record.time > self._started:
            note(self._replica.store, "twin")
            self._speak()
        if report := read_report(record.body_if(Kind.FEEDBACK)):
            self._reconcile(report)

    def _reconcile(self, report: Report) -> None:
        experiences = Experiences(self._replica.store.database)
        with self._replica.store.database.write() as db:
            own = experiences.of([report.unit]).get(report.unit, NO_EXPERIENCE)
            if report.round < (own.round or 0) or not (report.flag or own.flag):
                return
            if report.flag or report.average == 0:  # As `flag --remove` signs.
                taken_over = own._replace(average=report.average, flag=report.flag, round=report.round)
                experiences.keep(db, {report.unit: taken_over})
            else:
                unreported.add(db, report.unit)
