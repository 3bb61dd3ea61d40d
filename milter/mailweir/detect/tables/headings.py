"""Headings that hold a label and yet stand over something else, such as "Passport expiry" and "Password age"."""

import re
from collections.abc import Sequence

from mailweir.detect.detectors.password_values import DATE, DATES_SOMETHING
from mailweir.detect.engine.language import any_of
from mailweir.languages.words import words

_ABOUT = re.compile(
    rf"(?i)[\W_]{{0,3}}(?:{any_of('headings.before_about')}[\W_]{{0,2}})?{any_of('headings.about')}(?![a-z])"
    rf"(?!.*\b{any_of('common.number')}\b)"
)
_LEDGER = re.compile(rf"(?i)\b{any_of('headings.ledger')}\b")
_BANK = re.compile(any_of("headings.bank"), re.IGNORECASE)
_WHAT_FOR = re.compile(rf"(?i) {any_of('common.of')} ")
_GROSS_OR_NET = re.compile(
    rf"(?i)\W*(?:total )?{any_of('money.gross_or_net')}(?:\W+(?:amount|total|ytd|eur|usd|gbp|chf|\d{{4}}))?\W*"
)
_AS_MUCH_AS_PAY = re.compile(r"[0-9]{3}|[0-9][.,][0-9]{2}")
_TRADE = re.compile(rf"(?i)(?<![a-z]){any_of('money.trade')}(?![a-z])")
_ACCOUNT_LABELS = {f"id:{label.rstrip('?')}" for label in words("identifiers.bank_account")}


def says_what_for(after_label: str) -> bool:
    """Whether the rest of a heading only says what the cells are for, as in "Card for this order"."""
    return _WHAT_FOR.search(after_label) is not None


def means_pay_beside_people(heading: str, heading_line: str, cells: Sequence[str]) -> bool:
    """Invoices, freight and golf have a gross and a net too."""
    if not _GROSS_OR_NET.fullmatch(heading) or _TRADE.search(heading_line):
        return False
    return 2 * sum(map(bool, map(_AS_MUCH_AS_PAY.search, cells))) > len(cells)


def dates_a_password(heading: str, cell: str, after_label: str) -> bool:
    """Under "Password" alone, a date is one."""
    return bool(DATE.fullmatch(cell) and (after_label.strip(" \"'s") or DATES_SOMETHING.search(heading)))


def is_about_its_label(cue: str, after_label: str, heading_line: str) -> bool:
    if cue in _ACCOUNT_LABELS and _LEDGER.search(heading_line) and not _BANK.search(heading_line):
        return True
    return cue.startswith(("id:", "card", "pass")) and _ABOUT.match(after_label) is not None
