"""Plain text, and the files and ciphertext that can be pasted into it."""

import re
from collections.abc import Iterator

from mailweir.core.content import Layout, PartRole, Status
from mailweir.core.limits import MIB
from mailweir.core.literals import Literals
from mailweir.extract import files
from mailweir.extract.mime.transfer import decode_base64, decode_uuencode
from mailweir.extract.reading import File, Reading, below, password_needed
from mailweir.extract.structured import formats
from mailweir.extract.text import tables
from mailweir.extract.text.charsets import decode, unix_lines

_BEGIN_LINE = re.compile(r"begin(?:-base64)? [0-7]{3}")
_UUENCODED = re.compile(
    r"^begin [0-7]{3,4} ([^\n]++)\n\n?((?:M[ -`]{40,62}+\n\n?)++(?:[!-L][ -`]*+\n)?|[!-M][ -`]*+\n(?=[` ]?\n?end))"
    r"(?:[` ]?\n)*+(?:end$)?"
    r"|^begin-base64 [0-7]{3,4} ([^\n]++)\n([A-Za-z0-9+/=\n]++)",
    re.M,
)
# The source of a message, or base64 that starts like a PDF, zip, compound, PNG, JPEG or gzip file.
_BASE64_FILE = re.compile(
    r"(?:(?i:encoding: base64) *+\n(?:[^\n]{1,200}+\n){0,8}+\n|(?<![A-Za-z0-9+/])(?<![A-Za-z0-9+/]{60}\n)"
    r"(?=JVBERi0|UEsDB|0M8R4KGx|iVBORw0KGgo|/9j/[24]|H4sI))((?:[A-Za-z0-9+/]{40,}+\n?)++(?:[A-Za-z0-9+/=]*+$|=*+))",
    re.M,
)
_BASE64_HINTS = ("ase64", "ASE64", "JVBERi0", "UEsDB", "0M8R4KGx", "iVBORw0KGgo", "/9j/", "H4sI")
_CIPHERTEXT = re.compile(
    r"-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED FILE|CMS|PKCS7)[-, ].{0,400}?[A-Za-z0-9+/]{40}", re.S
)
_SOFT_BREAK = re.compile(r" (?<!\n-- )\n(?!-- \n)(?:>++ ?| )?(?=[^\n])")
_XML_CHARSET = re.compile(rb"""<\?xml [^>]{0,50}?encoding=["'](?!(?i:utf))([\w-]{1,30})""")
_BINHEX = "(This file must be converted with BinHex"
# One pass for all of these spares ordinary text every other search.
_HINTS = ("begin", "-----BEGIN ", _BINHEX, *_BASE64_HINTS, *formats.HINTS)
_HINT_SEARCH = Literals([hint.encode() for hint in _HINTS], only_first=True)
_PIECE = 8 * MIB
_ENCODED_FILE_START = re.compile("|".join([_BEGIN_LINE.pattern, *_BASE64_HINTS]).encode())
# A line end that is not inside a flowed paragraph, and one that is not inside an encoded file either.
_CUT = re.compile(rb"\n(?<! \n)(?<! \r\n)")
_CAREFUL_CUT = re.compile(
    _CUT.pattern + rb"(?<![A-Za-z0-9+/]{40}\n)(?<![A-Za-z0-9+/]{40}\r\n)(?<!M[ -`]{60}\n)(?<!M[ -`]{60}\r\n)"
)


def read(reading: Reading, file: File) -> None:
    if declared := _XML_CHARSET.match(file.data):
        file = file._replace(charset=declared[1].decode())
    sample = unix_lines(decode(file.data[: tables.SAMPLE], file.charset))
    is_csv = file.declared_type == "text/csv"
    delimiter = tables.delimiter_of(sample, is_csv)
    if not (is_csv and delimiter) and _is_structured(sample, file.declared_type, delimiter):
        if len(file.data) > MIB and not reading.in_worker:  # parsing makes an object of each value
            reading.defer(file, "text/plain")
        else:
            read_prose(reading, unix_lines(decode(file.data, file.charset)), file.path, file.role, file.declared_type)
    elif delimiter:
        texts = [
            _without_files(reading, text, file.path, file.role, _hints(text))
            for _, text in pieces(file.data, file.charset)
        ]
        reading.add(file.path, tables.from_delimited(texts, delimiter), file.role, Layout.TABLE)
    else:
        for suffix, text in pieces(file.data, file.charset):
            read_prose(reading, text, file.path + suffix, file.role)


