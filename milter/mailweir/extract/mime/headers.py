"""Header fields: decoding them, and sorting them by what they may hold."""

import binascii
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby, repeat
from operator import itemgetter
from urllib.parse import unquote_to_bytes

from mailweir.core.content import PartRole
from mailweir.extract import labels
from mailweir.extract.mime.transfer import decode_base64
from mailweir.extract.reading import Reading, below
from mailweir.extract.text.charsets import decode, unix_lines

Field = tuple[str, str]

_VALUE = itemgetter(1)
_PARTS: list[tuple[str, PartRole, Callable[[Field], str]]] = [
    ("subject", PartRole.SUBJECT, _VALUE),
    ("headers", PartRole.HEADERS, ": ".join),
    ("routing", PartRole.ROUTING, ": ".join),
]
_ROUTING = re.compile(
    r"(?:x-)*(?:(?:resent|original|orig|old|envelope|apparently|delivered|forwarded|real|ms-exchange)-)*"
    r"(?:from|to|cc|bcc|sender|reply-to|for|by|date|received(?:-spf)?|return-path|references|in-reply-to|recipients?"
    r"|path|trace|loop|beenthere|origin|folder|filename|mailer|user-agent|mailing-list|list-.*|authentication-.*"
    r"|authenticated.*|auth.*|originat.*|antiabuse|mimeole|mimetrack|content-(?:location|base)|received-.*"
    r"|.*-(?:id|ids|uuid|to|from|sender|recipient|ip|host|date|return|version))"
)
# Digests, signatures and filter scores, which no person writes or sees, and fields that only describe the encoding.
_MACHINE = re.compile(
    r"mime-version|content-(?:type|transfer-encoding|disposition|length|md5)|thread-index|autocrypt.*"
    r"|arc-.*|(?:x-)?face|.*(?:dkim|domainkey)-signature|x-(?:microsoft-antispam|forefront|ms-exchange|ms-office365|ms-tnef"
    r"|ms-traffic|exchange-antispam|gm-|google-smtp|ymail-osg|yahoo-newman|ironport|proofpoint|mimecast|barracuda"
    r"|spam-(?:status|report|score|level|checker)|rspamd|spamd|cmae|cm-|sg-eid|ui-|provags|tm-as|brightmail"
    r"|originalarrivaltime|uidl).*|ironport-.*"
)
_FOLD = re.compile(r"\n[ \t]")
_ENCODED_WORD = re.compile(r"=\?([^?\s]*+)\?([bBqQ])\?([^?]*+)\?=(?:\s++(?==\?[^?\s]*+\?[bBqQ]\?))?")
_PARAMETER = re.compile(r"""[;\s]([\w-]++)(?:\*(\d{1,4}))?(\*)?\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))""")


@lru_cache(1024)
def _part_for(name: str) -> str:
    if name == "subject":
        return name
    if name == "msip_labels":
        return "labels"
    if _MACHINE.fullmatch(name):
        return ""
    return "routing" if _ROUTING.fullmatch(name) else "headers"


@lru_cache(1024)
def _field_name(written: str) -> str:
    """The name in lower case, or nothing if it cannot be a field's."""
    return written.rstrip().lower() if re.fullmatch(r"[!-9;-~]+[ \t]*", written) else ""


@lru_cache(512)
def _field_names(written: tuple[str, ...]) -> list[str]:
    """Nothing unless all are names. A mail program writes the same fields in the same order each time."""
    names = [_field_name(name) if len(name) < 100 else "" for name in written]
    return names if all(names) else []


def parse_fields(header: bytes) -> list[Field]:
    """A line that is no field gets an empty name."""
    if not header:
        return []
    block = header.decode() if header.isascii() else decode(header)
    lines = list(map(str.partition, _FOLD.sub(" ", unix_lines(block).rstrip("\n")).split("\n"), repeat(":")))
    all_written, colons, values = zip(*lines, strict=True)
    if "=?" not in block and all(colons) and len(block) < 8192 and (names := _field_names(all_written)):
        return list(zip(names, map(str.strip, values), strict=True))
    fields = []
    for written, colon, value in lines:
        name = _field_name(written) if colon and len(written) < 100 else ""
        if not name:
            value = written + colon + value
        elif "=?" in value and name not in ("content-type", "content-disposition"):
            value = decode_words(value)
        fields.append((name, value.strip()))
    return fields


def add_fields(reading: Reading, path: str, fields: Iterable[Field]) -> None:
    """Make a message's subject, free-text and routing parts."""
    lines: dict[str, list[Field]] = {"subject": [], "headers": [], "routing": [], "labels": [], "": []}
    for field in filter(_VALUE, fields):
        lines[_part_for(field[0])].append(field)
    for _, value in lines["labels"]:
        reading.sensitivity_labels += labels.in_header(value)
    for part, role, as_line in _PARTS:
        if lines[part]:
            reading.add(below(path, part), "\n".join(map(as_line, lines[part])), role)


def decode_words(value: str) -> str:
    """Decode RFC 2047 words, wherever they stand. Neighbours are joined first, since a character can span two."""
    pieces = _ENCODED_WORD.split(value)
    chunks: list[tuple[str | None, bytes]] = []
    for plain, charset, encoding, word in zip(*[iter(pieces)] * 4, strict=False):
        if plain:
            chunks.append((None, plain.encode()))
        data = decode_base64(word.encode()) if encoding in "bB" else binascii.a2b_qp(word.encode(), header=True)
        chunks.append((charset.partition("*")[0].lower(), data))
    runs = groupby(chunks, key=lambda chunk: chunk[0])
    text = "".join(decode(b"".join(data for _, data in run), charset or "") for charset, run in runs)
    return " ".join((text + pieces[-1]).splitlines())


def parameters(value: str) -> dict[str, str]:
    """The parameters of a Content-Type or Content-Disposition value, with RFC 2231 pieces put together."""
    found: dict[str, str] = {}
    pieces: dict[str, list[tuple[int, bool, str]]] = {}
    for name, number, escaped, quoted, bare in _PARAMETER.findall(value):
        text = quoted.replace('\\"', '"') or bare.strip()
        if number or escaped:
            pieces.setdefault(name.lower(), []).append((int(number or 0), bool(escaped), text))
        else:
            found.setdefault(name.lower(), text)
    for name, numbered in pieces.items():
        charset, data = "", bytearray()
        for _, escaped, text in sorted(numbered):
            if escaped and not data and text.count("'") >= 2:
                charset, _, text = text.split("'", 2)
            data += unquote_to_bytes(text) if escaped else text.encode()
        # Clients differ on which of two spellings they show, so the plain one is kept too.
        found[f"plain {name}"] = found.get(name, "")
        found[name] = decode(bytes(data), charset)
    return found
