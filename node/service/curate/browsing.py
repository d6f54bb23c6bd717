"""Verbs that show the pool: list, show, history and topics."""

import builtins
import heapq
from itertools import groupby, islice
from operator import attrgetter
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ....knowledge.guidance.explaining import explanation
from ....knowledge.index.tables import Filter
from ....knowledge.model.scope import THIS_REPOSITORY, hashed_names, is_hashed, repository_name
from ....knowledge.pool.judgements import Claim
from ....knowledge.pool.utility import ONE, Flag, Report, from_others, rate, weights
from ....knowledge.safety.risks import risks_in
from ...storage.replica import Replica
from ..caller import Folder, GivenPlace, locate
from ..guide.library import Library
from ..views import UnitId, UnitView, find_member, find_unit, node_id, timestamp, unit_view
from .retiring import Candidates, Fault

Count = Annotated[int, Field(ge=0, le=2**31)]
_SHOWN_MEMBERS, _SHOWN_RELATED, _MOMENTS = 20, 5, 200


class VoiceView(TypedDict):
    member: str
    average: float  # Of its Δ.
    weight: float  # Falls once other seats go on reporting and this one does not.
    framework: str
    uses: int
    flag: Flag
    note: str
    time: str


class JudgementView(TypedDict):
    id: str
    claim: Claim
    unit: str
    by: str | None  # The newer unit, which refines or supersedes `unit`.
    member: str
    time: str


class OwnExperience(TypedDict):
    uses: int
    average: float


class Shown(UnitView):
    explanation: str  # Of its score, in one sentence.
    withdrawn: str  # Why this node does not serve it, if so.
    utility: float
    transferability: float
    verified: bool
    served: bool  # By this node.
    flagged: bool  # By this node.
    held: bool  # It looks risky, and no agent gets it from this node until it is approved.
    reports: list[VoiceView]
    judgements: list[JudgementView]
    concerns: list[str]  # Why it looks risky, if it does.
    own: OwnExperience | None
    cluster: list[UnitView]  # The others for its situation: the visible ones best first, then the hidden.
    related: list[UnitView]


class Junk(TypedDict):
    unit: UnitView
    kind: Fault
    reason: str


class Moment(TypedDict):
    time: str
    utility: float


class Topic(TypedDict):
    leader: UnitView
    others: list[UnitView]


