"""Where signatures and quoted headers are. The people in them are correspondents, not a list that is being sent."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from mailweir.core.findings import Zone
from mailweir.detect.engine.language import any_of
from mailweir.detect.engine.search import Span
from mailweir.detect.engine.searched_text import SearchedText, TextMatch
from mailweir.languages.words import words

CUES = {"closing": words("mail.closings"), "wrote": words("mail.wrote"), "sent by": words("mail.sent_by")}

_FIELD = (
    r"[> \t*]{0,40}+(?=[A-Za-z \u4e00-\u9fff-]{1,20}+:)"  # most lines fail here, which is quick
    rf"{any_of('mail.fields')} ?:"
)
_FIELD_LINE = re.compile(rf"\n{_FIELD}")
_LINE = rf"\n(?!{_FIELD}|[> \t]*+(?:\n|\Z))[^\n]*+"
# A field's value may wrap: up to the next field, or for as long as its lines end as a list's do.
_WRAPPED = rf"(?:(?:{_LINE}){{1,400}}+(?=\n{_FIELD})|(?:(?:(?<=[,;])|(?<=[,;] )){_LINE})*+)"
_BLOCK = re.compile(rf"{_FIELD}[^\n]*+(?:{_WRAPPED}(?:\n[> \t]*+)??\n{_FIELD}[^\n]*+)++{_WRAPPED}")
# Recipients, wherever their field starts: some programs flatten a header, or print it in two columns.
# A line without an address or a comma belongs to them if the next begins with an address.
_RECIPIENTS = re.compile(
    r":(?:(?<=\sTo:)|(?<=\s[Cc]c:))[^\n@]{0,100}+@[^\n]*+"
    r"(?:\n[^\n@,]{0,100}+(?:[@,][^\n]*+|(?=\n[> \t]*+(?:<[^\s@]{1,64}+@|\.[\w.]{1,40}+>))))*+"
)
_NOTES_TIME = re.compile(r"/\d\d/\d{2,4} \d\d:\d\d")
_DASHES = re.compile(r"\n[> ]*-- ?(?=\n)")
_QUOTE_BEGINS = rf"{_FIELD}|[> ]*+{any_of('mail.before_a_date')} [^\n0-9]{{0,16}}+[0-9]"
_ENDS_SIGNATURE = rf"{_QUOTE_BEGINS}|[> ]*(?:P\.?S\b|-----)|[^\n]*? [a-z]++ [a-z]++ [a-z]++ "  # the last is a sentence
_SHORT_LINES = re.compile(
    rf"(?:[^\w\n]{{0,4}}+\w{{1,20}}+){{0,2}}+[^\w\n]{{0,40}}+"  # the rest of the closing's line
    rf"(?:(?:\n[> \t]*+){{0,3}}\n(?=[^\n\f]{{1,110}}+(?![^\n\f]))(?!{_ENDS_SIGNATURE})[^\n\f]++){{1,14}}"
)
_LAST_PARAGRAPH = re.compile(rf"\n(?<![:\n]\n)\n+((?:[^\n]{{1,80}}+\n?){{2,9}})\s*+(?:\Z|-----|_____|{_QUOTE_BEGINS})")
_ONE_BLOCK = re.compile(r"(?:[^\n]{1,120}+\n){1,9}+\n++")
_MOST_SIGNATURES = 3  # a name, a full signature, and what a program adds
_MOST_IN_SIGNATURE = {"email": 3, "person": 5, "phone": 5, "address": 3}


def quoted_headers(searched: SearchedText) -> list[Span]:
    """In order. They depend on no match, and win over a signature."""
    text = searched.folded.text
    return sorted(_quoted_headers(searched, text)) if ":" in text or "sent by" in searched.cues else []


def outside(headers: Sequence[Span], matches: Sequence[TextMatch]) -> list[TextMatch]:
    in_order, inside = sorted(matches), set[int]()
    starts = [it.start for it in in_order]
    for start, end in headers:
        inside.update(range(bisect_left(starts, start), bisect_left(starts, end)))
    return [it for place, it in enumerate(in_order) if place not in inside]


def of_text(searched: SearchedText, matches: Sequence[TextMatch], headers: Sequence[Span]) -> list[Zone]:
    """The zone of each of these matches, which are in order. There is at least one."""
    found = [Zone.BODY] * len(matches)
    text = searched.folded.text
    starts = [it.start for it in matches]
    for start, end in _of_authors(text, sorted(_signatures(searched, text, matches)), headers):
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        if _is_one_person(matches[first:last]):
            found[first:last] = [Zone.SIGNATURE] * (last - first)
    for start, end in headers:
        first, last = bisect_left(starts, start), bisect_left(starts, end)
        found[first:last] = [Zone.QUOTED_HEADER] * (last - first)
    return found


def of_invitation(matches: Sequence[TextMatch]) -> list[Zone]:
    """The people in a calendar entry are its attendees and its hosts."""
    return [Zone.QUOTED_HEADER if it.type in _MOST_IN_SIGNATURE else Zone.BODY for it in matches]


def _of_authors(text: str, signatures: Sequence[Span], headers: Sequence[Span]) -> Iterator[Span]:
    """Those of the would-be signatures that can be an author's.

    A quoted header or another depth of quoting brings another author. Many under one author are a list of people, or
    a run of letters.
    """
    by_author: dict[tuple[int, int], list[Span]] = {}
    for start, end in signatures:
        last_line = text[text.rfind("\n", start, end - 1) + 1 or start : end]
        depth = last_line[: len(last_line) - len(last_line.lstrip("> "))].count(">")
        by_author.setdefault((bisect_left(headers, (start, 0)), depth), []).append((start, end))
    for own in by_author.values():
        apart = done = 0
        for start, end in own:
            if start >= done:
                apart, done = apart + 1, end
        if apart <= _MOST_SIGNATURES:
            yield from own


def _is_one_person(matches: Sequence[TextMatch]) -> bool:
    if len(matches) <= 3:
        return True
    kinds = [it.type for it in matches]
    return all(kinds.count(kind) <= most for kind, most in _MOST_IN_SIGNATURE.items())


def _quoted_headers(searched: SearchedText, text: str) -> Iterator[Span]:
    start = done = 0
    while True:
        if block := _BLOCK.match(text, start):
            # Lotus Notes has no "From:". It puts the sender before the time, on the same line or the one above.
            time = None if "From" in block[0] else _NOTES_TIME.search(text, max(start - 200, done), start)
            done = block.end()
            yield _line_start(text, time.start() - 12) if time else start, done
        if not (field := _FIELD_LINE.search(text, max(start, done))):
            break
        start = field.start() + 1
    if "@" in text:
        yield from map(re.Match.span, _RECIPIENTS.finditer(text))
    for start, end in searched.cues.get("sent by", ()):
        yield start, end + len(text[end : end + 80].partition("\n")[0])
    for start, end in searched.cues.get("wrote", ()):
        if ":" in (rest := text[end : end + 100].partition("\n")[0]):
            line = _line_start(text, start)
            is_wrapped = not text[line:start].strip("> ")
            yield _line_start(text, line - 1) if is_wrapped else line, end + len(rest)


def _line_start(text: str, offset: int) -> int:
    earliest = max(offset - 150, 0)
    return text.rfind("\n", earliest, max(offset, 0)) + 1 or earliest


def _signatures(searched: SearchedText, text: str, matches: Sequence[TextMatch]) -> Iterator[Span]:
    paragraphs = [
        start
        for start, end, kind, *_ in matches
        if kind == "person" and text[start - 2 : start] == "\n\n" and text.startswith(("\n", ",", " \n"), end)
    ]
    listed = _in_a_list(text, paragraphs)
    last = matches[-1].start
    closings = [
        end
        for start, end in searched.cues.get("closing", ())
        if end <= last and (start < 24 or "\n" in text[start - 24 : start])
    ]
    for offset in (*closings, *map(re.Match.end, _DASHES.finditer(text, 0, last))):
        if lines := _SHORT_LINES.match(text, offset):
            following = bisect_left(listed, offset)
            yield offset, min([lines.end(), *listed[following : following + 1]])
    # Without a closing, a short last paragraph that begins with a name.
    for start in set(paragraphs).difference(listed):
        if paragraph := _LAST_PARAGRAPH.match(text, _blank_lines_before(text, start)):
            yield paragraph.span(1)


def _in_a_list(text: str, paragraphs: Sequence[int]) -> list[int]:
    """Of the paragraphs that begin with a name, those of which three or more follow one another."""
    listed: set[int] = set()
    for first, second, third in zip(paragraphs, paragraphs[1:], paragraphs[2:], strict=False):
        if _ONE_BLOCK.fullmatch(text, first, second) and _ONE_BLOCK.fullmatch(text, second, third):
            listed |= {first, second, third}
    return sorted(listed)


def _blank_lines_before(text: str, offset: int) -> int:
    before = text[max(offset - 6, 0) : offset]
    return offset - len(before) + len(before.rstrip("\n"))
