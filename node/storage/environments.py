"""What a person chose for each of the world model's environments."""

from typing_extensions import TypedDict

from ...knowledge.database import Database


class Switches(TypedDict):
    remember: bool
    share: bool
    precision: float


def saved_switches(database: Database) -> dict[str, Switches]:
    with database.read() as db:
        return {
            name: {"remember": bool(remember), "share": bool(share), "precision": precision}
            for name, remember, share, precision in db.execute("SELECT * FROM environments")
        }


def save_switches(database: Database, environment: str, switches: Switches) -> None:
    with database.write() as db:
        db.execute(
            "REPLACE INTO environments VALUES (:name, :remember, :share, :precision)",
            {"name": environment, **switches},
        )
