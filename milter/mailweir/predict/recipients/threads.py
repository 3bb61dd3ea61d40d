"""Earlier mail that a message quotes: who wrote it, who was on it, and whether it holds personal data."""

from collections.abc import Iterator
from itertools import pairwise

from mailweir.core.addresses import addresses_in, mailbox_of
from mailweir.core.content import Part, PartRole
from mailweir.core.evidence import Evidence
from mailweir.core.findings import SENSITIVE, Confidence, Finding
from mailweir.core.lazy import lazy
from mailweir.core.recipients import Quotation
from mailweir.core.signals import LIKELY, Signal
from mailweir.predict.recipients import quotes
from mailweir.predict.recipients.names import words_of
from mailweir.predict.recipients.person import Person

_BRACKETS = str.maketrans("[]", "<>")


class Thread:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._bodies = [part for part in evidence.parts if part.role is PartRole.BODY]

    def written_by(self, person: Person) -> tuple[Quotation, ...]:
        authors = [author for author in self._by_author if author and person.is_author(author)]
        return tuple(quotation for author in authors for quotation in self._by_author[author])

    @lazy
    def addresses(self) -> frozenset[str]:
        """Those in the quoted headers."""
        fields = [("to", text.translate(_BRACKETS)) for text in self._introductions]
        return frozenset(map(mailbox_of, addresses_in(fields, "to")))

    def has(self, person: Person) -> bool:
        if person.address in self.addresses:
            return True
        # Outlook gives only the names of those who are in an address book.
        letters = person.address.rpartition("@")[0]
        near = (pair for pair in self._word_pairs if pair[1] in letters or pair[1] in person.name)
        return any(map(person.is_called, near))

    @lazy
    def values(self) -> list[Finding]:
        """The personal data in the quoted text."""
        numbers = [finding for finding in self._evidence.identifiers if finding.category in SENSITIVE]
        details = self._evidence.findings_of(["dob", "pay"])
        return [it for it in (*numbers, *details) if it.confidence > Confidence.LOW and self._is_quoted(it)]

    @lazy
    def signals(self) -> list[Signal]:
        return [signal for signal in self._evidence.signals if signal.probability >= LIKELY and self._is_quoted(signal)]

    def _is_quoted(self, found: Finding | Signal) -> bool:
        return bool(self._introductions) and found.start >= self._quoted_from.get(found.part, len(found.part.text))

    @lazy
    def _introduced(self) -> dict[Part, list[quotes.Introduction]]:
        return {part: list(quotes.introductions(part.text)) for part in self._bodies}

    @lazy
    def _quoted_from(self) -> dict[Part, int]:
        return {part: quotes.own_end(part.text, next(iter(found), None)) for part, found in self._introduced.items()}

    @lazy
    def _introductions(self) -> list[str]:
        return [part.text[it.start : it.end] for part, found in self._introduced.items() for it in found]

    @lazy
    def _word_pairs(self) -> set[tuple[str, str]]:
        return {pair for text in self._introductions for pair in _both_ways(words_of(text))}

    @lazy
    def _by_author(self) -> dict[str, list[Quotation]]:
        by_author: dict[str, list[Quotation]] = {}
        for part, found in self._introduced.items():
            for start, end, author in quotes.stretches(part.text, found):
                by_author.setdefault(author, []).append(Quotation(part, start, end))
        return by_author


def _both_ways(words: list[str]) -> Iterator[tuple[str, str]]:
    for one, other in pairwise(word for word in words if len(word) > 1):
        yield from ((one, other), (other, one))
