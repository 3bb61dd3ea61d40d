"""Numbers about a message that are cheap to take, and that rule out most rules before any is evaluated.

A measure may be too high, but never too low. Each detector type is one, and a colon keeps these others apart.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from mailweir.core.addresses import Organisation
from mailweir.core.content import UNREAD
from mailweir.core.evidence import DETAILS, Envelope, Evidence
from mailweir.core.findings import Finding
from mailweir.core.predictions import Conflict
from mailweir.core.recipients import RecipientRisk
from mailweir.core.signals import Signal

UNREAD_PARTS, ATTACHMENTS, HIDDEN, LABELS = ":unread", ":attachments", ":hidden", ":labels"
CONFLICTS, PREDICTIONS, BAYES, SIGNALS = ":conflicts", ":predictions", ":bayes", ":signals"
RECIPIENTS, VISIBLE, KNOWN, OWNED = ":recipients", ":visible", ":known", ":owned"
VISIBLE_OUTSIDE = ":visible outside"
SUSPECTED, HEADER, RISK = ":suspected", ":header:", ":risk:"

Measured = tuple[tuple[str, int], ...]  # few messages differ in these, so they serve as a key

OPEN = dict.fromkeys((*DETAILS, CONFLICTS), sys.maxsize)  # until the costly stages have run
_SHOWN = frozenset({"to", "cc"})
_ON_DEMAND: dict[str, Callable[[Evidence], int]] = {
    PREDICTIONS: lambda evidence: len(evidence.predictions),
    SUSPECTED: lambda evidence: _top_percent(evidence.suspected_numbers),
    BAYES: lambda evidence: bool(evidence.bayes),
    SIGNALS: lambda evidence: _top_percent(evidence.signals),
    KNOWN: lambda evidence: len(evidence.known),
}


def percent(probability: float) -> int:
    return int(probability * 100)


def is_of_facts(measure: str) -> bool:
    return measure == OWNED or measure.startswith(RISK)


def of_content(wanted: frozenset[str], evidence: Evidence, envelope: Envelope, organisation: Organisation) -> Measured:
    """At least the `wanted` measures, but for those of the costly stages."""
    taken = count_types(evidence.identifiers)
    taken[RECIPIENTS] = len(envelope.recipients)
    taken[ATTACHMENTS] = len(evidence.attachments)
    taken[LABELS] = len(evidence.labels)
    for part in evidence.parts:
        if part.status in UNREAD:
            taken[UNREAD_PARTS] = taken.get(UNREAD_PARTS, 0) + 1
        if part.hidden or part.is_comment:
            taken[HIDDEN] = 1
    if shown := ",".join([value for name, value in evidence.headers if name in _SHOWN]):
        taken[VISIBLE], taken[VISIBLE_OUTSIDE] = shown.count("@"), organisation.most_outside(shown)
    for measure, take in _on_demand(wanted):
        taken[measure] = take(evidence)
    return tuple(taken.items())


@lru_cache(16)
def _on_demand(wanted: frozenset[str]) -> list[tuple[str, Callable[[Evidence], int]]]:
    of_headers = {each: partial(_has_header, each.removeprefix(HEADER)) for each in wanted if each.startswith(HEADER)}
    return [(measure, take) for measure, take in (of_headers | _ON_DEMAND).items() if measure in wanted]


def _has_header(wanted: str, evidence: Evidence) -> int:
    return any(name == wanted for name, _ in evidence.headers)


def _top_percent(guesses: Sequence[Conflict | Signal]) -> int:
    return max(percent(each.probability) for each in guesses) if guesses else -1


def count_types(findings: Iterable[Finding]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for finding in findings:
        counts[finding.type] = counts.get(finding.type, 0) + 1
    return counts


def of_details(evidence: Evidence, with_conflicts: bool) -> dict[str, int]:
    """The measures that `of_content` leaves open."""
    return count_types(evidence.findings) | ({CONFLICTS: len(evidence.conflicts)} if with_conflicts else {})


def of_facts(risks: Iterable[RecipientRisk], owned: int) -> Measured:
    taken = {OWNED: owned}
    for risk in risks:
        taken[RISK + risk.kind] = max(taken.get(RISK + risk.kind, 0), percent(risk.probability))
    return tuple(taken.items())
