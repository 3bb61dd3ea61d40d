"""Whom a passage is about. Health information about nobody in particular is not personal."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from mailweir.core.content import Part, PartRole
from mailweir.core.evidence import Evidence
from mailweir.core.findings import Category, Confidence, Finding, Zone
from mailweir.core.lazy import lazy
from mailweir.detect.detectors.lexicon import FAMILY, GIVEN
from mailweir.detect.detectors.names import flags_of
from mailweir.predict.topics.cues import HINT, RELATIVE, SURE, Cue, fold, vocabulary
from mailweir.predict.topics.features import NAME, Description, Page, Tag
from mailweir.predict.topics.headings import name_at_head, name_in_file_name, name_in_greeting
from mailweir.predict.topics.passages import ENOUGH, Passage, cues_between, strength

People = tuple[str, ...]
UNNAMED: People = ()  # known to the reader all the same: the writer, "my mother", or a patient number
_START = attrgetter("start")
_CLAUSE_END = re.compile(r"(?:[,!\n]|\w{5}\.)\s*$")
_GOES_ON = re.compile(r"['\u2019]s | [a-zà-ÿ]")
_PAPER_MARKS = 3
_FORM_REACH = 600
_STORY_REACH = 1500  # how far back "he" may mean "my father"
_MOST_FULL_NAMES = 200


class _Names:
    """The names in one part, sorted by the words before them."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.subjects: list[Finding] = []
        self.labelled: list[Finding] = []  # after "Patient:" or "Re:"
        self.bystanders: list[Finding] = []  # who is greeted, who signs, the doctor
        vocabulary_ = vocabulary()
        self._all = sorted(findings, key=_START)
        for name in self._all:
            before = name.part.text[max(name.start - 40, 0) : name.start]
            words, untitled = (folded := fold(before)).split(), len(before)
            while words and any(roles.get(words[-1]) == "title" for roles in vocabulary_.roles):
                untitled = folded.rfind(words.pop(), 0, untitled)
            kind = vocabulary_.before_names.get(words[-1]) if words else None
            is_label = ":" in before[-12:]
            if not is_label and _CLAUSE_END.search(before[:untitled]) and _GOES_ON.match(name.part.text, name.end):
                kind = None  # "Hi, Ann Lee has ..." greets somebody else
            if kind == "about" and is_label:
                self.labelled.append(name)
            elif kind in ("bystander", "greeted") or (kind == "header" and is_label) or name.zone is not Zone.BODY:
                self.bystanders.append(name)
                continue
            self.subjects.append(name)

    def covers(self, cue: Cue) -> bool:
        name = _last_before(self._all, cue.start + 1)
        is_sure = name is not None and name.confidence is Confidence.HIGH and name.end >= cue.end
        return is_sure and bool(flags_of(cue.word) & (GIVEN | FAMILY))


