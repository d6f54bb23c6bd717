"""The live units with their scores and places, kept on disk so that a restart derives nothing again."""

import logging
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..database import Corrupt, Database, ids_starting, is_disk_trouble
from ..model.scope import Place
from ..model.vectors import Floats
from ..pool.settings import RULE_VERSION, Settings
from . import backlog, cued, doubtful, facets, judged, placing, search, tables
from .evidence import Evidence, Kin, gather, kin
from .graph_file import GraphFile, checksum
from .sections import Indexed, Repositories, Section
from .soundness import is_sound
from .tables import Entry, Voice
from .update import Updater

log = logging.getLogger(__name__)

_PAGE = 1024
_TOPIC_SIZE = 30
_MOST_ASKED_ABOUT = 1000
_GRAPH_FILES = {False: "graph.hnsw", True: "repositories.hnsw"}  # By whether their units have a repository.


@dataclass(frozen=True, slots=True)
class Summary:
    units: int
    pool: int
    digest: bytes  # Equal digests mean equal pools.


class Catalogue:
    """One thread at a time may update it, and any number may read."""

    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._file = folder / "catalogue.sqlite"
        self._seal = folder / "seal"  # The file's checksum, while it is closed.
        self._repositories = Repositories(dimensions)
        self._dimensions = dimensions
        self._updater: Updater | None = None
        self._graphs_lag = False
        self._asked_about: set[str] = set()  # Hashed names of repositories.
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            if is_disk_trouble(error):
                raise
            log.warning("Rebuilding the index: %s", error)
            shutil.rmtree(folder)
            self._open()

    def _open(self) -> None:
        self._folder.mkdir(exist_ok=True)
        sealed = self._seal.exists()
        if sealed and not (self._file.exists() and self._seal.read_bytes() == b"%d" % checksum(self._file)):
            raise sqlite3.DatabaseError("it changed while the node was stopped")
        self._seal.unlink(missing_ok=True)
        self._db = Database(self._file, durable=False)
        try:
            version = f"{tables.VERSION}.{RULE_VERSION}.{self._dimensions}"
            with self._db.write() as db:
                if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in tables.SCHEMA:
                        db.execute(statement)
                    _write_notes(db, {"version": version})
            if self.notes().get("version") != version:
                raise sqlite3.DatabaseError("another version wrote it")
            with self._db.read() as db:
                if not (sealed or is_sound(db)):
                    raise sqlite3.DatabaseError("it is damaged")
            self._summarise()
            self._graphs = {
                section: GraphFile(self._db, self._folder / name, self._dimensions, section)
                for section, name in _GRAPH_FILES.items()
            }
            self._tidy_graphs()
        except sqlite3.DatabaseError:
            self._db.close()
            raise

    def notes(self) -> dict[str, Any]:
        with self._db.read() as db:
            return dict(db.execute("SELECT name, value FROM notes"))

    @contextmanager
    def update(
        self, settings: Settings, notes: Mapping[str, Any], more_follow: bool = False
    ) -> Iterator[Updater]:
        """One transaction. The caller's `notes`, such as how far it has got, are saved with the changes.

        If `more_follow` at once, the new units join the graphs during the next update, on another core.
        """
        kept, self._updater = self._updater, None
        with ThreadPoolExecutor(1) as beside, self._db.write() as db:
            extending = beside.submit(self._extend_graphs) if self._graphs_lag else None
            updater = kept if kept and kept.settings == settings else Updater(db, self._dimensions, settings)
            if updater is not kept and self.notes().get("settings") != repr(settings):
                updater.start_over()
            yield updater
            updater.settle()
            _write_notes(db, {**notes, "settings": repr(settings)})
        self._updater, self._graphs_lag = updater, more_follow
        if extending:
            extending.result()
        if not more_follow:
            self._extend_graphs()
        self._summarise()
        self._tidy_graphs()

    def backlog_size(self) -> int:
        with self._db.read() as db:
            return backlog.size(db)

    def most_wanted(self, limit: int) -> list[int]:
        """Of the backlog. The repositories that callers have asked about come first."""
        with self._db.read() as db:
            return backlog.most_wanted(db, list(self._asked_about), limit)

    def note_interest(self, place: Place) -> None:
        if len(self._asked_about) > _MOST_ASKED_ABOUT:
            self._asked_about = set()
        self._asked_about.update(place.repository)

    def close(self) -> None:
        try:
            for graph in self._graphs.values():
                graph.close()
        finally:
            self._db.close()
        self._seal.write_text(str(checksum(self._file)))

    def forget_history(self) -> bool:
        return self._db.forget_history()

    def release_memory(self) -> None:
        self._db.release_memory()

    def discard(self) -> None:
        self._db.close()
        shutil.rmtree(self._folder)

    def search(
        self, text: str, vector: Floats | None, count: int, local: search.Preferences, place: Place
    ) -> list[search.Match]:
        """Among the units whose scope admits `place`, which is hashed."""
        self.note_interest(place)
        with self._db.read() as db:
            query = search.Query(text, vector, place)
            return search.search(db, self._sections_for(db, place), query, count, local)

    def holding(self, text: str, count: int, place: Place) -> list[Entry]:
        with self._db.read() as db:
            return search.holding(db, self._sections_for(db, place), search.Query(text, None, place), count)

    def cued(self, handles: Collection[str], place: Place) -> list[Entry]:
        self.note_interest(place)
        with self._db.read() as db:
            return cued.entries(db, handles, place)

    def vectors(self, units: Sequence[bytes]) -> tuple[Floats, Floats]:
        """A row a unit: its task, and that blended with its advice. Zeros for one that has gone."""
        query = "SELECT vectors FROM units JOIN contents USING (label) WHERE id = ?"
        gone = (bytes(2 * self._dimensions),)
        with self._db.read() as db:
            stored = [(db.execute(query, (unit,)).fetchone() or gone)[0] for unit in units]
        return tables.search_vectors(stored, self._dimensions)

    def judgements(self, unit: bytes) -> list[judged.Judged]:
        with self._db.read() as db:
            return judged.about(db, unit)

    def copies(self, fingerprint: bytes) -> list[Entry]:
        """Every member's live units with this text and scope, best first."""
        return self._entries("WHERE fingerprint = ? ORDER BY score DESC, id", (fingerprint,))

    def related(self, unit: bytes, count: int) -> list[bytes]:
        with self._db.read() as db:
            return search.related(db, self._sections(db), unit, self._dimensions, count)

    def topics(self) -> Iterator[list[Entry]]:
        """The whole pool in loose groups, each led by its best unit."""
        grouped: set[bytes] = set()
        offset = 0
        while page := self.browse(tables.Filter(), _PAGE, offset):
            offset += len(page)
            for leader in (entry for entry in page if entry.id not in grouped):
                others = [id_ for id_ in self.related(leader.id, _TOPIC_SIZE) if id_ not in grouped]
                grouped.update([leader.id, *others])
                yield [leader, *self.get(others)]

    def get(self, ids: Iterable[bytes]) -> list[Entry]:
        """Those that are live, in the order asked."""
        with self._db.read() as db:
            return [entry for id_ in ids for entry in tables.entries(db, "WHERE id = ?", (id_,))]

    def children(self, parents: Iterable[bytes]) -> list[Entry]:
        """The live units that were edited or merged from any of these."""
        with self._db.read() as db:
            query = "SELECT child FROM lineage WHERE parent = ?"
            return self.get(dict.fromkeys(child for id_ in parents for (child,) in db.execute(query, (id_,))))

    def descendants(self, units: Iterable[bytes]) -> list[bytes]:
        """The ids of their children and of all later generations, live or not."""
        query = """WITH RECURSIVE line (id) AS (
                       SELECT child FROM lineage WHERE parent = ?
                       UNION SELECT child FROM lineage JOIN line ON parent = line.id)
                   SELECT id FROM line"""
        with self._db.read() as db:
            return list(dict.fromkeys(id_ for unit in units for (id_,) in db.execute(query, (unit,))))

    def orphans(self) -> list[tuple[bytes, bytes]]:
        """Each parent that is not live, with a live unit that was made from it."""
        query = """SELECT lineage.parent, child FROM lineage CROSS JOIN units ON id = child
                   WHERE lineage.parent NOT IN (SELECT id FROM units)"""
        with self._db.read() as db:
            return db.execute(query).fetchall()

    def reasons_without_unit(self, author: bytes | None) -> list[tuple[bytes, bytes, bytes]]:
        """The id, author and unit of each report that has a note, and whose unit is not live."""
        query = """SELECT id, author, unit FROM reports INDEXED BY reports_with_notes
                   WHERE note != '' AND author BETWEEN ? AND ? AND unit NOT IN (SELECT id FROM units)"""
        with self._db.read() as db:
            return db.execute(query, ids_starting(author.hex() if author else "")).fetchall()

    def sample(self, author: bytes, newest: int, count: int) -> list[bytes]:
        """At random, among the author's `newest` units."""
        query = """SELECT id FROM (SELECT id FROM units WHERE author = ? ORDER BY label DESC LIMIT ?)
                   ORDER BY random() LIMIT ?"""
        with self._db.read() as db:
            return [unit for (unit,) in db.execute(query, (author, newest, count))]

    def units_by_author(self) -> dict[bytes, int]:
        with self._db.read() as db:
            return dict(db.execute("SELECT author, count(*) FROM units GROUP BY author"))

    def is_named_by(self, error: Exception) -> bool:
        return isinstance(error, Corrupt) and error.path == self._file

    def is_intact(self) -> bool:
        return self._db.is_intact()

    def browse(self, wanted: tables.Filter, limit: int, offset: int) -> list[Entry]:
        with self._db.read() as db:
            return tables.filtered(db, wanted, limit, offset)

    def suspects(self, faults: Collection[str], known: doubtful.Known) -> list[bytes]:
        with self._db.read() as db:
            return doubtful.suspects(db, faults, known)

    def sharing_a_task(self) -> list[list[bytes]]:
        with self._db.read() as db:
            return doubtful.sharing_a_task(db)

    def facets(self) -> tuple[list[facets.Repository], list[str]]:
        with self._db.read() as db:
            return facets.repositories(db), facets.frameworks(db)

    def history(self, unit: bytes) -> list[Voice]:
        with self._db.read() as db:
            return tables.all_reports(db, unit)

    def variants(self, unit: bytes, limit: int) -> list[Entry]:
        return self._entries("WHERE parent = ? ORDER BY score DESC, id LIMIT ?", (unit, limit))

    def cluster(self, unit: bytes, limit: int) -> list[Entry]:
        """Its leader comes first, and what is hidden last."""
        with self._db.read() as db:
            return self.get(placing.cluster_of(db, unit, limit))

    def cluster_keys(self, units: Sequence[bytes]) -> dict[bytes, bytes]:
        """Equal for the units of one cluster. A unit that is not live is left out."""
        with self._db.read() as db:
            return placing.cluster_keys(db, units)

    def same_advice(self, unit: bytes) -> list[Entry]:
        """This unit and every live copy of its advice, hidden or not, best first."""
        clause = "WHERE advice = (SELECT advice FROM units WHERE id = ?) ORDER BY score DESC, id"
        return self._entries(clause, (unit,))

    def starting_with(self, hex_prefix: str, limit: int) -> list[Entry]:
        return self._entries("WHERE id BETWEEN ? AND ? LIMIT ?", (*ids_starting(hex_prefix), limit))

    def voices(self, unit: bytes) -> list[Voice]:
        return self.evidence(unit).voices

    def evidence(self, unit: bytes) -> Evidence:
        with self._db.read() as db:
            (seat,) = db.execute("SELECT seat FROM units WHERE id = ?", (unit,)).fetchone() or (None,)
            return gather(db, unit, seat)

    def kin(self, unit: bytes) -> Kin:
        with self._db.read() as db:
            return kin(db, unit)

    def published_by(self, author: bytes, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        """The ids of the author's live units that have one of these texts."""
        query = "SELECT fingerprint, id FROM units WHERE fingerprint = ? AND author = ?"
        with self._db.read() as db:
            return dict(row for text in fingerprints for row in db.execute(query, (text, author)))

    def summary(self) -> Summary:
        """As of the last update. It never blocks."""
        return self._summary

    def _summarise(self) -> None:
        with self._db.read() as db:
            tally = placing.read_tally(db)
        self._summary = Summary(tally.units, tally.visible, tally.digest())

    def _entries(self, clause: str, values: Sequence[Any]) -> list[Entry]:
        with self._db.read() as db:
            return tables.entries(db, clause, values)

    def _sections(self, db: sqlite3.Connection) -> list[Section]:
        return [Indexed(db, kept.graph, section) for section, kept in self._graphs.items()]

    def _sections_for(self, db: sqlite3.Connection, place: Place) -> list[Section]:
        sections = self._sections(db)
        if place.everywhere:
            return sections
        own = self._repositories.named(db, place.repository) if place.repository else None
        return [sections[0], own] if own else sections[:1]

    def _extend_graphs(self) -> None:
        for graph in self._graphs.values():
            graph.extend()

    def _tidy_graphs(self) -> None:
        with self._db.read() as db:
            removed = db.execute("SELECT label, in_repository FROM removed").fetchall()
        for section, graph in self._graphs.items():
            graph.tidy([label for label, in_repository in removed if in_repository == section])
        if removed:
            with self._db.write() as db:
                db.execute("DELETE FROM removed")


def _write_notes(db: sqlite3.Connection, notes: Mapping[str, Any]) -> None:
    db.executemany("REPLACE INTO notes VALUES (?, ?)", notes.items())
