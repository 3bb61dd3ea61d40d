"""Dates of birth: a date is one only when something says so."""

import datetime
import re
from bisect import bisect_right
from itertools import pairwise

from mailweir.detect.engine.language import any_of, places_in_order, plain_words
from mailweir.detect.engine.search import Shape
from mailweir.detect.engine.searched_text import HIGH, MEDIUM, Detector, SearchedText, TypedValue
from mailweir.languages.words import words

_MONTHS = places_in_order("dates.months")
_STEMS = [month for month in _MONTHS if not any(month[:size] in _MONTHS for size in range(len(month)))]
_MONTH = rf"(?:{'|'.join(_STEMS)})[a-z]{{0,7}}\.?"
_MONTH_NUMBER = re.compile("|".join(sorted(_MONTHS, key=len, reverse=True)))
_DAY = rf"[0-3]?\d(?:{any_of('dates.ordinals')}|\.)?"
_OF = rf"(?:{any_of('dates.of')} )?"
_YEAR = r"(?:(?:19|20)\d\d|'?\d\d)"
_YEAR_IN_WORDS = rf"{any_of('dates.centuries')}[ -]?[a-z-]*"
_MARK = r"(?: ?[-./|] ?| )"
_DATE = re.compile(
    rf"(?<![0-9])(?:(?:19|20)\d\d{_MARK}[01]?\d{_MARK}[0-3]?\d|[0-3]?\d{_MARK}[0-3]?\d{_MARK}{_YEAR}"
    rf"|{_DAY}[-/\s]?{_OF}{_MONTH},?[-/\s]?{_OF}{_YEAR}|"
    rf"\b{_MONTH}\s(?:{any_of('dates.before_the_day')} )?{_DAY},?\s{_YEAR}"
    rf"|\b(?:{_DAY}|[a-z-]{{3,14}}) {_OF}{_MONTH},? {_OF}{_YEAR_IN_WORDS}"
    r"|[0-3]\d[0-3]\d(?:19|20)\d\d|(?:19|20)\d\d[01]\d[0-3]\d|\d(?: [./ ]{0,2}\d){7})(?![0-9]|:\d)",
    re.IGNORECASE,
)
_BEFORE_LABEL = re.compile(rf"({_DATE.pattern})(?: {any_of('births.in')} [\w -]{{2,30}})? \Z", re.IGNORECASE)
_LABELS_AFTER, _YEARLY = plain_words("births.labels_after"), plain_words("births.yearly_labels")
_PARTIAL = re.compile(
    rf"(?i)\W{{1,3}}(?:{any_of('births.before_a_year')}\W+){{0,2}}"
    rf"([0-3]\d(?:[0-3]\d{{3}}|/[0-3]\d)|(?:{_MONTH} {_OF})?(?:19|20)\d\d|{_DAY} {_OF}{_MONTH}|{_MONTH} {_DAY})\b"
)
_STAR_AND_DATE = r"\* ?\d\d?[./]\d\d?[./]\d\d"  # German writes a star for "born"
_STAR = re.compile(_STAR_AND_DATE)
_STARRED = Shape(rf"[A-Za-z],? \(?{_STAR_AND_DATE}", hint=_STAR_AND_DATE)
_LAST_CENTURY = Shape(
    r"\b(?:\d\d?(?: ?[-./|] ?)\d\d?(?: ?[-./|] ?)19\d\d|(?:\d[ .]{1,3}){4}1 9 \d \d)\b",
    hint=r"[-./|] ?19\d\d\b|1 9 \d \d",
)
_BETWEEN_FIELDS = re.compile(r"[\s,;|(]{1,8}(?:[MFW][\s,;|]{1,4})?")
_IN_BOXES = re.compile(r"(?<![0-9] )(?:[0-3] \d[ .]+[01] \d|[01] \d[ .]+[0-3] \d)")
_AFTER_SEX = re.compile(r"(?<=[|,;\t] [MFW] [|,;\t] )|(?<=[|,;\t][MFW][|,;\t])")
_TIME = re.compile(r"\W+\d\d?:\d\d")
_OLD_YEAR = re.compile(rf"1(?:(?<=[-./|]1)9\d\d|(?<=[-./|] 1)9\d\d| 9 \d \d)(?!{_TIME.pattern})")
_ANOTHER_MATTER = re.compile(rf"(?i)[a-z]{{3}}[.!;]\s|\n\s*\n|{any_of('births.other_matters')}|\d{{4}}")
_HEADS_A_ROW = re.compile(r"[^\t\n]*\t")
_DAY_ZERO = datetime.date(1899, 12, 30)
_REACH = 45
_OWN_NO_DATE = ("money", "pay", "dob", "ip")