class Browsing:
    """Its verb `list` hides the type of that name from its annotations."""

    def __init__(self, replica: Replica, library: Library) -> None:
        self._replica, self._library = replica, library

    def show(self, id: UnitId) -> Shown:
        """One unit, with the reports behind its score, its cluster and its topic."""
        catalogue, settings = self._replica.catalogue, self._replica.settings
        entry = find_unit(self._replica, id)
        evidence = catalogue.evidence(entry.id)
        reports = [voice.report for voice in evidence.voices]
        confirmed = from_others(evidence.confirmations, evidence.testimony.author_seat)
        rating = rate(reports, entry.lesson.verified, settings, confirmed)
        weighted = list(zip(evidence.voices, weights(reports, settings), strict=True))
        # A flag by its author, on a copy or on an earlier version counts as a flag, and not in the score.
        weighted += [(v, 0) for v in evidence.witnesses if v.report.flag and v not in evidence.voices]
        local = self._library.preferences()
        own, withdrawn = local.experience_of(entry), local.why_not_served(entry)
        held = self._library.is_held(entry)
        # A fix that gained its errors one by one has many versions, and they all say the same.
        versions = catalogue.kin(entry.id).versions
        cluster = catalogue.cluster(entry.id, _SHOWN_MEMBERS + len(versions))
        head = entry.parent or entry.id
        return {
            **unit_view(entry),
            "utility": rating.utility / ONE,
            "transferability": rating.transfer / ONE,
            "verified": entry.lesson.verified,
            "served": not (withdrawn or held),
            "held": held,
            "flagged": bool(own.flag),
            "withdrawn": withdrawn,
            "explanation": explanation(entry, evidence, withdrawn),
            "reports": [
                {
                    "member": node_id(voice.author),
                    "average": voice.report.average / ONE,
                    "weight": weight / ONE,
                    "framework": voice.report.framework,
                    "uses": voice.report.uses,
                    "flag": voice.report.flag,
                    "note": voice.report.note,
                    "time": timestamp(voice.time),
                }
                for voice, weight in weighted
            ],
            "judgements": [
                {
                    "id": each.id.hex(),
                    "claim": each.judgement.claim,
                    "unit": each.judgement.unit.hex(),
                    "by": each.judgement.by.hex() or None,
                    "member": node_id(each.author),
                    "time": timestamp(each.time),
                }
                for each in catalogue.judgements(entry.id)
                if each.judgement.claim != "refines" or each.judgement.unit not in versions[1:]
            ],
            "concerns": list(risks_in(entry.lesson)),
            "own": {"uses": own.uses, "average": (own.average or 0) / ONE} if own.uses or own.flag else None,
            "cluster": [unit_view(other) for other in cluster if other.id not in versions][:_SHOWN_MEMBERS],
            "related": [unit_view(other) for other in catalogue.get(catalogue.related(head, _SHOWN_RELATED))],
        }

    def topics(self, limit: Annotated[int, Field(ge=1, le=1000)] = 20) -> builtins.list[Topic]:
        """Related representatives, grouped loosely and led by the best score. Topics differ between nodes."""
        topics = islice(self._replica.catalogue.topics(), limit)
        return [
            {"leader": unit_view(leader), "others": list(map(unit_view, others))}
            for leader, *others in topics
        ]

    def history(self, id: UnitId) -> builtins.list[Moment]:
        """A unit's utility after each report, by the reporters' own clocks."""
        entry, settings = find_unit(self._replica, id), self._replica.settings
        by_seat = groupby(self._replica.catalogue.history(entry.id), attrgetter("seat"))
        voices = list(heapq.merge(*(list(own) for _, own in by_seat), key=attrgetter("time")))
        latest: dict[bytes, Report] = {}
        moments: builtins.list[Moment] = []
        for to_go, voice in zip(reversed(range(len(voices))), voices, strict=True):
            latest[voice.seat] = voice.report
            if to_go % (1 + len(voices) // _MOMENTS) == 0:
                utility = rate(list(latest.values()), entry.lesson.verified, settings).utility
                moments.append({"time": timestamp(voice.time), "utility": utility / ONE})
        return moments

    def junk(
        self,
        kinds: builtins.list[Fault] = ["junk"],  # noqa: B006
        days: Annotated[int, Field(ge=0, le=36_500, description="After which silence counts.")] = 90,
        limit: Count | None = None,
        offset: Count = 0,
    ) -> builtins.list[Junk]:
        """The units that may be worth retiring, and why. The kind `junk` is the first release's."""
        candidates = Candidates(self._replica, days).of_kinds(kinds)
        found = islice(candidates, offset, None if limit is None else offset + limit)
        return [{"unit": unit_view(entry), "kind": kind, "reason": reason} for entry, kind, reason in found]

    def list(
        self,
        limit: Count | None = None,
        offset: Count = 0,
        words: Annotated[str, Field(max_length=200, description="Only units that hold all of these.")] = "",
        author: str = "",
        framework: str = "",
        rating: Literal["helpful", "unrated", "harmful"] | None = None,
        order: Literal["score", "newest"] = "score",
        folded: Annotated[bool, Field(description="Also the units that are folded under another.")] = False,
        kind: Literal["fix", "rule", "workflow"] | None = None,
        repo: Annotated[str, Field(max_length=500, description="Only its units. `.` is the caller's.")] = "",
        folder: Folder = "",
        place: GivenPlace = None,
        served: Annotated[bool, Field(description="Only what this node would tell an agent.")] = False,
    ) -> builtins.list[UnitView]:
        """The pool: the representatives, best first."""
        key = find_member(self._replica, author).key if author else None
        names: tuple[str, ...] = ()
        if is_hashed(repo):  # As `facets` gives it.
            names = (repo,)
        elif repo:
            here = locate(folder, place).place.repository
            names = (
                here if repo == THIS_REPOSITORY or repository_name(repo) in here else (repository_name(repo),)
            )
            names = hashed_names(names or ("",), self._replica.membership.id)
        wanted = Filter(words, key, framework, rating, order == "newest", folded, kind or "", names)
        catalogue = self._replica.catalogue
        if not served:
            return list(map(unit_view, catalogue.browse(wanted, -1 if limit is None else limit, offset)))
        local = self._library.preferences()
        fit = (e for e in catalogue.browse(wanted, -1, 0) if not local.why_not_served(e))
        cleared = filter(self._library.may_reach_agents, fit)
        return list(map(unit_view, islice(cleared, offset, None if limit is None else offset + limit)))
