"""Orders lessons that give different advice for one situation, where nobody has judged between them."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..index.tables import Entry

# "Deploy with `make ship`" resembles a request a little more or less than "Deploy with `./release`" does.
# That is chance, and says nothing of which is right today.
_NEARLY_EQUAL = 0.1
_CONSIDERED = 8


def newer_first(
    ranked: Iterable[tuple[float, Entry]], cluster_keys: Callable[[Sequence[bytes]], Mapping[bytes, bytes]]
) -> list[Entry]:
    """Best first, each once."""
    best: dict[bytes, tuple[float, Entry]] = {}
    for merit, entry in sorted(ranked, key=lambda pair: -pair[0]):
        best.setdefault(entry.id, (merit, entry))
    waiting, ordered = list(best.values()), list[Entry]()
    keys = cluster_keys(list(best)[: 2 * _CONSIDERED]) if len(best) > 1 else {}
    while waiting and len(ordered) < _CONSIDERED:
        merit, first = chosen = waiting[0]
        for other in waiting[1:_CONSIDERED]:
            its_merit, entry = other
            is_level = merit - its_merit <= _NEARLY_EQUAL and _standing(entry) >= _standing(first)
            is_rival = entry.id in keys and keys[entry.id] == keys.get(first.id)
            if is_rival and is_level and entry.time > chosen[1].time:
                chosen = other
        waiting.remove(chosen)
        ordered.append(chosen[1])
    return ordered + [entry for _, entry in waiting]


def _standing(entry: Entry) -> tuple[int, ...]:
    return entry.pinned, entry.score, entry.confirmations
