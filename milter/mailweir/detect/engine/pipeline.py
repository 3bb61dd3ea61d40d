"""Searches a message's parts, each only as far as a question needs."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from mailweir.core.content import Layout, Part, PartRole, Status
from mailweir.core.errors import ConfigError
from mailweir.core.evidence import DETAILS
from mailweir.core.findings import Category, CustomDetector, Finding, Zone
from mailweir.core.garbage_collection import garbage_collection_paused
from mailweir.core.lazy import lazy
from mailweir.core.masking import Mask, mask_number
from mailweir.detect.catalogue import CATALOGUE, Trait, types_with
from mailweir.detect.detectors import people, sensitive_details
from mailweir.detect.detectors.custom import Custom, check_custom
from mailweir.detect.detectors.known import KnownValues
from mailweir.detect.detectors.titled import cues_of_title
from mailweir.detect.engine import zones
from mailweir.detect.engine.folding import fold
from mailweir.detect.engine.search import Span
from mailweir.detect.engine.searched_text import Bound, SearchedText, TextMatch
from mailweir.detect.engine.stages import plan_for
from mailweir.detect.tables.columns import read_tables

WINDOW, _OVERLAP = 250_000, 4000
_OF_MANY = types_with(Trait.ANONYMOUS)
_FREE_TEXT = frozenset({sensitive_details.TYPE})
_WITH_NUMBERS = DETAILS - {"person"}
_START, _TYPE, _VALUE = attrgetter("start"), attrgetter("type"), attrgetter("value")


class _Setting(NamedTuple):
    """What all the parts of a message are searched with."""

    custom: Sequence[Custom]
    types: Mapping[str, tuple[Category, Mask]]
    known: KnownValues | None


class _TextSearch:
    """One part's text, or one window of it."""

    def __init__(self, part: Part, text: str, setting: _Setting, title_cues: frozenset[str]) -> None:
        is_routing = part.role is PartRole.ROUTING
        self._part, self._types = part, setting.types
        self._known = None if is_routing else setting.known
        self._plan = plan = plan_for(is_routing=is_routing)
        self.searched = searched = SearchedText(text, plan.vocabulary, is_sheet=part.layout is Layout.TABLE)
        searched.title_cues = title_cues
        if searched.cues and "\n" in searched.text:
            read_tables(searched, plan.columns)
        plan.stages[0].run(searched)
        self._stages_done = 1
        self._bounds: dict[Bound, int] = {}
        self._custom_matches: list[TextMatch] = []
        for own in setting.custom:
            if not is_routing or setting.types[own.type][0] is not Category.CONTACT:
                self._custom_matches += own.find(searched)
        self.matches = searched.matches + searched.notes + self._custom_matches

    def run(self, stages: int) -> None:
        searched = self.searched
        for stage in self._plan.stages[self._stages_done : stages]:
            stage.run(searched)
            self._stages_done += 1
        self.matches = searched.matches + searched.notes + self._custom_matches

    def advance(self, types: frozenset[str]) -> bool:
        """Run the next stage, unless nothing of these types is left to find."""
        if not self.unfound(types):
            return False
        self.run(self._stages_done + 1)
        return True

    def finish(self, types: frozenset[str]) -> None:
        while self.advance(types):
            pass

    def may_have(self, types: frozenset[str]) -> bool:
        while types.isdisjoint(map(_TYPE, self.matches)):
            if not self.advance(types):
                return False
        return True

    def unfound(self, types: frozenset[str]) -> int:
        """A number that the matches of these types in the remaining stages cannot exceed."""
        most, known = 0, self._bounds
        for bound in self._plan.bounds(types)[self._stages_done]:
            if bound not in known:
                known[bound] = bound(self.searched)
            most += known[bound]
        return most

    @property
    def _has_zones(self) -> bool:
        part = self._part
        return part.role is not PartRole.INVITATION and part.layout is not Layout.TABLE and "\n" in self.searched.text

    @lazy
    def quoted_headers(self) -> list[Span]:
        return zones.quoted_headers(self.searched) if self._has_zones else []

    def findings(self, shift: int = 0) -> list[Finding]:
        self.run(len(self._plan.stages))
        part, searched = self._part, self.searched
        matches = sorted(searched.matches + self._custom_matches)
        if self._known:
            self._known.add_hits(searched.numeric, matches)
        if searched.notes:
            matches = sorted(matches + searched.notes)
        if not matches:
            return []
        if self._has_zones:
            in_zones = zones.of_text(searched, matches, self.quoted_headers)
        elif part.role is PartRole.INVITATION:
            in_zones = zones.of_invitation(matches)
        else:
            in_zones = [Zone.BODY] * len(matches)
        findings = []
        for (start, end, kind, confidence, value, reasons), zone in zip(matches, in_zones, strict=True):
            if searched.folded.moved:
                start, end = searched.folded.origin(start, end)
            category, mask = self._types[kind]
            findings.append(
                Finding(kind, category, confidence, value, part, start + shift, end + shift, zone, reasons, mask)
            )
        return findings


