"""Telephone numbers, by layout or by label. No list of area codes is consulted: new ones appear all the time."""

import re
from collections import Counter
from collections.abc import Sequence

from mailweir.core.phone_numbers import normalise_phone
from mailweir.detect.checksums import compact, pass_by_chance
from mailweir.detect.engine.language import any_of
from mailweir.detect.engine.search import Shape, Span
from mailweir.detect.engine.searched_text import (
    HIGH,
    MEDIUM,
    REFERENCE,
    Detector,
    SearchedText,
    TypedValue,
    count_numbers,
    is_direct,
)
from mailweir.languages.words import words

_GAP = r"(?: ?[-./*·_] ?| {1,2}| ?-?\n[> ]{0,8})"
_ON_LINE = r"(?: ?[-./] ?| )"
_NORTH_AMERICAN = rf"(?:\+?\b1{_GAP}?)?(?:\( ?[2-9]\d\d ?\){_GAP}?\d{{3}}{_GAP}?|\b[2-9]\d\d{_GAP}\d{{3}}{_GAP})\d{{4}}"
_INTERNATIONAL = (
    rf"(?:\(?\+ ?|\b00 ?|\b011[ -])[1-9]\d{{0,2}}\)?{_ON_LINE}?(?:\(\d{{1,5}}\) ?)?\d(?:{_ON_LINE}?\d){{5,14}}"
)
_NATIONAL = rf"(?:\(0\d{{1,5}}\) ?|\b0[1-9]\d{{0,4}}{_ON_LINE}?)\d(?:{_ON_LINE}?\d){{4,11}}"
_DIGIT = r"(?:[-./ ()]*\d)"
_LAYOUT = Shape(
    rf"{_NORTH_AMERICAN}|{_INTERNATIONAL}|{_NATIONAL}",
    # A date and an hour, such as 04/12/2027 09, fit a national layout, and every quoted message has them.
    hint=rf"\d\d[-./*·_ )\n>]+\d{{3}}[-./*·_ \n>]+\d{{4}}|\)[-./*·_ \n>]*\d{{3}}[-./*·_ \n>]*\d{{4}}|\+{_DIGIT}{{8}}"
    rf"|\b0\d(?:[-. ()]*\d|/\d[-. ]?\d[-. ]?\d| ?/ | /){_DIGIT}{{4}}|\b0\d/\d\d?/\d\d(?:/|\d{{3}})",
)
_LOCAL = r"\(?\d(?:[-. )]{0,2}\d){6,11}"
_LINE_NAME = rf"[ -]\(?(?i:{any_of('phones.lines')})\b"
_MARKED = Shape(rf"\b[TFMP][:.] ?{_LOCAL}|(?m:^){_LOCAL}{_LINE_NAME}", hint=rf"\b[TFMP][:.] ?\(?\d|\d{_LINE_NAME}")
_IS_NORTH_AMERICAN = re.compile(_NORTH_AMERICAN.replace(r"\b", ""))
_IS_FRENCH = re.compile(r"0[1-9]([-. ]?)\d\d(?:\1\d\d){3}(?!\d)")
_REACHES = {"phone": 40, "dial": 30, "reach": 30}  # how far from each cue a number may begin
_DIGITS = re.compile(r"[0-9]\W{0,3}[0-9]")
_TYPED = re.compile(r"(?<![0-9A-Za-z])\(?\+? ?\(?[0-9](?:[-./ ()*·_]{0,3}[0-9]){5,16}")
_CELL = re.compile(r"(?!\d{3}-\d\d-\d{4}$|[3-6](?:[ -]?\d){14}|\d{4}-\d\d-\d\d$)[(+ ]{0,3}\d(?:[-./ ()]{0,3}\d){6,15}")
_EXTENSION = re.compile(r" ?(?:x|ext\.? ?)\d{1,6}\b", re.IGNORECASE)
_NOT_A_PHONE = re.compile(
    r"\d\d?([-./]) ?\d\d?\1 ?(?:(?:19|20)\d\d|\d\d(?!\1\d\d\1))(?!\d)|(?:19|20)\d\d([-./])\d\d?\2\d\d?\b"
    r"|\d\d[-/]\d\d\.\d\d\.\d{4}|\d\d?[./]\d\d\.? ?- ?\d\d?[./]\d\d"  # ranges of dates
    r"|\d{5}-\d{4}$|\d+\.\d+$|\d\d[-/.](?:19|20)\d\d\b(?![-. ]\d\d$)"
    r"|(?:19|20)\d\d ?[-/] ?(?:19|20)\d\d$|\d{3}-\d\d-\d{4}$|0\d00 ?- ?\d\d00$|0-\d|0\d00 \d\d?/|\d+\.\d\d \d+\.\d\d$"
)
_MOBILE = re.compile(r"01[567]\d{8,9}|0[67]\d{8}|07\d{9}")
_LONG_NUMBER = re.compile(rb"9999999999+")  # in text made by `as_classes`
_FIGURES = re.compile(r"(?<=[0-9] )[0-9]+ [0-9]+ [0-9]+ [0-9]|(?<=[0-9][,:])0[0-9]{1,2}[. ][0-9]{2}(?:\s|[0-9]{2} )")


