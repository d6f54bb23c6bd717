"""The store's schema, as named steps. A released step is never changed: a later one is added."""

from ...knowledge.database import Database
from ..errors import FedkeError

MIGRATIONS = {
    "records": (
        # `revision` rises whenever a row is written, so the index can follow payloads that come or go.
        """CREATE TABLE records (
            position INTEGER PRIMARY KEY, revision INTEGER NOT NULL UNIQUE, id BLOB NOT NULL UNIQUE,
            format INTEGER NOT NULL, kind TEXT NOT NULL, critical INTEGER NOT NULL, author BLOB NOT NULL,
            sequence INTEGER NOT NULL, previous BLOB NOT NULL, time INTEGER NOT NULL,
            header BLOB NOT NULL, signature BLOB NOT NULL, payload BLOB)""",
        "CREATE INDEX records_by_author ON records (author, sequence)",
        "CREATE INDEX records_by_kind ON records (kind)",
        "CREATE INDEX critical_records ON records (format, kind) WHERE critical",
        "CREATE INDEX bare_headers ON records (id) WHERE payload IS NULL",
        "CREATE TABLE peers (key BLOB PRIMARY KEY, addresses TEXT NOT NULL)",
    ),
    # The tables from here on are this node's own, and never leave it.
    "publishing": (
        "CREATE TABLE retracted_texts (fingerprint BLOB PRIMARY KEY) WITHOUT ROWID",
        "CREATE TABLE origins (run TEXT, unit BLOB, PRIMARY KEY (run, unit)) WITHOUT ROWID",
        "CREATE INDEX origins_by_unit ON origins (unit)",
        """CREATE TABLE pending (
            fingerprint BLOB PRIMARY KEY, time INTEGER NOT NULL, run TEXT NOT NULL, lesson TEXT NOT NULL)""",
    ),
    "experience": (
        """CREATE TABLE outcomes (
            id TEXT PRIMARY KEY, time INTEGER NOT NULL, task BLOB, guided INTEGER NOT NULL,
            outcome REAL NOT NULL, baseline REAL)""",
        "CREATE INDEX outcomes_by_time ON outcomes (guided, time)",
        """CREATE TABLE experience (
            unit BLOB PRIMARY KEY, average INTEGER NOT NULL, uses INTEGER NOT NULL, harms INTEGER NOT NULL,
            round INTEGER NOT NULL) WITHOUT ROWID""",
        "CREATE TABLE forgers (author BLOB PRIMARY KEY, unit BLOB NOT NULL) WITHOUT ROWID",
        """CREATE TABLE unjudged (
            run TEXT PRIMARY KEY, time INTEGER NOT NULL, task BLOB, receipts TEXT NOT NULL,
            review INTEGER NOT NULL)""",
        """CREATE TABLE if_successful (
            run TEXT, fingerprint BLOB, lesson TEXT NOT NULL, PRIMARY KEY (run, fingerprint))""",
        "CREATE INDEX if_successful_by_text ON if_successful (fingerprint)",
    ),
    "language model": (
        # `run` is redacted, and is dropped once it is distilled.
        """CREATE TABLE llm_queue (
            digest BLOB NOT NULL UNIQUE, state TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, error TEXT,
            run_id TEXT NOT NULL, review INTEGER NOT NULL, run TEXT)""",
        "CREATE INDEX unfinished_runs ON llm_queue (state, attempts) WHERE state != 'done'",
        "CREATE TABLE llm_tokens (prompt INTEGER NOT NULL, reply INTEGER NOT NULL)",
        "INSERT INTO llm_tokens VALUES (0, 0)",
        "CREATE TABLE merge_attempts (parents BLOB PRIMARY KEY) WITHOUT ROWID",
    ),
    "foresight": (
        """CREATE TABLE environments (
            name TEXT PRIMARY KEY, remember INTEGER NOT NULL, share INTEGER NOT NULL,
            precision REAL NOT NULL)""",
    ),
    "access": ("CREATE TABLE access (name TEXT PRIMARY KEY, digest BLOB NOT NULL)",),
    # From a list of receipts to the units that the run followed on each.
    "credit": (
        "UPDATE unjudged SET receipts = (SELECT json_group_object(value, NULL) FROM json_each(receipts))",
    ),
    # Derived from the records, and filled in when the replica opens.
    "retracts": (
        """CREATE TABLE retracts (
            id BLOB PRIMARY KEY, target BLOB NOT NULL, author BLOB NOT NULL, by_author INTEGER NOT NULL,
            successor BLOB, holds INTEGER NOT NULL) WITHOUT ROWID""",
        "CREATE INDEX retracts_by_target ON retracts (target, holds)",
        "CREATE TABLE missing (id BLOB PRIMARY KEY) WITHOUT ROWID",
    ),
    # A text that only an edit replaced may come back by another edit.
    "undoing edits": ("ALTER TABLE retracted_texts ADD COLUMN superseded INTEGER NOT NULL DEFAULT 0",),
    # Units on which this node's report was erased for the reason that it gave.
    "erased reasons": ("CREATE TABLE unreported (unit BLOB PRIMARY KEY) WITHOUT ROWID",),
    "continued runs": ("CREATE INDEX pending_by_run ON pending (run)",),
    "drafts": (
        # `client` is the access key's name, or empty for this machine. `other` is the unit that it judges.
        "ALTER TABLE pending ADD COLUMN client TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE pending ADD COLUMN doubt TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE pending ADD COLUMN relation TEXT NOT NULL DEFAULT 'new'",
        "ALTER TABLE pending ADD COLUMN other BLOB",
        "CREATE TABLE approved_drafts (draft BLOB PRIMARY KEY, unit BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE confirmed (run TEXT, unit BLOB, PRIMARY KEY (run, unit)) WITHOUT ROWID",
        # Hashes of the errors and candidate fixes that runs showed.
        """CREATE TABLE sightings (
            key BLOB, run TEXT, repository TEXT NOT NULL, PRIMARY KEY (key, run)) WITHOUT ROWID""",
        "CREATE TABLE agreed (key BLOB PRIMARY KEY, fingerprint BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE risky (unit BLOB PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID",
    ),
    "own model": (
        # `writer` is empty for the node's own language model. `due` is when a run stops waiting for another.
        "ALTER TABLE llm_queue ADD COLUMN writer TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE llm_queue ADD COLUMN client TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE llm_queue ADD COLUMN moments TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE llm_queue ADD COLUMN trusted INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE llm_queue ADD COLUMN due INTEGER",
        "CREATE TABLE spending (day TEXT PRIMARY KEY, tokens INTEGER NOT NULL) WITHOUT ROWID",
        # A home that held records before this step never agreed to spend its agents' tokens.
        "CREATE TABLE predates_own_model (told INTEGER NOT NULL)",
        "INSERT INTO predates_own_model SELECT 0 WHERE EXISTS (SELECT 1 FROM records)",
    ),
    "notices": ("CREATE TABLE notices (name TEXT PRIMARY KEY, time INTEGER NOT NULL, detail TEXT NOT NULL)",),
    "comparisons": (
        "ALTER TABLE experience ADD COLUMN runs_with REAL NOT NULL DEFAULT 0",
        "ALTER TABLE experience ADD COLUMN wins_with REAL NOT NULL DEFAULT 0",
        "ALTER TABLE experience ADD COLUMN runs_without REAL NOT NULL DEFAULT 0",
        "ALTER TABLE experience ADD COLUMN wins_without REAL NOT NULL DEFAULT 0",
        "CREATE TABLE credited (receipt TEXT, unit BLOB, PRIMARY KEY (receipt, unit)) WITHOUT ROWID",
    ),
}


def refuse_later_version(applied: set[str]) -> None:
    if applied - MIGRATIONS.keys():
        raise FedkeError("A later version of fedke wrote this home folder. Upgrade fedke to open it.")


def migrate(database: Database) -> None:
    """All or nothing."""
    with database.write() as db:
        db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        applied = {name for (name,) in db.execute("SELECT name FROM migrations")}
        refuse_later_version(applied)
        for name, statements in MIGRATIONS.items():
            if name not in applied:
                for statement in statements:
                    db.execute(statement)
                db.execute("INSERT INTO migrations VALUES (?)", (name,))
