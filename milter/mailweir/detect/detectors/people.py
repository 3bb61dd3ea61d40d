"""Names of people: after a title or a label, or as capitalised words that the name lists know."""

import re
from collections.abc import Iterable, Mapping, Sequence

from mailweir.detect.detectors.lexicon import FAMILY, FIRM, GIVEN, WORD
from mailweir.detect.detectors.names import (
    CAPITALISED,
    GERMAN_NAMES,
    INITIALS,
    NAMES,
    NEXT_WORD,
    PARTICLES,
    RUN,
    WORDS,
    Name,
    flags_of,
    may_be_name,
    normalise,
)
from mailweir.detect.engine.language import plain_words
from mailweir.detect.engine.search import Span, as_bytes
from mailweir.detect.engine.searched_text import HIGH, LOW, MEDIUM, CellReader, Detector, SearchedText, TypedValue
from mailweir.languages.words import words

GIVEN_COLUMN, FAMILY_COLUMN = "given name", "family name"


_BEFORE_NAMES = ("title", "introduction", "name", GIVEN_COLUMN, FAMILY_COLUMN)
_TITLE_WORDS = frozenset(plain_words("people.titles", "people.after_titles"))
_DOUBTFUL_TITLES = frozenset(plain_words("people.doubtful_titles"))

_AFTER_CUE = re.compile(
    rf"(\.? {{0,2}}\n?| ?: {{0,12}}|\t)"
    rf"({INITIALS}(?:{PARTICLES})?{CAPITALISED}{NEXT_WORD}{{0,3}}|[A-Z]\.|[a-z]{{3,}}(?: [a-z]+)?)"
)
_ANY_WORDS = re.compile(rf"{CAPITALISED}|(?<![A-Za-z])[a-z]{{2,}}")
_GAP = re.compile(r"[ \t;]|,(?! )")  # a given and a family name may have a cell each
_PARTICLES = frozenset(" ".join(plain_words("people.particles")).split())
_SMALL_CELL = re.compile(
    r"(?m)(?:^|[\t,;|])[ >*\"-]{0,9}+(?:\d{1,3}[.)] )?"
    r"((?:[a-z][a-z'-]++(?:, |[ \t;,])){1,3}?[a-z][a-z'-]++)"
    r"(?=\"?[\t,;|:]| {1,9}+(?:[-|<(+0-9]|[\w.-]++@)| *+$)"
)
_FEWEST_IN_A_LIST = 8
_BEFORE_A_THING = frozenset(plain_words("people.articles"))
_CELL = re.compile(r"[^\W\d_][^\d@:/()]{1,60}")


def find(searched: SearchedText) -> None:
    text = searched.text
    for label, (start, end) in _after_labels(searched):
        if searched.is_free(*label):
            searched.add(start, end, "person", HIGH, normalise(text[start:end]), ("follows a title or label",))
    names_in = _names_for(searched)
    details = sum(match.type != "person" for match in searched.matches)
    listed = _in_small_letters(text, 0, len(text)) if details >= _FEWEST_IN_A_LIST else []
    for span, value in listed if len(listed) >= _FEWEST_IN_A_LIST else ():
        searched.add(*span, "person", MEDIUM, value, ("reads as a name in a list",))
    doubtful = []
    for offset, stop in map(re.Match.span, RUN.finditer(searched.classes)):
        for start, end, confidence, value, is_guess in names_in[text[offset:stop]]:
            if not is_guess or (confidence is not LOW and not _names_a_thing(text, offset + start)):
                searched.add(offset + start, offset + end, "person", confidence, value, ("reads as a name",))
            elif offset + end - start == stop:
                doubtful.append((offset, stop, value))
    if doubtful:
        named = set(
            " ".join([it.value for it in searched.matches if it.confidence is HIGH and it.type == "person"]).split()
        )
        for start, end, value in doubtful:
            if value in named:
                searched.add(start, end, "person", MEDIUM, value, ("is part of a name in this text",))


