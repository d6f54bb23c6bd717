"""Says in words why a unit has its score, and why it is withdrawn."""

from ..index.evidence import Evidence
from ..index.tables import Entry
from ..pool.utility import ONE, from_others
from ..reading.words import shorten

_REASON_CHARS, _MOST_REASONS = 200, 2


def reasons_given(evidence: Evidence) -> list[str]:
    """For its flags, each on one line."""
    notes = [report.note for report in evidence.testimony.reports.values() if report.flag and report.note]
    return list(dict.fromkeys(shorten(" ".join(note.split()), _REASON_CHARS) for note in notes))


def why_withdrawn(entry: Entry, evidence: Evidence) -> str:
    """By the whole team. Empty if it is not."""
    reports = evidence.testimony.reports.values()
    if entry.withdrawal == "harm":
        runs, members = sum(each.uses for each in reports), sum(each.uses > 0 for each in reports)
        return (
            f"{_counted(runs, 'run')} by {_counted(members, 'member')} followed it, and went worse than "
            "runs without it; it is still tried now and then"
        )
    if not entry.withdrawal:
        return ""
    flags = sum(bool(each.flag) for each in reports)
    who = "its author" if entry.withdrawal == "author" else _counted(flags, "member")
    return with_reasons(f"{who} flagged it", evidence)


def with_reasons(clause: str, evidence: Evidence) -> str:
    reasons = reasons_given(evidence)[:_MOST_REASONS]
    return f"{clause} ({'; '.join(reasons)})" if reasons else clause


def explanation(entry: Entry, evidence: Evidence, withdrawn: str) -> str:
    """One sentence. `withdrawn` is why this node does not serve it, if so."""
    tried = [voice.report for voice in evidence.voices if not voice.report.flag and voice.report.average]
    helped = sum(report.average > 0 for report in tried)
    flags = sum(bool(report.flag) for report in evidence.testimony.reports.values())
    confirmed = len(from_others(evidence.confirmations, evidence.testimony.author_seat))
    facts = []
    if tried:
        runs = _counted(sum(max(report.uses, 1) for report in tried), "run")
        facts.append(
            f"it helped {helped} of the {_counted(len(tried), 'member')} who followed it, over {runs}"
        )
    if confirmed:
        facts.append(f"{_counted(confirmed, 'other member')} found the same")
    if flags and not withdrawn:
        facts.append(f"{_counted(flags, 'member')} flagged it")
    if not (facts or flags):
        if entry.lesson.is_a_persons_rule:
            facts.append("a person's rule is not judged by how tasks go")
        elif evidence.voices:
            facts.append("it has made no difference to other members' runs")
        elif entry.lesson.verified:
            facts.append("its author saw it work, and no other member has followed it yet")
        else:
            facts.append("no other member has followed it yet")
    score = f"It scores {entry.score / ONE:+.2f}" + (f" because {', and '.join(facts)}" if facts else "")
    return f"{score}; it is withdrawn because {withdrawn}." if withdrawn else f"{score}."


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
