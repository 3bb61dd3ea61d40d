"""Whose letter, payslip, statement or ticket a message carries."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mailweir.core.content import Part, PartRole
from mailweir.core.evidence import Evidence
from mailweir.core.findings import Category, Confidence, Finding, Zone
from mailweir.core.lazy import lazy
from mailweir.core.signals import DOCUMENTS, LIKELY
from mailweir.detect.engine.folding import fold
from mailweir.detect.engine.language import any_of
from mailweir.predict.recipients import quotes
from mailweir.predict.recipients.names import (
    TITLE,
    Name,
    is_form_of,
    is_personal_name,
    is_same_person,
    is_usual_given_name,
    name_of,
    words_of,
)
from mailweir.predict.recipients.person import Person

_HEAD = 3000  # characters, within which a document says whose it is
_MOST_PARTS = 30
_TITLE = rf"(?i:{TITLE})\b\.?"
_SALUTATION, _LABEL = any_of("recipients.salutations"), any_of("recipients.addressees")
_WORD = r"[A-Z][A-Za-z]*+(?:['-][A-Za-z]++)*+\.?"
_NAME = rf"(?:{_TITLE} )*+{_WORD}(?:[ /](?:(?:de|van|von|der|di|da|la|le) )*+{_WORD}){{0,2}}"
_ADDRESSEE = re.compile(
    rf"(?m)^[ \t]*+(?:(?i:{_SALUTATION}),? |(?=[A-Z])(?={_TITLE} ))(?P<greeted>{_NAME})(?= *+(?:[,:!\t]|$))"
    rf"|(?:^|\t|  )(?i:{_LABEL})(?:[ ]?:[ \t]*+\n?|\t++|(?<=for) )(?P<labelled>{_WORD}[,\t] {_WORD}|{_NAME})"
)
# A name above a street, and a salutation further down.
_IN_THE_WINDOW = re.compile(
    rf"(?m)^[ \t]*+({_NAME}) *+\n(?=[^\n\d]{{0,60}}+\d[^\n]*+\n(?:[^\n]*+\n){{1,10}}?[ \t]*+(?i:{_SALUTATION})\b)"
)
_GREETED = re.compile(rf"\s*+(?i:{_SALUTATION}),? ([A-Z][a-z]++) *+[,:!\t\n]")
_IS_TITLED = re.compile(_TITLE)
_PERSONAL = frozenset({Category.FINANCIAL, Category.IDENTITY, Category.HEALTH})
_OWN_NUMBERS = frozenset({Category.IDENTITY, Category.HEALTH})
_DETAILS = frozenset({"dob", "address", "pay", "customer_number"})
_RECORD = re.compile(rf"(?i)\b(?:{any_of('recipients.records')}\b|{any_of('recipients.numbered_records')}:? #?\d{{4}})")


class Document(NamedTuple):
    part: Part
    person: Name
    text: str  # in which its rightful reader may be named too


class Documents:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def of_another(self, reader: Person, senders: Sequence[Person]) -> Document | None:
        """One that is neither the reader's nor the sender's own, and does not name the reader."""
        for document, is_sure in self._candidates():
            if any(person.is_called(document.person) for person in (reader, *senders)):
                continue
            if not _names(document, reader) and (is_sure or self._has_details(document.part)):
                return document
        return self._greeting_another(reader)

    def _greeting_another(self, reader: Person) -> Document | None:
        """A mail merge that has slipped by a row. A given name says little, so it takes a record with a figure."""
        for part, text in self._texts.items():
            greeted = _GREETED.match(head := fold(text[:_HEAD]).text)
            given = greeted[1].lower() if greeted else ""
            if not (is_usual_given_name(given) and is_usual_given_name(reader.name[0])):
                continue
            is_hers = any(is_form_of(given, word) or word in head.lower() for word in reader.name)
            if is_hers or given in reader.address or not _RECORD.search(head):
                continue
            if any(it.category in _PERSONAL or it.type in (*_DETAILS, "money") for it in self._findings(part)):
                return Document(part, [given], text)
        return None

    def _candidates(self) -> Iterator[tuple[Document, bool]]:
        """The cheapest first. Those that are not sure are documents only if they hold personal details."""
        for part, text in self._texts.items():
            head = fold(text[:_HEAD]).text
            if person := _one_person(_addressees(head) or _in_the_window(head)):
                yield Document(part, person, text), False
        for signal in self._evidence.signals:
            is_document = signal.name in DOCUMENTS and signal.probability >= LIKELY and signal.part in self._texts
            if is_document and (person := _one_person([name_of(name) for name in signal.people])):
                yield Document(signal.part, person, self._texts[signal.part]), True
        for part in self._parts_with_own_numbers:
            names = [name_of(finding.value) for finding in self._findings(part) if finding.type == "person"]
            if (person := _one_person(names)) and len(person) > 1:
                yield Document(part, person, self._texts[part]), True

    @lazy
    def _texts(self) -> dict[Part, str]:
        """Of a body only the sender's own words: a forwarded letter is meant for another reader."""
        parts = [part for part in self._evidence.parts if part.role in (PartRole.BODY, PartRole.FILE) and part.text]
        return {
            part: quotes.own_text(part.text) if part.role is PartRole.BODY else part.text
            for part in parts[:_MOST_PARTS]
        }

    @lazy
    def _parts_with_own_numbers(self) -> list[Part]:
        numbers = [finding for finding in self._evidence.identifiers if finding.category in _OWN_NUMBERS]
        return list(dict.fromkeys(finding.part for finding in numbers if self._counts(finding)))

    def _findings(self, part: Part) -> list[Finding]:
        return list(filter(self._counts, self._evidence.findings_in(part)))

    def _counts(self, finding: Finding) -> bool:
        is_in_text = finding.start < len(self._texts.get(finding.part, ""))
        return is_in_text and finding.confidence > Confidence.LOW and finding.zone is Zone.BODY

    def _has_details(self, part: Part) -> bool:
        findings = self._findings(part)
        if any(finding.category in _PERSONAL or finding.type in _DETAILS for finding in findings):
            return True
        if any(signal.part is part and signal.probability >= LIKELY for signal in self._evidence.signals):
            return True
        has_money = part.role is PartRole.FILE and any(finding.type == "money" for finding in findings)
        return has_money or bool(_RECORD.search(fold(self._texts[part][:_HEAD]).text))


