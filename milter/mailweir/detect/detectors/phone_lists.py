"""Phone numbers in a list with no heading. One such number could be anything, but a column beside names could not."""

import re

from mailweir.core.phone_numbers import normalise_phone
from mailweir.detect.engine.search import Span
from mailweir.detect.engine.searched_text import MEDIUM, Detector, SearchedText, TypedValue

_FEWEST = 8
_LEAST_FITTING = 0.9
_NUMBER = re.compile(rb"999(?<!9999)(?: ?9){6,7}+(?!9)")  # in text made by `as_classes`
# As they are dialled in North America, India, Italy and Spain. A spreadsheet makes British and French ones the same.
_PLANS = [re.compile(plan) for plan in (r"[2-9]\d\d[2-9]\d{6}", r"[6-9]\d{9}", r"3\d{9}", r"[679]\d{8}")]
_SHARED_START = 5  # digits, which the numbers of orders and members have in common


def find(searched: SearchedText) -> None:
    text = searched.text
    if not (candidates := _candidates(searched)):
        return
    names = (match for match in searched.matches if match.type == "person")
    lines = {_line_of(text, match.start) for match in names}
    beside = {
        span: text[slice(*span)].replace(" ", "")
        for span in candidates
        if _line_of(text, span[0]) in lines and searched.is_free(*span) and searched.stands_alone(*span)
    }
    fitting = max(([span for span, digits in beside.items() if plan.fullmatch(digits)] for plan in _PLANS), key=len)
    starts = {beside[span][:_SHARED_START] for span in fitting}
    if len(fitting) >= max(_FEWEST, _LEAST_FITTING * len(beside)) and 2 * len(starts) > min(len(fitting), 4 * _FEWEST):
        for span in fitting:
            reading = TypedValue("phone", MEDIUM, normalise_phone(beside[span]))
            searched.add_unlabelled(*span, reading, "stands in a list of names and phone numbers")


def _line_of(text: str, offset: int) -> int:
    return text.rfind("\n", max(offset - 1000, 0), offset)


def _candidates(searched: SearchedText) -> list[Span]:
    found = list(map(re.Match.span, _NUMBER.finditer(searched.classes)))
    return found if len(found) >= _FEWEST else []


DETECTOR = Detector(find, ["phone"], always=True, most=lambda searched: len(_candidates(searched)))
