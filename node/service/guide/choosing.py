"""Which lessons each moment calls for, best first. Most of the time, none."""

from collections.abc import Collection, Iterable

from ....knowledge.guidance.render import tokens_in
from ....knowledge.guidance.rivals import newer_first
from ....knowledge.index.cued import error_handle
from ....knowledge.index.search import Match
from ....knowledge.index.tables import Entry
from ....knowledge.matching.actions import Intent
from ....knowledge.matching.errors import SeenError, error_cues, read_error
from ....knowledge.matching.requests import answers_error, answers_request, is_terse, subject_of
from ....knowledge.model.scope import Place, fit
from .library import Library

REACH = 12  # Search results to judge, since many that resemble a text are no answer to it.
# The least relevance. A request seldom resembles the rule that it needs, so rank says more than this does.
# A rule is short, and one of this repository is never wrong, so the nearest few are worth a guess.
_RULE_FOR_REQUEST, _RULE_FOR_EDIT, _RULE_OF_ANY_REPOSITORY = 0.22, 0.4, 0.45
_RUNNER_UP = 0.9  # A second fix is offered only if it fits the error nearly as well as the best.
_HEAD_START = 0.15  # Brings a search result, or a rule whose cue matched, level with rules scored by words.
_SPARE_TOKENS = 300
_FEW_CUED = 3
_EDIT_CHARS = 600


class Choosing:
    """For one call. `said` are the units that its conversation has heard."""

    def __init__(self, library: Library, place: Place, said: Collection[bytes] = ()) -> None:
        self._library, self._place, self._said = library, place, said

    def brief(self, tokens: int) -> list[Entry]:
        """A few more than fit. A rule about a package is left out unless the place is known to use that."""
        chosen = []
        for rule in self._unsaid(self._library.rules(self._place).for_brief):
            if tokens > -_SPARE_TOKENS and not fit(rule.lesson.scope, self._place).conditions:
                chosen.append(rule)
                tokens -= min(tokens_in("".join((*rule.lesson.lines, rule.lesson.why))), _SPARE_TOKENS)
        return chosen

    def for_text(self, text: str, count: int, matches: list[Match] | None = None) -> list[Entry]:
        """For a caller who does not say whether the text is a request or a tool's output."""
        seen = read_error(text, failed=None)
        return self.for_error(seen) if seen and seen.signature else self.for_request(text, count, matches)

    def for_request(self, text: str, count: int, matches: list[Match] | None = None) -> list[Entry]:
        """A request may quote an error, in whole or in part. `matches` saves a second search."""
        quoted = read_error(text, failed=True)
        chosen = self._fixes(quoted) if quoted else []
        ranked = [] if is_terse(text) else self._rules_for(text, _RULE_FOR_REQUEST)
        if matches is None:
            matches = self._library.search(text, count + REACH, self._place)
        for match in matches:
            if answers_request(match.entry.lesson, text, match.relevance):
                ranked.append((match.merit + _HEAD_START, match.entry))
        return self._unsaid(chosen + newer_first(ranked, self._library.cluster_keys))

    def for_error(self, seen: SeenError) -> list[Entry]:
        if fixes := self._fixes(seen):
            return self._unsaid(fixes)
        signature = seen.signature
        if not signature or not self._is_named_in_prose(signature):
            return []
        matches = self._library.search(signature, REACH, self._place)
        ranked = [
            (m.merit, m.entry) for m in matches if answers_error(m.entry.lesson, signature, m.relevance)
        ]
        return self._unsaid(newer_first(ranked, self._library.cluster_keys))

    def _is_named_in_prose(self, signature: str) -> bool:
        """A lesson in prose must name the error's subject. Few do, and finding out takes no embedding."""
        if subject := subject_of(signature):
            found = self._library.holding(subject, REACH, self._place)
        else:
            found = [m.entry for m in self._library.search(signature, REACH, self._place, by_meaning=False)]
        return any(not error_cues(entry.lesson) for entry in found)

    def cued_by(self, intent: Intent) -> list[Entry]:
        """The lessons whose cues name this action, said or not. A fix waits for its error."""
        found = self._library.cued(intent.handles, self._place) if intent.handles else []
        ranked = [
            (intent.specificity(entry.lesson.when), entry) for entry in found if entry.lesson.kind != "fix"
        ]
        ranked.sort(key=lambda pair: (pair[0], *_standing(pair[1])), reverse=True)
        return [entry for specificity, entry in ranked if specificity]

    def for_action(self, intent: Intent, cued: list[Entry], content: str, guesses: int) -> list[Entry]:
        """Where many rules name `*.py`, or none names the file, what is being written decides.

        At most `guesses` rules are chosen in that way.
        """
        cued = self._unsaid(cued)
        exact = [entry for entry in cued if intent.specificity(entry.lesson.when) > 1]
        chosen = cued if len(cued) <= _FEW_CUED else exact
        if guesses and intent.paths and self._unsaid(self._library.rules(self._place).entries):
            text = "\n".join((*intent.paths[:5], content[:_EDIT_CHARS]))
            ranked = self._rules_for(text, _RULE_FOR_EDIT, favoured={entry.id for entry in cued})
            chosen = chosen + [entry for _, entry in ranked if entry not in chosen][:guesses]
        return self._unsaid(chosen)

    def _fixes(self, seen: SeenError) -> list[Entry]:
        candidates = self._library.cued([error_handle(handle) for handle in seen.handles], self._place)
        fits = [(seen.fit(entry.lesson), entry) for entry in candidates]
        fits = [(score, entry) for score, entry in fits if score and self._library.stand_in(entry)]
        best = max((score for score, _ in fits), default=0)
        near = [(score, entry) for score, entry in fits if score >= _RUNNER_UP * best]
        near.sort(key=lambda pair: (pair[0], *_standing(pair[1])), reverse=True)
        return [entry for _, entry in near]

    def _rules_for(
        self, text: str, least: float, favoured: Collection[bytes] = ()
    ) -> list[tuple[float, Entry]]:
        rules = self._library.rules(self._place)
        if not (unsaid := self._unsaid(rules.entries)):
            return []
        relevance = rules.relevance(text, self._library.embed(text))
        ranked = []
        for rule in unsaid:
            score = relevance[rule.id] + _HEAD_START * (rule.id in favoured)
            if score >= (least if rule.lesson.scope.repo_ids else _RULE_OF_ANY_REPOSITORY):
                ranked.append((score, rule))
        return sorted(ranked, key=lambda pair: -pair[0])

    def _unsaid(self, entries: Iterable[Entry]) -> list[Entry]:
        return list({entry.id: entry for entry in entries if entry.id not in self._said}.values())


def _standing(entry: Entry) -> tuple[int, ...]:
    """Among lessons that match equally well. All else equal, the newer leads."""
    return entry.pinned, entry.score, entry.confirmations, bool(entry.lesson.scope), entry.time
