"""What a person told a node not to publish or serve. No peer can give that back, so a backup holds it."""

from typing import Annotated

from pydantic import BaseModel, Field

from ..storage.decisions import add_decisions, dump_decisions
from ..storage.store import Store
from .paths import Home, replacing
from .scrubbing import read_private_terms
from .settings import last_bound, load_config, remember_start

_SETTINGS = ("review", "own_model")
_Hex = Annotated[str, Field(pattern=r"^(?:[0-9a-f]{2})+$")]
_Count = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class Safeguards(BaseModel):
    """Ids and fingerprints are in hexadecimal. A backup from an earlier version has none of these."""

    private_terms: list[str] = []
    settings: dict[str, bool] = {}
    retracted: list[tuple[_Hex, bool]] = []
    opinions: list[tuple[_Hex, _Count, _Count, _Count, _Count]] = []  # This node's flags are among them.
    risky: list[tuple[_Hex, str]] = []

    @classmethod
    def of(cls, home: Home, store: Store) -> "Safeguards":
        config = load_config(home, {})
        rows = dump_decisions(store.database)
        settings = {name: value for name in _SETTINGS if (value := getattr(config, name)) is not None}
        terms = read_private_terms(home.private_terms)
        return cls.model_validate({"private_terms": terms, "settings": settings, **rows})

    def restore(self, home: Home, store: Store) -> None:
        """Adds to what the home has, which is newer."""
        if self.private_terms:
            terms = dict.fromkeys((*read_private_terms(home.private_terms), *self.private_terms))
            with replacing(home.private_terms) as file:
                file.write("".join(f"{term}\n" for term in terms).encode(errors="replace"))
        config = load_config(home, {})
        unset = [name for name in _SETTINGS if name in self.settings and getattr(config, name) is None]
        if unset:
            remember_start(home, {name: self.settings[name] for name in unset}, last_bound(home))
        add_decisions(store.database, self.model_dump())
