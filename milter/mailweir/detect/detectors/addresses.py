"""Postal addresses: a street line or a postcode gives one away, and the lines that follow complete it."""

import re

from mailweir.detect.engine.language import any_of, places_in_order, plain_words
from mailweir.detect.engine.search import ANYWHERE, Shape, Span
from mailweir.detect.engine.searched_text import HIGH, MEDIUM, Detector, SearchedText, TypedValue, count_numbers
from mailweir.languages.words import words


def _street_words(*keys: str) -> str:
    return any_of(*(f"addresses.{key}" for key in keys))


def _typos(key: str) -> str:
    """A pattern for these words with a letter dropped, doubled or swapped with the next."""
    whole = plain_words(f"addresses.{key}")
    cuts = [(word[:place], word[place], word[place + 1 :]) for word in whole for place in range(1, len(word))]
    typos = (start + slip for start, it, end in cuts for slip in (end, it + it + end, end[:1] + it + end[1:]))
    return "|".join(sorted(set(typos)))


_STATES, _STATE_NAMES = _street_words("region_codes"), _street_words("regions")
_SURE_TYPES, _OTHER_TYPES = _street_words("streets_last"), _street_words("other_streets_last")
_WEAK_TYPES = _street_words("weak_streets_last")
_MISSPELT_TYPES = f"{_typos('misspelt_last')}|{_street_words('slips_last')}"
_TYPES_SECOND, _AFTER_NUMBER = _street_words("streets_second"), rf"(?i: ?{_street_words('after_number')})?"
_PARTICLES = rf"(?:{_street_words('particles')} |[ld]'){{0,2}}"
_SURE_ENDINGS, _OTHER_ENDINGS = (
    f"{_typos('misspelt_endings')}|{_street_words('endings')}",
    _street_words("other_endings"),
)
_TYPES_AFTER, _TYPES_BEFORE = _street_words("streets_before_number"), _street_words("streets_first")
_OWN_PATTERNS, _OPENERS = _street_words("own_patterns"), _street_words("street_openers")
_UNITS, _SURE_UNITS = _street_words("units"), _street_words("sure_units")
_FLOOR = rf"(?i:{_street_words('floors')})"
_NUMBER_SIGN = rf"(?:{_street_words('number_signs')} ?)?"
_POSTCODE = _street_words("postcodes")

_CAPITAL = r"[A-Z][A-Za-z'.-]*"
_NAME_WORD = rf"(?:{_CAPITAL}|\d{{1,3}}(?:st|nd|rd|th))"
_ANY_WORD = r"(?:[A-Za-z][A-Za-z'.-]*|\d{1,3}(?:st|nd|rd|th))"
_NUMBER = r"\d{1,6}(?:[A-Za-z]|[-/]\d{1,4})?"
_NUMBER_AFTER = rf"{_NUMBER_SIGN}\d{{1,4}}(?: ?[a-hA-H]\b)?(?: ?[-/] ?\d{{1,3}}){{0,2}}\b"
_SPACE = r"(?: {1,2}| ?\n[> ]{0,4})"
_BREAK = r"(?: ?[,·•|-]? {0,6}\n[\s>?*]*,? ?| ?[,·•|?-] {0,3}| {1,3})"
_TOWN = rf"{_CAPITAL}(?: {{1,2}}{_CAPITAL}){{0,2}}"
_CANADIAN_CODE = r"[ABCEGHJ-NPRSTVXY]\d[A-Z] ?\d[A-Z]\d"
_BRITISH_CODE = r"[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}"
_ZIP = r"\d{5}(?:-\d{4})?"
_CODE_AND_TOWN = rf"{_POSTCODE},?{_SPACE}[A-Z][A-Za-z]"

_POST_BOX = rf"(?i:{_street_words('post_boxes')})"
_MILITARY = r"(?i:(?:psc|unit) \d{3,4},? box \d{3,4}|(?:usn?[sv]|uscgc) [a-z]+\s+[afd]po a[aep] \d{5})"

