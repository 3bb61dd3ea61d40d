"""What people write in XMP metadata, as photo managers and PDF tools save it. The rest is for machines."""

import re
from collections.abc import Iterator
from html import unescape

_FIELD = re.compile(rb"<(dc:(?:title|description|subject|creator)|exif:UserComment)[\s>]((?:[^<]++|<(?=/?rdf:))*+)")
_TEXT = re.compile(rb">([^<]++)")


def written_in(data: bytes) -> Iterator[str]:
    for _, field in _FIELD.findall(data):
        texts = _TEXT.findall(field if field.lstrip().startswith(b"xml") else b">" + field)
        yield from (unescape(text.decode(errors="replace")).strip() for text in texts if not text.isspace())
