"""Takes detected values out of the short texts that Mailweir shows: subjects, file names and replies."""

import re
from collections.abc import Collection, Iterable
from operator import attrgetter

from mailweir.core.findings import SENSITIVE, Finding
from mailweir.core.masking import HIDDEN
from mailweir.core.value_keys import squeezed

_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_VALUE = attrgetter("value")
_SHORTEST_VALUE = 5
_SHORT_TEXT = 1000  # in a longer one, looking for each of many values costs more than it saves
_MOST_TOKENS = 34  # the longest IBAN, spelt one character at a time

Span = tuple[int, int, str]


def spans_of(findings: Iterable[Finding]) -> list[Span]:
    return [(finding.start, finding.end, finding.masked) for finding in findings]


def hidden_spans(spans: Iterable[tuple[int, int]]) -> list[Span]:
    return [(start, end, HIDDEN * 6) for start, end in spans]


def known_values(findings: Iterable[Finding], within: str | None = None) -> set[str]:
    return recognisable(map(_VALUE, findings), within)


def recognisable(values: Iterable[str], within: str | None = None) -> set[str]:
    """The values without their punctuation, to know them again where no label gives them away.

    Given the text that is to be masked, most values are ruled out by their last two characters.
    """
    text = squeezed(within or "")
    if within is not None:
        values = [value for value in values if not (end := value[-2:]).isalnum() or end.casefold() in text]
    known = {value for value in map(squeezed, set(values)) if len(value) >= _SHORTEST_VALUE}
    return {value for value in known if value in text} if 0 < len(text) <= _SHORT_TEXT else known


def mask_values(text: str, spans: Iterable[Span], known: Collection[str]) -> str:
    """Replace each span, and each repeat of a known value, by its mask."""
    pieces = []
    position = 0
    for start, end, masked in sorted(
        [*spans, *_repeats(text, known)] if known else spans, key=lambda span: (span[0], -span[1])
    ):
        if start >= position:
            pieces += [text[position:start], masked]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def mask_sensitive(text: str, findings: Iterable[Finding]) -> str:
    """For text from elsewhere, such as a relay's reply, whose addresses must stay readable."""
    return mask_values(text, spans_of(finding for finding in findings if finding.category in SENSITIVE), ())


def _repeats(text: str, known: Collection[str]) -> Iterable[Span]:
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].casefold() for token in tokens]
    for first in range(len(words)):
        joined = ""
        for last in range(first, min(first + _MOST_TOKENS, len(words))):
            joined += words[last]
            if joined in known:
                yield tokens[first].start(), tokens[last].end(), HIDDEN * 6
