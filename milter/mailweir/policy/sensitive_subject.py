"""Whether a subject gives something away about everyone who gets the message."""

import re
from functools import cache

from mailweir.core.evidence import Evidence
from mailweir.detect.engine.folding import fold
from mailweir.detect.engine.language import any_of

_READ = 1000  # characters


def is_sensitive(evidence: Evidence) -> bool:
    """All that is masked in a subject is, and so is much that tells nothing until it stands above a list of people."""
    written = evidence.subject.text[:_READ] if evidence.subject else ""
    text = " ".join(fold(written).text.replace("-", " ").split())
    return bool(evidence.subject_spans or _revealing().search(text))


@cache
def _revealing() -> re.Pattern[str]:
    return re.compile(rf"(?i)\b{any_of('recipients.revealing')}")