# Street lines that are addresses as they stand.
_NUMBER_FIRST = (
    # 72 Larch Street
    rf"{_NUMBER},? {{1,2}}(?:{_NAME_WORD}{_SPACE}){{1,4}}(?i:{_SURE_TYPES}|{_MISSPELT_TYPES})\b",
    rf"{_NUMBER},? {{1,2}}(?:{_NAME_WORD} {{1,2}}){{1,3}}(?:{_OTHER_TYPES.title()}|{_OTHER_TYPES.upper()})\b",
    # 640 Alder, Suite 1200
    rf"\d{{2,5}} {{1,2}}{_TOWN},? {{1,2}}"
    rf"(?:(?i:{_SURE_UNITS})\.? {{1,2}}#?\d{{1,5}}|{_FLOOR})\b",
    rf"{_NUMBER} - \d{{1,3}}(?:st|nd|rd|th) (?i:{_SURE_TYPES})\b",  # as in Alberta
    # 14 bis, rue des Tilleuls
    rf"{_NUMBER}{_AFTER_NUMBER},? (?i:{_TYPES_SECOND})\.?{_SPACE}"
    rf"(?i:{_PARTICLES})"
    rf"(?:\d\d? )?{_CAPITAL}(?: {_PARTICLES}{_CAPITAL}){{0,3}}",
    rf"(?i:{_NUMBER}{_AFTER_NUMBER},? {_street_words('streets_second_in_lower_case')}"
    rf"(?: {_street_words('particles')})* [a-z'-]{{3,}})",
    rf"{_POST_BOX} ?#?\d{{1,6}}(?: \d\d\d?\b){{0,2}}",
    _MILITARY,
)
_NAME_FIRST = (
    # Hauptstraße 5, and its kin from Amsterdam to Helsinki
    rf"{_OWN_PATTERNS} {_NUMBER_AFTER}",
    rf"(?:{_street_words('before_an_ending')}|[A-Za-z][A-Za-z-]+)(?i:{_SURE_ENDINGS}) ?{_NUMBER_AFTER}",
    rf"[A-Z][A-Za-z-]{{2,}}(?i:{_OTHER_ENDINGS}) {_NUMBER_AFTER}",
    rf"[A-Z][A-Za-z-]{{2,}} (?:{_TYPES_AFTER}) ?{_NUMBER_AFTER}",
    # Via Garibaldi 12
    rf"(?:{_TYPES_BEFORE}) (?:[a-z]{{1,5}} ){{0,2}}{_CAPITAL}(?: (?:[a-z]{{1,5}} ){{0,2}}{_CAPITAL}){{0,3}}"
    rf",? {_NUMBER_AFTER}",
    rf"[A-Z][A-Za-z-]{{2,}}(?:{_SURE_ENDINGS}|{_street_words('endings_without_number')}),\s{{1,2}}{_CODE_AND_TOWN}[a-z]+",
    rf"{_TOWN} (?:{_SURE_TYPES.title()}|{_OTHER_TYPES.title()}),{_SPACE}(?:{_TOWN},?{_SPACE}){{1,2}}{_BRITISH_CODE}",
)
# Lines that might be anything, and count only if a postcode, a flat or a label goes with them.
_POSSIBLE_STREET = (
    rf"(?:{_NUMBER},? (?:{_ANY_WORD} ){{0,4}}{_ANY_WORD}"
    rf"|(?:{_OPENERS} )?(?:\d{{1,6}} )?{_TOWN} {_NUMBER_AFTER}\.?)"
)
_UNIT = rf"(?:(?i:{_UNITS})\.? ?#?[A-Z]?\d{{1,5}}(?:\.\d{{1,3}})?[A-Za-z]?|#(?:\d{{1,5}}|[A-Z])|{_FLOOR})\b"
_ROOM_CODE = r"[A-Z]{1,3} ?\d{3,4}[A-Za-z]?"
_LOCALITY = rf"(?:(?:{_STATES}|{_STATE_NAMES})\.?,? {{1,3}}{_ZIP}|{_CANADIAN_CODE}|{_BRITISH_CODE})\b"

