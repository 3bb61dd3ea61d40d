"""Streams messages out of files, mboxes, Outlook data files, Maildirs and folders of those."""

import importlib
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase, BufferedReader
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mailweir.core.errors import ConfigError
from mailweir.core.limits import MIB
from mailweir.extract import sniff

_COMPRESSIONS = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
# A separator has a time in it or a header field after it, which a body's unescaped "From here on" has not.
_SEPARATOR = re.compile(
    rb"\nFrom (?:\S[^\n]{0,200} \d\d?:\d\d[^\n]{0,30}\d{4}[^\n]{0,30}\n|[^\n]{0,300}\n(?=[\w-]{1,60}: ))"
)
_LONGEST_SEPARATOR = 400
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
_OUTLOOK_DATA_FILE = re.compile(rb"!BDN....S[MO]", re.S)
_NUMBERED = re.compile(r"(.+)#(\d+)", re.S)
_SORTED_RUN = 4096
_MAIL_SUFFIXES = (".eml", ".msg", ".mbox", ".mbx")


class StoredMessage(NamedTuple):
    source: str  # the file, and `#N` for the Nth message of an mbox or a .pst
    raw: bytes

    def __repr__(self) -> str:
        return f"StoredMessage({len(self.raw)} bytes)"


def stored_messages(
    path: Path,
    on_error: Callable[[ConfigError], None] | None = None,
    on_read: Callable[[int], object] = lambda size: None,
) -> Iterator[StoredMessage]:
    """Every message under `path`. A file that cannot be read raises ConfigError, or goes to `on_error` if given.

    `path` may also be the source of one message, such as `archive.mbox#461`.
    `on_read` is told of each further stretch of bytes on disk that has been read, to show progress.
    """

    def report(problem: ConfigError) -> None:
        if on_error is None:
            raise problem
        on_error(problem)

    def walk(path: Path, *, named: bool) -> Iterator[StoredMessage]:
        try:
            if path.is_dir():
                for entry in _entries(path):
                    yield from walk(entry, named=False)
            elif named or path.is_file():
                yield from _read_file(path, named or path.parent.name in ("cur", "new"), on_read, report)
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or "the archive is damaged or cut off"
            report(ConfigError(f"{path}: {cause}"))

    if os.path.lexists(path):
        return walk(path, named=True)
    if not (numbered := _NUMBERED.fullmatch(str(path))) or not Path(numbered[1]).is_file():
        raise ConfigError(f"{path}: no such file or folder")
    messages = walk(Path(numbered[1]), named=True)
    if not (message := next((each for each in messages if each.source == str(path)), None)):
        raise ConfigError(f"{numbered[1]}: it has no message {numbered[2]}")
    return iter([message])


def _entries(folder: Path) -> Iterator[Path]:
    """Sorted, though a huge folder only run by run, so that memory stays constant."""
    is_maildir = (folder / "cur").is_dir()
    with os.scandir(folder) as listing:
        # Links to folders could loop, and a Maildir's tmp holds unfinished deliveries.
        names = (entry.name for entry in listing if not (entry.is_symlink() and entry.is_dir()))
        while run := sorted(islice(names, _SORTED_RUN)):
            yield from (folder / name for name in run if not (is_maildir and name == "tmp"))


def _read_file(
    path: Path, surely_mail: bool, on_read: Callable[[int], object], report: Callable[[ConfigError], None]
) -> Iterator[StoredMessage]:
    with path.open("rb") as file:
        reported = 0
        is_outlook = _OUTLOOK_DATA_FILE.match(file.peek(10))
        for message in _outlook_items(path, report) if is_outlook else _messages_in(file, path, surely_mail):
            position = file.tell() if file.seekable() and not is_outlook else reported
            on_read(position - reported)
            reported = position
            yield message
        on_read(max(path.stat().st_size - reported, 0))


def _outlook_items(path: Path, report: Callable[[ConfigError], None]) -> Iterator[StoredMessage]:
    from mailweir.extract.mime import pst

    return (StoredMessage(f"{path}#{number}", raw) for number, raw in pst.messages(path, report))


def _messages_in(file: BufferedReader, path: Path, surely_mail: bool) -> Iterator[StoredMessage]:
    module = next((name for magic, name in _COMPRESSIONS.items() if file.peek(8).startswith(magic)), None)
    stream = importlib.import_module(module).open(file) if module else file
    head = stream.read1(4096)
    if surely_mail and {".zip", ".tar", ".tgz", ".7z", ".rar", ".zst", ".olm"} & set(
        map(str.lower, path.suffixes[-2:])
    ):
        raise ConfigError(f"{path}: this is a packed folder, not a mailbox; unpack it and give the folder")
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"From "):
        for number, raw in enumerate(split_mbox(stream, head[head.index(b"From ") :]), 1):
            yield StoredMessage(f"{path}#{number}", raw)
    elif head and (surely_mail or _is_mail(path, head)):
        yield StoredMessage(str(path), head + stream.read())


def _is_mail(path: Path, head: bytes) -> bool:
    """Folders of mail also hold indexes and notes."""
    if path.name.startswith("._"):
        return False
    return any(suffix.lower() in _MAIL_SUFFIXES for suffix in path.suffixes) or sniff.media_type(head) == sniff.MESSAGE


def split_mbox(stream: BufferedIOBase, head: bytes = b"") -> Iterator[bytes]:
    """The messages of a stream that starts with a `From ` line, with mboxrd escapes undone."""
    line_end = b"\r" if b"\r" in head and b"\n" not in head else b"\n"  # old Macintosh mailers end lines with CR
    buffer = bytearray(head.replace(line_end, b"\n"))
    searched = 0
    while True:
        while found := _SEPARATOR.search(buffer, searched):
            end = found.start() + 1
            yield _unwrap(buffer[:end])
            del buffer[:end]
            searched = 0
        searched = max(len(buffer) - _LONGEST_SEPARATOR, 0)
        # read1 hands over all that was unpacked before a cut in the archive, where read would drop it.
        if not (chunk := stream.read1(MIB)):
            yield _unwrap(buffer)
            return
        buffer += chunk.replace(line_end, b"\n")


def _unwrap(entry: bytearray) -> bytes:
    """Drop the separator line and the blank line that ends the entry."""
    blank = 2 if entry.endswith(b"\r\n\r\n") else 1 if entry.endswith(b"\n\n") else 0
    raw = bytes(memoryview(entry)[entry.find(b"\n") + 1 : len(entry) - blank])
    return _ESCAPED_FROM.sub(rb"\n\1", raw) if b">From " in raw else raw
