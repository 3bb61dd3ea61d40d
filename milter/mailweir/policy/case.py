"""What a condition is asked about: one message, as it stands for one recipient."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mailweir.core.addresses import Labels, addresses_in, parse
from mailweir.core.content import UNREAD, Part
from mailweir.core.evidence import Evidence
from mailweir.core.findings import Finding
from mailweir.core.lazy import lazy
from mailweir.core.predictions import Conflict, Prediction
from mailweir.core.signals import Signal
from mailweir.policy.facts import NO_ANSWERS, Answers, Facts


@dataclass(slots=True)
class View:
    """The evidence that is left after exceptions. Recipients with the same exceptions share one."""

    findings: Mapping[str, Sequence[Finding]]  # by type
    unread: Sequence[Part]
    conflicts: Sequence[Conflict]
    predictions: Mapping[str, Prediction]
    signals: Sequence[Signal]
    waived_risks: Sequence[str] = ()
    answers: dict[int, Sequence[Any] | None] = field(default_factory=dict)  # by the id of the condition that asked

    @classmethod
    def of(cls, evidence: Evidence, with_details: bool = True, with_predictions: bool = True) -> "View":
        """What is left out comes from costly stages, and no check may then ask for it."""
        findings = defaultdict(list)
        for finding in evidence.findings if with_details else evidence.identifiers:
            findings[finding.type].append(finding)
        unread = [part for part in evidence.parts if part.status in UNREAD]
        if with_predictions:
            return cls(findings, unread, evidence.conflicts, evidence.predictions, evidence.signals)
        return cls(findings, unread, evidence.suspected_numbers, {}, evidence.signals)

    def of_types(self, types: Iterable[str]) -> list[Finding]:
        return [finding for kind in types if kind in self.findings for finding in self.findings[kind]]


@dataclass
class Message:
    """What is the same for all recipients."""

    evidence: Evidence
    facts: Facts
    recipients: Sequence[str]
    sender: Labels
    login: Labels
    destinations: Callable[[str], tuple[Labels, ...]]  # the labels of each place where an address's mail could end up

    def matches(self, address: str, parties: Sequence[str]) -> bool:
        return any(not labels.isdisjoint(parties) for labels in self.destinations(address))

    def count(self, parties: Sequence[str], *, only_visible: bool) -> int:
        """How many distinct recipients match."""
        alike = self._visible_alike if only_visible else self._recipients_alike
        return sum(count for places, count in alike.items() if any(not it.isdisjoint(parties) for it in places))

    @lazy
    def _visible_alike(self) -> Counter[tuple[Labels, ...]]:
        return Counter(map(self.destinations, self.visible.values()))

    @lazy
    def _recipients_alike(self) -> Counter[tuple[Labels, ...]]:
        return Counter(map(self.destinations, _by_mailbox(self.recipients).values()))

    @lazy
    def visible(self) -> Mapping[str, str]:
        """By mailbox. From the headers: a server that splits a message into batches repeats the whole list in each."""
        return _by_mailbox(addresses_in(self.evidence.headers, "to", "cc"))


def _by_mailbox(addresses: Iterable[str]) -> dict[str, str]:
    return {parse(address).mailboxes[0]: address for address in addresses}


class Case(NamedTuple):
    message: Message
    view: View
    recipient: Labels
    facts: Answers = NO_ANSWERS
    is_held: bool = False  # by the rules that do not ask this themselves
