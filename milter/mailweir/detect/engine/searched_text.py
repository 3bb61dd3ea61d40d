"""A text being searched: its folded spellings, its cue words, what surrounds a value, and what was found so far."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from mailweir.core.findings import Confidence
from mailweir.detect.detectors.lexicon import GIVEN, PLACE, WORD, lexicon
from mailweir.detect.engine.folding import Folded, fold, with_digits_for_letters
from mailweir.detect.engine.joined_words import add_cues_in_cells, add_cues_in_names
from mailweir.detect.engine.language import any_of, plain_words
from mailweir.detect.engine.search import Shape, ShapeSet, Span, Vocabulary, as_bytes, as_classes, near_digits
from mailweir.detect.engine.spoken import DIGIT_WORDS, spoken_numbers
from mailweir.languages.words import words

Reasons = tuple[str, ...]


class TypedValue(NamedTuple):
    type: str
    confidence: Confidence
    value: str


class TextMatch(NamedTuple):
    """A finding in folded text, before its zone is known."""

    start: int
    end: int
    type: str
    confidence: Confidence
    value: str
    reasons: Reasons


CellReader = Callable[[str], TypedValue | None]
Chooser = Callable[[Sequence[str]], CellReader | None]  # from a column's first cells to the reader of each cell
Bound = Callable[["SearchedText"], int]  # it reads no matches, so that it holds in every stage

LOW, MEDIUM, HIGH = Confidence.LOW, Confidence.MEDIUM, Confidence.HIGH

# What may stand between the digits of one number. Never a tab, which parts cells.
GAP = r"(?:[^A-Za-z0-9\t\n]{0,4}\n[> |]{0,12}|[^A-Za-z0-9\t\n]{1,6})"

HEADING = "heading"  # of a table that has been read: labels above it do not reach into it
REFERENCE = "reference"
_THING = "numbered thing"
SHARED_CUES = {
    REFERENCE: words("references.labels"),
    _THING: words("references.directly_before"),
    "digit": DIGIT_WORDS,
    "no label": words("common.glued"),
}
LOOK_ALIKE = Shape(r"\b(?:[0-9]+[OoIl]+|[OoIl]+[0-9])[0-9OoIl]*\b|[0-9]\W{1,3}[Oo][OoIl]*\W{1,3}[0-9Oo]|\d\W[Il]\W\d")

# Words that may stand between a label and its value.
FILLER = any_of("common.filler")
_DIGIT = ord("9")
_NUMBER = re.compile(rb"9[-9./:]*+")  # in text made by `as_classes`
_DIRECT = re.compile(rf"(?:\([A-Za-z .]{{1,20}}\)|[\W_]|(?:{FILLER})(?![a-z]))*+", re.IGNORECASE)
_ABBREVIATIONS = plain_words("references.abbreviations")
_SHORTENED = re.compile(rf"(?i)\b({any_of('references.abbreviations')})\.")
_PAID_WITH = re.compile(rf"(?i) {any_of('references.paid_with')} +\Z")
_PAID_FOR = re.compile(rf"(?i)\b{any_of('references.paid_for')}[ ']\Z")
_CARD_AFTER_COLON = re.compile(r" ?: *[0-9]{4}[ -][0-9]{4}")
_CAPITALISED_BEFORE = re.compile(r"\b([A-Z][a-z]{2,19}) \Z")
_ID_BEFORE = re.compile(r"(?:[\W_](?i:id)|[a-z]Id|^ID)[\W_]{1,4}\Z")
# A line that begins "12," is more often a row of a file with commas.
_DECIMAL_COMMA = re.compile(r"(?:(?<![\w,.])0|(?<=[ ;\t=(~-])[0-9]{1,6}),\Z")
_NEXT_FIELD = re.compile(r",\S")
_ENDS_LABEL = re.compile(r"[,;!?]|[a-z]{3}\. |\n\s*\n|^\.?\s*\n|^\.\s+$")
_LINK = re.compile(r"(?:://|www\.|[?&][\w.-]{1,30}=|\.(?:com|org|net|de|fr)/)[^\s<>\"]*+\Z")
_MORE_CODE = re.compile(r"[0-9]{1,12}[a-z]")
_JOINED_BEFORE = re.compile(r"(?<=[A-Za-z0-9$£¤])|(?<=[0-9][-./+])|(?<=[A-Z][-/])|(?<=[0-9][a-f]-)|(?<=[$£¤] )")
_JOINED_AFTER = re.compile(r"[A-Za-z0-9%]|[\w.$-]{0,40}@|[-./][0-9]|-[A-Za-z]{1,3}[0-9]| ?[¤£]")


def is_direct(text: str, start: int, end: int) -> bool:
    """Whether only punctuation and words such as "number is" lie in this gap."""
    return _DIRECT.fullmatch(text, start, end) is not None


def _without(data: bytes, spans: Sequence[Span]) -> bytearray:
    rest = bytearray(data)
    for start, end in spans:
        rest[start:end] = bytes(end - start)
    return rest


def _no_bound(searched: "SearchedText") -> int:
    return len(searched.text)


def count_numbers(searched: "SearchedText") -> int:
    """The bound of the detectors whose every match takes a number, such as 12, 04/17/1983 or 555-0134."""
    numbers = _NUMBER.findall(searched.classes)
    return len(numbers) + 2 * b" ".join(numbers).translate(None, b"-./:").count(b"9" * 12)  # a long one may be several


class Detector(NamedTuple):
    """What one module adds to the search."""

    find: Callable[["SearchedText"], None]
    types: Sequence[str]  # that `find` can give
    cues: Mapping[str, Iterable[str]] = {}
    shapes: Sequence[Shape] = ()
    columns: Mapping[str, Chooser] = {}  # by the cue in a column's heading
    always: bool = False  # runs also where none of its cues and shapes occurs
    # Quickly, a number that its matches cannot exceed. Detectors with the same function share that number.
    most: Bound = _no_bound
    # A closer and costlier one. For its sake the stage before looks for this detector's shapes.
    most_by_shapes: Bound | None = None


class SearchedText:
    """Detectors run from the surest to the least sure, and the first to claim a stretch of text keeps it."""

    def __init__(self, original: str, vocabulary: Vocabulary | None, *, is_sheet: bool) -> None:
        self.is_sheet = is_sheet
        self._vocabulary = vocabulary
        self.present: set[Shape] = set()
        self._spans: dict[tuple[Shape, bool], list[Span]] = {}
        self.matches: list[TextMatch] = []
        self.notes: list[TextMatch] = []  # matches that may overlap others
        self.references: set[int] = set()  # where cells start that stand under a heading such as "Order no."
        self.title_cues: frozenset[str] = frozenset()  # what the subject, or its file's name, says it holds
        self.open_heading = ""  # the heading line of a table that runs to the end of the text
        self.folded = fold(original)
        self.read(self.folded.text)
        if "digit" in self.cues and (edits := list(spoken_numbers(self.text, self.cues["digit"]))):
            self.folded = Folded(self.text, edits, self.folded)
            self.read(self.folded.text)

    def read(self, text: str, headings: Sequence[Span] = ()) -> None:
        """Search `text` from now on, which has the offsets of the folded text."""
        self.text = self.numeric = text  # `numeric` has digits for the letters that look like them
        self._data = self._numeric_data = as_bytes(text)
        self._claimed = bytearray(len(text))
        self.cues: dict[str, list[Span]] = {}
        self.classes = self._around_digits = self._numeric_around_digits = b""
        if vocabulary := self._vocabulary:  # a routing header has no labels, and is searched in one pass
            self.classes = classes = as_classes(text)
            if _DIGIT in classes:
                self._around_digits = self._numeric_around_digits = near_digits(self._data, classes)
            self.cues = vocabulary.find(_without(self._data, headings) if headings else self._data)
            add_cues_in_names(self.cues, text, _without(classes, headings) if headings else classes, vocabulary)
            if self.is_sheet:
                add_cues_in_cells(self.cues, text, vocabulary)
        if headings:
            self.cues[HEADING] = list(headings)

    def look_for(self, shapes: ShapeSet) -> None:
        """Note which shapes occur in what is left to search."""
        found = shapes.present(self._data, self._around_digits)
        if LOOK_ALIKE in found:
            self.numeric = with_digits_for_letters(self.text, LOOK_ALIKE.spans(self._data))
            self._numeric_data = as_bytes(self.numeric)
            self._numeric_around_digits = near_digits(self._numeric_data, as_classes(self.numeric))
        if self._numeric_data != self._data:
            found |= shapes.present(self._numeric_data, self._numeric_around_digits)
        self.present |= found

    def spans(self, shape: Shape, *, numeric: bool = False) -> Sequence[Span]:
        if shape not in self.present:
            return ()
        if (shape, numeric) not in self._spans:
            self._spans[shape, numeric] = shape.spans(self._numeric_data if numeric else self._data)
        return self._spans[shape, numeric]

    def is_free(self, start: int, end: int) -> bool:
        return self._claimed.find(1, start, end) < 0

    def add(self, start: int, end: int, kind: str, confidence: Confidence, value: str, reasons: Reasons) -> None:
        if self._claimed.find(1, start, end) < 0:
            self._claimed[start:end] = b"\1" * (end - start)
            self.matches.append(TextMatch(start, end, kind, confidence, value, reasons))

    def note(self, start: int, end: int, reading: TypedValue, reason: str) -> None:
        """Add a match that leaves its stretch of text to others as well."""
        self.notes.append(TextMatch(start, end, *reading, (reason,)))

    def add_unlabelled(self, start: int, end: int, reading: TypedValue, reason: str) -> None:
        """Add a value known by its shape alone, as `low` if its surroundings say that it is something else."""
        kind, confidence, value = reading
        doubt = self._doubt(start, end)
        self.add(start, end, kind, LOW if doubt else confidence, value, (reason, doubt) if doubt else (reason,))

    def _doubt(self, start: int, end: int) -> str:
        if not self._vocabulary and self.text[start:end].isalnum():
            return "among the IDs of a routing header"
        label = self.cue_before(REFERENCE, start, 30)
        if start in self.references or (label and self._introduces(label, start) and not self._is_surname(label)):
            return "labelled as a reference"
        thing = self.cue_before(_THING, start, 3)
        if thing and not self.text[thing[1] : start].strip(" #") and not self._is_surname(thing):
            return "labelled as a reference"
        if (
            self.text[start:end].isdigit()
            and _DECIMAL_COMMA.search(self.text, max(start - 9, 0), start)
            and not _NEXT_FIELD.match(self.text, end)
        ):
            return "follows a decimal comma"
        if self.text[start:end].isdigit() and _ID_BEFORE.search(self.text, max(start - 10, 0), start):
            return "labelled as an ID"
        return "inside a link" if self.in_link(start) else ""

    def _is_surname(self, label: Span) -> bool:
        """Whether this label is the second word of a name, as in "Anna Lot"."""
        start, end = label
        given = _CAPITALISED_BEFORE.search(self.text, max(start - 22, 0), start)
        if not given or not self.text[start:end].istitle():
            return False
        return lexicon().get(given[1].lower(), 0) & (GIVEN | WORD | PLACE) == GIVEN

    def _introduces(self, label: Span, start: int) -> bool:
        gap = self.text[label[1] : start]
        if self.text[label[0] : label[1]].lower().endswith(_ABBREVIATIONS):
            gap = gap.removeprefix(".")
        gap = _SHORTENED.sub(r"\1", gap)
        if _CARD_AFTER_COLON.match(self.text, label[1]) and _PAID_FOR.search(
            self.text, max(label[0] - 16, 0), label[0]
        ):
            return False
        return is_direct(gap, 0, len(gap)) and not _ENDS_LABEL.search(gap) and not _PAID_WITH.search(gap)

    def cue_before(self, cue: str, offset: int, reach: int) -> Span | None:
        spans = self.cues.get(cue, ())
        index = bisect_left(spans, (offset, 0))
        return spans[index - 1] if index and offset - spans[index - 1][1] <= reach else None

    def cues_within(self, start: int, end: int) -> dict[str, int]:
        """The cues that occur in this stretch, each with its last end."""
        last = {cue: self.cue_before(cue, end, end - start) for cue in self.cues}
        return {cue: span[1] for cue, span in last.items() if span and span[0] >= start}

    def next_cue(self, cue: str, offset: int) -> int:
        spans = self.cues.get(cue, ())
        index = bisect_left(spans, (offset, 0))
        return spans[index][0] if index < len(spans) else len(self.text)

    def in_code(self, label: Span) -> bool:
        """Whether these few letters are only a piece of a digest, as "cc" is in 1893cc01ab."""
        start, end = label
        return end - start <= 3 and (self.text[start - 1 : start].isdigit() or bool(_MORE_CODE.match(self.text, end)))

    def in_link(self, offset: int) -> bool:
        word_start = self.text.rfind(" ", max(offset - 400, 0), offset) + 1 or max(offset - 400, 0)
        return offset - word_start > 3 and _LINK.search(self.text, word_start, offset) is not None

    def stands_alone(self, start: int, end: int) -> bool:
        """Whether this is a whole value: no piece of a longer number, a code or an amount."""
        starts = self.starts_cleanly(start) or self._is_listed(start - 1, start, end)
        return starts and self.ends_cleanly(start, end)

    def starts_cleanly(self, start: int) -> bool:
        return not _JOINED_BEFORE.match(self.text, start)

    def ends_cleanly(self, start: int, end: int) -> bool:
        return not _JOINED_AFTER.match(self.text, end) or self._is_listed(end, start, end)

    def _is_listed(self, slash: int, start: int, end: int) -> bool:
        """A slash beside a long value that has none of its own parts it from the next one."""
        return self.text[slash] == "/" and end - start > 10 and "/" not in self.text[start:end]
