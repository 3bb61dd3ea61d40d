"""The two passes that tell the detectors where to look: one for words, one for shapes. Both take linear time."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import methodcaller
from string import ascii_letters, ascii_uppercase, digits
from typing import Any

import re2

from mailweir.core.literals import Literals
from mailweir.detect.engine.folding import fold

Span = tuple[int, int]

ANYWHERE = "anywhere"  # the group of shapes that need no digit
_BEFORE_DIGIT, _AFTER_DIGIT = 50, 40  # enough of a street's name to tell that it is one
_DIGITS_IN_REACH = re.compile(rb"(?s)9(?:.{0,%d}9)*+" % (_BEFORE_DIGIT + _AFTER_DIGIT))
_CLASSES = bytes.maketrans((ascii_uppercase + digits).encode(), b"A" * 26 + b"9" * 10)
_SPAN = methodcaller("span")
_LETTERS = bytes(ord(chr(code).lower()) if chr(code) in ascii_letters else ord(" ") for code in range(256))


def as_bytes(text: str) -> bytes:
    """One byte a character. The underscore becomes a tilde, since in mail it parts words and to a pattern it joins."""
    return text.encode("latin-1", "replace").replace(b"_", b"~")


def as_classes(text: str) -> bytes:
    """With A for each capital and 9 for each digit: `re` finds one literal ten times as fast as any of a class."""
    return text.encode("latin-1", "replace").translate(_CLASSES)


def _spellings(phrase: str) -> Iterator[bytes]:
    """With "ue" for "ü", "Nr." for "-nummer", and run together as in `dateOfBirth`.

    Each has a space at every end where a word must end.
    """
    stem = phrase.removesuffix("nummer").rstrip("-")
    forms = {phrase, *(stem + ending for ending in ("nr", " nr", " nummer") if stem and stem != phrase)}
    for form in forms | {form.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue") for form in forms}:
        words = as_bytes(fold(form).text).translate(_LETTERS).strip()
        lead = b"" if form.startswith("*") else b" "
        yield b"%b%b " % (lead, words)
        if len(words) > 8:
            yield b"%b%b " % (lead, words.replace(b" ", b""))


class Vocabulary:
    """Finds whole phrases, whatever their case, accents and punctuation. Each belongs to one or more cues."""

    def __init__(self, cues: Iterable[tuple[str, Iterable[str]]]) -> None:
        """A cue that is given twice has the phrases of both."""
        owners: dict[bytes, dict[str, None]] = {}
        for cue, members in cues:
            for phrase in members:
                for spelling in _spellings(phrase):
                    owners.setdefault(spelling, {})[cue] = None
        self._owners = [(tuple(names), not spelling.startswith(b" ")) for spelling, names in owners.items()]
        self._literals = Literals(list(owners))

    def find(self, data: bytes | bytearray) -> dict[str, list[Span]]:
        """The spans of each cue, in order. A phrase inside a longer one does not count."""
        found: dict[str, list[Span]] = {}
        reached = 0
        for start, minus_size, index in self._literals.find(b" " + data.translate(_LETTERS) + b" "):
            if (end := start - minus_size) > reached:
                reached = end
                cues, ends_a_word = self._owners[index]
                for cue in cues:
                    found.setdefault(cue, []).append((start - ends_a_word, end - 2))
        return found


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = 32 << 20
    return options


class Shape:
    """A pattern in RE2's syntax, for text made by `as_bytes`.

    A `hint` is a simpler pattern that occurs wherever a useful match does. It stands in for the shape in a `ShapeSet`.
    """

    def __init__(self, pattern: str, group: str = "numbers", hint: str = "") -> None:
        self.pattern, self.group, self.hint = as_bytes(pattern), group, as_bytes(hint or pattern)

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self.pattern, _options())

    def spans(self, data: bytes) -> list[Span]:
        return list(map(_SPAN, self._compiled.finditer(data)))


def near_digits(data: bytes, classes: bytes) -> bytes:
    """The stretches of a text that hold digits, which is all that most shapes need."""
    stretches = []
    for stretch in _DIGITS_IN_REACH.finditer(classes):
        start, end = stretch.span()
        stretches.append(data[start - _BEFORE_DIGIT if start > _BEFORE_DIGIT else 0 : end + _AFTER_DIGIT])
    return b"\n".join(stretches)


class ShapeSet:
    """Tells which shapes occur at all, so that only those are searched for.

    Each group takes one pass, most of them over the text around digits only. An automaton's states multiply with its
    patterns' counts and word lists, and it is slow once they outgrow the processor's cache: hence groups and hints.
    """

    def __init__(self, shapes: Iterable[Shape], *, in_one_pass: bool = False) -> None:
        groups: dict[str, list[Shape]] = {}
        for shape in shapes:
            groups.setdefault(ANYWHERE if in_one_pass else shape.group, []).append(shape)
        self._sets = []
        for group, members in groups.items():
            automaton = re2.Set.SearchSet(_options())
            for shape in members:
                automaton.Add(shape.hint)
            automaton.Compile()
            self._sets.append((automaton.Match, members.__getitem__, group == ANYWHERE))

    def present(self, data: bytes, around_digits: bytes) -> set[Shape]:
        found: set[Shape] = set()
        for match, member, is_anywhere in self._sets:
            text = data if is_anywhere else around_digits
            if text and (indexes := match(text)):
                found.update(map(member, indexes))
        return found
