"""What a scan saw, and the envelope that it is judged for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from mailweir.core.content import Attachment, Part, PartRole
from mailweir.core.findings import Finding
from mailweir.core.knowledge import Cell
from mailweir.core.predictions import BayesResult, Conflict, Prediction, suspected_numbers
from mailweir.core.signals import Signal


class Envelope(NamedTuple):
    sender: str  # empty for the null sender
    recipients: tuple[str, ...]
    login: str = ""


# Ordinary details, which most mail has and which cost the most to find. All other types are identifiers.
DETAILS = frozenset({"email", "phone", "address", "ip", "person", "dob", "money", "pay", "sensitive_detail"})


@dataclass(eq=False, repr=False)
class Evidence:
    """What a scan saw. Part paths are masked; everything else may hold personal data.

    A scanner works the costly fields out on first use, so ask the narrowest question that will do.
    """

    parts: tuple[Part, ...] = ()
    findings: tuple[Finding, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    attachments: tuple[Attachment, ...] = ()
    # Keyed by detector type, or by `identity` for identity and health numbers of any country.
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    conflicts: tuple[Conflict, ...] = ()
    bayes: BayesResult | None = None  # None until the filter has learnt enough
    known: Mapping[str, Sequence[Cell]] = field(default_factory=dict)  # where the index has each normalised value
    known_in: Mapping[str, Mapping[str, Sequence[Cell]]] = field(default_factory=dict)  # the same, by index name
    signals: tuple[Signal, ...] = ()
    labels: tuple[str, ...] = ()
    subject_spans: tuple[tuple[int, int], ...] = ()  # where the subject names a sensitive matter

    @property
    def subject(self) -> Part | None:
        return next((part for part in self.parts if part.role is PartRole.SUBJECT), None)

    @property
    def identifiers(self) -> Sequence[Finding]:
        return [finding for finding in self.findings if finding.type not in DETAILS]

    @property
    def suspected_numbers(self) -> Sequence[Conflict]:
        return suspected_numbers(self.conflicts)

    def findings_of(self, types: Collection[str]) -> Sequence[Finding]:
        return [finding for finding in self.findings if finding.type in types]

    def findings_in(self, part: Part) -> Sequence[Finding]:
        return [finding for finding in self.findings if finding.part is part]

    def may_hold(self, types: frozenset[str], count: int, in_quoted_headers: bool = True) -> bool:
        """False only if there are fewer than `count` values of these types. Each anonymous one, such as pay, counts."""
        return True

    def possible_values(self, words: Collection[str], numbers: Collection[str]) -> Sequence[str]:
        """Among them is every identifier's, and that of every other finding with any of these words or numbers.

        Words are folded and in lower case. A piece of a word or a number will do.
        """
        return [finding.value for finding in self.findings]


class Analyser(Protocol):
    @property
    def names(self) -> Collection[str]:
        """Of the signals that it can give."""

    def analyse(self, evidence: Evidence) -> Sequence[Signal]:
        """Its signals for this message. It must not read `evidence.signals`."""

    def sensitive_spans(self, text: str) -> Sequence[tuple[int, int]]:
        """What must be masked in a subject or a file's name."""