class Persons:
    """The people in one message."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._names: dict[Part, _Names] = {}
        self._headed: dict[Part, People | None] = {}

    @lazy
    def _found(self) -> defaultdict[Part, list[Finding]]:
        """Names cost more to find than all the rest, so this waits until they are needed."""
        found = defaultdict(list)
        for finding in self._evidence.findings:
            if finding.type == "person":
                found[finding.part].append(finding)
        return found

    @lazy
    def _numbered(self) -> set[Part]:
        findings = self._evidence.findings
        return {it.part for it in findings if it.category is Category.HEALTH or it.type in ("dob", "passport")}

    @lazy
    def _covers(self) -> list[Part]:
        return [part for part in self._evidence.parts if part.role in (PartRole.SUBJECT, PartRole.BODY)]

    def is_headed(self, part: Part) -> bool:
        """Whether it may be a note on someone. This does not wait for the detectors."""
        return part.role is PartRole.FILE or bool(self._named_at_head(part) or name_in_greeting(part.text))

    def of_sentence(self, part: Part, page: Page, passage: Passage, description: Description) -> People | None:
        """None when it is about nobody who can be identified."""
        names, tags = self._names_in(part), description.tags
        roles = {tag.role for tag in tags}
        cues = cues_between(page.cues[passage.name], passage.start, passage.end)
        if strength([cue for cue in cues if not names.covers(cue)]) < ENOUGH:
            return None  # Mr Parkinson, Ms Gay
        inside = [
            name
            for name in _between(names.subjects, passage.start, passage.end)
            if " " in name.value or not cues_between(cues, name.start, name.end + 2)  # Parkinson's, Crohn's
        ]
        labelled = _last_before(names.labelled, passage.end)
        if relative := _relative(tags):
            return self._full(next((name for name in inside if 0 < name.start - relative.start < 14), None))
        if inside := [name for name in inside if name.confidence is Confidence.HIGH or not labelled]:
            cue = next((tag.start for role in (SURE, HINT) for tag in tags if tag.role == role), passage.end)
            return self._full(_last_before(inside, cue) or inside[0])
        if labelled:
            return self._full(labelled)
        if page.marks["paper"] >= _PAPER_MARKS:  # the names above a paper are its authors'
            return self._named_in_subject()
        if _goes_on_about_a_relative(page, passage, names, "third" in roles):
            return UNNAMED
        if not roles & {"third", "patient"}:
            if "reader" in roles or (
                "writer" not in roles and any("around reader" in it for it in description.features)
            ):
                if greeted := _last_before(names.bystanders, passage.end):
                    return self._full(greeted)
            elif "writer" in roles:
                return UNNAMED
        if (nearest := self._nearest(part, passage.end)) is not None:
            return nearest
        return self._named_at_head(part) or self._greeted_above_a_note(part, passage)

    def of_form(self, part: Part, passage: Passage) -> People | None:
        """The holder: a name after a label, or else the full name nearest to the top."""
        names = self._names_in(part)
        near = _between(names.subjects, passage.start - _FORM_REACH, passage.end)
        sure = [name for name in near if name.confidence is Confidence.HIGH]
        full = [name for name in sure or near if " " in name.value]
        if labelled := [name for name in _between(names.labelled, passage.start, passage.end) if " " in name.value]:
            return (labelled[0].value,)
        if full:
            return (min(full, key=lambda name: abs(name.start - passage.start)).value,)
        return _joined(sure or near) or self._named_at_head(part) or (UNNAMED if part in self._numbered else None)

    def of_row(self, part: Part, row: Passage) -> People | None:
        return _joined(_between(self._names_in(part).subjects, row.start, row.end)) or None

    def of_field(self, part: Part, field: Passage) -> People | None:
        name = _last_before(self._names_in(part).subjects, field.start)
        return self._full(name) if name and field.start - name.end < _FORM_REACH else None

    def _nearest(self, part: Part, offset: int) -> People | None:
        """A name above a note says whose it is, and so does one in the subject, a file name or a covering letter."""
        own = self._names_in(part).subjects
        earlier = own[max(bisect_left(own, offset, key=_START) - 20, 0) : bisect_left(own, offset, key=_START)]
        covers = [other for other in self._found if other is not part and other.role is not PartRole.FILE]
        candidates = [*reversed(earlier), *(name for other in covers for name in self._names_in(other).subjects[:20])]
        if name := max([*candidates, *own[:20]], key=attrgetter("confidence"), default=None):
            return self._full(name)
        return UNNAMED if part in self._numbered else None

    def _named_at_head(self, part: Part) -> People | None:
        if part not in self._headed:
            heads = (name_at_head(it.text) for it in (part, *self._covers))
            name = next(filter(None, heads), None) or name_in_file_name(part.label)
            self._headed[part] = (name,) if name else None
        return self._headed[part]

    def _named_in_subject(self) -> People | None:
        name = next((name_at_head(it.text) for it in self._covers if it.role is PartRole.SUBJECT), None)
        return (name,) if name else None

    def _greeted_above_a_note(self, part: Part, passage: Passage) -> People | None:
        """With nobody else named, a note under "Dear Ann Lee" is hers. Sent to her, it passes."""
        name = name_in_greeting(part.text) if passage.name == "health" else None
        return (name,) if name else None

    def _names_in(self, part: Part) -> _Names:
        if part not in self._names:
            self._names[part] = _Names(self._found.get(part, ()))
        return self._names[part]

    def _full(self, name: Finding | None) -> People:
        """ "Daniel" and "Mr Whitcombe" stand for the Daniel Whitcombe who is named elsewhere."""
        if name is None:
            return UNNAMED
        others = self._found[name.part][:_MOST_FULL_NAMES]
        full = {it.value for it in others if " " in it.value and name.value in it.value.split()}
        return (full.pop() if len(full) == 1 else name.value,)


def _joined(names: Sequence[Finding]) -> People:
    """Given and family names often have a column or a field each."""
    if not names:
        return ()
    return (names[0].value if " " in names[0].value else " ".join(name.value for name in names[:2]),)


def _relative(tags: Sequence[Tag]) -> Tag | None:
    """The relative in "my mother" or "Ann's son"."""
    for owner, tag in pairwise(tags):
        if (
            tag.role == "relative"
            and owner.role in ("writer", "we", "reader", NAME)
            and tag.position - owner.position <= 5
        ):
            return tag
    return None


def _goes_on_about_a_relative(page: Page, passage: Passage, names: _Names, has_pronoun: bool) -> bool:
    """ "Mum" is in the sentence, or "my brother" was the last person before its "he"."""
    start = passage.start - _STORY_REACH * has_pronoun
    relatives = [cue for cue in cues_between(page.cues.get("health", ()), start, passage.end) if cue.kind == RELATIVE]
    if not relatives:
        return False
    name = _last_before(names.subjects, passage.end)
    return name is None or (name.start < relatives[-1].start and not (page.marks["note"] or page.marks["record"]))


def _between(names: Sequence[Finding], start: int, end: int) -> Sequence[Finding]:
    return names[bisect_left(names, start, key=_START) : bisect_left(names, end, key=_START)]


def _last_before(names: Sequence[Finding], offset: int) -> Finding | None:
    index = bisect_left(names, offset, key=_START)
    return names[index - 1] if index else None