_STREET_AFTER_NUMBER = Shape(
    rf"\b(?:{'|'.join(_NUMBER_FIRST)})",
    "streets",
    hint=rf"\d[A-Za-z]?(?:,? {{1,2}}| - )(?:{_NAME_WORD}{_SPACE})+(?i:{_SURE_TYPES}|{_MISSPELT_TYPES}|{_OTHER_TYPES})\b"
    rf"|\d[A-Za-z]?{_AFTER_NUMBER},? (?i:{_TYPES_SECOND})\b"
    rf"|(?i:{_SURE_UNITS}\.? +#?\d|{_FLOOR}|(?:{_POST_BOX}|box) *#?\d|po a[aep] \d)",
)
_STREET_BEFORE_NUMBER = Shape(
    rf"\b(?:{'|'.join(_NAME_FIRST)})",
    "streets",
    hint=rf"(?:(?i:{_SURE_ENDINGS}|{_OTHER_ENDINGS})| {_TYPES_AFTER})"
    rf",?\s*{_NUMBER_SIGN}(?:[A-Z]H?[- ]+)?\d"
    rf"|{_OWN_PATTERNS} |\b(?:{_TYPES_BEFORE}) [A-Za-z]| \d[ABD-HJLNP-UW-Z]{{2}}",
)
_WITHOUT_DIGITS = Shape(r"\b" + _street_words("without_digits").replace("NAME", _TOWN), ANYWHERE)
_DISTRICTS_LAST, _DISTRICTS_FIRST = _street_words("districts_last"), _street_words("districts_first")
_PIECE = r"[A-Z0-9][A-Za-z0-9.']*(?: [A-Za-z0-9.']+){0,3}"
_IN_A_DISTRICT = Shape(
    rf"\b(?:(?:[A-Z]-?)?\d[\dA-Z/-]{{0,7}},? (?:{_PIECE},\s){{0,2}}(?:{_PIECE} )?{_DISTRICTS_LAST}"
    rf"(?:,\s{_PIECE}){{1,3}},?(?: ?- ?| )[1-8]\d\d ?\d{{3}}"
    rf"|{_CAPITAL}(?: [A-Za-z0-9]+){{0,3}} {_NUMBER_AFTER},\s{_DISTRICTS_FIRST} "
    rf"(?:{_PIECE},\s){{1,3}}(?:C\.? ?P\.? )?\d{{5}})\b",
    "addresses",
    hint=rf" {_DISTRICTS_LAST},\s[A-Z0-9]|,\s{_DISTRICTS_FIRST} ",
)
_WRAPPED_AFTER_NUMBER = Shape(
    rf"(?:,|\bat) \d{{1,5}} ?\n[> ]{{0,4}}(?:{_NAME_WORD} ){{1,3}}(?i:{_SURE_TYPES})\b",
    "streets",
    hint=rf"\d ?\n[> ]*(?:{_NAME_WORD} )+(?i:{_SURE_TYPES})\b",
)
_LOWER_CASE_AFTER_NUMBER = Shape(
    rf"(?i)\b{_NUMBER}(?: (?:{_ANY_WORD} ){{1,3}}(?:{_SURE_TYPES}|{_MISSPELT_TYPES}|{_OTHER_TYPES}|{_WEAK_TYPES})\b"
    rf"|,? (?:{_TYPES_SECOND})\.?(?: [a-z'-]+){{1,4}})",
    "addresses",
)
_ENDING_AND_NUMBER = rf"(?i:(?:{_OTHER_ENDINGS}|{_street_words('misspelt_endings')}) {_NUMBER_AFTER})"
_LOWER_CASE_BEFORE_NUMBER = Shape(rf"\b[A-Za-z-]{{3,}} ?{_ENDING_AND_NUMBER}", "streets", hint=_ENDING_AND_NUMBER)
_AFTER_STREET = Shape(
    rf"\b{_LOCALITY}|\d[a-z.]?{_BREAK}(?i:{_SURE_UNITS}|apartment)\.? \d"
    rf"|[a-z] \d{{1,4}} ?[a-z]?(?:,| ?\n)\s{{0,8}}{_CODE_AND_TOWN}",
    "addresses",
    hint=r"(?:[A-Z][A-Za-z]|[a-z]|C\.)\.?,? +\d{5}\b|\d[A-Z] ?\d[A-Z]\d|\d[A-Z]? \d[A-Z]{2}\b"
    rf"|(?i:{_SURE_UNITS}|apartment)\.? \d|\d ?[a-z]?(?:,| ?\n)\s*{_POSTCODE},?\s[\s>]*[A-Z]",
)
_ENDS_IN_TOWN = re.compile(
    rf"(?<![\w.,$/:-])(?:{_POSSIBLE_STREET}|Box \d{{1,6}})(?:{_BREAK}{_UNIT})?"
    rf"(?:(?:,| ?\n)[\s>]*{_TOWN}){{1,2}},?\s+\(?\Z"
)
# Whatever a mail room wants between the street and the town, such as "MS 4B210".
_BEGINS_WITH_STREET = re.compile(
    r"(?:(?<![^\n])[> ]{0,12}+|(?<=[a-z.][,:] )|(?<=  ))"
    rf"((?:\d{{1,5}}|{_street_words('number_words')}) {{1,2}}"
    rf"[A-Z][^\n@]{{2,50}}?(?:\s++[>A-Z0-9#][^\n@]{{0,30}}?)?[\s,|>]++{_TOWN} {{0,2}},?\s++)\Z"
)
_ENDS_IN_STREET = re.compile(rf"(?<![\w.,$/:-]){_POSSIBLE_STREET}\Z")
_HOUSE_NUMBER = re.compile(rf"(?:[a-z] )?{_NUMBER_AFTER}\.?")
_AFTER_LABEL = re.compile(
    rf"(?i:\W{{0,3}}(?:{_street_words('after_label')}\b\W{{0,3}}){{0,3}})\s{{0,12}}"
    rf"({_NUMBER},? {_TOWN}(?: \d{{1,4}}\b)?|(?:{_OPENERS} )?{_TOWN} {_NUMBER_AFTER})"
)
_TAIL = re.compile(
    rf"\.?(?: {_street_words('directions')}\b\.?)?(?P<unit>(?:{_BREAK}{_UNIT}){{0,2}})(?:"
    rf"(?P<coded>{_BREAK}(?:{_street_words('before_town')} )?{_CODE_AND_TOWN}[\w-]*"
    rf"(?: (?:{_street_words('in_town_names')} )?(?!Tel|Fax)[A-Z][A-Za-z-]+)?"
    rf"|(?:{_BREAK}{_ROOM_CODE})?(?:{_BREAK}\(?{_TOWN}\)?){{1,3}}?{_BREAK}(?:{_ZIP}|{_CANADIAN_CODE}|{_BRITISH_CODE})\b"
    rf"|(?i:{_BREAK}\d{{4,5}} [a-z-]{{3,}}"
    rf"|(?:,? [a-z]+){{1,3}}?,? (?:(?:{_STATES}) {_ZIP}|{_CANADIAN_CODE}|{_BRITISH_CODE})\b))"
    rf"|, {_TOWN}(?:,? (?:{_STATES})\b)?)?"
)
_NUMBER_BEFORE = re.compile(rf"(?<![\w.,/:-])(?:\d{{1,6}} |{_UNIT},? )\Z")
_NOT_IN_A_STREET = re.compile(rf"(?i)\b{_street_words('not_in_streets')}\b(?!\.)")
_IS_TYPED = re.compile(rf"(?i)\b{_street_words('sure_in_lower_case')}\b")
_NOT_AN_ADDRESS = re.compile(_street_words("never"), re.IGNORECASE)
_MONTH = "|".join(places_in_order("dates.months"))
_MONTH_BEFORE = re.compile(rf"(?i)\b(?:{_MONTH})\.? \Z")
_NAMES_A_TIME = re.compile(rf"(?i)\b(?:{_MONTH}|{_street_words('numbered_things')})\.? \d")
# A year at the end of a line or before a word with other senses ("the 2026 United Way campaign"), and the stock market.
_NEEDS_A_TOWN = re.compile(rf"(?is)(?:19[89]|20[0-4])\d ?\n|{_street_words('needs_a_town')}")
STREET_COLUMN = "street"
_STREET_CELL = re.compile(r"[A-Za-z][A-Za-z .'-]{5,60}")
_CELL = re.compile(r"(?=[^:$@]{5,160}$)(?:[0-9][\w/-]*,? +\w.*[A-Za-z]|[A-Za-z][A-Za-z.-]+(?: [^\s0-9]+){0,3} ?[0-9])")
_SHORT_FORMS = re.compile(r"(?<=st)(?:reet|rasse|r)\b|(?<=ave)nue\b|(?<=\br)oa(?=d\b)")