def _addressees(text: str) -> list[Name]:
    found = [(match["greeted"] or match["labelled"], match) for match in _ADDRESSEE.finditer(text)]
    names: list[Name] = []
    for written, match in found:
        name = name_of(re.sub("[/\t]", ",", written))
        is_signature = bool(names) and match[0].lstrip() == written  # "Dr Lee" on a line of its own, further down
        if name and not is_signature and (is_personal_name(name) or _IS_TITLED.match(written)):
            names.append(name)
    return names


def _in_the_window(text: str) -> list[Name]:
    """The last address above a letter, since the first may be its writer's."""
    return [name for name in map(name_of, _IN_THE_WINDOW.findall(text)) if is_personal_name(name)][-1:]


def _one_person(names: Sequence[Name]) -> Name:
    """The fullest of these names, if all are one person's."""
    names = sorted(filter(None, names), key=len, reverse=True)
    is_one = all(is_same_person(name, names[0]) or name[0] == names[0][0] for name in names[1:])
    return names[0] if names and is_one else ()


def _names(document: Document, reader: Person) -> bool:
    """A parent, a lawyer or a second tenant stands in the document, or is greeted above it."""
    words = words_of(document.text[: 10 * _HEAD])
    if document.part.role is PartRole.BODY and reader.name[0] in words[:4] and reader.name[0] != document.person[0]:
        return True
    family = reader.name[-1]
    return any(family in pair and (reader.is_called(pair) or reader.is_called(pair[::-1])) for pair in pairwise(words))