def possible_names(searched: SearchedText, words: Iterable[str]) -> list[str]:
    """All that `find` could give after a label or with one of these lower-case words, without reading other lines."""
    text, lines = searched.text, set[Span]()
    lower = as_bytes(text).lower()
    for word in map(as_bytes, words):
        end = 0
        while (start := lower.find(word, end)) >= 0:
            end = text.find("\n", start) + 1 or len(text)
            lines.add((text.rfind("\n", 0, start) + 1, end))
    names_in = _names_for(searched)
    runs = {text[slice(*run.span())] for line in lines for run in RUN.finditer(searched.classes, *line)}
    names = [value for run in runs for _, _, confidence, value, _ in names_in[run] if confidence is not LOW]
    names += [value for line in lines for _, value in _in_small_letters(text, *line)]
    return names + [normalise(text[start:end]) for _, (start, end) in _after_labels(searched)]


def _in_small_letters(text: str, start: int, end: int) -> list[tuple[Span, str]]:
    """Full names without capitals that have a cell to themselves, or begin a line that goes on with a detail."""
    names = []
    for cell in _SMALL_CELL.finditer(text, start, end):
        written = " ".join(word if word in _PARTICLES else word.title() for word in _GAP.split(cell[1]))
        names += [
            (cell.span(1), value)
            for first, last, _, value, is_guess in NAMES[written]
            if written[:first].islower() == bool(first) and last == len(written) and " " in value and not is_guess
        ]
    return names


def _names_for(searched: SearchedText) -> Mapping[str, Sequence[Name]]:
    return GERMAN_NAMES if len(searched.cues.get("german", ())) > 1 else NAMES


def _after_labels(searched: SearchedText) -> list[tuple[Span, Span]]:
    """Each title or label that has a name after it, and that name."""
    return [
        (label, name)
        for cue in _BEFORE_NAMES
        for label in searched.cues.get(cue, ())
        if (name := _name_after(searched.text, cue, *label))
    ]


def _name_after(text: str, cue: str, start: int, end: int) -> Span | None:
    if not (name := _AFTER_CUE.match(text, end)) or not name[1]:
        return None
    is_title = cue == "title"
    if not is_title and ("." in name[1] or (cue != "introduction" and name[1].strip(" ") not in (":", "\t"))):
        return None
    # "MS" and "HR" are mostly not titles, and "Dr" at the end of a line ends a street.
    is_sure = is_title and text[start:end] not in _DOUBTFUL_TITLES and ("\n" not in name[1] or end - start > 3)
    stop = name.end() if is_sure and name[2][1:] == "." else 0
    for word in _ANY_WORDS.finditer(text, *name.span(2)):
        flags = flags_of(word[0])
        if word[0].islower() and not name[2].islower():
            continue  # a particle
        if word[0].islower():
            fits = (not flags & WORD and flags & (GIVEN | FAMILY)) or (stop and not flags)
        elif is_sure:
            fits = may_be_name(flags) or flags & (GIVEN | FAMILY) or not stop
        else:
            fits = may_be_name(flags) and (flags & (GIVEN | FAMILY) or (not is_title and word[0].istitle()))
        if not fits or word[0].lower() in _TITLE_WORDS:
            break
        stop = word.end()
    return (name.start(2), stop) if stop else None


def _names_a_thing(text: str, start: int) -> bool:
    return text[max(start - 7, 0) : start - 1].rpartition(" ")[2].lower() in _BEFORE_A_THING and start > 0


def _column(sample: Sequence[str]) -> CellReader | None:
    """Products and firms have names too, so a fair share of these must read as people's."""
    flags = [[flags_of(word) for word in WORDS.findall(cell.title())] for cell in sample]
    known = sum(
        any(it & (GIVEN | FAMILY) and may_be_name(it) for it in own)
        or (" " in cell and not any(it & WORD for it in own))
        for cell, own in zip(sample, flags, strict=True)
    )
    firms = sum(any(it & FIRM for it in cell) for cell in flags)
    return _read_cell if known >= 0.4 * len(sample) and firms < 0.2 * len(sample) else None


def _read_cell(cell: str) -> TypedValue | None:
    return TypedValue("person", HIGH, normalise(cell)) if _CELL.fullmatch(cell) else None


DETECTOR = Detector(
    find,
    ["person"],
    cues={
        "title": words("people.titles"),
        "introduction": words("people.introductions"),
        "german": words("people.capitals_for_nouns"),
        "name": words("people.name_labels"),
        GIVEN_COLUMN: words("people.given_labels"),
        FAMILY_COLUMN: words("people.family_labels"),
    },
    columns={GIVEN_COLUMN: lambda _: _read_cell, FAMILY_COLUMN: lambda _: _read_cell, "name": _column},
    always=True,
)