def _line_start(text: str, offset: int) -> int:
    """The start of a line shortly before `offset`, if there is one."""
    if offset >= len(text):
        return len(text)
    return text.rfind("\n", offset - _OVERLAP // 2, offset) + 1 or offset


def _find_in_windows(part: Part, setting: _Setting, title_cues: frozenset[str]) -> list[Finding]:
    """A long part is searched a piece at a time, so that its several spellings take little memory."""
    findings: list[Finding] = []
    text, start = part.text, 0
    heading = text[: text.rfind("\n", 0, _OVERLAP) + 1] if part.layout is Layout.TABLE else ""
    while start < len(text):
        end = _line_start(text, start + WINDOW)
        first = _line_start(text, start - _OVERLAP) if start else 0
        lead = heading if start else ""
        window = _TextSearch(part, lead + text[first : _line_start(text, end + _OVERLAP)], setting, title_cues)
        found = window.findings(first - len(lead))
        findings += found[bisect_left(found, start, key=_START) : bisect_left(found, end, key=_START)]
        heading, start = window.searched.open_heading or (heading if part.layout is Layout.TABLE else ""), end
    return findings


def _cues_of_name(name: str) -> frozenset[str]:
    if not name:
        return frozenset()
    # With colons, each piece of the name ends as a key does, and is taken apart like one.
    searched = SearchedText(
        name.replace(".", ":").replace("_", ":") + ":", plan_for(is_routing=False).vocabulary, is_sheet=False
    )
    return cues_of_title(fold(name).text, searched.cues)


class Search:
    """The search of one message. No work is done twice, and every answer is what a full search would give.

    It belongs to one thread.
    """

    def __init__(self, parts: Sequence[Part], setting: _Setting) -> None:
        self._parts: dict[Part, _TextSearch | list[Finding]] = {}  # a search that may go on, or its result
        # An unfinished search keeps its text in several spellings. A site's own numbers displace other findings.
        room = -1 if setting.known else WINDOW
        of_subject: frozenset[str] = frozenset()
        for part in parts:
            title_cues = of_subject if part.role is PartRole.BODY else _cues_of_name(part.label)
            if part.layout is Layout.TABLE:
                title_cues = title_cues or of_subject - {"password"}
            if len(part.text) > WINDOW:
                with garbage_collection_paused():
                    self._parts[part] = _find_in_windows(part, setting, title_cues)
            elif part.text:
                room -= len(part.text)
                search = _TextSearch(part, part.text, setting, title_cues)
                if part.role is PartRole.SUBJECT:
                    of_subject = cues_of_title(search.searched.text, search.searched.cues)
                self._parts[part] = search if room >= 0 else search.findings()

    def findings(self, types: Collection[str] | None = None) -> list[Finding]:
        """The findings of these types, or all. They are of every confidence, and ordered by part and offset."""
        found: list[Finding] = []
        types = None if types is None else frozenset(types)
        for part, search in self._parts.items():
            # A finding's zone depends on all that stands around it, so one match finishes its part's search.
            if types is None:
                found += self.findings_in(part)
            elif isinstance(search, list) or search.may_have(types):
                found += [finding for finding in self.findings_in(part) if finding.type in types]
        return found

    def may_hold(self, types: frozenset[str], count: int, in_quoted_headers: bool = True) -> bool:
        """False if there are surely fewer than `count` values of these types. That is mostly quick to tell."""
        searches = [each for each in self._parts.values() if not isinstance(each, list)]
        while True:
            found, unfound = self._count(types, in_quoted_headers=True), 0
            for search in searches:
                unfound += search.unfound(types)
            # Finding the headers costs about as much as the next stage, but less than all that follows it.
            if found >= count and not in_quoted_headers:
                found = self._count(types, in_quoted_headers=False)
            if found >= count or found + unfound < count:
                return found >= count
            for search in searches:
                search.advance(types)

    def _count(self, types: frozenset[str], *, in_quoted_headers: bool) -> int:
        """A thread repeats its signatures, so a value counts once, unless many people may have the same one."""
        values: set[object] = set()
        for each in self._parts.values():
            found: Sequence[Finding | TextMatch]
            if isinstance(each, list):
                found = each if in_quoted_headers else [it for it in each if it.zone is not Zone.QUOTED_HEADER]
            else:
                found = each.matches if in_quoted_headers else zones.outside(each.quoted_headers, each.matches)
            for it in found:
                if it.type in types:
                    values.add(id(it) if it.type in _OF_MANY else (it.type, it.value))
        return len(values)

    def possible_values(self, words: Collection[str], numbers: Collection[str]) -> list[str]:
        """Among them is every identifier's, and that of every other finding with any of these words or numbers."""
        values: list[str] = []
        for part, search in self._parts.items():
            names: list[str] = []
            if isinstance(search, _TextSearch) and part.role is not PartRole.ROUTING:
                if any(map(search.searched.numeric.__contains__, numbers)):
                    search.finish(_WITH_NUMBERS)
                search.finish(_FREE_TEXT)
                names = people.possible_names(search.searched, words)
            found = search if isinstance(search, list) else search.matches
            names += [it.value for it in found if it.type == "person"]
            values += [*map(_VALUE, found), *names, *" ".join(names).split()]  # a part of a name may stand for it
        return values

    def findings_in(self, part: Part) -> list[Finding]:
        found = self._parts.get(part, [])
        if isinstance(found, _TextSearch):
            self._parts[part] = found = found.findings()
        return found


class Detectors:
    """The built-in detectors and a policy's own. Several threads may use one instance."""

    def __init__(self, custom: Sequence[CustomDetector] = ()) -> None:
        problems = [f"detector {it.type}: {problem}" for it in custom for problem in check_custom(it)]
        if problems:
            raise ConfigError(*problems)
        self._custom = [Custom(detector) for detector in custom]
        self._types = {kind: (entry.category, entry.mask) for kind, entry in CATALOGUE.items()}
        self._types |= {detector.type: (detector.category, mask_number) for detector in custom}

    def search(self, parts: Sequence[Part], known: KnownValues | None = None) -> Search:
        return Search(parts, _Setting(self._custom, self._types, known))

    def find(
        self, parts: Sequence[Part], known: KnownValues | None = None, only: Collection[str] | None = None
    ) -> list[Finding]:
        """Findings of every confidence, ordered by part and then by offset."""
        return self.search(parts, known).findings(only)

    def find_in_text(self, text: str) -> list[Finding]:
        return self.find([Part("text", Status.READ, text, PartRole.BODY)])
