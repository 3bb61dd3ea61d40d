"""Checks on the values that were found."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import starmap
from typing import Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from mailweir.core.addresses import parse
from mailweir.core.content import PartRole
from mailweir.core.evidence import DETAILS, Evidence
from mailweir.core.findings import Category, Confidence, Finding, Zone
from mailweir.core.knowledge import Cell
from mailweir.detect.detectors.known import count_records, matched_rows
from mailweir.policy import measures
from mailweir.policy.beside import with_detail
from mailweir.policy.case import Case, Message
from mailweir.policy.checks.base import Counting, Needs, Places, distinct, roles_in
from mailweir.policy.facts import Fact, Question
from mailweir.policy.fields import (
    Caseless,
    Flag,
    Many,
    Party,
    PlainName,
    Purpose,
    Types,
    names_in,
)


class Finds(Counting):
    """Personal data was found. Counts are of distinct values, summed over the types."""

    shorthand = "type"
    type: Types = ()
    """Types or categories."""
    category: Many[Caseless[Category]] = ()
    """Categories, whose types are added to `type`."""
    confidence: Caseless[Literal["low", "medium", "high"]] = "medium"
    """The lowest confidence that counts."""
    zone: Many[Caseless[Zone]] = ()
    """Count only findings in these zones."""
    within: Places = Field(default=(), alias="in")
    """Count only findings in these parts of the message."""
    beside: Types = ()
    """Count only findings that have one of these of their own in the same row, line or short block."""
    known: Flag = False
    """Count only values that are in the index of the organisation's own records."""
    index: Many[PlainName] = ()
    """Count only values that are in these indexes."""
    hidden: Flag = False
    """Count only values that are in a file, and nowhere in sight of someone who opens it."""
    of: Many[Party] = ()
    """Count only mail addresses that match, and that are not the message's own To and Cc."""
    purpose: Many[Purpose] = ()
    """Count only values that came in for one of these purposes."""

    @model_validator(mode="after")
    def _add_categories(self, info: ValidationInfo) -> Self:
        if not self.model_fields_set & {"type", "category"}:
            raise ValueError("say what to find with 'type' or 'category'; `type: any` is everything")
        added = [kind for category in self.category for kind in names_in(info).types_called(category)]
        return self.model_copy(update={"type": tuple(dict.fromkeys([*self.type, *added]))})

    def match(self, case: Case) -> Sequence[Finding] | None:
        found = case.view.of_types(self.type)
        if len(found) < self.at_least:
            return None
        found = self._wanted(found)
        message = case.message
        if self.known or self.index:
            known = _known(message.evidence, self.index)
            found = [one for one in found if one.value in known]
        if self.hidden:
            found = _only_hidden(found, message.evidence.findings)
        if self.of:
            found = [one for one in found if one.type == "email" and self._is_listed(one.value, message)]
        if self.purpose:
            purposes = message.facts.purposes
            found = [one for one in found if any(name in self.purpose for name in purposes.get(one.value, ()))]
        if self.beside and len(found) >= self.at_least:
            details = self._wanted(case.view.of_types(self.beside))
            found = with_detail(found, details) if len(details) >= self.at_least else []
        enough = self.at_least if self.at_most is None else self.at_most + 1
        return tuple(found) if self._in_range(distinct(found, enough)) else None

    def needs(self) -> list[Needs]:
        needs: list[Needs] = [{measures.HIDDEN: 1}] if self.hidden else []
        needs += [{measures.KNOWN: 1}] if self.known or self.index else []
        return needs + [self._share(types) for types in (self.type, self.beside) if types]

    @property
    def reads_details(self) -> bool:
        return not DETAILS.isdisjoint((*self.type, *self.beside))

    def is_ruled_out(self, evidence: Evidence) -> bool:
        return not all(starmap(evidence.may_hold, self._least))

    @cached_property
    def _least(self) -> list[tuple[frozenset[str], int, bool]]:
        # A detail serves one value, though that may be of several types.
        details = -(-self.at_least // max(len(self.type), 1))
        least = (self.beside, details), (self.type, self.at_least)
        in_quoted_headers = not self.zone or Zone.QUOTED_HEADER in self.zone
        return [(frozenset(types), count, in_quoted_headers) for types, count in least if types]

    @property
    def parties(self) -> Sequence[str]:
        return self.of

    @property
    def questions(self) -> Sequence[Question]:
        return [Fact.PURPOSES] if self.purpose else []

    def _share(self, types: Sequence[str]) -> Needs:
        """For a sum to reach a number, one of its terms must reach its share."""
        return dict.fromkeys(types, -(-self.at_least // max(len(types), 1)))

    def _is_listed(self, address: str, message: Message) -> bool:
        return parse(address).mailboxes[0] not in message.visible and message.matches(address, self.of)

    @cached_property
    def _filter(self) -> tuple[Confidence, tuple[Zone, ...], list[PartRole]]:
        return Confidence[self.confidence.upper()], self.zone or tuple(Zone), roles_in(self.within)

    def _wanted(self, findings: list[Finding]) -> list[Finding]:
        lowest, zones, roles = self._filter
        return [one for one in findings if one.confidence >= lowest and one.zone in zones and one.part.role in roles]


def _known(evidence: Evidence, indexes: Sequence[str]) -> Mapping[str, Sequence[Cell]]:
    if not indexes:
        return evidence.known
    known: dict[str, list[Cell]] = {}
    for name in indexes:
        for value, cells in evidence.known_in.get(name, {}).items():
            known.setdefault(value, []).extend(cells)
    return known


def _only_hidden(found: Sequence[Finding], everything: Iterable[Finding]) -> list[Finding]:
    hidden = [one for one in found if one.hidden]
    values = {one.value for one in hidden}
    in_sight = {one.value for one in everything if one.value in values and not one.hidden}
    return [one for one in hidden if one.value not in in_sight]


class Records(Counting):
    """Rows of the index of which the message holds two or more fields."""

    shorthand = "at_least"
    index: Many[PlainName] = ()
    """Count only the rows of these indexes."""

    def match(self, case: Case) -> Sequence[Finding] | None:
        known = _known(case.message.evidence, self.index)
        found = [one for findings in case.view.findings.values() for one in findings if one.value in known]
        cells = {one.value: known[one.value] for one in found}
        if not self._in_range(count_records(cells)):
            return None
        rows = matched_rows(cells)
        return tuple(one for one in found if any(row in rows for row, _ in known[one.value]))

    def needs(self) -> list[Needs]:
        return [{measures.KNOWN: 2}]

    @property
    def reads_details(self) -> bool:
        return True
