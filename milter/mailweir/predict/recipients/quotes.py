"""Where a body quotes earlier mail, and who wrote each quoted stretch."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from mailweir.detect.engine.folding import fold
from mailweir.detect.engine.language import any_of

_FROM, _WROTE = any_of("recipients.author_field"), any_of("mail.wrote")
_MARGIN = r"[> \t*]{0,40}+"
_FIELD = rf"{_MARGIN}(?=[^\n:]{{1,20}}+:)(?!{_FROM} ?:){any_of('mail.fields')} ?:"
_REST = r"[^\n]*+"
# A long list of recipients wraps, so a few lines that are no fields may stand before the next one.
_FIELDS = rf"(?:(?:\n(?!{_FIELD}){_MARGIN}[^\n]*?[@;,]{_REST}){{0,60}}+(?:\n{_MARGIN})??\n{_FIELD}{_REST})++"
_INTRODUCTION = re.compile(
    rf"\n(?P<margin>{_MARGIN})(?:"
    rf"(?:{_FROM})\s?:(?P<sender>{_REST}){_FIELDS}"
    rf"|(?P<writer>(?:At|{any_of('mail.before_a_date')}) [^\n]{{0,30}}?\d[^\n]{{0,200}}?(?:\n[^\n]{{0,120}}?)??"
    rf"\b(?:{_WROTE})\b[^\n]{{0,120}}?(?:\n[^\n]{{0,80}}?>)??"
    rf"|[^\n<]{{0,80}}+<[^\n@]{{1,64}}+@[^\n>]{{1,100}}+> (?:{_WROTE})[^\n]{{0,60}}?)\s?:[ \t]*+(?=\n)"
    rf"|-{{2,5}} (?P<between_dashes>{any_of('mail.before_a_date')} [^\n]{{0,200}}? (?:{_WROTE})) -{{2,5}}[ \t]*+(?=\n)"
    # Lotus Notes has no From field, but a name and a time above the others.
    rf"|(?P<notes>(?:[^\n]{{1,100}}+\n{_MARGIN})??[^\n/]{{0,120}}+(?:/[^\n/]{{1,40}}+){{0,3}}?/\d\d/\d{{2,4}} \d\d:\d\d"
    rf"{_REST})(?:\n[^\n:]{{0,80}}+){{0,3}}?{_FIELDS})"
)
_QUOTED_LINE = re.compile(r"\n[ \t]?>")
_DEPTH = re.compile(r"(?:[ \t]?>)*+")


class Introduction(NamedTuple):
    """The header fields, or the line "On Monday, Ann wrote:", above a quotation."""

    start: int
    end: int
    author: str
    depth: int  # how many quotation marks stand before it
    is_header: bool


class Stretch(NamedTuple):
    start: int
    end: int
    author: str  # as it was introduced; empty if it was not


def introductions(text: str) -> Iterator[Introduction]:
    if ":" not in text:
        return
    folded = fold(text)
    # With a line feed put before the text, each match starts at the offset of its own first character.
    for found in _INTRODUCTION.finditer(f"\n{folded.text}"):
        author = found["sender"] or found["writer"] or found["between_dashes"] or found["notes"] or ""
        start, end = folded.origin(found.start(), found.end() - 1)
        yield Introduction(start, end, author, found["margin"].count(">"), not found["writer"])


def own_end(text: str, first: Introduction | None) -> int:
    """Where the sender's own text gives way to the first quotation."""
    end = first.start if first else len(text)
    marked = _QUOTED_LINE.search(text, 0, end)
    return marked.start() if marked else end


def stretches(text: str, introduced: Iterable[Introduction]) -> Iterator[Stretch]:
    """The quoted text, without its introductions. What the sender wrote between marked lines is left out."""
    authors: dict[int, str] = {}  # by depth
    done = 0
    for introduction in introduced:
        yield from _by_depth(text, done, introduction.start, authors)
        done, depth = introduction.end, introduction.depth
        if _depth_of(text[done : done + 200].lstrip()) > depth:
            depth += 1
        elif not introduction.is_header and not text[: introduction.start].strip():
            continue  # the answer is below, and nothing marks where it begins
        authors = {level: author for level, author in authors.items() if level < depth}
        authors[depth] = introduction.author
    yield from _by_depth(text, done, len(text), authors)


def _depth_of(line: str) -> int:
    marks = _DEPTH.match(line)
    return marks[0].count(">") if marks else 0


def _by_depth(text: str, start: int, end: int, authors: dict[int, str]) -> Iterator[Stretch]:
    for depth, lines in groupby(text[start:end].split("\n"), _depth_of):
        stop = min(start + sum(len(line) + 1 for line in lines), end)
        if depth or depth in authors:
            yield Stretch(start, stop, authors.get(depth, ""))
        start = stop


def own_text(text: str) -> str:
    return text[: own_end(text, next(introductions(text), None))]