def find(searched: SearchedText) -> None:
    text = searched.numeric
    for start, end in _outside_series(searched) if _LAYOUT in searched.present else ():
        if own := _IS_NORTH_AMERICAN.match(text, start, end) or _IS_FRENCH.match(text, start, end):
            end = own.end()
        written = text[start:end]
        if not (own or _is_plausible(written)) or _FIGURES.match(text, start):
            continue
        if extension := _EXTENSION.match(text, end):
            end = extension.end()
        if searched.stands_alone(start, end) or (written[0] in "+(" and searched.ends_cleanly(start, end)):
            searched.add_unlabelled(
                start, end, TypedValue("phone", MEDIUM, normalise_phone(written)), "is laid out as a phone number"
            )
    for cue, reach in _REACHES.items():
        for _, offset in searched.cues.get(cue, ()):
            _read_label(searched, offset, reach, is_noun=cue == "phone")
    for start, end in searched.spans(_MARKED):
        if (typed := _TYPED.search(text, start, end)) and not _NOT_A_PHONE.match(typed[0].strip()):
            start = typed.end() - len(typed[0].lstrip())
            searched.add(
                start, typed.end(), "phone", MEDIUM, normalise_phone(typed[0]), ("is marked as in a signature",)
            )


def _outside_series(searched: SearchedText) -> Sequence[Span]:
    """Among many bare numbers of one length, such as the IDs of payments, a few begin as a mobile number does."""
    spans = searched.spans(_LAYOUT, numeric=True)
    bare = {(start, end): end - start for start, end in spans if searched.numeric[start:end].isdigit()}
    if not bare:
        return spans
    fitting, present = Counter(bare.values()), Counter(map(len, _LONG_NUMBER.findall(searched.classes)))
    return [it for it in spans if it not in bare or not pass_by_chance(fitting[bare[it]], present[bare[it]])]


def _is_plausible(written: str) -> bool:
    digits = compact(written)
    if written.lstrip("(").startswith("+"):
        return 8 <= len(digits) <= 17 and not re.fullmatch(r"\+\d+\.\d+|\+\d{4} .*", written)
    if written.isdigit():
        return _MOBILE.fullmatch(written) is not None or (written.startswith("00") and 13 <= len(written) <= 15)
    shortest = 11 if digits.startswith("00") else 9
    return shortest <= len(digits) <= 15 and not _NOT_A_PHONE.match(written) and not re.search(r" \d \d ", written)


def _typed_after(text: str, offset: int, reach: int) -> tuple[Span, re.Match[str]] | None:
    """The first digits after a label, and the number that they may begin."""
    if not (digits := _DIGITS.search(text, offset, offset + reach + 8)):
        return None
    typed = _TYPED.search(text, max(digits.start() - 12, offset), offset + reach + 40)
    return (digits.span(), typed) if typed and typed.start() <= offset + reach else None


def _count_candidates(searched: SearchedText) -> int:
    """Those that are spelt alike are one value."""
    text = searched.numeric
    labelled = (
        _typed_after(text, offset, reach) for cue, reach in _REACHES.items() for _, offset in searched.cues.get(cue, ())
    )
    spans = [*searched.spans(_LAYOUT, numeric=True), *searched.spans(_MARKED)]
    spans += (each[1].span() for each in labelled if each)
    return len({text[start:end].lstrip() for start, end in spans})


def _read_label(searched: SearchedText, offset: int, reach: int, *, is_noun: bool) -> None:
    text = searched.numeric
    if not (found := _typed_after(text, offset, reach)):
        return
    digits, typed = found
    if not (searched.is_free(*digits) and searched.is_free(*typed.span())):
        return
    start, end = typed.end() - len(typed[0].lstrip()), typed.end()
    direct = is_noun and is_direct(text, offset, start)
    if not direct and (searched.next_cue(REFERENCE, offset) < start or re.search(r"\n.|[a-z]\. ", text[offset:start])):
        return
    written = text[start:end]
    if len(compact(written)) < (6 if direct else 7) or len(compact(written)) > 15:
        return
    if _NOT_A_PHONE.match(written) and not (direct and written.startswith("0")):
        return
    if extension := _EXTENSION.match(text, end):
        end = extension.end()
    if (direct or searched.starts_cleanly(start)) and searched.ends_cleanly(start, end) and not searched.in_link(start):
        searched.add(start, end, "phone", HIGH if direct else MEDIUM, normalise_phone(written), ("follows its label",))


def _read_cell(cell: str) -> TypedValue | None:
    return TypedValue("phone", HIGH, normalise_phone(cell)) if _CELL.fullmatch(cell) else None


DETECTOR = Detector(
    find,
    ["phone"],
    cues={"phone": words("phones.labels"), "dial": words("phones.dialling"), "reach": words("phones.hints")},
    shapes=[_LAYOUT, _MARKED],
    columns={"phone": lambda _: _read_cell},
    most=count_numbers,
    most_by_shapes=_count_candidates,
)