def normalise(text: str) -> str:
    """Year, month and day. Where 03/04 could be either, the smaller number comes first, so both readings are equal."""
    text = text.lower()
    numbers = re.findall(r"\d+", text)
    if len(digits := "".join(numbers)) == 8 and len(numbers) in (1, 8):
        year_first = digits[:2] in ("19", "20") and digits[4:6] <= "12"
        numbers = [digits[:4], digits[4:6], digits[6:]] if year_first else [digits[:2], digits[2:4], digits[4:]]
    if month := _MONTH_NUMBER.search(text):
        numbers.insert(0, str(_MONTHS[month[0]] + 1))
    if len(numbers) != 3:
        return text
    year = numbers.pop(0 if len(numbers[0]) == 4 else 2)
    century = "" if len(year) == 4 else "19" if year > "30" else "20"
    return "{}{}-{:02}-{:02}".format(century, year, *sorted(map(int, numbers)))


def find(searched: SearchedText) -> None:
    text = searched.numeric
    labels = searched.cues.get("dob", [])
    for (_, earliest), (start, _) in pairwise([(0, 0), *labels]):
        if text.startswith(_LABELS_AFTER, start) and (
            before := _BEFORE_LABEL.search(text, max(start - 60, earliest), start)
        ):
            searched.add(*before.span(1), "dob", HIGH, normalise(before[1]), ("precedes its label",))
    stars = [(start, text.index("*", start)) for start, _ in searched.spans(_STARRED)]
    for start, offset in (*labels, *stars):
        date = _DATE.search(text, offset, min(offset + _REACH + 30, searched.next_cue("dob", offset)))
        if date and date.start() <= offset + _REACH and not _ANOTHER_MATTER.search(text, offset, date.start()):
            searched.add(*date.span(), "dob", HIGH, normalise(date[0]), ("follows its label",))
            # In a table on its side, the label heads a row of dates.
            end, is_row = date.end(), _HEADS_A_ROW.fullmatch(text, offset, date.start())
            while is_row and text.startswith("\t", end) and (cell := _DATE.match(text, end + 1)):
                end = cell.end()
                searched.add(*cell.span(), "dob", HIGH, normalise(cell[0]), ("follows its label",))
        elif (partial := _PARTIAL.match(text, offset)) and not text[start:offset].lower().endswith(_YEARLY):
            searched.add(*partial.span(1), "dob", HIGH, normalise(partial[1]), ("follows its label",))


def find_in_records(searched: SearchedText) -> None:
    """A date long past that is a field beside a person's name, sex or number, or is written in a form's boxes."""
    text = searched.text
    dates = [
        span for span in searched.spans(_LAST_CENTURY) if searched.is_free(*span) and not _TIME.match(text, span[1])
    ]
    owners = sorted(it.end for it in searched.matches if it.type not in _OWN_NO_DATE) if dates else []
    for start, end in dates:
        owner = bisect_right(owners, start)
        is_field = owner and _BETWEEN_FIELDS.fullmatch(text, owners[owner - 1], start)
        in_boxes = _IN_BOXES.match(text, start)
        if is_field or in_boxes or _AFTER_SEX.match(text, start):
            searched.add(start, end, "dob", MEDIUM, normalise(text[start:end]), ("is a field of a person's record",))


def _count_labels(searched: SearchedText) -> int:
    """A label may have a date on either side, or one in each cell of its row."""
    text, labels = searched.text, searched.cues.get("dob")
    return (2 * len(labels) + text.count("\t") if labels else 0) + (len(_STAR.findall(text)) if "*" in text else 0)


def _count_old_years(searched: SearchedText) -> int:
    return len(_OLD_YEAR.findall(searched.text))


def _read_cell(cell: str) -> TypedValue | None:
    if len(cell) == 10 and cell[4] == cell[7] == "-":  # as spreadsheets give it
        return TypedValue("dob", HIGH, cell if cell[5:7] <= cell[8:] else f"{cell[:5]}{cell[8:]}{cell[4:7]}")
    if len(cell) == 5 and cell.isdecimal():  # a spreadsheet's count of days, in a cell that lost its format
        cell = str(_DAY_ZERO + datetime.timedelta(int(cell)))
    date = _DATE.match(cell)
    return TypedValue("dob", HIGH, normalise(date[0])) if date else None


DETECTOR = Detector(
    find,
    ["dob"],
    cues={"dob": words("births.labels", "births.yearly_labels")},
    shapes=[_STARRED],
    columns={"dob": lambda _: _read_cell},
    most=_count_labels,
)
IN_RECORDS = Detector(find_in_records, ["dob"], shapes=[_LAST_CENTURY], most=_count_old_years)
