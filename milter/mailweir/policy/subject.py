"""The masked subject. It is recorded for every message, so it asks for no more of the scan than can change it."""

import re
from itertools import pairwise

from mailweir.core.evidence import Evidence
from mailweir.core.masked_text import hidden_spans, known_values, mask_values, recognisable, spans_of
from mailweir.core.masking import HIDDEN, mask_numbers
from mailweir.core.predictions import ConflictSource
from mailweir.core.signals import LIKELY
from mailweir.detect.detectors.lexicon import lexicon
from mailweir.detect.detectors.names import flags_of, may_be_name
from mailweir.detect.engine.folding import fold

SHOWN_LENGTH = 200
_FEWEST_DIGITS = 5
_HAS_NUMBER = re.compile(rf"(?:\D*+\d){{{_FEWEST_DIGITS}}}")
_START_OF_NAME = 4
_DATE_OR_TIME = re.compile(r"(?<![\d/.-])(?:\d\d?([/.-])\d\d?\1(?:20)?\d\d|20\d\d-\d\d-\d\d|\d\d?:\d\d)(?![/.-]?\d)")
_END_OF_NUMBER = re.compile(r"\d{1,3}(?!\d)")
_WORD = re.compile(r"[^\W\d_]+")


def masked_subject(evidence: Evidence) -> str:
    """Cut to a length that fits a list."""
    if not (part := evidence.subject):
        return ""
    if any(each.part is part and each.probability >= LIKELY for each in evidence.suspected_numbers):
        return HIDDEN * 8
    told = [(each.start, each.end) for each in evidence.signals if each.part is part and each.probability >= LIKELY]
    text = part.text[: SHOWN_LENGTH * 5]  # with room to spare, so that no half of a value is left at the edge
    spans = spans_of(evidence.findings_in(part)) + hidden_spans([*told, *evidence.subject_spans])
    masked = mask_values(text, spans, ()) if spans else text
    has_number = _HAS_NUMBER.match(masked) and _HAS_NUMBER.match(_DATE_OR_TIME.sub("", masked))
    if has_number or ((possible := _possible_repeats(text, evidence)) and mask_values(text, spans, possible) != masked):
        masked = mask_values(text, spans, known_values(evidence.findings, text))
    return " ".join((_without_doubts(masked, evidence) if has_number else masked).split())[:SHOWN_LENGTH]


def _possible_repeats(subject: str, evidence: Evidence) -> set[str]:
    """A value may be known as one only elsewhere. Pieces are looked for, since it may be spelt otherwise there."""
    plain = fold(subject).text.lower()
    words = _WORD.findall(plain)
    words += [word for word in map("".join, pairwise(words)) if word in lexicon()]  # "Mari Anne" is "Marianne"
    names = {word[:_START_OF_NAME] for word in words if len(word) > 2 and may_be_name(flags_of(word))}
    values = evidence.possible_values(names, _END_OF_NUMBER.findall(plain))
    return recognisable(values, subject) if values else set()


def _without_doubts(subject: str, evidence: Evidence) -> str:
    """A conflict means a value that the detectors missed, and so could not mask."""
    doubts = [each for each in evidence.conflicts if each.source is ConflictSource.CLASSIFIER]
    is_likely = any(each.probability >= LIKELY for each in doubts)
    return mask_numbers(subject, 1 if is_likely else _FEWEST_DIGITS) if doubts else subject