def normalise(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", _SHORT_FORMS.sub("", text.lower())))


def find_without_digits(searched: SearchedText) -> None:
    for street in searched.spans(_WITHOUT_DIGITS):
        _add(searched, street, is_sure=True)


def find(searched: SearchedText) -> None:
    text = searched.text
    for start, end in searched.spans(_IN_A_DISTRICT):
        searched.add(start, end, "address", HIGH, normalise(text[start:end]), ("has a district and a postcode",))
    for street in _in_order(searched, _STREET_AFTER_NUMBER, _STREET_BEFORE_NUMBER):
        _add(searched, street, is_sure=True)
    for start, end in searched.spans(_WRAPPED_AFTER_NUMBER):
        _add(searched, (text.index(" ", start) + 1, end), is_sure=True)
    for start, end in _in_order(searched, _LOWER_CASE_AFTER_NUMBER, _LOWER_CASE_BEFORE_NUMBER):
        if searched.is_free(start, end):
            plain = not _NOT_IN_A_STREET.search(text, start, end)
            typed = _IS_TYPED.search(text[start:end])
            if plain:
                _add(searched, (start, end), is_sure=bool(typed or searched.cue_before("located", start, 20)))
    for start, end in searched.spans(_AFTER_STREET):
        if searched.is_free(start, end):
            _add_street_before(searched, start, end)
    for _, offset in searched.cues.get("located", ()):
        if (labelled := _AFTER_LABEL.match(text, offset)) and not _NAMES_A_TIME.search(labelled[1]):
            _add(searched, labelled.span(1), is_sure=True)


def _count_candidates(searched: SearchedText) -> int:
    """Of those that begin at one place, only the first can claim it."""
    starts = {start for shape in DETECTOR.shapes for start, _ in searched.spans(shape)}
    labelled = (_AFTER_LABEL.match(searched.text, offset) for _, offset in searched.cues.get("located", ()))
    return len(starts.union(each.start(1) for each in labelled if each))


def _in_order(searched: SearchedText, *shapes: Shape) -> list[Span]:
    return sorted([span for shape in shapes for span in searched.spans(shape)])


def _add_street_before(searched: SearchedText, start: int, end: int) -> None:
    """A postcode or a flat shows that what comes before it is a street, however it is spelt."""
    text = searched.text
    if number := _HOUSE_NUMBER.match(text, start):
        street = _ENDS_IN_STREET.search(text, max(start - 60, 0), number.end())
        if street and not _NAMES_A_TIME.search(street[0]) and not street[0].islower():
            _add(searched, street.span(), is_sure=False)
        return
    earliest = max(start - 110, 0)
    if street := _ENDS_IN_TOWN.search(text, earliest, start):
        start = street.start()
    elif street := _BEGINS_WITH_STREET.search(text, earliest, start):
        start = street.start(1)
    if street:
        searched.add(start, end, "address", MEDIUM, normalise(text[start:end]), ("ends in a town and postcode",))


def _add(searched: SearchedText, street: Span, *, is_sure: bool) -> None:
    text = searched.text
    start, end = street
    tail = _TAIL.match(text, end)
    coded = bool(tail and tail["coded"])
    if not (is_sure or coded or (tail and tail["unit"])) or _NOT_AN_ADDRESS.match(text, start, end + 10):
        return
    if not coded and not searched.stands_alone(start, end):
        return
    if not (coded or (tail and tail["unit"])) and _is_a_date_or_a_name(searched, street, bool(tail and "," in tail[0])):
        return
    if tail and searched.is_free(end, tail.end()):
        end += len(tail[0].rstrip("."))
    if (before := _NUMBER_BEFORE.search(text, max(start - 16, 0), start)) and searched.is_free(*before.span()):
        start = before.start()
    reason = "has a street, a number and a postcode" if coded else "has a street and a number"
    searched.add(start, end, "address", HIGH if coded else MEDIUM, normalise(text[start:end]), (reason,))


def _is_a_date_or_a_name(searched: SearchedText, street: Span, has_town: bool) -> bool:
    start, end = street
    if _MONTH_BEFORE.search(searched.text, max(start - 11, 0), start):
        return True
    return bool(_NEEDS_A_TOWN.match(searched.text, start, end)) and not (
        has_town or searched.cue_before("located", start, 20)
    )


def _read_cell(cell: str) -> TypedValue | None:
    return TypedValue("address", HIGH, normalise(cell)) if _CELL.match(cell) else None


def _read_street(cell: str) -> TypedValue | None:
    """Many sheets have the house number in a column of its own."""
    return TypedValue("address", MEDIUM, normalise(cell)) if _STREET_CELL.fullmatch(cell) else None


WITHOUT_DIGITS = Detector(
    find_without_digits,
    ["address"],
    shapes=[_WITHOUT_DIGITS],
    most=lambda searched: len(searched.spans(_WITHOUT_DIGITS)),
)
DETECTOR = Detector(
    find,
    ["address"],
    cues={
        "address": words("addresses.labels"),
        "located": words("addresses.labels", "addresses.leads"),
        STREET_COLUMN: words("addresses.street_headings"),
    },
    shapes=[
        _IN_A_DISTRICT,
        _STREET_AFTER_NUMBER,
        _STREET_BEFORE_NUMBER,
        _WRAPPED_AFTER_NUMBER,
        _LOWER_CASE_AFTER_NUMBER,
        _LOWER_CASE_BEFORE_NUMBER,
        _AFTER_STREET,
    ],
    columns={"address": lambda _: _read_cell, STREET_COLUMN: lambda _: _read_street},
    most=count_numbers,
    most_by_shapes=_count_candidates,
)