def _is_structured(sample: str, declared_type: str, delimiter: str) -> bool:
    """Rows of JSON or SQL have even commas too, but a table may as well have JSON in one of its columns."""
    likely = formats.hinted(_hints(sample), declared_type)
    return bool(likely) and (
        sample.startswith(("{", "[", "<")) or formats.share_of(sample, likely) > (0.8 if delimiter else 0)
    )


def _hints(text: str) -> list[str]:
    """Those that occur, in the order in which they first do."""
    return [_HINTS[index] for _, _, index in _HINT_SEARCH.find(text.encode("latin-1", "replace"))]


def pieces(data: bytes | memoryview, charset: str) -> Iterator[tuple[str, str]]:
    """The text, and what to add to its path. Very long text comes in pieces, so that no later step copies it whole."""
    start, line, suffix = 0, 1, ""
    if len(data) > 2 * _PIECE and b"\0" not in bytes(data[:4096]):  # UTF-16 cannot be cut at a byte
        while cut := _CUT.search(data, start + _PIECE):
            holds_a_file = _ENCODED_FILE_START.search(data, start, cut.end())
            if holds_a_file and not (cut := _CAREFUL_CUT.search(data, cut.start())):
                break
            text = unix_lines(decode(memoryview(data)[start : cut.end()], charset))
            yield suffix, text
            start, line = cut.end(), line + text.count("\n")
            suffix = f" (from line {line})"
    yield suffix, unix_lines(decode(memoryview(data)[start:], charset))


def read_prose(reading: Reading, text: str, path: str, role: PartRole, declared_type: str = "") -> None:
    if hints := _hints(text):
        text = _without_files(reading, text, path, role, hints)
    if (hints or declared_type) and (likely := formats.hinted(hints, declared_type)):
        formats.read(reading, text, path, role, likely)
    else:
        reading.add(path, text, role)


def _without_files(reading: Reading, text: str, path: str, role: PartRole, hints: list[str]) -> str:
    if (has_begin := "begin" in hints) and _BEGIN_LINE.search(text):
        text = _UUENCODED.sub(lambda found: _detach(reading, found, path), text)
    # Bodies get only the first test: there are many of them, and it is programs that put bare base64 in files.
    if "ase64" in hints or (role is PartRole.FILE and any(hint in hints for hint in _BASE64_HINTS)):
        for number, found in enumerate(_BASE64_FILE.finditer(text), 1):
            files.embed(reading, decode_base64(found[1].encode()), below(path, f"encoded file {number}"))
    if "-----BEGIN " in hints and _CIPHERTEXT.search(text):
        reading.mark(below(path, "encrypted text"), Status.ENCRYPTED, password_needed().note)
    if _BINHEX in hints or (has_begin and "=ybegin line=" in text):
        reading.mark(below(path, "encoded file"), Status.UNSUPPORTED, "there is no reader for BinHex or yEnc")
    return text


def _detach(reading: Reading, found: re.Match[str], path: str) -> str:
    data = decode_uuencode(found[2]) if found[1] else decode_base64(found[4].encode())
    files.attach(reading, data, path, (found[1] or found[3]).strip())
    # Upper-case text looks like a last, short line, so that line stays in sight.
    last_line = (found[2] or "").rstrip("\n").rpartition("\n")[2]
    return ("" if found[0].endswith("end") else last_line) + "\n" * found[0].count("\n")


def unflow(text: str, *, delete_space: bool) -> str:
    """Join the lines that format=flowed (RFC 3676) wrapped."""
    return _SOFT_BREAK.sub("" if delete_space else " ", text)
